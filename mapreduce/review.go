package mapreduce

import (
	"context"
	"time"

	"github.com/bobbin/bobbin/mapreduce/internal/progress"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/rm/client"
)

// reviewTimeout bounds the reading of a job's journal, which goes on after Ctrl-C.
const reviewTimeout = 30 * time.Second

// review tells the user what cost an ended job time, and adds the job to the report.
// Neither can fail the job: a report that is incomplete fails [Session.Close].
func (s *Session) review(ctx context.Context, job jobclient.Job, summary *journal.Summary, elapsed time.Duration) {
	if s.report == nil && elapsed < history.LeastCost {
		return // it can have no hints, so it need not wait for its journal
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
	defer cancel()
	past := history.New(job.ID, job.Journal())
	err := past.Refresh(ctx)
	var known *client.Report
	if !past.Begun() || err != nil { // then only the ResourceManager has its name and times
		if report, err := job.RM.Report(ctx, job.ID.App()); err == nil {
			known = &report
		}
	}
	past.Conclude(summary)
	page := past.Page(history.View{Report: known})
	if err == nil {
		for _, hint := range page.Hints {
			progress.Tell(s.progress, page.Name, "hint: "+hint.String())
		}
	}
	if s.report != nil {
		s.report.add(page, err)
	}
}
