package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bench/inputs"
	"github.com/bobbin/bobbin/integration/bobbin"
)

// An example is timed at its size, and at a tenth of that.
type example struct {
	name string
	size float64
	unit string // of the size
	at   func(size float64) workload
}

var allExamples = []example{
	{"wordcount", 200 * megabyte, "B", func(size float64) workload { return wordCount(size, onHDFS) }},
	{"streaming", 200 * megabyte, "B", streamingCat},
	{"grep", 200 * megabyte, "B", func(size float64) workload {
		return job{program: "grep", args: []string{in, out, "qu[a-z]+"}}.over(size, layout{}, inputs.Text)
	}},
	{"invertedindex", 200 * megabyte, "B", func(size float64) workload {
		return job{program: "examples/invertedindex"}.over(size, layout{key: beforeTab}, inputs.Text)
	}},
	{"join", 200 * megabyte, "B", join},
	{"groupby", 200 * megabyte, "B", groupBy},
	{"secondarysort", 100 * megabyte, "B", func(size float64) workload {
		return job{program: "examples/secondarysort"}.over(size, layout{key: beforeTab}, inputs.Visits)
	}},
	{"pagerank", 10 * megabyte, "B", pageRank},
	{"sort", 200 * megabyte, "B", func(size float64) workload { return sortLines(size, onHDFS) }},
	{"teragen", 200 * megabyte, "B", teraGen},
	{"terasort", 200 * megabyte, "B", teraSort},
	{"teravalidate", 200 * megabyte, "B", teraValidate},
	{"pi", 50e6, "points", pi},
	{"run", 100, "containers", runEcho},
}

// examples is the row in which each example's time should grow no faster than its input.
func examples(ctx context.Context, l *lab) (results []result, err error) {
	const times = 10
	for _, x := range allExamples {
		var entries []*entry
		for _, size := range []float64{x.size / times, x.size} {
			j, err := x.at(size)(ctx, l)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", x.name, err)
			}
			entries = append(entries, l.enter(defaultBobbin, j).named(x.name+", "+humanize.SI(size, x.unit)))
		}
		if err := l.takeTurns(ctx, entries...); err != nil {
			return nil, err
		}
		results = append(results, growth("example", entries[0], entries[1], times))
	}
	return results, nil
}

// pageRank is checked by its number of pages, since the order of a sum decides a rank's last digits.
func pageRank(size float64) workload {
	return func(ctx context.Context, l *lab) (job, error) {
		j, err := job{program: "examples/pagerank"}.over(size, layout{}, inputs.Links)(ctx, l)
		j.check = func(ctx context.Context, output hdfsclient.Path, _ bobbin.Output) error {
			ranks, err := l.digest(ctx, output.Join("ranks"), layout{})
			if pages := inputs.Links.Lines(j.size); err == nil && int64(ranks.records) != pages {
				return fmt.Errorf("it ranks %d pages of %d", ranks.records, pages)
			}
			return err
		}
		return j, err
	}
}

func pi(points float64) workload {
	return func(_ context.Context, l *lab) (job, error) {
		return job{program: "pi", args: []string{"10", fmt.Sprint(l.scaled(points / 10))}, check: prints(" 3.14", 1)}, nil
	}
}

func runEcho(containers float64) workload {
	return func(_ context.Context, l *lab) (job, error) {
		n := l.scaled(containers)
		return job{program: "run", args: []string{"--containers", fmt.Sprint(n), "--", "printf", `%s-%s\n`, "was", "here"}, check: prints("was-here", int(n))}, nil
	}
}
