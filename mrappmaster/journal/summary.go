package journal

import (
	"fmt"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
)

// State is how a job or an attempt ended.
type State string

// The ways to end.
const (
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Summary is a job's outcome.
type Summary struct {
	Job   ids.Job
	State State
	// Diagnostics says in a sentence why the job did not succeed.
	Diagnostics string `json:",omitempty"`
	// Failure is the cause for which a task failed the job, if one did.
	Failure       *Failure `json:",omitempty"`
	Maps, Reduces int
	// Counters sums the job's own counters and those of each task's winning attempt.
	Counters counters.Values
	Times    Times
}

// Times says when a job passed from phase to phase, by its masters' clocks.
// What never happened has the zero time.
type Times struct {
	Started, Planned, FirstMap, MapsDone time.Time `json:",omitzero"`
	// Fetched is when the last reducer had all its input.
	Fetched               time.Time `json:",omitzero"`
	ReducesDone, Finished time.Time `json:",omitzero"`
}

// Elapsed is how long the job ran, or 0 if that is not known.
func (t Times) Elapsed() time.Duration {
	if t.Started.IsZero() {
		return 0
	}
	return max(t.Finished.Sub(t.Started), 0)
}

// Failure is why an attempt failed.
type Failure struct {
	Attempt ids.TaskAttempt
	Host    string
	Message string
	Stack   string `json:",omitempty"`
	// Input is the file and offset, or the key, that was being handled.
	Input string `json:",omitempty"`
}

// String describes the failure for a terminal, on one line or several.
func (f Failure) String() string {
	text := fmt.Sprintf("%s failed on %s: %s", f.Attempt, f.Host, f.Message)
	if f.Input != "" {
		text += "\ninput: " + f.Input
	}
	if f.Stack != "" {
		text += "\n" + strings.TrimRight(f.Stack, "\n")
	}
	return text
}
