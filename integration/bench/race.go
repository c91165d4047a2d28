package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
)

// A rival is a peer, and how many times as fast as it Bobbin should be.
type rival struct {
	contender
	target float64
}

// race is the row in which Bobbin and its rivals take turns at a workload.
func race(work string, w workload, rivals ...rival) measurement {
	return defaultBobbin.race(work, w, rivals...)
}

// race is the row in which c stands for Bobbin.
func (c contender) race(work string, w workload, rivals ...rival) measurement {
	return func(ctx context.Context, l *lab) (results []result, err error) {
		j, err := w(ctx, l)
		if err != nil {
			return nil, err
		}
		ours := l.enter(c, j)
		if l.alone {
			err := l.takeTurns(ctx, ours)
			return []result{alone(work, ours)}, err
		}
		entries := []*entry{ours}
		for _, r := range rivals {
			entries = append(entries, l.enter(r.contender, j))
		}
		if err := l.takeTurns(ctx, entries...); err != nil {
			return nil, err
		}
		for i, theirs := range entries[1:] {
			results = append(results, compare(work, ours, theirs).atLeast(theirs.median()/ours.median(), rivals[i].target))
		}
		return results, nil
	}
}

// enter returns the entry in which a contender runs a job: on a settled machine, with its input in the page cache.
func (l *lab) enter(c contender, j job) *entry {
	var (
		output  hdfsclient.Path
		cmd     *exec.Cmd
		printed strings.Builder
		sent    int64 // by Bobbin's NodeManager, before the run
	)
	checksShuffle := j.distant && !c.peer
	e := &entry{name: c.name, sparing: c.peer, size: j.size}
	e.prepare = func(ctx context.Context) (err error) {
		// No path serves twice, for Hadoop's master deletes _temporary there once more as it exits.
		l.outputs++
		output = l.path(j.place, fmt.Sprint("output-", l.outputs))
		if cmd, e.daemons, err = c.command(ctx, l, j, output.Path()); err != nil {
			return err
		}
		e.binary = cmd.Path
		printed.Reset()
		cmd.Stdout = &printed
		if l.verbose {
			cmd.Stdout = io.MultiWriter(&printed, os.Stderr)
		}
		cmd.Stderr = cmd.Stdout
		if err := l.settle(ctx); err != nil {
			return err
		}
		if checksShuffle {
			sent, err = l.sentByNodeManager()
		}
		for _, input := range j.inputs {
			err = errors.Join(err, l.readAll(ctx, input))
		}
		if !l.coldMemory {
			err = errors.Join(err, warmMemory(min(3*j.size, 4*gigabyte)))
		}
		return err
	}
	e.run = func(ctx context.Context) error {
		if err := cmd.Run(); err != nil {
			return errors.Join(fmt.Errorf("%w\n%s", err, &printed), l.fs.RemoveAll(context.WithoutCancel(ctx), output))
		}
		return nil
	}
	e.finish = func(ctx context.Context) error {
		err := j.check(ctx, output, bobbin.Output(printed.String()))
		if err != nil {
			err = fmt.Errorf("the output is wrong: %w", err)
		}
		if checksShuffle {
			now, readErr := l.sentByNodeManager()
			err = errors.Join(err, readErr, checkDistant(j.program, bobbin.Output(printed.String()), now-sent))
		}
		return errors.Join(err, l.fs.RemoveAll(ctx, output))
	}
	return e
}

// named gives an entry another name than its contender's.
func (e *entry) named(name string) *entry {
	e.name = name
	return e
}

// runUntimed has a contender run a workload once.
func (l *lab) runUntimed(ctx context.Context, c contender, w workload) error {
	j, err := w(ctx, l)
	if err != nil {
		return err
	}
	e := l.enter(c, j)
	return e.runOnce(ctx, e.run)
}
