package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/rm/client"
)

// killAt is the progress at which the master is killed: the mean of the maps' and the reducers', as YARN shows it.
const killAt = 0.9

// masterKill is the row in which a TeraSort whose master is killed should take at most slowdown times as long as
// one that is left alone. It has a line for the default number of reducers, and one for the worst: a single wave.
func masterKill(gigabytes, slowdown float64) measurement {
	return func(ctx context.Context, l *lab) (results []result, err error) {
		j, err := teraSort(gigabytes*gigabyte)(ctx, l)
		if err != nil {
			return nil, err
		}
		for _, variant := range []struct {
			name     string
			settings hadoop.Settings
		}{{"", nil}, {", 2 reducers", hadoop.Settings{"mapreduce.job.reduces": "2"}}} {
			var errs []error
			// Both are watched, so that both pay for it.
			watch := func(kill bool) func() func() {
				return func() func() {
					done := make(chan error, 1)
					ctx, cancel := context.WithCancel(ctx)
					go func() { done <- l.awaitProgress(ctx, kill) }()
					return func() {
						cancel()
						if err := <-done; kill {
							errs = append(errs, err)
						}
					}
				}
			}
			calm, killed := l.enter(bobbinWith("left alone", variant.settings), j), l.enter(bobbinWith("killed", variant.settings), j)
			calm.watch, killed.watch = watch(false), watch(true)
			err := l.takeTurns(ctx, calm, killed)
			if err := errors.Join(append(errs, err)...); err != nil {
				return nil, err
			}
			work := fmt.Sprintf("TeraSort, %g GB%s, master killed at %.0f%%", gigabytes, variant.name, 100*killAt)
			results = append(results, compare(work, killed, calm).atMost(killed.median()/calm.median(), slowdown))
		}
		return results, nil
	}
}

// awaitProgress waits until the running job has reached killAt, and then may kill its master.
func (l *lab) awaitProgress(ctx context.Context, kill bool) error {
	job, report, err := l.runningJob(ctx)
	if err != nil {
		return err
	}
	defer job.RM.Close()
	defer job.FS.Close()
	for done := 0.0; ; {
		progress, err := jobclient.Peek(ctx, job, report) // the master holds the call for a tenth of a second
		if err != nil {
			return fmt.Errorf("the job was last seen at %.0f%%: %w", 100*done, err)
		}
		if done = (progress.Maps.Score + progress.Reduces.Score) / 2; done >= killAt && !kill {
			return nil
		} else if done >= killAt {
			log.Printf("killing the master at %.1f%%, with %d of %d reducers done", 100*done, progress.Reduces.Done, progress.Reduces.Total)
			return l.killMaster()
		}
	}
}

// runningJob waits for a job whose master has left its key.
func (l *lab) runningJob(ctx context.Context) (job jobclient.Job, report client.Report, err error) {
	cfg, err := conf.Load(l.bobbin.ConfDir)
	if err != nil {
		return job, report, err
	}
	for _, variable := range l.bobbin.Env {
		if file, ok := strings.CutPrefix(variable, token.FileVariable+"="); ok {
			keys.TokenFile.Set(cfg, file)
		}
	}
	if job.RM, err = client.New(cfg, client.Options{}); err != nil {
		return job, report, err
	}
	job.FS = hdfsclient.New(cfg, hdfsclient.Options{User: job.RM.User()})
	staging, err := job.FS.Resolve(keys.StagingDir.Get(cfg))
	for ; err == nil; time.Sleep(20 * time.Millisecond) {
		var running []client.Report
		if running, err = job.RM.Applications(ctx, client.Filter{States: []client.State{client.Running}}); len(running) == 1 {
			job.ID = running[0].ID.Job()
			job.Dir = jobclient.JobsDir(jobclient.UserDir(staging, job.RM.User())).Join(job.ID.String())
			if job.LoadKey(ctx) == nil && len(job.Key) > 0 {
				return job, running[0], nil
			}
		}
	}
	return job, report, errors.Join(err, job.RM.Close(), job.FS.Close())
}

func (l *lab) killMaster() error {
	containers, err := l.bobbin.Containers()
	for _, process := range slices.Concat(containers...) {
		if p, err := procfs.NewProc(process.PID); err == nil {
			if args, _ := p.CmdLine(); slices.Equal(args, []string{"./bobbin-job", "master"}) {
				return syscall.Kill(process.PID, syscall.SIGKILL)
			}
		}
	}
	return errors.Join(errors.New("no master was there to kill"), err)
}
