package submit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mapreduce/internal/commit"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Reopen returns a job that the user has submitted before, and its configuration.
func (s Submitter) Reopen(ctx context.Context, id ids.Job, site *conf.Config) (*Job, *conf.Config, error) {
	staging, err := stagingOf(site, s.FS)
	if err != nil {
		return nil, nil, err
	}
	job := &Job{Job: jobclient.Job{ID: id, RM: s.RM, FS: s.FS, Dir: staging.jobDir(id)}, staging: staging, hasFiles: true}
	path, cfg := job.Dir.Join(roles.ConfLink), conf.New()
	text, err := s.FS.ReadFile(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s is not one of %s's jobs, or has expired: %w", id, s.FS.User(), err)
	}
	if err == nil {
		err = cfg.ReadXML(text, path.String())
	}
	if err == nil {
		job.output, err = commit.OutputOf(cfg, job.Dir)
	}
	return job, cfg, err
}

// Settle makes the output and the journal agree with how the job ended, which its
// master had no chance to do if it was killed. It returns the outcome that stands: a job
// whose last master died just after publishing has succeeded, whatever the cluster says.
func (j *Job) Settle(ctx context.Context, ended *journal.Summary) (*journal.Summary, error) {
	if ended.State == journal.Succeeded {
		return ended, nil
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	err := j.output.Abandon(ctx, j.FS)
	published := errors.Is(err, task.ErrPublished)
	if published || err == nil && ended.Times.Finished.IsZero() {
		ended, err = j.conclude(ctx, ended, published)
	}
	if cause := ended.Diagnostics; j.binary != nil {
		if ended.Failure != nil {
			cause = ended.Failure.Message
		}
		ended.Diagnostics += j.binary.adviceOn(cause)
	}
	return ended, err
}

// conclude records the job's end. If a master had decided on the same, its account stands, for it has the counters and the cause.
func (j *Job) conclude(ctx context.Context, ended *journal.Summary, published bool) (*journal.Summary, error) {
	if published {
		ended.State, ended.Diagnostics, ended.Failure = journal.Succeeded, "its counters are missing", nil
	}
	record := j.Journal()
	if decided, err := record.Decision(ctx, published); err == nil {
		ended = decided
	}
	ended.Times.Finished = time.Now()
	if err := record.Conclude(ctx, ended); err != nil && !published {
		return ended, fmt.Errorf("recording the job's end: %w", err)
	}
	return ended, nil
}
