package mapreduce

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// attendInterval is how stale a running attempt's score and counters may be.
const attendInterval = 20 * time.Millisecond

// runTask runs work as a Task, cleans up after it, and turns any way in which it fails into a *task.Failure.
func runTask(ctx context.Context, env program.Env, attempt *task.Attempt, dirs program.Dirs, work func(*Task) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t := &Task{
		ctx: ctx, env: env, attempt: attempt, dirs: dirs,
		reading:  format.Reading{Env: env, Counters: &attempt.Counters},
		counters: map[counters.Name]*Counter{},
	}
	go t.raiseAttention()

	err := t.guard(func() error { return work(t) })
	for len(t.deferred) > 0 {
		last := len(t.deferred) - 1
		cleanUp := t.deferred[last]
		t.deferred = t.deferred[:last]
		err = cmp.Or(err, t.guard(cleanUp))
	}
	for _, file := range t.outputs {
		if err == nil {
			err = t.guard(file.close)
		}
		file.abort()
	}
	t.publish()
	return err
}

func (t *Task) raiseAttention() {
	ticker := time.NewTicker(attendInterval)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-ticker.C:
		case <-t.ctx.Done():
			ended = true
		}
		t.attention.Store(true)
	}
}

// checkpoint is called for every record, and must stay small enough to be inlined.
func (t *Task) checkpoint() {
	if t.attention.Load() {
		t.attend()
	}
}

func (t *Task) attend() {
	t.attention.Store(false)
	if err := cmp.Or(t.aborted, context.Cause(t.ctx)); err != nil {
		t.abort(err)
	}
	t.publish()
}

// tally is a counter for the record path, which cannot afford an atomic addition.
type tally struct {
	n, published int64
	cell         *atomic.Int64
}

func (t *Task) tally(name counters.Name) *tally {
	c := &tally{cell: t.attempt.Counters.Cell(name)}
	t.tallies = append(t.tallies, c)
	return c
}

func (t *Task) publish() {
	for _, c := range t.tallies {
		c.cell.Add(c.n - c.published)
		c.published = c.n
	}
	if t.score != nil {
		t.attempt.Progress.SetScore(t.score())
	}
}

// abortSignal is what abort panics with.
type abortSignal struct{}

// abort unwinds the user's code and fails the attempt. The cause is kept in the
// Task, so that code which recovers from panics cannot swallow it.
func (t *Task) abort(err error) {
	t.aborted = cmp.Or(t.aborted, err)
	t.attention.Store(true)
	panic(abortSignal{})
}

// guard calls f, and describes its error, abort or panic.
func (t *Task) guard(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil, abortSignal:
		case *codec.Error:
			err = permanent(cause)
		default:
			err = &task.Failure{Message: fmt.Sprint("panic: ", cause), Stack: string(debug.Stack())}
		}
		if err = cmp.Or(t.aborted, err); err != nil {
			err = t.describe(err)
		}
	}()
	return f()
}

func (t *Task) describe(err error) *task.Failure {
	failure := task.FailureOf(err)
	if file := t.reading.File(); failure.Input == "" && file != nil {
		failure.Input = file.String()
	} else if failure.Input == "" && t.where != nil {
		failure.Input = t.where()
	}
	return failure
}

// permanent marks an error that another attempt would meet too.
func permanent(err error) error { return &task.Failure{Message: err.Error(), Permanent: true} }

func (t *Task) engineAttempt() engine.Attempt {
	return engine.Attempt{Attempt: t.attempt, Conf: t.env.Conf, LocalDirs: t.dirs.Local}
}

func (t *Task) budget() engine.Budget { return engine.NewBudget(t.env.Conf, t.attempt.MemoryMB) }
