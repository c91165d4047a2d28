package worker

import (
	"context"
	"maps"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// maxText bounds each text that an attempt sends, since users' code makes them.
const maxText = 64 << 10

// run is an attempt in progress.
type run struct {
	name    string
	attempt task.Attempt
	stop    context.CancelFunc
	shuffle *shuffle // a reducer's

	// What the last status saw, to tell whether the attempt is alive.
	beats    int64
	counters counters.Values
	quiet    int // statuses in a row that saw no life
}

func (r *run) status() *taskapi.Status {
	progress := &r.attempt.Progress
	beats, values := progress.Beats(), r.attempt.Counters.Values()
	status := &taskapi.Status{
		Attempt: r.name,
		Score:   progress.Score(),
		Text:    clip(progress.Status()),
		Alive:   beats != r.beats || !maps.EqualFunc(values, r.counters, maps.Equal),
	}
	if progress.Fetched() {
		status.FetchedMicrosAgo = new(progress.SinceFetched().Microseconds())
		status.FetchedBytes = values.Get(counters.ReduceShuffleBytes)
	}
	for _, heavy := range progress.HeavyKeys() {
		status.HeavyKeys = append(status.HeavyKeys, &taskapi.HeavyKey{Key: heavy.Key, Records: heavy.Records})
	}
	status.Stacks = r.stacksIfStalled(status.Alive)
	r.beats, r.counters = beats, values
	return status
}

func (r *run) ending(result task.Result, err error) *taskapi.Ending {
	ending := &taskapi.Ending{Status: r.status(), Digest: int64(result.Digest), Wrote: result.Wrote}
	ending.Counters = taskapi.Counters(r.counters)
	if err != nil {
		f := task.FailureOf(err)
		ending.Failure = &taskapi.Failure{Message: clip(f.Message), Stack: clip(f.Stack), Input: clip(f.Input), Permanent: f.Permanent}
	}
	return ending
}

func clip(text string) string { return text[:min(len(text), maxText)] }
