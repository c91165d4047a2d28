package mapreduce

import (
	"context"
	"errors"
	"fmt"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/progress"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

var errDetachEmbedded = errors.New("--detach needs a cluster that outlasts this command, and an embedded one does not: pass --conf-dir or --rm")

// Follow waits for one of the user's jobs that was submitted earlier, and returns what
// [Session.Run] would have. The job may have ended already. If ctx ends first, the job goes on.
//
// If the job's last master has died, Follow removes its unfinished output.
func (s *Session) Follow(ctx context.Context, id JobID) (*Result, error) {
	if s.embedded != nil {
		return nil, fmt.Errorf("no cluster is configured on which to find %s: pass --conf-dir or --rm", id)
	}
	job, cfg, err := s.submitter.Reopen(ctx, id, s.conf)
	if err != nil {
		return nil, err
	}
	reporter := progress.Start(progress.RendererFor(s.progress), progress.Job{
		ID: id, Name: keys.JobName.Get(cfg), Cluster: s.where, Output: keys.OutputDir.Get(cfg), Rejoined: true,
	})
	summary, err := jobclient.Follow(ctx, job.Job, reporter.Update)
	if err == nil {
		summary, err = job.Settle(ctx, summary)
	} else if ctx.Err() != nil {
		err = leftRunning(ctx, id)
	}
	reporter.End(summary)
	if summary == nil {
		return nil, err
	}
	s.review(ctx, job.Job, summary, summary.Times.Elapsed())
	s.tidy(func() error { return job.DropSideFiles(ctx) })
	if summary.State != journal.Succeeded {
		return nil, errors.Join(newJobError(summary), err)
	}
	return newResult(summary, cfg, summary.Times.Elapsed())
}

func leftRunning(ctx context.Context, id JobID) error {
	return fmt.Errorf("%w: the job goes on, and `bobbin job -follow %s` gives its result", context.Cause(ctx), id)
}
