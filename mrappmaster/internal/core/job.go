package core

import (
	"errors"
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Settings are the rules of one job.
type Settings struct {
	Master        ids.AppAttempt
	Maps, Reduces PhaseSettings
	Policy        placement.Policy
	// SlowStart is the share of the maps that must be done before reducers start.
	SlowStart float64
	// Timeout is how long an attempt, or a starting worker, may show no life; 0 is for ever.
	Timeout time.Duration
	// TwoPools means that a reducer does not fit in a map's container.
	TwoPools bool
	// A host is blacklisted at HostFailures failures, unless BlacklistPercent of the nodes already are.
	HostFailures, BlacklistPercent int
}

// PhaseSettings are the rules for one type of task.
type PhaseSettings struct {
	MaxAttempts      int
	ToleratedPercent int // of the tasks may fail without failing the job
	Speculate        bool
}

// Job is the state of a job under one master attempt. It is not safe for concurrent use.
type Job struct {
	settings Settings
	state    jobState
	now      time.Time
	effects  []Effect

	cluster       task.Cluster
	splits        []task.Split
	maps, reduces *phase
	reducing      bool // slow start has been reached
	shuffle       shuffle
	crew          crew
	sites         sites
	asks          asks

	serial    int64 // counts attempts' starts
	chores    int
	nextWatch time.Time

	// summary is filled in as the job goes. Its State is set once the job is doomed or done.
	summary  journal.Summary
	failures []journal.Failure
	names    counterNames
}

// New returns a job that is being prepared: its caller owes it Registered, and Prepared, Recovered or Inherited.
func New(now time.Time, settings Settings) *Job {
	j := &Job{
		settings:  settings,
		state:     jobPreparing,
		chores:    1,
		nextWatch: now.Add(watchEvery),
		crew:      crew{workers: map[ids.Container]*worker{}},
		sites:     sites{nodes: map[string]*node{}, remembered: map[string]*node{}, hosts: map[string]*host{}},
		summary:   journal.Summary{Job: settings.Master.App.Job(), Counters: counters.Values{}, Times: journal.Times{Started: now}},
	}
	j.makePhases(task.Plan{})
	return j
}

// Handle takes events that came together, and returns what to do about them.
func (j *Job) Handle(now time.Time, events ...Event) []Effect {
	if j.state == jobEnded {
		return nil
	}
	j.now, j.effects = now, nil
	for _, event := range events {
		event.apply(j)
	}
	j.settle()
	return j.effects
}

// Wake returns when the job next needs a Tick.
func (j *Job) Wake() time.Time {
	wake := j.nextWatch
	for _, p := range j.phases() {
		if j.state == jobRunning && !p.wake.IsZero() && p.wake.Before(wake) {
			wake = p.wake
		}
	}
	return wake
}

func (j *Job) emit(effect Effect) { j.effects = append(j.effects, effect) }

func (j *Job) record(event journal.Event) {
	event.Time = j.now
	j.emit(Record{event})
}

// chore emits an effect whose answer the job waits for before it commits or aborts.
func (j *Job) chore(effect Effect) {
	j.chores++
	j.emit(effect)
}

// settle draws the consequences of an event for the job as a whole. Leaving them
// until now keeps a task's transition from being cut into by the job's.
func (j *Job) settle() {
	if !j.doomed() && j.lastPhase().allDone() {
		j.move(jobTasksDone)
	}
	if !j.doomed() && j.state == jobRunning {
		j.dropStrandedOutputs()
		j.schedule()
		j.checkLaunches()
	}
	if j.doomed() {
		j.move(jobDoomed)
	}
	if j.state == jobClosing || j.state == jobStopping {
		j.windDown()
	}
	j.ask()
	if j.chores == 0 && len(j.crew.workers) == 0 {
		j.move(jobQuiet)
	}
}

func (j *Job) move(input jobInput) {
	to, ok := jobTable[on[jobState, jobInput]{j.state, input}]
	if !ok {
		return
	}
	j.state = to
	switch to {
	case jobRunning:
		j.enlistAll()
	case jobClosing:
		j.cancelTasks()
		j.commitMapFiles()
	case jobStopping:
		j.cancelTasks()
	case jobCommitting:
		j.summary.State = journal.Succeeded
		j.emit(CommitJob{j.summarize()})
	case jobAborting:
		j.emit(AbortJob{j.summarize()})
	case jobEnded:
		j.emit(Finish{j.summarize()})
	}
}

func (j *Job) doomed() bool {
	return j.summary.State == journal.Failed || j.summary.State == journal.Killed
}

// doom decides that the job will not succeed. The first cause is kept.
func (j *Job) doom(state journal.State, diagnostics string, failure *journal.Failure) {
	if j.summary.State == "" {
		j.summary.State, j.summary.Diagnostics, j.summary.Failure = state, diagnostics, failure
	}
}

func (j *Job) cancelTasks() {
	for _, p := range j.phases() {
		for i := range p.tasks {
			j.moveTask(&p.tasks[i], taskCancelled)
		}
	}
	j.touchAll()
	j.asks.stale = true
}

// commitMapFiles commits what maps wrote besides their output for the reducers.
// Only now is it certain which of a map's attempts the reducers have read.
func (j *Job) commitMapFiles() {
	if j.lastPhase() == j.maps {
		return
	}
	for i := range j.maps.tasks {
		if a := j.maps.tasks[i].counted; a != nil && a.result.Wrote {
			j.chore(CommitTask{a.id})
		}
	}
}

func (e Registered) apply(j *Job) {
	j.cluster, j.sites.listed = e.Cluster, e.Listed
	j.asks.stale = true
}

func (e Prepared) apply(j *Job) {
	j.chores--
	if e.Err != nil {
		j.doom(journal.Failed, e.Err.Error(), nil)
		return
	}
	if j.state != jobPreparing {
		return
	}
	j.makePhases(e.Plan)
	j.summary.Times.Planned = j.now
	j.record(journal.Event{Planned: &e.Plan})
	j.move(jobPlanned)
}

func (e Inherited) apply(j *Job) {
	j.chores--
	j.summary = e.Summary
	if j.summary.State == journal.Succeeded {
		j.move(jobInherited)
	}
}

func (e Kill) apply(j *Job) { j.doom(journal.Killed, e.Reason, nil) }

func (e JobCommitted) apply(j *Job) {
	if e.Err == nil {
		j.move(jobCommitted)
	} else if j.state == jobCommitting {
		j.summary.State, j.summary.Diagnostics = journal.Failed, "committing the job's output: "+e.Err.Error()
		j.move(jobCommitFailed)
	}
}

func (e JobAborted) apply(j *Job) {
	if errors.Is(e.Err, task.ErrPublished) {
		j.summary.State, j.summary.Diagnostics, j.summary.Failure = journal.Succeeded, "", nil
	} else if e.Err != nil {
		j.summary.Diagnostics += " (its temporary output could not be removed: " + e.Err.Error() + ")"
	}
	j.move(jobAborted)
}
