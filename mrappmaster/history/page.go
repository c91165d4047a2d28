package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// shownKeys is how many of a job's heaviest keys a page lists.
const shownKeys = 10

// Page is all that is shown of a job.
type Page struct {
	Overview
	// Until is when the job ended or was last heard of, and else the present.
	Until Millis   `json:"until"`
	Waits []string `json:"waits,omitempty"`
	// FirstFailure is the first of any attempt, which a later attempt may have made good.
	FirstFailure *Failure `json:"firstFailure,omitempty"`
	Hints        []Hint   `json:"hints,omitempty"`

	Masters   []Master         `json:"masters,omitempty"`
	Stages    []Stage          `json:"stages,omitempty"`
	Maps      Phase            `json:"maps"`
	Reduces   Phase            `json:"reduces"`
	Locality  string           `json:"locality,omitempty"`
	HeavyKeys []HeavyKey       `json:"heavyKeys,omitempty"`
	Counters  []counters.Group `json:"counters,omitempty"`

	Revision int `json:"revision"`
	// Partial means that Settings is left out, and that Attempts holds only those that changed.
	Partial  bool         `json:"partial,omitempty"`
	Settings []conf.Entry `json:"settings,omitempty"`
	Attempts []Attempt    `json:"attempts"`
}

// Phase is a job's maps, or its reducers.
type Phase struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Running int `json:"running"`
	Waiting int `json:"waiting"`
	// Failed and Killed count attempts, not tasks.
	Failed int `json:"failed"`
	Killed int `json:"killed"`
	// Score is the share of the work that is done, from 0 to 1.
	Score   float64  `json:"score"`
	Spreads []Spread `json:"spreads,omitempty"`

	winners []*Attempt
	// foremost has one attempt of each task that has begun: its winner, or else the one that got furthest.
	foremost []*Attempt
}

// HeavyKey is a key with many records.
type HeavyKey struct {
	Key     string          `json:"key"`
	Records int64           `json:"records"`
	Attempt ids.TaskAttempt `json:"attempt"`
}

// View is what is known of a job besides its journal.
type View struct {
	Now time.Time
	// Report is the ResourceManager's, or nil if it does not know the job.
	Report *client.Report
	// Running is the master's account of the attempts that run.
	Running []task.Standing
	// Since is the revision of a page that the reader has, or 0.
	Since int
}

// Page describes the job. The result shares nothing with it that will change.
func (j *Job) Page(view View) *Page {
	p := &Page{
		Overview: j.overview.With(view.Report), Until: max(MillisOf(view.Now), j.latest), Masters: slices.Clone(j.masters),
		Locality: j.counters.Locality(), Counters: j.counters.Groups(),
		Revision: j.revision, Partial: view.Since > 0 && view.Since <= j.revision, Attempts: []Attempt{},
	}
	if p.Ended() {
		p.Until = max(p.Finished, j.latest, p.Submitted)
	} else if view.Report != nil {
		p.Waits = view.Report.Waits
	}
	if len(j.failures) > 0 {
		p.FirstFailure = j.failures[0]
	}
	if !p.Partial {
		p.Settings, p.Attempts = j.settings, make([]Attempt, 0, len(j.attempts))
	}

	attempts := j.present(p, view.Running)
	p.Maps, p.Reduces = p.phaseOf(attempts, ids.Map, len(j.inputs)), p.phaseOf(attempts, ids.Reduce, j.reducers)
	p.Stages, p.HeavyKeys = p.stages(attempts), heaviestKeys(p.Reduces.foremost)
	if p.State == journal.Succeeded || p.State == journal.Killed {
		p.Hints = hintsFor(p, attempts, j.planned)
	}
	for _, a := range attempts {
		if !p.Partial || a.revision > view.Since {
			p.Attempts = append(p.Attempts, *a)
		}
	}
	return p
}

// present returns the attempts, with copies in place of those of which more is known than the journal says.
func (j *Job) present(p *Page, running []task.Standing) []*Attempt {
	standings := map[ids.TaskAttempt]task.Standing{}
	for _, s := range running {
		standings[s.Attempt] = s
	}
	attempts := slices.Clone(j.attempts)
	for i, a := range attempts {
		if a.State != Running {
			continue
		}
		a, s := *a, standings[a.ID]
		a.Score, a.Note, a.Fetched, a.heavyKeys = min(max(s.Score, 0), 1), brief(s.Status), MillisOf(s.Fetched), s.HeavyKeys
		if p.Ended() {
			a.abandon(p.Until, "the job ended")
		}
		a.revision = j.revision + 1 // it changes with no event, so every reader gets it
		attempts[i] = &a
	}
	return attempts
}

func (p *Page) phaseOf(attempts []*Attempt, kind ids.TaskType, total int) Phase {
	phase := Phase{Total: total}
	places := map[int32]int{} // in foremost, by task
	for _, a := range attempts {
		if a.ID.Task.Type != kind {
			continue
		}
		switch a.State {
		case journal.Failed:
			phase.Failed++
		case journal.Killed:
			phase.Killed++
		}
		if place, seen := places[a.ID.Task.Index]; !seen {
			places[a.ID.Task.Index], phase.foremost = len(phase.foremost), append(phase.foremost, a)
		} else if compareProgress(a, phase.foremost[place]) > 0 {
			phase.foremost[place] = a
		}
	}
	var work float64
	for _, a := range phase.foremost {
		switch a.State {
		case journal.Succeeded:
			phase.winners, work = append(phase.winners, a), work+1
		case Running:
			phase.Running, work = phase.Running+1, work+a.Score
		}
	}
	phase.Done, phase.Spreads = len(phase.winners), spreadsOf(kind, phase.winners)
	switch {
	case p.State == journal.Succeeded: // with any tasks whose failure it tolerates, and maps that it had no need to rerun
		phase.Done, phase.Score = total, 1
	case total > 0:
		phase.Score = min(work/float64(total), 1)
	}
	if !p.Ended() {
		phase.Waiting = max(total-phase.Done-phase.Running, 0)
	}
	return phase
}

var stateRanks = map[journal.State]int{journal.Succeeded: 2, Running: 1}

func compareProgress(a, b *Attempt) int {
	return cmp.Or(cmp.Compare(stateRanks[a.State], stateRanks[b.State]), cmp.Compare(a.Score, b.Score), cmp.Compare(a.InputRecords, b.InputRecords))
}

// heaviestKeys need not add up: all of a key's records go to one reducer.
func heaviestKeys(reducers []*Attempt) (keys []HeavyKey) {
	for _, a := range reducers {
		for _, key := range a.heavyKeys {
			keys = append(keys, HeavyKey{key.Key, key.Records, a.ID})
		}
	}
	slices.SortStableFunc(keys, func(a, b HeavyKey) int { return cmp.Compare(b.Records, a.Records) })
	return keys[:min(len(keys), shownKeys)]
}
