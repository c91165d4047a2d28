// Package submit takes a job from the client to the cluster, and clears up after it.
//
// Nothing is uploaded until every check has passed. The checks run side by
// side, and so do the uploads. What a job need not wait for, such as the expiry
// of old files, runs while it does.
package submit

import (
	"context"
	"errors"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/mapreduce/internal/commit"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/rm/client"
)

var (
	maxMasters = conf.Int("mapreduce.am.max-attempts", 2,
		"How many masters a job may go through before it fails.")
	tags = conf.List("mapreduce.job.tags", nil,
		"Words by which the job's application can be found.")
)

// Submitter submits jobs to one cluster, as one user.
type Submitter struct {
	RM     *client.Client
	FS     *hdfsclient.Client
	Binary *Binary
}

// Submit checks, stages and submits a job. It completes cfg, which travels with the job.
// If it fails, it leaves no job behind.
func (s Submitter) Submit(ctx context.Context, prog program.Program, cfg *conf.Config) (*Job, error) {
	priority, err := priorityOf(cfg)
	if err != nil {
		return nil, err
	}
	plan, err := s.check(ctx, prog, cfg)
	if err != nil {
		return nil, err
	}
	job := &Job{
		Job:       jobclient.Job{ID: plan.site.application.Job(), RM: s.RM, FS: s.FS, Key: jobclient.NewKey()},
		binary:    s.Binary,
		staging:   plan.staging,
		retention: retention.Get(cfg),
		maxJobs:   maxJobs.Get(cfg),
		hasFiles:  len(plan.sideFiles) > 0,
	}
	if err := plan.staging.prepare(ctx); err != nil {
		return nil, err
	}
	files, err := s.stage(ctx, plan, job, cfg, plan.staging.jobDir)
	if err != nil {
		return nil, err
	}
	if job.output, err = commit.OutputOf(cfg, job.Dir); err != nil {
		return nil, errors.Join(err, job.Unstage(ctx))
	}
	launch, err := roles.Ticket{Role: roles.Master, Program: prog.Name(), User: s.FS.User(), Dir: job.Dir, Files: files}.Launch()
	if err != nil {
		return nil, errors.Join(err, job.Unstage(ctx))
	}
	launch.Credentials = token.Credentials{Secrets: map[string][]byte{jobclient.KeyName: job.Key}}
	// Were this call cut short, nobody would know whether there is a job to kill.
	submitCtx, cancel := detach(ctx)
	defer cancel()
	err = s.RM.Submit(submitCtx, client.Application{
		ID:          job.ID.App(),
		Name:        keys.JobName.Get(cfg),
		Type:        "MAPREDUCE",
		Queue:       keys.Queue.Get(cfg),
		Priority:    priority,
		Tags:        tags.Get(cfg),
		Viewers:     keys.JobViewers.Get(cfg),
		Modifiers:   keys.JobModifiers.Get(cfg),
		MaxAttempts: maxMasters.Get(cfg),
		Resource:    masterSize(cfg),
		Master:      launch,
		Uses:        plan.paths,
		Conf:        cfg,
	})
	if err != nil {
		return nil, errors.Join(err, job.Unstage(ctx))
	}
	return job, nil
}
