package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// phase is a job's maps, or its reducers.
type phase struct {
	PhaseSettings
	kind   ids.TaskType
	tasks  []taskRecord
	count  map[taskState]int
	placer *placement.Placer
	wake   time.Time // when the placer wants to be asked again

	launched, failed, killed, millis counters.Name
}

func (p *phase) done() int     { return p.count[taskSucceeded] + p.count[taskFailed] }
func (p *phase) allDone() bool { return p.done() == len(p.tasks) }

type taskRecord struct {
	phase    *phase
	index    int32
	state    taskState
	attempts []*attempt // by the order of their starts
	launched int        // by this master
	// counted is the last winner, whose counters and files are the task's. It
	// outlasts the loss of a map's output, for the rerun may prove needless.
	counted  *attempt
	counters packedCounters

	failures int
	causes   []*journal.Failure // of those failures, or the one that is permanent
	failedOn []string           // nodes

	published *publication // of a map
}

func (j *Job) makePhases(plan task.Plan) {
	s := j.settings
	j.splits = plan.Splits
	j.summary.Maps, j.summary.Reduces = len(plan.Splits), plan.Reducers
	j.maps = &phase{
		PhaseSettings: s.Maps, kind: ids.Map, tasks: make([]taskRecord, len(plan.Splits)),
		placer:   placement.New(plan.Splits, placement.Options{Policy: s.Policy, Speculate: s.Maps.Speculate, Shuffled: plan.Reducers > 0}),
		launched: counters.LaunchedMaps, failed: counters.FailedMaps, killed: counters.KilledMaps, millis: counters.MapMillis,
	}
	j.reduces = &phase{
		PhaseSettings: s.Reduces, kind: ids.Reduce, tasks: make([]taskRecord, plan.Reducers),
		placer:   placement.NewForReducers(plan.Reducers, s.Reduces.Speculate),
		launched: counters.LaunchedReduces, failed: counters.FailedReduces, killed: counters.KilledReduces, millis: counters.ReduceMillis,
	}
	for _, p := range j.phases() {
		p.count = map[taskState]int{taskWaiting: len(p.tasks)}
		for i := range p.tasks {
			p.tasks[i] = taskRecord{phase: p, index: int32(i), state: taskWaiting}
		}
	}
}

func (j *Job) phases() [2]*phase { return [2]*phase{j.maps, j.reduces} }

// lastPhase is the one whose tasks write the job's output.
func (j *Job) lastPhase() *phase {
	if len(j.reduces.tasks) > 0 {
		return j.reduces
	}
	return j.maps
}

func (j *Job) phaseOf(kind ids.TaskType) *phase {
	if kind == ids.Map {
		return j.maps
	}
	return j.reduces
}

func (j *Job) taskID(t *taskRecord) ids.Task {
	return ids.Task{Job: j.summary.Job, Type: t.phase.kind, Index: t.index}
}

func (j *Job) moveTask(t *taskRecord, input taskInput) {
	from, p := t.state, t.phase
	to, ok := taskTable[on[taskState, taskInput]{from, input}]
	if !ok {
		return
	}
	t.state = to
	p.count[from]--
	p.count[to]++
	shuffled := p != j.lastPhase()
	if from == taskSucceeded && shuffled {
		j.withdraw(t)
	}
	switch to {
	case taskWaiting:
		j.requeue(t)
	case taskSettling, taskSucceeded:
		j.stopAttempts(t, "another attempt finished first", attemptRunning)
	case taskFailed:
		t.counted, t.counters = nil, ""
		p.placer.Skip(int(t.index))
		j.stopAttempts(t, "the task failed", attemptRunning)
		j.judgeFailedTask(t)
	case taskKilled:
		j.stopAttempts(t, "the job has ended", attemptRunning, attemptCommitting)
	}
	if to == taskSucceeded || to == taskFailed {
		j.noteTaskDone(p)
		if shuffled && !j.doomed() {
			j.publish(t)
		}
	}
}

func (j *Job) requeue(t *taskRecord) {
	t.phase.placer.Retry(int(t.index), t.failedOn...)
	j.asks.stale = true
}

func (j *Job) stopAttempts(t *taskRecord, reason string, states ...attemptState) {
	for _, a := range t.attempts {
		if slices.Contains(states, a.state) {
			j.kill(a, attemptUnwanted, reason)
		}
	}
}

// blame counts an attempt's failure against its task and its host.
func (j *Job) blame(a *attempt) {
	t := a.task
	t.failures++
	if a.permanent {
		t.causes = nil
	}
	t.causes = append(t.causes, a.failure)
	if !slices.Contains(t.failedOn, a.node.ID) {
		t.failedOn = append(t.failedOn, a.node.ID)
	}
	if len(j.failures) < maxFailuresShown {
		j.failures = append(j.failures, *a.failure)
	}
	if !a.permanent {
		j.blameHost(a.node.host)
	}
	if (a.permanent || t.failures >= t.phase.MaxAttempts) && t.state != taskKilled {
		j.record(journal.Event{TaskFailed: &journal.TaskFailed{Task: a.id.Task, Failure: t.cause()}})
		j.moveTask(t, taskExhausted)
	}
}

// cause returns the first of the task's commonest failures. One attempt may have met a fault of the cluster's, and that is not why all failed.
func (t *taskRecord) cause() (cause *journal.Failure) {
	most, counts, firsts := 0, map[string]int{}, map[string]*journal.Failure{}
	for _, f := range t.causes {
		line, _, _ := strings.Cut(f.Message, "\n")
		kind := strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "") // ids and addresses differ from attempt to attempt
		firsts[kind] = cmp.Or(firsts[kind], f)
		if counts[kind]++; counts[kind] > most {
			most, cause = counts[kind], firsts[kind]
		}
	}
	return cause
}

// judgeFailedTask fails the job unless it tolerates one more failed task.
func (j *Job) judgeFailedTask(t *taskRecord) {
	p := t.phase
	failed := p.count[taskFailed]
	if failed*100 <= p.ToleratedPercent*len(p.tasks) {
		return
	}
	diagnostics := fmt.Sprintf("%s failed", j.taskID(t))
	if t.failures > 1 {
		diagnostics += fmt.Sprintf(" %d times", t.failures)
	}
	if p.ToleratedPercent > 0 {
		diagnostics += fmt.Sprintf(", so %d of %d %s tasks have failed, more than the %d%% that is tolerated",
			failed, len(p.tasks), p.kind, p.ToleratedPercent)
	}
	j.doom(journal.Failed, diagnostics, t.cause())
}

func (j *Job) noteTaskDone(p *phase) {
	switch {
	case !p.allDone():
	case p == j.maps:
		j.summary.Times.MapsDone = j.now
	default:
		j.summary.Times.ReducesDone = j.now
	}
}
