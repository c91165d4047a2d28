package core

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// FormatVersion is that of the stored records. testdata/state-v1.json is a sample.
//
//	cluster             history, as JSON
//	application/ID      appRecord, as JSON
//	master/ID           the MasterSpec of an application that has not ended
//	node/HOST:PORT      nodeRecord, as JSON, of a node that is part of the cluster
//	note/KIND/NAME      a note's bytes
const FormatVersion = 1

const (
	historyKey = "cluster"
	appPrefix  = "application/"
	specPrefix = "master/"
	nodePrefix = "node/"
	notePrefix = "note/"
)

// earlierDiagnostics is what is stored of an attempt that another has followed. There may be many.
const earlierDiagnostics = 4 << 10

// history is what one term must know of those before it.
type history struct {
	Version int
	// Epoch counts the earlier terms.
	Epoch int64
	// ClusterTime is the latest term's. It grows even if the clock does not.
	FirstClusterTime, ClusterTime int64
	// Forgotten applications have run, and must not be submitted again.
	Forgotten spans
}

type appRecord struct {
	Submission
	Arrival     int64
	State       AppState
	Outcome     Outcome
	Diagnostics string
	Attempts    []attemptRecord
	// Nodes are stored once it has ended. Before that they say so themselves.
	Nodes []scheduler.NodeID `json:",omitempty"`

	Submitted, Launched, Finished time.Time
	MBSeconds, VCoreSeconds       float64
}

type attemptRecord struct {
	State       AttemptState
	Diagnostics string
	Registration
	Progress          float32
	Started, Finished time.Time
	Master            *Container
	ExitStatus        int32
	NodeAtFault       bool
}

type nodeRecord struct {
	NodeInfo
	// DrainSince is zero unless it is being decommissioned.
	DrainSince, DrainBy time.Time `json:",omitzero"`
}

func encode(key string, value any) store.Record {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // records hold nothing that JSON lacks
	}
	return store.Record{Key: key, Value: data}
}

func (app *application) record() appRecord {
	r := appRecord{
		Submission: app.Submission, Arrival: app.arrival, State: app.state, Outcome: app.outcome, Diagnostics: app.diagnostics,
		Submitted: app.submitted, Launched: app.launched, Finished: app.finished,
		MBSeconds: app.holdings.MBSeconds, VCoreSeconds: app.holdings.VCoreSeconds,
	}
	if !app.finished.IsZero() {
		r.Nodes = slices.SortedFunc(maps.Keys(app.nodes), scheduler.NodeID.Compare)
	}
	for _, a := range app.attempts {
		stored := attemptRecord{
			State: a.state, Diagnostics: a.diagnostics, Registration: a.Registration, Progress: a.progress,
			Started: a.started, Finished: a.finished, ExitStatus: a.exitStatus, NodeAtFault: a.nodeAtFault,
		}
		stored.Host, stored.TrackingURL = clipTo(earlierDiagnostics, a.Host), clipTo(earlierDiagnostics, a.TrackingURL)
		if a != app.current() {
			stored.Diagnostics = clipTo(earlierDiagnostics, a.diagnostics)
		}
		if a.master != nil {
			stored.Master = &a.master.Container
		}
		r.Attempts = append(r.Attempts, stored)
	}
	return r
}

// application holds nothing yet, and is in no queue.
func (r appRecord) application() *application {
	app := &application{
		Submission: r.Submission, arrival: r.Arrival, state: r.State, outcome: r.Outcome, diagnostics: r.Diagnostics,
		submitted: r.Submitted, launched: r.Launched, finished: r.Finished,
		holdings: Holdings{MBSeconds: r.MBSeconds, VCoreSeconds: r.VCoreSeconds}, nodes: map[scheduler.NodeID]bool{},
	}
	for _, id := range r.Nodes {
		app.nodes[id] = true
	}
	for i, stored := range r.Attempts {
		a := &attempt{
			id: ids.AppAttempt{App: r.ID, Seq: int32(i + 1)}, app: app, containers: map[ids.Container]*container{},
			state: stored.State, diagnostics: stored.Diagnostics, Registration: stored.Registration, progress: stored.Progress,
			started: stored.Started, finished: stored.Finished, exitStatus: stored.ExitStatus, nodeAtFault: stored.NodeAtFault,
		}
		if stored.Master != nil {
			a.master = &container{Container: *stored.Master, attempt: a}
		}
		app.attempts = append(app.attempts, a)
	}
	return app
}

func (n *node) record() nodeRecord {
	r := nodeRecord{NodeInfo: n.NodeInfo}
	if n.state == NodeDecommissioning {
		r.DrainSince, r.DrainBy = n.drainSince, n.drainBy
	}
	return r
}
