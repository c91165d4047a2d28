// Package jobs is `mapred job`: it lists, describes and steers jobs that others have submitted.
//
// The ResourceManager knows every user's recent jobs. A job's owner also gets
// progress from its master, and counters from its journal, which outlasts the
// ResourceManager's memory of it.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/rm/client"
)

// ErrNotFound means that neither the ResourceManager nor the user's journals know a job.
var ErrNotFound = errors.New("could not find job")

// Status describes a job.
type Status struct {
	history.Overview
	TrackingURL string `json:"trackingURL,omitempty"`

	// The rest is left out for a job whose journal is not the user's to read.
	Dir     hdfsclient.Path `json:"dir,omitzero"`
	Maps    history.Phase   `json:"maps,omitzero"`
	Reduces history.Phase   `json:"reduces,omitzero"`
	// Counters sums the tasks that have finished.
	Counters counters.Values `json:"counters,omitempty"`

	page    *history.Page
	refused bool           // the journal is not the user's to read
	report  *client.Report // nil if no ResourceManager knows the job
}

// Finder finds the jobs of one cluster.
type Finder struct {
	rm      *client.Client // nil if none is configured
	fs      *hdfsclient.Client
	staging hdfsclient.Path
}

// NewFinder returns a Finder that acts as the user whom cfg and the environment name.
func NewFinder(cfg *conf.Config) (f *Finder, err error) {
	f = &Finder{}
	var as hdfsclient.Options
	if keys.NamesRM(cfg) {
		if f.rm, err = client.New(cfg, client.Options{}); err != nil {
			return nil, err
		}
		as.User = f.rm.User()
	}
	f.fs = hdfsclient.New(cfg, as)
	if f.staging, err = f.fs.Resolve(keys.StagingDir.Get(cfg)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close drops the connections.
func (f *Finder) Close() error {
	if f.rm == nil {
		return f.fs.Close()
	}
	return errors.Join(f.rm.Close(), f.fs.Close())
}

func (f *Finder) jobsDir(user string) hdfsclient.Path {
	return jobclient.JobsDir(jobclient.UserDir(f.staging, user))
}

func (f *Finder) job(id ids.Job, user string) jobclient.Job {
	return jobclient.Job{ID: id, RM: f.rm, FS: f.fs, Dir: f.jobsDir(user).Join(id.String())}
}

// Status describes a job, running or finished.
func (f *Finder) Status(ctx context.Context, id ids.Job) (Status, error) {
	view, job := history.View{Now: time.Now()}, f.job(id, f.fs.User())
	var rmErr error
	if f.rm != nil {
		if report, err := f.rm.Report(ctx, id.App()); err == nil {
			view.Report, job = &report, f.job(id, report.User)
		} else if !client.IsNotFound(err) {
			rmErr = err
		}
	}
	past := history.New(id, job.Journal())
	unread := past.Refresh(ctx)
	if unread != nil && (view.Report == nil || !errors.Is(unread, fs.ErrPermission)) {
		return Status{}, cmp.Or(rmErr, unread)
	}
	if view.Report == nil && !past.Begun() {
		return Status{}, cmp.Or(rmErr, fmt.Errorf("%w %s", ErrNotFound, id))
	}
	if view.Report != nil && !view.Report.State.Final() && job.LoadKey(ctx) == nil {
		view.Running, _ = job.Running(ctx, *view.Report) // If the master has just gone, the journal's figures stand.
	}
	page := past.Page(view)
	if rmErr != nil && page.Finished == 0 {
		return Status{}, rmErr // it may be running
	}
	s := Status{Overview: page.Overview, page: page, report: view.Report, refused: unread != nil}
	if view.Report != nil {
		s.TrackingURL = view.Report.TrackingURL
	}
	if past.Begun() {
		s.Dir, s.Maps, s.Reduces, s.Counters = job.Dir, page.Maps, page.Reduces, past.Counters()
		s.Maps.Spreads, s.Reduces.Spreads = nil, nil
	}
	return s, nil
}

// History returns all that is known of the job.
func (s Status) History() (*history.Page, error) {
	if s.refused {
		return nil, fmt.Errorf("the journal of %s is for its owner alone to read; `bobbin ui %[1]s` shows a job to all who may view it", s.ID)
	}
	if s.Dir.IsZero() && s.State == journal.Succeeded {
		return nil, fmt.Errorf("the journal of %s has expired, or is not under this configuration's %s", s.ID, keys.StagingDir.Name)
	}
	return s.page, nil
}

// List describes the jobs that have not ended or, with all, every job that is known, oldest first.
func (f *Finder) List(ctx context.Context, all bool) ([]history.Overview, error) {
	list, filter := []history.Overview{}, client.Filter{Types: []string{"MAPREDUCE"}}
	if !all {
		filter.States = []client.State{client.Created, client.Saving, client.Submitted, client.Accepted, client.Running}
	}
	listed := map[ids.Job]bool{}
	if f.rm != nil {
		reports, err := f.rm.Applications(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, report := range reports {
			list, listed[report.ID.Job()] = append(list, history.Overview{}.With(&report)), true
		}
	}
	if all {
		dir := f.jobsDir(f.fs.User())
		recorded, err := history.Recorded(ctx, f.fs, dir)
		if err != nil {
			return nil, err
		}
		for _, job := range history.Overviews(ctx, f.fs, dir, slices.DeleteFunc(recorded, func(id ids.Job) bool { return listed[id] })) {
			if job.State != "" {
				job.User = f.fs.User()
				list = append(list, job.With(nil))
			}
		}
	}
	slices.SortFunc(list, func(a, b history.Overview) int { return history.Compare(a.ID, b.ID) })
	return list, ctx.Err()
}

// target is Status for those who steer a job. It reads no journal of a job that has not
// ended, so that one which is huge or cannot be read does not keep the job from being killed.
func (f *Finder) target(ctx context.Context, id ids.Job) (Status, error) {
	if f.rm != nil {
		report, err := f.rm.Report(ctx, id.App())
		if err == nil && !report.State.Final() {
			return Status{Overview: history.Overview{}.With(&report), TrackingURL: report.TrackingURL, report: &report}, nil
		}
	}
	return f.Status(ctx, id)
}

// Kill kills a job and waits for its end. It reports whether it was this that ended the job.
func (f *Finder) Kill(ctx context.Context, id ids.Job) (s Status, killed bool, err error) {
	if s, err = f.target(ctx, id); err != nil || s.Ended() {
		return s, false, err
	}
	job := f.job(id, s.User)
	_ = job.LoadKey(ctx) // Without the key, the ResourceManager does the killing.
	summary, err := jobclient.KillAndWait(ctx, job)
	if err != nil {
		return s, false, err
	}
	s.Overview, s.Counters = s.Concluded(summary), summary.Counters
	return s, s.State == journal.Killed, nil
}

// EndAttempt kills an attempt, or fails it, and reports whether it was running.
func (f *Finder) EndAttempt(ctx context.Context, id ids.TaskAttempt, fail bool) (bool, error) {
	s, err := f.target(ctx, id.Task.Job)
	if err != nil || s.State != history.Running {
		return false, err
	}
	job := f.job(s.ID, s.User)
	if err := job.LoadKey(ctx); err != nil {
		return false, fmt.Errorf("only a job's owner can end its attempts: %w", err)
	}
	return job.EndAttempt(ctx, *s.report, id, fail)
}

// SetPriority changes a job's priority in its queue, and returns the one that the cluster allows.
func (f *Finder) SetPriority(ctx context.Context, id ids.Job, priority int32) (int32, error) {
	s, err := f.target(ctx, id)
	if err != nil {
		return 0, err
	}
	if s.Ended() {
		return 0, fmt.Errorf("%s has ended", id)
	}
	return f.rm.SetPriority(ctx, id.App(), priority)
}
