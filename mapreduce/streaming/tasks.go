package streaming

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
	"github.com/bobbin/bobbin/mapreduce/internal/record"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// mapSplit runs the mapper once for each file of the split, since a script learns its file's name from the environment.
func (a *attempt) mapSplit(out emit) error {
	reading := &format.Reading{Env: a.env, Counters: &a.Counters}
	records := a.tally(counters.MapInputRecords)
	records.score = reading.Score
	parts := split.Decode(a.Split)
	next := 0
	return reading.Each(a.ctx, parts, func(file *format.File) error {
		a.part = &parts[next]
		next++
		return a.mapper.run(a, func(mapper emit) error {
			return a.input.read(file, func(key, value []byte) error {
				if err := records.add(); err != nil {
					return err
				}
				return mapper(key, value)
			})
		}, out)
	})
}

func (a *attempt) mapToFile() error {
	return a.writePart(a.mapper.yields, counters.MapOutputRecords, a.mapSplit)
}

func (a *attempt) mapToShuffle() (task.Result, error) {
	memory := a.budget().Sort
	if a.combiner != nil {
		memory /= 2
	}
	collector, err := engine.NewCollector(a.engine(), memory)
	if err != nil {
		return task.Result{}, err
	}
	defer collector.Close()
	add, partitions, flush := a.order.encoding(collector.Add), a.Reducers, func() error { return nil }
	if a.combiner != nil {
		c, err := a.newCombining(memory, add)
		if err != nil {
			return task.Result{}, err
		}
		defer c.close()
		add, partitions, flush = a.order.encoding(c.add), c.partitions, c.flush
	}
	partition := a.order.partitioner(partitions)
	records, size := a.tally(counters.MapOutputRecords), a.tally(counters.MapOutputBytes)
	err = a.mapSplit(func(key, value []byte) error {
		size.n += int64(len(key) + len(value))
		if err := records.add(); err != nil {
			return err
		}
		return add(partition(key), key, value)
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return task.Result{}, err
	}
	result, err := collector.Finish()
	if err == nil {
		result.Wrote, err = a.wroteSideEffects()
	}
	return result, err
}

// wroteSideEffects reports whether a script has put files in $mapreduce_task_output_dir.
func (a *attempt) wroteSideEffects() (bool, error) {
	_, err := a.env.FS.Stat(a.ctx, a.dirs.Output)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}

func (a *attempt) reduce() error {
	in, err := engine.Gather(a.ctx, a.engine(), a.budget())
	if err != nil {
		return err
	}
	defer in.Close()
	source := peek(in.Merger)
	a.idle = !source.ok
	records, groups := a.tally(counters.ReduceInputRecords), a.tally(counters.ReduceInputGroups)
	group := make([]byte, 0, 256)
	heavy := engine.NewHeavyKeys(&a.Progress, func(key []byte) []byte { return key })
	records.score = func() float64 {
		heavy.Amid(group, records.n-1)
		return in.Score()
	}
	return a.writePart(a.reducer.yields, counters.ReduceOutputRecords, func(out emit) error {
		return a.reducer.run(a, func(reducer emit) error {
			defer func() { heavy.End(group, records.n) }()
			return a.order.decoded(source, records)(func(key, value []byte) error {
				if !bytes.Equal(key, group) || groups.n == 0 {
					heavy.End(group, records.n-1) // this record has been counted
					group = append(group[:0], key...)
					groups.n++
				}
				return reducer(key, value)
			})
		}, out)
	})
}

// peeked is a source whose first record has been read ahead.
type peeked struct {
	record.Source
	key, value []byte
	ok, begun  bool
}

func peek(source record.Source) *peeked {
	p := &peeked{Source: source}
	p.key, p.value, p.ok = source.Next()
	return p
}

func (p *peeked) Next() (key, value []byte, ok bool) {
	if p.begun {
		return p.Source.Next()
	}
	p.begun = true
	return p.key, p.value, p.ok
}
