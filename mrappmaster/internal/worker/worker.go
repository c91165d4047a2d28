// Package worker is the loop in a worker process: it takes attempts from the
// job's master, has a task.Runner run them, and reports how they go.
//
// A worker decides nothing. It runs at most one map and one reducer at a time,
// as the master orders, and gives up as soon as any call to the master fails.
package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const reportInterval = 200 * time.Millisecond

var errLetGo = errors.New("the master let this worker go")

// Master says how to reach a master, and as which container.
type Master struct {
	Address, Container string
	Key                []byte
	Timeout            time.Duration // for an answer that is due
	// Logs are where attempts write, and are divided by attempt. Failures go to the last.
	Logs []io.Writer
}

// Serve returns nil when the worker is let go. It does not wait for attempts that ignore their context.
func Serve(ctx context.Context, master Master, runner task.Runner) error {
	rpc := thriftrpc.NewClient(thriftrpc.ClientOptions{Addr: master.Address, Identity: master.Container, Key: master.Key, Service: taskapi.Service})
	defer rpc.Close()
	ctx, quit := context.WithCancelCause(ctx)
	w := &worker{rpc: rpc, runner: runner, timeout: master.Timeout, logs: master.Logs, quit: quit, running: map[ids.TaskType]*run{}}
	go w.reportUntil(ctx)
	quit(w.obey(ctx))
	if err := context.Cause(ctx); !errors.Is(err, errLetGo) {
		return fmt.Errorf("working for the master at %s: %w", master.Address, err)
	}
	return nil
}

type worker struct {
	rpc     *thriftrpc.Client
	runner  task.Runner
	timeout time.Duration
	quit    context.CancelCauseFunc
	job     *taskapi.Job

	mu      sync.Mutex
	running map[ids.TaskType]*run
	logs    []io.Writer
	marked  string // whose section of the logs is open
}

// call makes one call to the master, and ends the worker if it fails.
func (w *worker) call(ctx context.Context, do func(context.Context, *taskapi.TasksClient) error) error {
	return w.callWithin(ctx, w.timeout, do)
}

func (w *worker) callWithin(ctx context.Context, limit time.Duration, do func(context.Context, *taskapi.TasksClient) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := do(ctx, taskapi.NewTasksClient(w.rpc))
	if err != nil {
		w.quit(err)
	}
	return err
}

func (w *worker) obey(ctx context.Context) error {
	for {
		var orders []*taskapi.Order
		err := w.callWithin(ctx, taskapi.MaxWait+w.timeout, func(ctx context.Context, master *taskapi.TasksClient) (err error) {
			orders, err = master.AwaitOrders(ctx)
			return err
		})
		if err != nil {
			return err
		}
		for _, order := range orders {
			if err := w.carryOut(ctx, order); err != nil {
				return err
			}
		}
	}
}

// carryOut ignores an order about an attempt that has ended meanwhile.
func (w *worker) carryOut(ctx context.Context, order *taskapi.Order) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case order.IsSetStart():
		return w.start(ctx, order.Start)
	case order.IsSetStop():
		for _, r := range w.running {
			if r.name == order.GetStop() {
				r.stop()
			}
		}
	case order.IsSetOutputs():
		if r := w.running[ids.Reduce]; r != nil {
			r.shuffle.add(order.Outputs)
		}
	case order.GetExit():
		return errLetGo
	}
	return nil
}

func (w *worker) start(ctx context.Context, order *taskapi.Start) error {
	id, err := ids.ParseTaskAttempt(order.Attempt)
	if err != nil {
		return err
	}
	if order.IsSetJob() {
		w.job = order.Job
	}
	attemptCtx, stop := context.WithCancel(ctx)
	r := &run{name: order.Attempt, stop: stop, attempt: task.Attempt{
		ID:            id,
		MasterAttempt: w.job.MasterAttempt,
		Maps:          int(w.job.Maps),
		Reducers:      int(w.job.Reducers),
		Shared:        w.job.Shared,
		Split:         order.Split,
		MemoryMB:      int(w.job.MemoryMB),
	}}
	if id.Task.Type == ids.Reduce {
		r.shuffle = newShuffle(ctx, w, id)
		r.attempt.Shuffle = r.shuffle
	}
	w.running[id.Task.Type] = r
	w.markLogs()
	go func() {
		defer stop()
		r.label(ctx)
		result, err := w.runner(attemptCtx, &r.attempt)
		w.finish(ctx, r, result, err)
	}()
	return nil
}

func (w *worker) finish(ctx context.Context, r *run, result task.Result, err error) {
	w.mu.Lock()
	if err != nil && !errors.Is(err, context.Canceled) {
		w.logFailure(r, err)
	}
	delete(w.running, r.attempt.ID.Task.Type)
	w.markLogs()
	w.mu.Unlock()
	_ = w.call(ctx, func(ctx context.Context, master *taskapi.TasksClient) error {
		return master.Finish(ctx, r.ending(result, err))
	})
}

func (w *worker) reportUntil(ctx context.Context) {
	ticker := time.NewTicker(reportInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if statuses := w.statuses(); len(statuses) > 0 {
			_ = w.call(ctx, func(ctx context.Context, master *taskapi.TasksClient) error {
				return master.Report(ctx, statuses)
			})
		}
	}
}

func (w *worker) statuses() []*taskapi.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	var statuses []*taskapi.Status
	for _, r := range w.running {
		statuses = append(statuses, r.status())
	}
	return statuses
}
