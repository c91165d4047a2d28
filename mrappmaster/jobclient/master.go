package jobclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// redialAfter is the pause before a master that did not answer is called again.
const redialAfter = 500 * time.Millisecond

// masterNews is one answer of a master, or the lack of it.
type masterNews struct {
	progress Progress
	summary  *journal.Summary
	err      error
}

// watchMaster sends one master's answers until ctx ends.
func (j Job) watchMaster(ctx context.Context, address string, out chan<- masterNews) {
	for len(j.Key) == 0 {
		err := j.LoadKey(ctx)
		if len(j.Key) > 0 {
			break
		}
		err = fmt.Errorf("the job's master cannot be asked without its key: %w", cmp.Or(err, errKeyUnwritten))
		if !send(ctx, out, masterNews{err: err}) {
			return
		}
	}
	rpc := j.dial(address)
	defer rpc.Close()
	for seen := 0; ; {
		news := watchOnce(ctx, jobapi.NewJobClient(rpc), seen)
		seen += len(news.progress.Failures)
		if news.err != nil {
			news.err = fmt.Errorf("the job's master at %s does not answer: %w", address, news.err)
		}
		if !send(ctx, out, news) {
			return
		}
	}
}

var errKeyUnwritten = errors.New("it has not been written")

// send passes news on, and pauses if it is bad. It reports whether ctx still stands.
func send(ctx context.Context, out chan<- masterNews, news masterNews) bool {
	select {
	case out <- news:
	case <-ctx.Done():
	}
	if news.err != nil {
		select {
		case <-time.After(redialAfter):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func watchOnce(ctx context.Context, master *jobapi.JobClient, seen int) masterNews {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	report, err := master.Watch(ctx, int32(seen))
	if err != nil {
		return masterNews{err: err}
	}
	news := masterNews{progress: Progress{
		Maps: phaseOf(report.Maps), Reduces: phaseOf(report.Reduces), Failures: make([]journal.Failure, len(report.Failures)),
	}}
	for i, failure := range report.Failures {
		if err := json.Unmarshal(failure, &news.progress.Failures[i]); err != nil {
			return masterNews{err: err}
		}
	}
	if report.IsSetSummary() {
		news.err = json.Unmarshal(report.Summary, &news.summary)
	}
	return news
}

func phaseOf(p *jobapi.Phase) task.Phase {
	return task.Phase{Total: int(p.Total), Done: int(p.Done), Running: int(p.Running), Waiting: int(p.Waiting), Score: p.Score}
}
