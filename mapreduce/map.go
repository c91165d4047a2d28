package mapreduce

import (
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Run implements program.Program.
func (j compiled[K, V, OutK, OutV]) Run(ctx context.Context, env program.Env, attempt *task.Attempt, dirs program.Dirs) (result task.Result, err error) {
	err = runTask(ctx, env, attempt, dirs, func(t *Task) (err error) {
		switch {
		case attempt.ID.Task.Type == ids.Reduce:
			return j.runReduce(t)
		case attempt.Reducers == 0:
			return j.mapToFile(t)
		}
		t.Defer(func() error { // this runs last, since the user's clean-up may write too
			result.Wrote = len(t.outputs) > 0
			return nil
		})
		result, err = j.mapToShuffle(t)
		return err
	})
	return result, err
}

// mapSplit calls the mapper for each record of the attempt's split.
func (j compiled[K, V, OutK, OutV]) mapSplit(t *Task, out *Out[K, V]) error {
	source, split := j.sourceOf(t.attempt.Split)
	return j.mapHooks.around(out, func() error { return source.run(t, split, out, nil) })
}

// mapToFile runs a map of a job with no reducers.
func (j compiled[K, V, OutK, OutV]) mapToFile(t *Task) error {
	format, fits := any(j.output).(OutputFormat[K, V])
	if !fits { // the job has a reducer, and was told to run without it
		format = TextOutput[K, V]
	}
	out, err := writeTo(t.newOutputFile("part"), format, counters.MapOutputRecords)
	if err != nil {
		return err
	}
	return j.mapSplit(t, out)
}

var errLateEmit = errors.New("a map emitted a record after its output was complete: emit from AfterMap, not from Task.Defer")

func (j compiled[K, V, OutK, OutV]) mapToShuffle(t *Task) (task.Result, error) {
	m, err := j.newMapOutput(t)
	if err != nil {
		return task.Result{}, err
	}
	out, drain := &Out[K, V]{t, m.emit}, func() {}
	if j.combine != nil {
		if out.emit, drain, err = m.combineBy(j.combine); err != nil {
			return task.Result{}, err
		}
	}
	if m.collector, err = engine.NewCollector(t.engineAttempt(), m.memory); err != nil {
		return task.Result{}, err
	}
	defer func() {
		m.collector.Close()
		out.emit = func(K, V) { t.abort(permanent(errLateEmit)) }
	}()
	m.collector.Combine = m.combineSorted
	if err := j.mapSplit(t, out); err != nil {
		return task.Result{}, err
	}
	drain()
	return m.collector.Finish()
}

// mapOutput takes what a mapper emits to the sort buffer.
type mapOutput[K, V any] struct {
	task          *Task
	shape         shape[K, V]
	codec         *recordCodec[K, V]
	partition     func(K, int) int
	byRange       bool // the sorter finds the partitions
	memory        int
	collector     *engine.Collector
	combineSorted engine.Combiner

	records, bytes *tally
}

func (j compiled[K, V, OutK, OutV]) newMapOutput(t *Task) (m *mapOutput[K, V], err error) {
	m = &mapOutput[K, V]{
		task: t, shape: j.shape, partition: j.partition, memory: t.budget().Sort,
		records: t.tally(counters.MapOutputRecords), bytes: t.tally(counters.MapOutputBytes),
	}
	m.byRange = j.totalOrder || t.attempt.Reducers == 1 && j.partition == nil
	m.codec, err = j.shape.newCodec()
	return m, err
}

func (m *mapOutput[K, V]) emit(key K, value V) {
	m.records.n++
	m.collect(m.codec.encodeKey(key), value)
	m.task.checkpoint()
}

// collect adds a record to the sort buffer. Group is the key, encoded.
func (m *mapOutput[K, V]) collect(group []byte, value V) {
	partition, reducers := 0, m.task.attempt.Reducers
	switch {
	case m.byRange:
	case m.partition == nil:
		partition = int(xxhash.Sum64(group) >> 32 * uint64(reducers) >> 32)
	default:
		// Keys with equal bytes must meet, even if they differed in what encoding drops, such as a time's zone.
		key, _ := m.codec.key.Read(group)
		if partition = m.partition(key, reducers); partition < 0 || partition >= reducers {
			m.task.abort(permanent(fmt.Errorf("the partitioner chose reducer %d of %d for key %s", partition, reducers, quoteKey(key))))
		}
	}
	recordKey, recordValue := m.codec.encode(group, value)
	m.bytes.n += int64(len(recordKey) + len(recordValue))
	if err := m.collector.Add(partition, recordKey, recordValue); err != nil {
		m.task.abort(err)
	}
}

// quoteKey spells a key for an error message.
func quoteKey[K any](key K) string {
	if text, ok := any(key).([]byte); ok {
		return fmt.Sprintf("%.200q", text)
	}
	return fmt.Sprintf("%.200q", fmt.Sprintf("%+v", key))
}
