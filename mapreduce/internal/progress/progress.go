// Package progress tells the person who submitted a job how it is going.
//
// A Reporter decides what is worth saying and when. A Renderer decides how it
// looks: bars on a terminal, plain lines elsewhere, and Hadoop's log lines on request.
package progress

import (
	"io"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// patience is how long a job waits before the reason is shown.
const patience = 2 * time.Second

// Job is what a Renderer knows of a job from the start.
type Job struct {
	ID      ids.Job
	Name    string
	Cluster string // where it runs, in words
	Output  string // the URI of its output, if it has one
	// Rejoined means that another client submitted it.
	Rejoined bool
}

// Renderer shows one job. Its methods are called one at a time, Submitted
// first and Ended last.
type Renderer interface {
	Submitted(job Job)
	Waiting(reason string)
	Noticed(notice string)
	Advanced(maps, reduces task.Phase)
	AttemptFailed(failure journal.Failure)
	// Ended is given nil if the client lost sight of the job.
	Ended(summary *journal.Summary)
}

// RendererFor returns the Renderer that suits out.
func RendererFor(out io.Writer) Renderer {
	if wantsLogLines() {
		return &logLines{out: out}
	}
	if shared, ok := Share(out).(*terminal); ok {
		return &bars{lines: lines{out: shared}, terminal: shared}
	}
	return &lines{out: out}
}

// Reporter passes a job's news to a Renderer.
type Reporter struct {
	mu       sync.Mutex
	renderer Renderer
	reason   string      // why the job waits; empty if it does not
	shown    string      // the reason last shown in this wait
	timer    *time.Timer // runs out when this wait has lasted long enough
	overdue  bool
}

// Start reports that a job has been submitted.
func Start(renderer Renderer, job Job) *Reporter {
	renderer.Submitted(job)
	return &Reporter{renderer: renderer}
}

// Update reports the job's latest progress.
func (r *Reporter) Update(progress jobclient.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, failure := range progress.Failures {
		r.renderer.AttemptFailed(failure)
	}
	if progress.Notice != "" {
		r.renderer.Noticed(progress.Notice)
	}
	r.waitFor(progress.Waiting)
	if progress.Maps.Total+progress.Reduces.Total > 0 {
		r.renderer.Advanced(progress.Maps, progress.Reduces)
	}
}

// End reports how the job ended, or with nil that the client lost sight of it.
func (r *Reporter) End(summary *journal.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waitFor("")
	r.renderer.Ended(summary)
}

func (r *Reporter) waitFor(reason string) {
	r.reason = reason
	switch {
	case reason == "" && r.timer != nil:
		r.timer.Stop()
		r.timer, r.overdue, r.shown = nil, false, ""
	case reason != "" && r.timer == nil:
		var timer *time.Timer
		timer = time.AfterFunc(patience, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.timer == timer {
				r.overdue = true
				r.showReason()
			}
		})
		r.timer = timer
	}
	r.showReason()
}

func (r *Reporter) showReason() {
	if r.overdue && r.reason != r.shown {
		r.shown = r.reason
		r.renderer.Waiting(r.reason)
	}
}
