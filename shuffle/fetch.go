package shuffle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/internal/ids"
)

const (
	// mapsPerRequest keeps the request line under the 4,096 bytes that Apache's service accepts.
	mapsPerRequest = 80
	// corruptTries is how often output that arrives corrupt is fetched, in case the fault was the network's.
	corruptTries = 2
)

// MapOutput is the output of a finished map.
type MapOutput struct {
	Attempt ids.TaskAttempt
	Address string // of the service that has it; empty if there is nothing to fetch
}

// Timeouts say how long a service is waited for before its maps are reported.
type Timeouts struct {
	Connect, Silence time.Duration
	// Outage is how long one that fails is tried again, as while its NodeManager restarts.
	Outage time.Duration
}

// Fetcher gathers one reducer's segments, while maps are still running.
type Fetcher struct {
	Reducer  ids.Task
	Maps     int
	Secret   []byte
	Parallel int // how many services it asks at once
	Store    *Store
	Timeouts Timeouts
	// LocalDirs are the application's directories on this node. Output that lies there is read in place.
	LocalDirs []string

	// Await waits for more finished maps. A map comes again when it has been rerun.
	Await func(context.Context) ([]MapOutput, error)
	// Unfetchable has a map rerun.
	Unfetchable func(context.Context, MapOutput, error) error
	// Fetched is told of each segment that has been kept.
	Fetched func(stored int64)
	// Beat is told whenever bytes arrive.
	Beat func()

	declined atomic.Int32 // local outputs that were left to the service
}

// Fetch returns the runs of one attempt of every map, in the order of the maps.
func (f *Fetcher) Fetch(ctx context.Context) ([]Run, error) {
	if f.Maps == 0 {
		return nil, nil
	}
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	group, ctx := errgroup.WithContext(ctx)
	q := newQueue(f.Maps, finish)
	defer context.AfterFunc(ctx, q.close)()

	group.Go(func() error {
		for {
			outputs, err := f.Await(ctx)
			if err != nil {
				return err
			}
			q.offer(outputs)
		}
	})
	for range f.Parallel {
		group.Go(func() error {
			for b := q.take(ctx); b != nil; b = q.take(ctx) {
				if err := f.fetchBatch(b, b.outputs); err != nil && !errors.Is(err, errSuperseded) {
					return err
				}
				b.release()
			}
			return nil
		})
	}
	if err := group.Wait(); q.missing > 0 {
		return nil, err
	}
	return slices.Concat(q.runs...), nil
}

// fetchBatch fetches maps from one service, and reports those that it cannot have.
func (f *Fetcher) fetchBatch(b *batch, maps []MapOutput) error {
	ctx := b.ctx
	keep := func(output MapOutput, runs []Run, stored int64) {
		f.Fetched(stored)
		b.queue.keep(output, runs)
	}
	// A batch is from one node, so if one map is not here, none is.
	for ; len(maps) > 0; maps = maps[1:] {
		runs, stored, ok := f.readLocal(maps[0])
		if !ok {
			break
		}
		keep(maps[0], runs, stored)
	}
	for len(maps) > 0 {
		kept, err := f.getPatiently(ctx, maps, keep)
		maps = maps[kept:]
		var lost []MapOutput
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.As(err, new(storeError)):
			return fmt.Errorf("keeping fetched map output: %w", err)
		case errors.Is(err, errBadMap) && len(maps) > 1:
			// One bad map fails a whole request, so halve it to find which.
			half := len(maps) / 2
			if err := f.fetchBatch(b, maps[:half]); err != nil {
				return err
			}
			maps = maps[half:]
			continue
		case errors.Is(err, ErrCorrupt), errors.Is(err, errBadMap):
			lost, maps = maps[:1], maps[1:]
		default: // the service is out of reach, so its other maps need not wait their turn
			lost, maps = slices.Concat(maps, b.takeRest()), nil
		}
		for _, output := range lost {
			if err := f.Unfetchable(ctx, output, fmt.Errorf("fetching from %s: %w", output.Address, err)); err != nil {
				return err
			}
		}
	}
	return nil
}

// getPatiently is get, repeated for as long as the fault may be a passing one.
func (f *Fetcher) getPatiently(ctx context.Context, maps []MapOutput, keep func(MapOutput, []Run, int64)) (kept int, err error) {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 50*time.Millisecond, time.Second
	var outSince time.Time
	corrupt := 0
	return backoff.Retry(ctx, func() (int, error) {
		n, err := f.get(ctx, maps[kept:], keep)
		kept += n
		if busy, ok := errors.AsType[busyError](err); ok {
			return kept, &backoff.RetryAfterError{Duration: busy.wait}
		}
		if n > 0 || outSince.IsZero() {
			outSince = time.Now()
		}
		if errors.Is(err, ErrCorrupt) {
			corrupt++
		}
		f.Beat()
		if corrupt >= corruptTries || time.Since(outSince) >= f.Timeouts.Outage ||
			errors.Is(err, errBadMap) || errors.Is(err, errSilent) || errors.As(err, new(storeError)) {
			return kept, backoff.Permanent(err)
		}
		return kept, err
	}, backoff.WithBackOff(pace))
}
