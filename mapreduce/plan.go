package mapreduce

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// rehearse runs work as a Task outside any worker. What it writes and counts is discarded.
func rehearse(ctx context.Context, env program.Env, work func(*Task) error) error {
	attempt := &task.Attempt{ID: ids.TaskAttempt{Task: ids.Task{Type: ids.Map}}}
	err := runTask(ctx, env, attempt, program.Dirs{}, work)
	if failure, ok := errors.AsType[*task.Failure](err); ok && failure.Stack != "" {
		return fmt.Errorf("%w\n%s\n%s", err, failure.Input, failure.Stack)
	}
	return err
}

func (t *Task) rehearsing() bool { return t.dirs.Local == nil }

// Check implements program.Program.
func (j compiled[K, V, OutK, OutV]) Check(ctx context.Context, env program.Env) error {
	if err := errors.Join(engine.Check(env.Conf), checkParams(env.Conf)); err != nil {
		return err
	}
	if err := split.QualifyInputs(env); err != nil {
		return err
	}
	return rehearse(ctx, env, func(t *Task) error {
		if _, err := j.shape.newCodec(); err != nil && j.reduce != nil {
			return err
		}
		if _, err := writeTo(t.newOutputFile("part"), j.output, counters.ReduceOutputRecords); err != nil {
			return err
		}
		if _, err := j.countReducers(env.Conf, nil, task.Cluster{Workers: 1}); err != nil {
			return err
		}
		_, err := j.planSplits(t, task.Cluster{Workers: 1})
		return err
	})
}

// Plan implements program.Program.
func (j compiled[K, V, OutK, OutV]) Plan(ctx context.Context, env program.Env, cluster task.Cluster) (plan task.Plan, err error) {
	err = rehearse(ctx, env, func(t *Task) (err error) {
		plan.Splits, err = j.planSplits(t, cluster)
		return err
	})
	if err != nil {
		return plan, err
	}
	if plan.Reducers, err = j.countReducers(env.Conf, plan.Splits, cluster); err != nil || plan.Reducers == 0 {
		return plan, err
	}
	briefing := engine.Briefing{PlainBytes: engine.PlainBytes(env.Conf, cluster, len(plan.Splits))}
	if j.totalOrder && plan.Reducers > 1 {
		if briefing.Cuts, err = j.sampleCuts(ctx, env, plan); err != nil {
			return plan, err
		}
	}
	plan.Shared, err = codec.Marshal(briefing)
	return plan, err
}

// planSplits plans each source. A split's Data starts with the index of its source.
func (j compiled[K, V, OutK, OutV]) planSplits(t *Task, cluster task.Cluster) ([]task.Split, error) {
	paths, err := j.pathsBySource(program.Inputs(t.env.Conf))
	if err != nil {
		return nil, err
	}
	var all []task.Split
	for i, source := range j.sources {
		splits, err := source.plan(t, paths[i], split.Goal{Workers: cluster.Workers, Large: cluster.Nodes == 1 && j.combine != nil})
		if err != nil {
			return nil, err
		}
		for _, s := range splits {
			s.Data = append(binary.AppendUvarint(nil, uint64(i)), s.Data...)
			all = append(all, s)
		}
	}
	if len(all) > split.MaxTasks {
		return nil, fmt.Errorf("%d maps are past the limit of %d", len(all), split.MaxTasks)
	}
	return all, nil
}

func (j compiled[K, V, OutK, OutV]) sourceOf(data []byte) (Source[K, V], []byte) {
	index, n := binary.Uvarint(data)
	return j.sources[index], data[n:]
}

// pathsBySource gives all inputs to an only source of files, and otherwise one to each.
func (j compiled[K, V, OutK, OutV]) pathsBySource(inputs []string) ([][]string, error) {
	var readers []int
	for i, source := range j.sources {
		if source.readsFiles() {
			readers = append(readers, i)
		}
	}
	paths := make([][]string, len(j.sources))
	switch {
	case len(readers) == 1 && len(inputs) > 0:
		paths[readers[0]] = inputs
	case len(readers) == len(inputs):
		for n, i := range readers {
			paths[i] = inputs[n : n+1]
		}
	default:
		return nil, fmt.Errorf("the job reads %d inputs, and was given %d", len(readers), len(inputs))
	}
	return paths, nil
}

func (j compiled[K, V, OutK, OutV]) countReducers(c *conf.Config, splits []task.Split, cluster task.Cluster) (int, error) {
	switch {
	case j.reduce == nil:
		return 0, nil
	case j.reducers < 0 || j.reducers > split.MaxTasks:
		return 0, fmt.Errorf("a job cannot have %d reducers", j.reducers)
	case j.reducers > 0:
		return j.reducers, nil
	}
	var input int64
	for _, s := range splits {
		input += s.Size
	}
	return engine.Reducers(c, input, cluster, keys.ReduceMemoryMB.Get(c), j.combine != nil)
}
