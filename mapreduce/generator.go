package mapreduce

import (
	"bytes"
	"fmt"

	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Generator is an Input that needs no files: its records are computed, or come from elsewhere.
type Generator[S, R any] struct {
	// Plan returns a description of each map's share, for a cluster that runs so
	// many maps at once. It is called in the client, as a check, and then in the master.
	Plan func(t *Task, workers int) ([]S, error)
	// Read calls each for the records of a share, and returns the first error.
	// It may report how far it has come with [Task.SetProgress].
	Read func(t *Task, share S, each func(R) error) error
}

func (Generator[S, R]) readsFiles() bool { return false }

func (g Generator[S, R]) plan(t *Task, _ []string, goal split.Goal) ([]task.Split, error) {
	shares, err := g.Plan(t, goal.Workers)
	if err != nil {
		return nil, err
	}
	encoder, err := codec.For[S](codec.Use{})
	if err != nil {
		return nil, fmt.Errorf("the generator's shares: %w", err)
	}
	splits := make([]task.Split, len(shares))
	for i, share := range shares {
		splits[i].Data = encoder.Append(nil, share)
		if _, blank := any(share).(None); !blank {
			splits[i].Label = fmt.Sprintf("%.100s", fmt.Sprintf("%+v", share))
		}
	}
	return splits, nil
}

func (Generator[S, R]) narrow(data []byte, _, _ float64) []byte { return data }

//nolint:unused // it is called through Input
func (g Generator[S, R]) read(t *Task, data []byte, each func(R) error) error {
	share, err := codec.Unmarshal[S](bytes.Clone(data))
	if err != nil {
		return err
	}
	t.where = func() string { return fmt.Sprintf("share %+v", share) }
	return g.Read(t, share, each)
}
