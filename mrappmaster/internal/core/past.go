package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Past is what earlier masters did, as far as their journal tells. The journal may stop at any event.
type Past struct {
	master  int32 // whose events are being read
	planner int32
	plan    *task.Plan
	times   journal.Times
	names   counterNames

	order    []*pastAttempt
	attempts map[ids.TaskAttempt]*pastAttempt
	// counted holds each task's last winner, whether or not its output has been lost since.
	counted map[ids.Task]*pastAttempt
	failed  map[ids.Task]bool
	// causes holds each task's failures, or the one to blame if it has failed for good.
	causes map[ids.Task][]*journal.Failure
}

type pastAttempt struct {
	id             ids.TaskAttempt
	node           Node
	locality       journal.Locality
	started, ended time.Time
	state          journal.State // empty while it runs

	// What it had when it succeeded.
	counters packedCounters
	result   task.Result
	shuffle  string
	read     uint64
}

// Planned reports whether there is a plan to go on with.
func (p *Past) Planned() bool { return p.plan != nil }

// Plan returns the job's plan.
func (p *Past) Plan() task.Plan { return *p.plan }

// Add takes the journal's next event. After an error the Past is of no use.
func (p *Past) Add(event journal.Event) (err error) {
	switch {
	case event.MasterStarted != nil:
		p.master = event.MasterStarted.Container.Attempt.Seq
		if p.times.Started.IsZero() {
			p.times.Started = event.Time
		}
	case event.Planned != nil:
		err = p.addPlan(event.Time, event.Planned)
	case event.Recovered != nil:
		err = p.addRecovery(event.Recovered)
	case event.AttemptStarted != nil:
		err = p.addStart(event.Time, event.AttemptStarted)
	case event.AttemptEnded != nil:
		err = p.addEnd(event.Time, event.AttemptEnded)
	case event.TaskFailed != nil:
		if err = p.check(event.TaskFailed.Task); err == nil {
			p.failed[event.TaskFailed.Task], p.causes[event.TaskFailed.Task] = true, []*journal.Failure{cmp.Or(event.TaskFailed.Failure, new(journal.Failure))}
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", journal.ErrDamaged, err)
	}
	return nil
}

// maxReducers is far above what a job may have. It keeps a damaged count from being believed.
const maxReducers = 1 << 24

func (p *Past) addPlan(at time.Time, planned *task.Plan) error {
	if planned.Reducers < 0 || planned.Reducers > maxReducers {
		return fmt.Errorf("it plans %d reducers", planned.Reducers)
	}
	*p = Past{
		master: p.master, planner: p.master, times: journal.Times{Started: p.times.Started, Planned: at},
		plan:     planned,
		attempts: map[ids.TaskAttempt]*pastAttempt{}, counted: map[ids.Task]*pastAttempt{},
		failed: map[ids.Task]bool{}, causes: map[ids.Task][]*journal.Failure{},
	}
	return nil
}

func (p *Past) check(id ids.Task) error {
	if p.plan == nil || id.Index < 0 ||
		id.Type == ids.Map && int(id.Index) >= len(p.plan.Splits) || id.Type != ids.Map && int(id.Index) >= p.plan.Reducers {
		return fmt.Errorf("%s is in no plan", id)
	}
	return nil
}

func (p *Past) attempt(id ids.TaskAttempt) (*pastAttempt, error) {
	if a := p.attempts[id]; a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("%s was never started", id)
}

func (p *Past) addRecovery(r *journal.Recovered) error {
	if p.plan == nil || r.Planner != p.planner {
		return fmt.Errorf("the plan of master %d is missing", r.Planner)
	}
	clear(p.counted)
	clear(p.failed)
	for _, id := range r.Failed {
		if err := p.check(id); err != nil {
			return err
		}
		p.failed[id] = true
	}
	for i, id := range slices.Concat(r.Kept, r.Lost) {
		a, err := p.attempt(id)
		if err != nil {
			return err
		}
		if p.counted[id.Task] = a; i < len(r.Kept) {
			a.state = journal.Succeeded
		}
	}
	return nil
}

func (p *Past) addStart(at time.Time, started *journal.AttemptStarted) error {
	if err := p.check(started.Attempt.Task); err != nil {
		return err
	}
	a := &pastAttempt{id: started.Attempt, node: Node{ID: started.Node, Host: started.Host}, locality: started.Locality, started: at}
	p.attempts[a.id], p.order = a, append(p.order, a)
	if a.id.Task.Type == ids.Map && p.times.FirstMap.IsZero() {
		p.times.FirstMap = at
	}
	return nil
}

func (p *Past) addEnd(at time.Time, ended *journal.AttemptEnded) error {
	a, err := p.attempt(ended.Attempt)
	if err != nil {
		return err
	}
	if a.state = ended.State; a.ended.IsZero() {
		a.ended = at
	}
	if !p.failed[a.id.Task] && ended.Failure != nil {
		p.causes[a.id.Task] = append(p.causes[a.id.Task], ended.Failure)
	}
	if ended.State != journal.Succeeded {
		return nil
	}
	a.counters, a.result = p.names.pack(ended.Counters), task.Result{Digest: ended.Digest, Wrote: ended.Wrote}
	a.shuffle, a.read, p.counted[a.id.Task] = ended.Shuffle, ended.Read, a
	if a.id.Task.Type == ids.Map {
		p.times.MapsDone = at
	} else if p.times.ReducesDone = at; ended.Fetched.After(p.times.Fetched) {
		p.times.Fetched = ended.Fetched
	}
	return nil
}

// shuffled reports whether an attempt's output goes to reducers.
func (p *Past) shuffled(a *pastAttempt) bool { return a.id.Task.Type == ids.Map && p.plan.Reducers > 0 }

// stands reports whether an attempt still matters to its task. A map does even when its output is lost, for reducers may have read it.
func (p *Past) stands(a *pastAttempt) bool {
	return p.counted[a.id.Task] == a && !p.failed[a.id.Task] && (a.state == journal.Succeeded || p.shuffled(a))
}

// Kept lists the attempts whose files the job still needs.
func (p *Past) Kept() (kept task.Kept) {
	for _, a := range p.order {
		switch {
		case !p.stands(a):
		case !p.shuffled(a):
			kept.Committed = append(kept.Committed, a.id)
		case a.result.Wrote:
			kept.Uncommitted = append(kept.Uncommitted, a.id)
		}
	}
	return kept
}
