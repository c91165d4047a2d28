package core

import (
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Event is something that happened to a job.
type Event interface{ apply(*Job) }

// Node is a NodeManager.
type Node = placement.Node

// Registered gives the size of the cluster. It comes first.
type Registered struct {
	Cluster task.Cluster
	// Listed means that a NodeChanged for every usable node comes with it.
	Listed bool
}

// Prepared says that the job has been planned and its output set up, or why not.
type Prepared struct {
	Plan task.Plan
	Err  error
}

// Recovered comes in place of Prepared if an earlier master had planned the job.
type Recovered struct {
	Past *Past
	// Missing holds those of Past.Kept whose files are gone.
	Missing []ids.TaskAttempt
}

// Inherited comes in place of Prepared if an earlier master had decided the job's outcome.
type Inherited struct{ Summary journal.Summary }

// Tick says that time has passed.
type Tick struct{}

// Kill ends the job, unless its commit has begun.
type Kill struct{ Reason string }

// NodeChanged says whether a node can run containers and serve map output.
type NodeChanged struct {
	Node   Node
	Usable bool
}

// Granted is a container that the ResourceManager gave in answer to an Ask.
type Granted struct {
	Container ids.Container
	Node      Node
	Pool      Pool
}

// Recalled says that the ResourceManager wants a container back.
type Recalled struct{ Container ids.Container }

// WorkerReady says that a worker waits for orders.
type WorkerReady struct {
	Container ids.Container
	Shuffle   string // the host:port of its node's shuffle service
}

// WorkerGone says that a container has ended, or could not be started.
type WorkerGone struct {
	Container ids.Container
	Cause     string
	// Crashed is false if the cluster took the container away.
	Crashed bool
}

// Status is how far an attempt has come.
type Status struct {
	Container ids.Container
	Attempt   ids.TaskAttempt
	Score     float64
	Text      string
	Alive     bool   // it has shown a sign of life since its last Status
	Stacks    string // now and then, where it has stalled

	// Fetched is when a reducer had all its input, of FetchedBytes; zero until then.
	Fetched      time.Time
	FetchedBytes int64
	HeavyKeys    []task.HeavyKey
}

// AttemptDone says that an attempt's Runner has returned.
type AttemptDone struct {
	Status   Status
	Counters counters.Values
	Result   task.Result
	Failure  *task.Failure // nil on success
}

// Unfetchable says that a reducer cannot get a map's output.
type Unfetchable struct {
	Container    ids.Container
	Reducer, Map ids.TaskAttempt
	Cause        string
}

// TaskCommitted answers CommitTask.
type TaskCommitted struct {
	Attempt ids.TaskAttempt
	Err     error
}

// TaskAborted answers AbortTask.
type TaskAborted struct {
	Attempt ids.TaskAttempt
	Err     error
}

// JobCommitted answers CommitJob.
type JobCommitted struct{ Err error }

// JobAborted answers AbortJob.
type JobAborted struct{ Err error }
