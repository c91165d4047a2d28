package journal

import (
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Event is something that a job did. Besides Time, exactly one field is set.
type Event struct {
	Time time.Time

	MasterStarted *MasterStarted `json:",omitempty"`
	// Planned lists the job's tasks. If a later master has to plan again, all earlier work is void.
	Planned        *task.Plan      `json:",omitempty"`
	Recovered      *Recovered      `json:",omitempty"`
	AttemptStarted *AttemptStarted `json:",omitempty"`
	AttemptEnded   *AttemptEnded   `json:",omitempty"`
	TaskFailed     *TaskFailed     `json:",omitempty"`
	// Decided is the outcome that the master sets out to reach by a commit or an abort.
	Decided  *Summary `json:",omitempty"`
	Finished *Summary `json:",omitempty"`
}

// MasterStarted is the first event of each master attempt.
type MasterStarted struct {
	Container               ids.Container
	Host, Name, Queue, User string
	Submitted               time.Time `json:",omitzero"`
}

// Recovered comes in place of Planned from a master that goes on with an earlier plan. Of all that
// earlier masters did, only what it lists stands: one of them may still be alive, and adding to its segment.
type Recovered struct {
	// Planner is the master attempt whose plan it is.
	Planner int32
	// Kept holds the successful attempts whose output is taken over.
	Kept []ids.TaskAttempt `json:",omitempty"`
	// Lost holds maps whose output was lost after reducers had been told of it.
	Lost   []ids.TaskAttempt `json:",omitempty"`
	Failed []ids.Task        `json:",omitempty"`
}

// TaskFailed says that a task is not tried again, and gives the failure that is to blame.
type TaskFailed struct {
	Task    ids.Task
	Failure *Failure
}

// Locality is how near to its input a map ran. It is empty for a reducer.
type Locality string

// The localities.
const (
	NodeLocal Locality = "NODE_LOCAL"
	RackLocal Locality = "RACK_LOCAL"
	OffRack   Locality = "OFF_SWITCH"
)

// AttemptStarted says that an attempt was given to a worker.
type AttemptStarted struct {
	Attempt   ids.TaskAttempt
	Container ids.Container
	Host      string
	Node      string   // the NodeManager's host:port
	Locality  Locality `json:",omitempty"`
	// Backup means that another attempt of the task was running.
	Backup bool `json:",omitempty"`
	// Swapped means that a map is local because the plan had exchanged it for another.
	Swapped bool `json:",omitempty"`
}

// AttemptEnded gives an attempt's outcome. An attempt that succeeded ends again if its
// output is lost or withdrawn, and once more if a lost node brings it back. The last end counts.
type AttemptEnded struct {
	Attempt ids.TaskAttempt
	State   State
	// Fetched is when a reducer had all map output.
	Fetched  time.Time       `json:",omitzero"`
	Counters counters.Values `json:",omitempty"`
	// Shuffle is the address that serves a successful map's output, and Digest sums that up.
	Shuffle string `json:",omitempty"`
	Digest  uint64 `json:",omitempty,string"`
	// Wrote means that such a map has files to commit too.
	Wrote bool `json:",omitempty"`
	// Read sums up the digests of the map outputs that a successful reducer read.
	Read uint64 `json:",omitempty,string"`
	// HeavyKeys are a reducer's keys with the most records.
	HeavyKeys []task.HeavyKey `json:",omitempty"`
	// Reason says why a Killed attempt was killed.
	Reason  string   `json:",omitempty"`
	Failure *Failure `json:",omitempty"`
}
