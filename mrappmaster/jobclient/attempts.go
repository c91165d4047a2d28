package jobclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// errNoMaster means that a report names no master: the job has not begun, or has ended.
var errNoMaster = errors.New("the job has no running master")

// callMaster makes one call to the master that a report names.
func (j Job) callMaster(ctx context.Context, report client.Report, call func(context.Context, *jobapi.JobClient) error) error {
	address := masterAddress(report)
	if address == "" {
		return errNoMaster
	}
	rpc := j.dial(address)
	defer rpc.Close()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := call(ctx, jobapi.NewJobClient(rpc)); err != nil {
		return fmt.Errorf("calling the job's master at %s: %w", address, err)
	}
	return nil
}

// Running asks the job's master how far each running attempt has come.
func (j Job) Running(ctx context.Context, report client.Report) (running []task.Standing, err error) {
	err = j.callMaster(ctx, report, func(ctx context.Context, master *jobapi.JobClient) error {
		data, err := master.Running(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &running)
	})
	return running, err
}

// EndAttempt has the job's master kill an attempt or fail it. It reports whether the attempt was running.
func (j Job) EndAttempt(ctx context.Context, report client.Report, attempt ids.TaskAttempt, fail bool) (ran bool, err error) {
	err = j.callMaster(ctx, report, func(ctx context.Context, master *jobapi.JobClient) (err error) {
		ran, err = master.EndAttempt(ctx, attempt.String(), fail)
		return err
	})
	return ran, err
}

// KillFor has the job's master begin to kill the job, and record who wanted that.
func (j Job) KillFor(ctx context.Context, report client.Report, user string) error {
	return j.callMaster(ctx, report, func(ctx context.Context, master *jobapi.JobClient) error { return master.KillFor(ctx, user) })
}
