package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/bobbin/bobbin/integration/hadoop"
)

const (
	slowRun = 10 * time.Second
	// patience turns a hang into one failed row.
	patience = 15 * time.Minute
)

// An entry is something to time, and its figure so far.
type entry struct {
	name string
	run  func(context.Context) error
	// prepare and finish, if set, come before and after each run, untimed.
	prepare, finish func(context.Context) error
	// watch, if set, is called as each run starts, and its result as the run ends.
	watch func() (stop func())

	daemons []*hadoop.Daemon // whose memory counts, beside that of the processes that a run starts
	sparing bool             // it has fewer runs if they are slow
	size    int64            // of its data, if a profile should be per gigabyte
	binary  string           // that of its job, for the names in a profile

	figure
}

// takeTurns alternates the entries, so that a drift in the machine's speed falls on all alike.
func (l *lab) takeTurns(ctx context.Context, entries ...*entry) error {
	for round := range l.repeats {
		for _, e := range entries {
			// A slow entry's few runs are spread over the rounds.
			if runs := len(e.Values); e.sparing && runs > 0 && e.Values[0] > slowRun.Seconds() && runs*l.repeats > round*l.slowRepeats {
				continue
			}
			if err := e.runOnce(ctx, e.timeRun); err != nil {
				return err
			}
		}
	}
	for _, e := range entries {
		if l.profile {
			if err := e.runOnce(ctx, func(ctx context.Context) error { return l.profileRun(ctx, e) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// runOnce does all that goes around one run, which it leaves to observe.
func (e *entry) runOnce(ctx context.Context, observe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if e.prepare != nil {
		if err := e.prepare(ctx); err != nil {
			return fmt.Errorf("preparing %s: %w", e.name, err)
		}
	}
	stop := func() {}
	if e.watch != nil {
		stop = e.watch()
	}
	err := observe(ctx)
	stop()
	if e.finish != nil && err == nil {
		err = e.finish(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	return nil
}

func (e *entry) timeRun(ctx context.Context) error {
	m := startMeter(e.daemons)
	start := time.Now()
	err := e.run(ctx)
	took := time.Since(start).Seconds()
	used, meterErr := m.stop()
	if err := errors.Join(err, meterErr); err != nil {
		return err
	}
	e.Name = e.name
	e.Values = append(e.Values, took)
	e.CPU = append(e.CPU, used.cpu)
	e.Foreign = append(e.Foreign, used.foreign)
	e.Memory = append(e.Memory, used.memory)
	log.Printf("%s: %s; CPU %.2f s, of which %.2f s in the benchmark's processes; %s", e.name, seconds.format(took), used.cpu, used.cpu-used.foreign, bytesHeld.format(used.memory))
	return nil
}
