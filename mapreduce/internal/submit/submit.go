// Package submit takes a job from the client to the cluster, and clears up after it.
//
// Nothing is uploaded until every check has passed. The checks run side by
// side, and so do the uploads. What a job need not wait for, such as the expiry
// of old files, runs while it does.
package submit

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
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

const parallelUploads = 8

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
	id := plan.site.application.Job()
	job := &Job{
		Job:       jobclient.Job{ID: id, RM: s.RM, FS: s.FS, Dir: plan.staging.jobDir(id), Key: jobclient.NewKey()},
		binary:    s.Binary,
		staging:   plan.staging,
		retention: retention.Get(cfg),
		maxJobs:   maxJobs.Get(cfg),
		hasFiles:  len(plan.sideFiles) > 0,
	}
	if job.output, err = commit.OutputOf(cfg, job.Dir); err != nil {
		return nil, err
	}
	if err := plan.staging.prepare(ctx); err != nil {
		return nil, err
	}
	files, err := s.stage(ctx, plan, job, cfg)
	if err != nil {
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
		ID:          id.App(),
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

// stage uploads what the job's containers need, and returns it by link name.
func (s Submitter) stage(ctx context.Context, plan checked, job *Job, cfg *conf.Config) (map[string]client.LocalResource, error) {
	var mu sync.Mutex
	files := map[string]client.LocalResource{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	add := func(link string, stage func() (client.LocalResource, error)) {
		group.Go(func() error {
			resource, err := stage()
			mu.Lock()
			defer mu.Unlock()
			files[link] = resource
			return err
		})
	}

	add(roles.BinaryLink, func() (client.LocalResource, error) { return plan.staging.stageBinary(ctx, s.Binary) })
	add(roles.ConfLink, func() (client.LocalResource, error) {
		return plan.staging.stageConf(ctx, cfg, job.Dir.Join(roles.ConfLink))
	})
	for i, file := range plan.sideFiles {
		add(file.link, func() (client.LocalResource, error) {
			return plan.staging.stageSideFile(ctx, file, job.sideFilesDir().Join(strconv.Itoa(i)))
		})
	}
	return files, group.Wait()
}

// stageConf uploads the configuration, less the places of the client's credentials.
func (s staging) stageConf(ctx context.Context, cfg *conf.Config, path hdfsclient.Path) (client.LocalResource, error) {
	cfg = cfg.Clone()
	cfg.Unset(keys.TokenFile.Name)
	cfg.Unset(keys.SecretFile.Name)
	cfg.Unset(kerberos.UserKeytab.Name)
	cfg.Unset(kerberos.UserPrincipal.Name)
	var text bytes.Buffer
	if err := cfg.WriteXML(&text); err != nil {
		return client.LocalResource{}, err
	}
	if err := s.upload(ctx, &text, path, privateFile); err != nil {
		return client.LocalResource{}, err
	}
	return s.describe(ctx, path)
}
