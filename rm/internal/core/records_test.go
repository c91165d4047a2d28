package core

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/hosts"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// sampleState was written by format 1. It must never change: a later format gets a sample of its own.
func sampleState(t *testing.T) *fixture {
	text, err := os.ReadFile("testdata/state-v1.json")
	require.NoError(t, err)
	var records map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(text, &records))
	f := newFixture(t)
	f.disk = disk{}
	for key, value := range records {
		f.disk[key] = value
	}
	return f
}

func TestTheSampleOfFormat1Opens(t *testing.T) {
	f := sampleState(t)
	require.NoError(t, f.restart())
	const clusterTime = 1700000000000
	id := func(seq int32) ids.Application { return ids.Application{ClusterTime: clusterTime, Seq: seq} }
	assert.EqualValues(t, clusterTime+1, f.ClusterTime(), "though the clock is earlier")
	assert.Equal(t, BadSubmission, faultOf(f.Submit(Submission{ID: id(1), User: "ann", MasterAsk: ask(1)})), "it is forgotten")
	assert.Equal(t, map[string][]byte{"7": []byte(`"revoked"`)}, f.Kept("token"))

	done, err := f.Application(id(2))
	require.NoError(t, err)
	assert.Equal(t, Submission{
		ID: id(2), User: "ann", Name: "wordcount", Type: "MAPREDUCE", Tags: []string{"nightly"}, Viewers: "bob", Modifiers: " ops",
		Groups: []string{"staff"}, Queue: "root.default", Priority: 3, HasPriority: true, MaxAttempts: 2, FailureWindow: time.Hour,
	}, done.Submission)
	assert.Equal(t, []any{AppFinished, Succeeded, "all done", "http://history/2", 2048.0, int64(clusterTime + 9000)},
		[]any{done.State, done.Outcome, done.Diagnostics, done.Attempt.TrackingURL, done.MBSeconds, done.Finished.UnixMilli()})

	master := ids.NewContainer(ids.AppAttempt{App: id(3), Seq: 2}, 0, 1)
	r := registration("b", 3)
	r.Running = []ids.Container{master}
	require.NoError(t, f.join(r))
	f.flush()
	_, err = f.Register(master.Attempt, Registration{})
	require.NoError(t, err, "its second attempt runs on")
	attempts, err := f.Attempts(id(3))
	require.NoError(t, err)
	assert.Equal(t, []any{AttemptFailed, "out of memory", AttemptRunning, master}, []any{attempts[0].State, attempts[0].Diagnostics, attempts[1].State, attempts[1].Master})

	var launches []LaunchMaster
	for _, effect := range f.Effects() {
		if launch, ok := effect.(LaunchMaster); ok {
			launches = append(launches, launch)
		}
	}
	require.Len(t, launches, 1, "the one that waited is started")
	assert.Equal(t, "container_e01_1700000000000_0004_01_000001", launches[0].Container.ID.String())
	assert.Equal(t, `"the spec of 4"`, string(launches[0].Spec))
	assert.Equal(t, NodeInfo{ID: scheduler.NodeID{Host: "a", Port: 1}, HTTPAddress: "a:2", Rack: "/r", Capacity: slot.Times(2), Addresses: []string{"10.0.0.1"}}, f.Nodes()[0].NodeInfo)
}

// A field that is renamed would be dropped with no error, as would one that is not carried to the next term's record.
func TestNoFieldOfTheSampleIsLost(t *testing.T) {
	for key, stored := range sampleState(t).disk {
		decode := func(into any) {
			decoder := json.NewDecoder(bytes.NewReader(stored))
			decoder.DisallowUnknownFields()
			require.NoError(t, decoder.Decode(into), key)
		}
		switch prefix, _ := splitKey(key); prefix {
		case historyKey:
			decode(new(history))
		case nodePrefix:
			decode(new(nodeRecord))
		case appPrefix:
			var r appRecord
			decode(&r)
			assert.Equal(t, r, r.application().record(), key)
		}
	}
}

