package mapreduce

import (
	"fmt"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

type (
	// JobID identifies one run of a job.
	JobID = ids.Job
	// Failure is why an attempt failed: its message, stack, host and input.
	Failure = journal.Failure
)

// Counters maps group, then counter, to a value.
type Counters map[string]map[string]int64

// String lays the counters out as Hadoop does.
func (c Counters) String() string { return counters.Values(c).String() }

// Result describes a job that succeeded.
type Result struct {
	ID JobID
	// Output is the zero Path if the job writes none.
	Output        hdfsclient.Path
	Maps, Reduces int
	Counters      Counters
	// Elapsed is from the call of [Session.Run] to the job's end, and the sum of the phases.
	Elapsed time.Duration
	Phases  Phases
}

// Phases divides a job's time. Each phase starts when the one before ends.
type Phases struct {
	Start   time.Duration // checking, staging, queueing and planning, until the first map starts
	Map     time.Duration // until the last map ends; reducers fetch meanwhile
	Shuffle time.Duration // until the last reducer has all its input
	Reduce  time.Duration // until the last reducer ends
	Commit  time.Duration // until the output is published
}

// Counter returns a counter's value, which is 0 if nothing was counted.
func (r *Result) Counter(group, name string) int64 { return r.Counters[group][name] }

func newResult(summary *journal.Summary, cfg *conf.Config, elapsed time.Duration) (result *Result, err error) {
	result = &Result{
		ID:       summary.Job,
		Maps:     summary.Maps,
		Reduces:  summary.Reduces,
		Counters: Counters(summary.Counters),
		Elapsed:  elapsed,
	}
	result.Phases = phasesOf(summary.Times, result.Elapsed)
	if dir := keys.OutputDir.Get(cfg); dir != "" {
		result.Output, err = hdfsclient.ParsePath(dir)
	}
	return result, err
}

// phasesOf compares the master's times only with each other, since its clock is not the client's.
func phasesOf(times journal.Times, elapsed time.Duration) Phases {
	mark := times.FirstMap
	until := func(end time.Time) (span time.Duration) {
		if end.After(mark) {
			if !mark.IsZero() {
				span = end.Sub(mark)
			}
			mark = end
		}
		return span
	}
	p := Phases{Map: until(times.MapsDone), Shuffle: until(times.Fetched), Reduce: until(times.ReducesDone), Commit: until(times.Finished)}
	p.Start = elapsed - p.Map - p.Shuffle - p.Reduce - p.Commit
	return p
}

// JobError is the error of a job that was submitted, and then failed or was killed.
type JobError struct {
	ID     JobID
	Killed bool
	Reason string
	// Failure is the first true failure of a task, if one is to blame.
	Failure  *Failure
	Counters Counters
	cause    error
}

func newJobError(summary *journal.Summary) *JobError {
	return &JobError{
		ID:       summary.Job,
		Killed:   summary.State == journal.Killed,
		Reason:   summary.Diagnostics,
		Failure:  summary.Failure,
		Counters: Counters(summary.Counters),
	}
}

func (e *JobError) Error() string {
	if e.Killed {
		return fmt.Sprintf("%s was killed: %s", e.ID, e.Reason)
	}
	if e.Failure == nil {
		return fmt.Sprintf("%s failed: %s", e.ID, e.Reason)
	}
	return fmt.Sprintf("%s failed: %s\n%s", e.ID, e.Reason, e.Failure)
}

// Unwrap returns the context's error, if the end of a context killed the job.
func (e *JobError) Unwrap() error { return e.cause }
