package worker

import (
	"context"
	"sync"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// shuffle is the task.Shuffle of one reducer attempt. It queues the map outputs that the master sends.
type shuffle struct {
	worker  *worker
	life    context.Context // the worker's
	reducer ids.TaskAttempt
	secret  []byte
	arrived chan struct{}

	mu      sync.Mutex
	outputs []task.MapOutput
}

func newShuffle(life context.Context, w *worker, reducer ids.TaskAttempt) *shuffle {
	return &shuffle{worker: w, life: life, reducer: reducer, secret: w.job.ShuffleSecret, arrived: make(chan struct{}, 1)}
}

func (s *shuffle) add(outputs []*taskapi.MapOutput) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, output := range outputs {
		mapTask := ids.Task{Job: s.reducer.Task.Job, Type: ids.Map, Index: output.Index}
		s.outputs = append(s.outputs, task.MapOutput{Attempt: ids.TaskAttempt{Task: mapTask, Seq: output.Seq}, Address: output.Address})
	}
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

func (s *shuffle) Secret() []byte { return s.secret }

func (s *shuffle) Next(ctx context.Context) ([]task.MapOutput, error) {
	for {
		s.mu.Lock()
		outputs := s.outputs
		s.outputs = nil
		s.mu.Unlock()
		if len(outputs) > 0 {
			return outputs, nil
		}
		select {
		case <-s.arrived:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Unfetchable calls in the worker's context, not the attempt's: a call that was
// cut short by stopping the reducer would look like the loss of the master.
func (s *shuffle) Unfetchable(_ context.Context, output task.MapOutput, cause error) error {
	return s.worker.call(s.life, func(ctx context.Context, master *taskapi.TasksClient) error {
		return master.Unfetchable(ctx, s.reducer.String(), output.Attempt.String(), clip(cause.Error()))
	})
}