func TestTheSampleKeepsItsDeadlines(t *testing.T) {
	f := sampleState(t)
	f.clock = time.UnixMilli(1700000010000)
	f.SetHosts(hosts.Lists{Exclude: map[string]hosts.Entry{"c": {Name: "c"}}}, Drain{})
	require.NoError(t, f.restart())
	assert.Equal(t, []scheduler.NodeID{{Host: "c", Port: 1}}, f.Draining())
	f.pass(2 * time.Second)
	assert.Empty(t, f.Draining())

	state := func() AppState {
		app, err := f.Application(ids.Application{ClusterTime: 1700000000000, Seq: 4})
		require.NoError(t, err)
		return app.State
	}
	assert.Equal(t, AppAccepted, state())
	f.pass(2 * time.Second)
	f.Tick()
	assert.Equal(t, AppKilled, state())
}

func TestStateThatCannotBeReadIsRefused(t *testing.T) {
	const app = "application/application_1700000000000_0003"
	for want, damage := range map[string]func(disk){
		"has format 2, and this Bobbin reads format 1": func(d disk) { d["cluster"] = []byte(`{"Version":2,"Epoch":"other"}`) },
		"record cluster is missing":                    func(d disk) { delete(d, "cluster") },
		app + " is damaged: unexpected end":            func(d disk) { d[app] = d[app][:100] },
		app + " is damaged: it has no attempt":         func(d disk) { d[app] = []byte("{}") },
		"its master's node is not stored":              func(d disk) { delete(d, "node/b:1") },
		"record what is damaged":                       func(d disk) { d["what"] = []byte("{}") },
	} {
		f := sampleState(t)
		damage(f.disk)
		assert.ErrorContains(t, f.restart(), want)
	}
}

func TestNotesAndMovesOutlastATerm(t *testing.T) {
	f := newFixture(t, preempting...)
	f.config.MaxPriority = 9
	require.NoError(t, f.restart())
	id := f.submit(Submission{Queue: "a"}).App
	f.flush()
	for _, change := range []func(){
		func() { f.Keep("kind", "a/b", []byte("kept")) },
		func() { f.Keep("kind", "gone", []byte("soon")) },
		func() { f.Keep("kind", "gone", nil) },
		func() { require.NoError(t, f.Move(id, "root.b")) },
		func() { _, _ = f.SetPriority(id, 4) },
	} {
		f.Owed()
		change()
		require.Greater(t, f.Owed(), f.stored, "the answer must wait")
		f.flush()
	}
	require.NoError(t, f.restart())
	assert.Equal(t, map[string][]byte{"a/b": []byte("kept")}, f.Kept("kind"))
	app, err := f.Application(id)
	require.NoError(t, err)
	assert.Equal(t, []any{"root.b", int32(4)}, []any{app.Queue, app.Priority})
}

func TestSpansAreExactUntilTheyAreTooMany(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set spans
		exact := map[ids.Application]bool{}
		id := func(n int) ids.Application { return ids.Application{ClusterTime: int64(n / 20), Seq: int32(n % 20)} }
		for _, n := range rapid.SliceOf(rapid.IntRange(0, 59)).Draw(t, "ids") {
			set, exact[id(n)] = set.with(id(n)), true
		}
		for n := range 60 {
			require.Equal(t, exact[id(n)], set.has(id(n)))
		}
	})

	var run, sparse spans
	for seq := range int32(1000) {
		run, sparse = run.with(ids.Application{Seq: seq}), sparse.with(ids.Application{Seq: 2 * seq})
	}
	assert.Len(t, run, 1)
	assert.Len(t, sparse, maxSpans)
	assert.True(t, sparse.has(ids.Application{Seq: 2}) && sparse.has(ids.Application{Seq: 1}), "the oldest gaps close")
	assert.False(t, sparse.has(ids.Application{Seq: 1997}))
}
