package engine

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/internal/merge"
	"github.com/bobbin/bobbin/mapreduce/internal/offheap"
	"github.com/bobbin/bobbin/mapreduce/internal/record"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/shuffle"
)

// Input is all of a reducer's records, in order.
type Input struct {
	*merge.Merger
	memory  []byte
	store   *shuffle.Store
	scratch []*os.File
}

// Gather waits for every map, fetching as they finish. Close the result.
func Gather(ctx context.Context, attempt Attempt, budget Budget) (*Input, error) {
	memory, err := offheap.Get(budget.Fetch)
	if err != nil {
		return nil, err
	}
	in := &Input{memory: memory, store: shuffle.NewStore(memory, attempt.localDir())}
	runs, err := fetcher(attempt, in.store).Fetch(ctx)
	if err == nil {
		offheap.Trim() // the maps are done with their buffers
		attempt.Progress.SetFetched()
		attempt.Counters.Add(counters.FetchSpillBytes, in.store.Spilled())
		runs, err = in.narrow(ctx, attempt, runs, budget.Merge)
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	in.Merger = merge.New(runs)
	return in, nil
}

func fetcher(attempt Attempt, store *shuffle.Store) *shuffle.Fetcher {
	maps, bytes := attempt.Counters.Cell(counters.ShuffledMaps), attempt.Counters.Cell(counters.ReduceShuffleBytes)
	failures := attempt.Counters.Cell(counters.FailedShuffles)
	var localDirs []string
	if readLocal.Get(attempt.Conf) {
		localDirs = attempt.LocalDirs
	}
	return &shuffle.Fetcher{
		LocalDirs: localDirs,
		Reducer:   attempt.ID.Task,
		Maps:      attempt.Maps,
		Secret:    attempt.Shuffle.Secret(),
		Parallel:  max(parallelFetches.Get(attempt.Conf), 1),
		Store:     store,
		Timeouts: shuffle.Timeouts{
			Connect: connectTimeout.Get(attempt.Conf),
			Silence: cmp.Or(silenceTimeout.Get(attempt.Conf), math.MaxInt64),
			Outage:  outageTimeout.Get(attempt.Conf),
		},
		Await: func(ctx context.Context) ([]shuffle.MapOutput, error) {
			finished, err := attempt.Shuffle.Next(ctx)
			outputs := make([]shuffle.MapOutput, len(finished))
			for i, output := range finished {
				outputs[i] = shuffle.MapOutput(output)
			}
			return outputs, err
		},
		Unfetchable: func(ctx context.Context, output shuffle.MapOutput, cause error) error {
			failures.Add(1)
			return attempt.Shuffle.Unfetchable(ctx, task.MapOutput(output), cause)
		},
		Fetched: func(stored int64) {
			maps.Add(1)
			bytes.Add(stored)
		},
		Beat: attempt.Progress.Beat,
	}
}

// narrow merges runs into longer ones on disk, until a block of each fits in memory at once.
func (in *Input) narrow(ctx context.Context, attempt Attempt, runs []shuffle.Run, memory int) ([]shuffle.Run, error) {
	need := 0
	for _, run := range runs {
		need += run.ReaderSize()
	}
	for need > memory && len(runs) > 2 {
		// Rewrite as little as will do: the shortest runs, and no more than need to go.
		slices.SortStableFunc(runs, func(a, b shuffle.Run) int { return cmp.Compare(a.Raw, b.Raw) })
		n, taken := 2, runs[0].ReaderSize()+runs[1].ReaderSize()
		for ; n < len(runs) && taken+runs[n].ReaderSize() <= memory && need-taken > memory*7/8; n++ {
			taken += runs[n].ReaderSize()
		}
		merged, err := in.mergeToDisk(ctx, attempt, runs[:n])
		if err != nil {
			return nil, err
		}
		runs = append(runs[n:], merged)
		need += merged.ReaderSize() - taken
	}
	return runs, nil
}

func (in *Input) mergeToDisk(ctx context.Context, attempt Attempt, runs []shuffle.Run) (shuffle.Run, error) {
	codec, err := mapOutputCodec(attempt.Conf)
	if err != nil {
		return shuffle.Run{}, err
	}
	file, err := shuffle.ScratchFile(attempt.localDir())
	if err != nil {
		return shuffle.Run{}, err
	}
	in.scratch = append(in.scratch, file)
	w, merger := shuffle.NewWriter(file, codec), merge.New(runs)
	var stored []byte
	var records int64
	for key, value, ok := merger.Next(); ok; key, value, ok = merger.Next() {
		stored = record.Append(stored[:0], key, value)
		w.Append(stored)
		if records++; records%(1<<14) == 0 {
			attempt.Progress.Beat()
			if ctx.Err() != nil {
				return shuffle.Run{}, context.Cause(ctx)
			}
		}
	}
	w.EndRun()
	attempt.Counters.Add(counters.SpilledRecords, records)
	return w.Run(file), cmp.Or(merger.Err(), w.Flush())
}

// Close frees the fetched data.
func (in *Input) Close() {
	// The files are nameless and were only read since they were checked.
	_ = in.store.Close()
	for _, file := range in.scratch {
		_ = file.Close()
	}
	offheap.Put(in.memory)
}
