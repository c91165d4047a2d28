package jobclient

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// patience is how many calls in a row a master must miss before the user is told.
// A master that has just ended misses one or two.
const patience = 4

// Progress is how far a job has come.
type Progress struct {
	// Waiting is why nothing is seen to run, if that is known.
	Waiting       string
	Maps, Reduces task.Phase
	// Failures are the attempts that have failed since the last Progress.
	Failures []journal.Failure
	// Notice tells, once, that a master has been replaced.
	Notice string
}

// Follow waits for a job's end, through any restarts of its master, and calls
// show with each piece of news. A job that fails or is killed gives a summary
// that says so; an error means that the outcome is not known.
//
// If the last master left no summary, the one that is returned has no Times.
func Follow(ctx context.Context, job Job, show func(Progress)) (*journal.Summary, error) {
	return (&follower{Job: job, show: show}).follow(ctx)
}

// KillAndWait is [Kill] and then [Follow]. If the master dies before it has acted, it kills the job again under the next.
func KillAndWait(ctx context.Context, job Job) (*journal.Summary, error) {
	if err := Kill(ctx, job); err != nil {
		return nil, err
	}
	return (&follower{Job: job, show: func(Progress) {}, killing: true}).follow(ctx)
}

func (f *follower) follow(ctx context.Context) (*journal.Summary, error) {
	job := f.Job
	f.stopMaster = func() {}
	defer f.watchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	reports, rmLost := make(chan client.Report), make(chan error, 1)
	f.watchers.Go(func() { rmLost <- job.watchApplication(ctx, reports) })
	var rmErr error
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case report := <-reports:
			if report.State.Final() {
				return job.outcome(ctx, report)
			}
			f.onReport(ctx, report)
		case rmErr = <-rmLost:
		case news := <-f.masterNews:
			if f.onNews(news); news.err == nil && news.summary != nil {
				return news.summary, nil
			}
		}
		// While its master answers, a job can be followed without the ResourceManager.
		if rmErr != nil && (f.address == "" || f.missed > 0) {
			if summary, err := job.Journal().Summary(ctx); err == nil {
				return summary, nil
			}
			return nil, fmt.Errorf("following %s, which may still be running: %w", job.ID, rmErr)
		}
	}
}

type follower struct {
	Job
	show     func(Progress)
	killing  bool
	watchers sync.WaitGroup

	report   client.Report
	progress Progress

	address    string // of the current master
	masterNews chan masterNews
	stopMaster context.CancelFunc
	missed     int // calls in a row
}

// watchApplication sends the ResourceManager's reports up to the final one.
func (j Job) watchApplication(ctx context.Context, out chan<- client.Report) error {
	for report, err := range j.RM.Watch(ctx, j.ID.App()) {
		if err != nil {
			return err
		}
		select {
		case out <- report:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (f *follower) onReport(ctx context.Context, report client.Report) {
	replaced := report.Attempt != f.report.Attempt
	// While it restarts, the ResourceManager names no address for a master that is as well as ever.
	if address := masterAddress(report); replaced || address != "" && address != f.address {
		f.stopMaster()
		news := make(chan masterNews)
		f.address, f.masterNews, f.missed = address, news, 0
		if address != "" {
			ctx, f.stopMaster = context.WithCancel(ctx)
			f.watchers.Go(func() { f.watchMaster(ctx, address, news) })
			if f.killing {
				f.watchers.Go(func() { _ = f.askToKill(ctx, report) }) // if it dies too, the next is asked
			}
		}
	}
	if replaced && f.report.Attempt.Seq > 0 {
		f.show(Progress{Notice: replacement(report), Waiting: strings.Join(report.Waits, "; ")})
	}
	f.report = report
	f.progress.Failures = nil
	f.tell()
}

func replacement(report client.Report) string {
	notice := fmt.Sprintf("the job's master has ended, and attempt %d takes over", report.Attempt.Seq)
	// Bobbin gives the cause only until the next master runs, and Apache YARN gives none.
	if cause, _, _ := strings.Cut(report.Diagnostics, "\n"); strings.HasPrefix(cause, "attempt ") {
		notice += " (" + strings.TrimSuffix(cause, ":") + ")"
	}
	return notice
}

func (f *follower) onNews(news masterNews) {
	if news.err == nil {
		f.missed, f.progress = 0, news.progress
		f.tell()
	} else if f.missed++; f.missed >= patience {
		f.show(Progress{Waiting: news.err.Error(), Maps: f.progress.Maps, Reduces: f.progress.Reduces})
	}
}

func (f *follower) tell() {
	progress := f.progress
	// A reducer that only fetches is waiting too.
	if f.address == "" || progress.Maps.Running == 0 && (progress.Maps.Waiting > 0 || progress.Reduces.Running == 0) {
		progress.Waiting = strings.Join(f.report.Waits, "; ")
	}
	f.show(progress)
}

// outcome finds how a job ended whose master has gone.
func (j Job) outcome(ctx context.Context, final client.Report) (*journal.Summary, error) {
	summary, err := j.Journal().Summary(ctx)
	if err == nil {
		return summary, nil
	}
	summary = &journal.Summary{Job: j.ID, State: journal.Failed, Diagnostics: strings.TrimSpace(final.Diagnostics), Counters: counters.Values{}}
	switch {
	case final.Outcome == client.OutcomeSucceeded:
		summary.State, summary.Diagnostics = journal.Succeeded, "its counters are missing: "+err.Error()
	case final.Outcome == client.OutcomeKilled || final.State == client.Killed:
		summary.State = journal.Killed
	case !errors.Is(err, journal.ErrUnfinished):
		summary.Diagnostics += " (" + err.Error() + ")"
	}
	return summary, nil
}
