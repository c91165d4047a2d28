package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/jobs"
	"github.com/bobbin/bobbin/internal/ids"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
)

var jobVerbs = []jobVerb{
	{"list", `list the jobs that have not ended, or with "all" every job`, cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs), listJobs},
	{"status", "describe the job ID", cobra.ExactArgs(1), describeJob},
	{"history", "say where the time of the job [all] ID went; all lists every attempt", allAndID, tellJobHistory},
	{"follow", "wait for your job ID, showing its progress, and end as its submitter would", cobra.ExactArgs(1), followJob},
	{"counter", "print the counter ID GROUP NAME", cobra.ExactArgs(3), printJobCounter},
	{"list-attempt-ids", "list the attempts of ID MAP|REDUCE running|completed|failed|killed", cobra.ExactArgs(3), listJobAttempts},
	{"kill", "kill the job ID, and wait for its end", cobra.ExactArgs(1), killJob},
	{"kill-task", "kill the running ATTEMPT; its task is tried again", cobra.ExactArgs(1), endAttempt(false, "Killed task %s", "Could not kill task %s")},
	{"fail-task", "fail the running ATTEMPT, which counts against its task", cobra.ExactArgs(1), endAttempt(true, "Killed task %s by failing it", "Could not fail task %s")},
	{"set-priority", "give the job ID a PRIORITY: a number, or VERY_LOW to VERY_HIGH", cobra.ExactArgs(2), setJobPriority},
}

func allAndID(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && args[0] == "all" {
		args = args[1:]
	}
	return cobra.ExactArgs(1)(cmd, args)
}

func (c jobCall) status(ctx context.Context, text string) (jobs.Status, error) {
	id, err := ids.ParseJob(text)
	if err != nil {
		return jobs.Status{}, err
	}
	return c.Status(ctx, id)
}

func (c jobCall) history(ctx context.Context, id string) (*history.Page, error) {
	status, err := c.status(ctx, id)
	if err != nil {
		return nil, err
	}
	return status.History()
}

func listJobs(ctx context.Context, c jobCall) (any, string, error) {
	list, err := c.List(ctx, len(c.args) > 0)
	if err != nil {
		return nil, "", err
	}
	return list, jobs.Table(list), nil
}

func describeJob(ctx context.Context, c jobCall) (any, string, error) {
	status, err := c.status(ctx, c.args[0])
	if err != nil {
		return nil, "", err
	}
	return status, status.String(), nil
}

func followJob(ctx context.Context, c jobCall) (any, string, error) {
	id, err := ids.ParseJob(c.args[0])
	if err != nil {
		return nil, "", err
	}
	session, err := mr.Connect(ctx, *c.options)
	if err != nil {
		return nil, "", err
	}
	result, err := session.Follow(ctx, id)
	if err = errors.Join(err, session.Close()); err != nil {
		return nil, "", err
	}
	return result, "", nil
}

func tellJobHistory(ctx context.Context, c jobCall) (any, string, error) {
	page, err := c.history(ctx, c.args[len(c.args)-1])
	if err != nil {
		return nil, "", err
	}
	return page, jobs.HistoryText(page, len(c.args) > 1), nil
}

func printJobCounter(ctx context.Context, c jobCall) (any, string, error) {
	status, err := c.status(ctx, c.args[0])
	if err != nil {
		return nil, "", err
	}
	value, err := status.Counter(c.args[1], c.args[2])
	if err != nil {
		return nil, "", err
	}
	return value, fmt.Sprintln(value), nil
}

func listJobAttempts(ctx context.Context, c jobCall) (any, string, error) {
	wanted, err := jobs.AttemptFilter(c.args[1], c.args[2])
	if err != nil {
		return nil, "", err
	}
	page, err := c.history(ctx, c.args[0])
	if err != nil {
		return nil, "", err
	}
	var text strings.Builder
	attempts := []history.Attempt{}
	for _, a := range page.Attempts {
		if wanted(a) {
			attempts = append(attempts, a)
			fmt.Fprintln(&text, a.ID)
		}
	}
	return attempts, text.String(), nil
}

func killJob(ctx context.Context, c jobCall) (any, string, error) {
	id, err := ids.ParseJob(c.args[0])
	if err != nil {
		return nil, "", err
	}
	status, killed, err := c.Kill(ctx, id)
	if err != nil {
		return nil, "", err
	}
	if !killed {
		err = errJobRefused
	}
	return status, jobs.KillReport(status, killed), err
}

// endAttempt returns -kill-task or -fail-task, which answer in Hadoop's words.
func endAttempt(fail bool, done, refused string) func(context.Context, jobCall) (any, string, error) {
	return func(ctx context.Context, c jobCall) (any, string, error) {
		id, err := ids.ParseTaskAttempt(c.args[0])
		if err != nil {
			return nil, "", err
		}
		ran, err := c.EndAttempt(ctx, id, fail)
		switch {
		case err != nil:
			return nil, "", err
		case !ran:
			return nil, fmt.Sprintf(refused+": it is not running\n", id), errJobRefused
		}
		return id, fmt.Sprintf(done+"\n", id), nil
	}
}

func setJobPriority(ctx context.Context, c jobCall) (any, string, error) {
	id, err := ids.ParseJob(c.args[0])
	if err != nil {
		return nil, "", err
	}
	priority, err := jobclient.ParsePriority(c.args[1])
	if err != nil {
		return nil, "", fmt.Errorf("priority %q: %w", c.args[1], err)
	}
	granted, err := c.SetPriority(ctx, id, priority)
	if err != nil {
		return nil, "", err
	}
	tellIfHeld(c.cmd, granted, priority)
	return granted, "Changed job priority.\n", nil
}

// tellIfHeld says why a priority is less than was asked for.
func tellIfHeld(cmd *cobra.Command, granted, asked int32) {
	if granted < asked {
		fmt.Fprintf(cmd.ErrOrStderr(), "The priority is held to %d by yarn.cluster.max-application-priority.\n", granted)
	}
}
