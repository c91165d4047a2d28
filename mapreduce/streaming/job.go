package streaming

import (
	"context"
	"fmt"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// job is the program.Program of every Streaming job.
type job struct{}

func (job) Name() string { return "streaming" }

// inputError marks what is wrong with a job's input, which has an exit code of its own.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func (job) Check(ctx context.Context, env program.Env) error {
	if err := engine.Check(env.Conf); err != nil {
		return err
	}
	s, err := newSpec(env.Conf)
	if err != nil {
		return err
	}
	if _, err := s.countReducers(env, nil, task.Cluster{Nodes: 1, Workers: 1}); err != nil {
		return err
	}
	if err := split.QualifyInputs(env); err != nil {
		return inputError{err}
	}
	if _, err := s.input.list(ctx, env); err != nil {
		return inputError{err}
	}
	return nil
}

func (job) Plan(ctx context.Context, env program.Env, cluster task.Cluster) (plan task.Plan, err error) {
	s, err := newSpec(env.Conf)
	if err != nil {
		return plan, err
	}
	files, err := s.input.list(ctx, env)
	if err != nil {
		return plan, err
	}
	splits, err := s.input.cut(ctx, env, files, cluster.Workers)
	if err != nil {
		return plan, err
	}
	if len(splits) > split.MaxTasks {
		return plan, fmt.Errorf("%d maps are past the limit of %d", len(splits), split.MaxTasks)
	}
	split.LargestFirst(splits)
	plan.Splits = split.ForMaster(splits)
	if plan.Reducers, err = s.countReducers(env, plan.Splits, cluster); err != nil {
		return plan, err
	}
	plan.Shared, err = codec.Marshal(engine.Briefing{PlainBytes: engine.PlainBytes(env.Conf, cluster, len(splits))})
	return plan, err
}

func (s *spec) countReducers(env program.Env, splits []task.Split, cluster task.Cluster) (int, error) {
	switch {
	case s.mapOnly:
		return 0, nil
	case !engine.ReducerCount.IsSet(env.Conf):
		return 1, nil // scripts count on seeing every key
	}
	var size int64
	for _, split := range splits {
		size += split.Size
	}
	return engine.Reducers(env.Conf, size, cluster, keys.ReduceMemoryMB.Get(env.Conf), s.combiner != nil)
}

func (job) Run(ctx context.Context, env program.Env, t *task.Attempt, dirs program.Dirs) (result task.Result, err error) {
	s, err := newSpec(env.Conf)
	if err != nil {
		return result, err
	}
	a := &attempt{Attempt: t, spec: s, ctx: ctx, env: env, dirs: dirs}
	defer a.close()
	switch {
	case t.ID.Task.Type == ids.Reduce:
		err = a.reduce()
	case t.Reducers == 0:
		err = a.mapToFile()
	default:
		result, err = a.mapToShuffle()
	}
	if err != nil {
		return result, a.describe(err)
	}
	return result, nil
}
