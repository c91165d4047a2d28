package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
)

// emptyMaps is the race in which Bobbin has more maps to run than Hadoop.
type emptyMaps struct{ ours, theirs, target float64 }

func (m emptyMaps) measure(ctx context.Context, l *lab) ([]result, error) {
	work := humanize.Commaf(m.ours) + " empty maps"
	ours := l.enter(defaultBobbin, sleep(l.scaled(m.ours)))
	if l.alone {
		err := l.takeTurns(ctx, ours)
		return []result{alone(work, ours)}, err
	}
	theirs := l.enter(defaultHadoop, sleep(l.scaled(m.theirs))).named(fmt.Sprint("default Hadoop's ", m.theirs))
	if err := l.takeTurns(ctx, ours, theirs); err != nil {
		return nil, err
	}
	return []result{compare(work, ours, theirs).atLeast(theirs.median()/ours.median(), m.target)}, nil
}

// sleep is the job whose maps do nothing.
func sleep(maps int64) job {
	return job{
		program: "sleep", args: []string{"-m", fmt.Sprint(maps), "-r", "0", "-mt", "0"},
		check: func(_ context.Context, _ hdfsclient.Path, printed bobbin.Output) error {
			if ran := printed.Counter("Launched map tasks"); ran < maps {
				return fmt.Errorf("it ran %d maps, not %d", ran, maps)
			}
			return nil
		},
	}
}
