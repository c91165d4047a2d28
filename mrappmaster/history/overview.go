package history

import (
	"cmp"
	"strings"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/rm/client"
)

// The states of what has not ended.
const (
	Preparing journal.State = "PREP"
	Running   journal.State = "RUNNING"
)

// Unknown is the state, in a list, of a job whose journal cannot be read.
const Unknown journal.State = "UNKNOWN"

// Overview is what a list shows of a job.
type Overview struct {
	ID          ids.Job       `json:"id"`
	Name        string        `json:"name"`
	User        string        `json:"user"`
	Queue       string        `json:"queue"`
	State       journal.State `json:"state"`
	Submitted   Millis        `json:"submitted"`
	Finished    Millis        `json:"finished,omitempty"`
	Diagnostics string        `json:"diagnostics,omitempty"`
	// Failure is the cause for which a task failed the job.
	Failure *Failure `json:"failure,omitempty"`
}

// Ended reports whether the job has an outcome.
func (o Overview) Ended() bool { return o.State != "" && o.State != Preparing && o.State != Running }

func (o *Overview) apply(event journal.Event) {
	if started := event.MasterStarted; started != nil && o.State == "" {
		o.Name, o.User, o.Queue, o.State = started.Name, started.User, started.Queue, Running
		o.Submitted = cmp.Or(MillisOf(started.Submitted), MillisOf(event.Time))
	}
	if event.Finished != nil {
		*o = o.Concluded(event.Finished)
	}
}

// Concluded adds the job's outcome.
func (o Overview) Concluded(summary *journal.Summary) Overview {
	o.State, o.Finished = summary.State, MillisOf(summary.Times.Finished)
	o.Diagnostics, o.Failure = summary.Diagnostics, (*Failure)(summary.Failure)
	return o
}

// With adds the ResourceManager's report, or with nil that it knows of no such job.
// An outcome in the journal stands, since the master has told it to the job's owner.
func (o Overview) With(report *client.Report) Overview {
	if report == nil {
		if !o.Ended() {
			o.State, o.Diagnostics = journal.Failed, "its journal records no end, and no ResourceManager knows it"
		}
		return o
	}
	o.ID, o.Name, o.User, o.Queue = report.ID.Job(), report.Name, report.User, report.Queue
	o.Submitted = MillisOf(report.Started)
	o.Finished = cmp.Or(o.Finished, MillisOf(report.Finished))
	if o.Ended() {
		return o
	}
	o.State = stateOf(report)
	if o.State == journal.Failed || o.State == journal.Killed {
		o.Diagnostics = strings.TrimSpace(report.Diagnostics)
	}
	return o
}

func stateOf(report *client.Report) journal.State {
	switch {
	case report.State == client.Running:
		return Running
	case !report.State.Final():
		return Preparing
	case report.Outcome == client.OutcomeSucceeded:
		return journal.Succeeded
	case report.State == client.Killed || report.Outcome == client.OutcomeKilled:
		return journal.Killed
	}
	return journal.Failed
}
