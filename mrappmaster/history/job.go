package history

import (
	"cmp"
	"fmt"
	"unique"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const (
	// ownRoom is the memory that a job may take unless SetRoom says otherwise. It is enough for the most tasks that a job may have.
	ownRoom = 2<<30 - 1
	// entryBytes is about what an entry of a list or a map takes, and attemptBytes an attempt.
	entryBytes, attemptBytes = 64, 512
	// maxRestarts bounds a job's masters and plans, each of which costs a pass over the attempts.
	maxRestarts = 1000
	// fullFailures is how many failures keep their whole message and stack.
	fullFailures = 100
)

// Job is what a job's journal says so far. It is for one goroutine.
type Job struct {
	tail     journal.Tail
	overview Overview
	settings []conf.Entry // with secrets hidden; nil until read
	revision int
	latest   Millis // the time of the last event
	size     int
	restarts int

	masters  []Master
	planned  Millis // when the first plan was made
	inputs   []string
	reducers int

	attempts []*Attempt // in the order of their starts
	byID     map[ids.TaskAttempt]*Attempt
	counted  map[ids.Task]bool
	failures []*Failure
	counters counters.Values // of each task's first success, until the summary has better
}

// Master is one run of a job's master.
type Master struct {
	Container ids.Container `json:"container"`
	Host      string        `json:"host"`
	Started   Millis        `json:"started"`
}

// New returns a job of which nothing has been read.
func New(id ids.Job, source journal.Journal) *Job {
	return &Job{
		tail: journal.Tail{Journal: source, Room: ownRoom}, overview: Overview{ID: id},
		byID: map[ids.TaskAttempt]*Attempt{}, counted: map[ids.Task]bool{}, counters: counters.Values{},
	}
}

// Begun reports whether a master has written anything.
func (j *Job) Begun() bool { return j.revision > 0 }

// User is whose job the journal says that this is, if it does.
func (j *Job) User() string { return j.overview.User }

// Size is about the job's memory, in bytes.
func (j *Job) Size() int { return j.size + j.tail.Size() }

// SetRoom bounds that. Past it [Job.Refresh] fails with [journal.ErrTooLarge], and can go on once there is more.
func (j *Job) SetRoom(bytes int) { j.tail.Room = bytes }

// Counters sums the tasks that have finished. The caller must not change it.
func (j *Job) Counters() counters.Values { return j.counters }

// Conclude records an outcome that came from the master, ahead of its journal.
func (j *Job) Conclude(summary *journal.Summary) {
	j.apply(journal.Event{Time: summary.Times.Finished, Finished: summary})
}

// take applies an event from the journal, unless the job is too large already.
func (j *Job) take(event journal.Event) error {
	switch {
	case j.restarts > maxRestarts:
		return fmt.Errorf("the job has more than the %d masters and plans that can be shown", maxRestarts)
	case j.size > j.tail.Room:
		return journal.ErrTooLarge
	}
	j.apply(event)
	return nil
}

func (j *Job) apply(event journal.Event) {
	j.revision++
	j.overview.apply(event)
	now := MillisOf(event.Time)
	switch {
	case event.MasterStarted != nil:
		j.startMaster(now, event.MasterStarted)
	case event.Planned != nil:
		j.plan(now, event.Planned)
	case event.AttemptStarted != nil:
		j.start(now, event.AttemptStarted)
	case event.AttemptEnded != nil:
		j.end(now, event.AttemptEnded)
	case event.Finished != nil && len(event.Finished.Counters) > 0:
		j.counters = counters.Values{}
		j.count(event.Finished.Counters)
	}
	j.latest = max(j.latest, now)
}

// count adds to the job's counters, and the new names to its size.
func (j *Job) count(values counters.Values) {
	for group, named := range values {
		for name, value := range named {
			if _, known := j.counters[group][name]; !known {
				j.size += entryBytes + len(group) + len(name)
			}
			j.counters.Add(counters.Name{Group: group, Counter: name}, value)
		}
	}
}

func (j *Job) startMaster(now Millis, started *journal.MasterStarted) {
	j.restarts++
	j.masters = append(j.masters, Master{started.Container, brief(started.Host), now})
	for _, a := range j.attempts {
		if a.State == Running {
			a.abandon(j.latest, "its master died")
			a.revision = j.revision
		}
	}
}

// abandon ends an attempt whose end no master recorded.
func (a *Attempt) abandon(at Millis, reason string) {
	a.State, a.Finished, a.Note = journal.Killed, max(at, a.Started), reason
}

func (j *Job) plan(now Millis, plan *task.Plan) {
	j.restarts++
	j.planned = cmp.Or(j.planned, now)
	j.reducers, j.inputs = max(plan.Reducers, 0), make([]string, len(plan.Splits))
	for i, split := range plan.Splits {
		j.inputs[i] = brief(split.Label)
		j.size += entryBytes + len(j.inputs[i])
	}
	for _, a := range j.attempts {
		if a.State == journal.Succeeded {
			j.lose(a, journal.Killed, "a later master planned the job afresh")
		}
	}
	clear(j.counted)
	j.counters = counters.Values{}
}

func (j *Job) start(now Millis, started *journal.AttemptStarted) {
	id := started.Attempt
	if j.byID[id] != nil {
		return
	}
	a := &Attempt{
		ID: id, State: Running, Host: unique.Make(brief(started.Host)).Value(), Container: started.Container,
		Locality: started.Locality, Backup: started.Backup, Swapped: started.Swapped, Started: now, revision: j.revision,
	}
	if index := int(id.Task.Index); a.isMap() && index >= 0 && index < len(j.inputs) {
		a.Input = j.inputs[index]
	}
	j.size += attemptBytes + len(a.Host) + len(a.Locality)
	j.attempts, j.byID[id] = append(j.attempts, a), a
}

func (j *Job) end(now Millis, ended *journal.AttemptEnded) {
	a := j.byID[ended.Attempt]
	switch {
	case a == nil:
		return
	case a.State == Running:
		a.State, a.Finished, a.Fetched, a.Note = ended.State, now, MillisOf(ended.Fetched), brief(ended.Reason)
		a.heavyKeys, a.revision = ended.HeavyKeys, j.revision
		a.measure(ended.Counters)
		for _, key := range a.heavyKeys {
			j.size += entryBytes + len(key.Key)
		}
	case a.State == journal.Succeeded && ended.State != journal.Succeeded:
		j.lose(a, ended.State, ended.Reason)
	case a.Lost && ended.State == journal.Succeeded: // its node is back
		a.State, a.Lost, a.Note, a.revision = journal.Succeeded, false, "", j.revision
	default:
		return
	}
	if a.State == journal.Succeeded && !j.counted[a.ID.Task] {
		j.counted[a.ID.Task] = true
		j.count(ended.Counters)
	}
	if failure := (*Failure)(ended.Failure); failure != nil {
		a.Note = brief(failure.Message)
		if len(j.failures) < fullFailures {
			a.Failure, j.failures = failure, append(j.failures, failure)
			j.size += len(failure.Host) + len(failure.Message) + len(failure.Stack) + len(failure.Input)
		}
	}
	j.size += len(a.State) + len(a.Note)
}

// lose takes back an attempt's success.
func (j *Job) lose(a *Attempt, state journal.State, reason string) {
	a.State, a.Lost, a.Note, a.revision = state, true, brief(reason), j.revision
}
