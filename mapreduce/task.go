package mapreduce

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Task is one attempt of a map or a reducer, as its code sees it. The job's side
// files and archives are in the working directory. A Task is not safe for
// concurrent use, except for Context, SetStatus and its Counters.
type Task struct {
	ctx     context.Context
	env     program.Env
	attempt *task.Attempt
	dirs    program.Dirs
	reading format.Reading

	// attention is raised a few times a second, and once the attempt must stop.
	// The record path only looks at it, and leaves all else to attend.
	attention atomic.Bool
	tallies   []*tally
	score     func() float64
	where     func() string // names what is being handled
	aborted   error

	counters map[counters.Name]*Counter
	locals   []any // by Local.index
	outputs  []*OutputFile
	deferred []func() error
}

// Context ends when the attempt is killed.
func (t *Task) Context() context.Context { return t.ctx }

// ID is the attempt's id, such as attempt_1700000000000_0001_m_000003_0.
func (t *Task) ID() string { return t.attempt.ID.String() }

// Index is the task's number among the job's maps, or among its reducers, from 0.
func (t *Task) Index() int { return int(t.attempt.ID.Task.Index) }

// FS is the job's file systems, as its submitter.
func (t *Task) FS() *hdfsclient.Client { return t.env.FS }

// Setting returns a value of the job's configuration, and whether it is set.
func (t *Task) Setting(key string) (string, bool) { return t.env.Conf.Lookup(key) }

// Input returns the URI of the file that a map is reading, and the current record's offset in it.
func (t *Task) Input() (file string, offset int64) {
	if f := t.reading.File(); f != nil {
		return f.Path.String(), f.Offset()
	}
	return "", 0
}

// SetStatus says what the task is doing. It also counts as progress, so a task
// that is long at one record can call it to stay within mapreduce.task.timeout.
func (t *Task) SetStatus(status string) { t.attempt.Progress.SetStatus(status) }

// SetProgress says what share of its work, from 0 to 1, a map that reads no files has done.
func (t *Task) SetProgress(share float64) { t.attempt.Progress.SetScore(share) }

// Defer has cleanUp called when the attempt ends, however it ends, latest first. An error fails the attempt.
// That is too late for a map to emit to the reducers: use AfterMap.
func (t *Task) Defer(cleanUp func() error) { t.deferred = append(t.deferred, cleanUp) }

// maxCounters bounds the counters of one attempt.
const maxCounters = 10_000

// Counter is a tally that is summed over the job's successful attempts.
type Counter atomic.Int64

// Add adds to the counter.
func (c *Counter) Add(delta int64) { (*atomic.Int64)(c).Add(delta) }

// Counter returns a counter, creating it if need be.
func (t *Task) Counter(group, name string) *Counter {
	key := counters.Name{Group: group, Counter: name}
	counter := t.counters[key]
	if counter == nil {
		if len(t.counters) == maxCounters {
			t.abort(permanent(fmt.Errorf("counter %q in group %q is past the limit of %d counters", name, group, maxCounters)))
		}
		counter = (*Counter)(t.attempt.Counters.Cell(key))
		t.counters[key] = counter
	}
	return counter
}
