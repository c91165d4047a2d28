// Package task is what the master and the code that handles records agree on.
//
// The master knows no formats. A Planner gives it a Plan, whose splits are
// opaque bytes plus the places where their data lies. It has a Runner, in a
// worker process, run each Attempt, and a Committer publish what they wrote.
//
// A worker runs at most one map and one reducer at a time. A reducer only
// fetches until every map has finished, so the worker goes on running maps
// beside it, and reducers can never keep maps from running.
package task

import (
	"context"
	"errors"

	"github.com/bobbin/bobbin/internal/ids"
)

// Planner cuts a job's input into splits. It runs in the first master, and later ones keep its plan.
type Planner func(ctx context.Context, cluster Cluster) (Plan, error)

// Cluster is what a Planner knows of the cluster, to size the job.
type Cluster struct {
	Nodes int
	// Workers is how many of this job's workers the cluster can hold; at least 1.
	Workers int
}

// Plan lists a job's tasks.
type Plan struct {
	Splits   []Split `json:",omitempty"` // one per map
	Reducers int     // 0 makes the job map-only
	Shared   []byte  `json:",omitempty"` // given to every attempt, for example the cuts of a total order
}

// Split is the input of one map.
type Split struct {
	Data   []byte  // tells the Runner what to read
	Label  string  // tells people the same: "hdfs://nn/in/a.txt:0+134217728"
	Size   int64   // in bytes; 0 if nothing is read
	Blocks []Block `json:",omitempty"` // empty if the data has no location
}

// Block is the part of a split that lies in one file-system block.
type Block struct {
	Size     int64
	Replicas []Replica // the sound ones
}

// Replica is a DataNode that holds a block.
type Replica struct{ Host, IP, Rack string }

// ErrPublished is AbortJob's answer if a commit that seemed to fail is complete. The job has then succeeded.
var ErrPublished = errors.New("the output had already been committed, and is complete")

// Kept lists the attempts of earlier masters whose files a master means to keep.
type Kept struct {
	Committed []ids.TaskAttempt
	// Uncommitted are maps whose files are committed only once every reducer has finished.
	Uncommitted []ids.TaskAttempt
}

// Committer publishes a job's output. It runs in the master, which calls
// CommitTask for exactly one attempt of each task that writes output, and may
// make calls about different attempts concurrently.
type Committer interface {
	// SetupJob prepares this master attempt's own directory, and fences earlier attempts.
	SetupJob(ctx context.Context) error
	// ResumeJob is SetupJob for a master that keeps earlier masters' work. It returns those of
	// the attempts whose files are gone. The others' are then as kept says, and no other is committed.
	ResumeJob(ctx context.Context, kept Kept) (missing []ids.TaskAttempt, err error)
	CommitTask(ctx context.Context, attempt ids.TaskAttempt) error
	// AbortTask removes what an attempt wrote, whether or not it was committed.
	AbortTask(ctx context.Context, attempt ids.TaskAttempt) error
	CommitJob(ctx context.Context) error
	// ResumeCommit finishes the CommitJob that an earlier master attempt began,
	// and fences that attempt. It is called in place of SetupJob. The commit may
	// be anywhere from not begun to complete, and may have been resumed before.
	ResumeCommit(ctx context.Context) error
	AbortJob(ctx context.Context) error
}
