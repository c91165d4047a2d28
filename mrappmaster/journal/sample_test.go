package journal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// sampleEvents are those in testdata/v2, which must never change. They use every field, so no real job would have them all.
func sampleEvents() []journal.Event {
	at := func(second int64) time.Time { return time.Unix(1_700_000_000+second, 5).UTC() }
	container := func(master int32, number int64) ids.Container {
		return ids.NewContainer(ids.AppAttempt{App: app, Seq: master}, 1, number)
	}
	attempt := func(kind ids.TaskType, index, seq int32) ids.TaskAttempt {
		return ids.TaskAttempt{Task: ids.Task{Job: app.Job(), Type: kind, Index: index}, Seq: seq}
	}
	kept, lost, failed, reducer := attempt(ids.Map, 0, 1), attempt(ids.Map, 0, 0), attempt(ids.Map, 1, 0), attempt(ids.Reduce, 0, 1000)
	failure := &journal.Failure{Attempt: failed, Host: "b", Message: "panic: <é>", Stack: "main.words()\n", Input: "hdfs://nn/b:7"}
	values := counters.Values{"words": {"skipped": 1<<53 + 1}}
	outcome := &journal.Summary{
		Job: app.Job(), State: journal.Failed, Diagnostics: "a map failed", Failure: failure, Maps: 2, Reduces: 1, Counters: values,
		Times: journal.Times{Started: at(1), Planned: at(2), FirstMap: at(3), MapsDone: at(7), Fetched: at(10), ReducesDone: at(11), Finished: at(13)},
	}
	return []journal.Event{
		{Time: at(1), MasterStarted: &journal.MasterStarted{Container: container(1, 1), Host: "a", Name: "count", Queue: "root.q", User: "ann", Submitted: at(0)}},
		{Time: at(2), Planned: &task.Plan{Reducers: 1, Shared: []byte("cuts"), Splits: []task.Split{
			{Data: []byte{0, 0xff}, Label: "hdfs://nn/a:0+9", Size: 9, Blocks: []task.Block{{Size: 9, Replicas: []task.Replica{{Host: "a", IP: "10.0.0.1", Rack: "/r"}}}}},
			{Data: []byte{1}, Label: "hdfs://nn/b:0+8", Size: 8},
		}}},
		{Time: at(3), AttemptStarted: &journal.AttemptStarted{Attempt: lost, Container: container(1, 2), Host: "c", Node: "c:8041", Locality: journal.OffRack}},
		{Time: at(3), AttemptStarted: &journal.AttemptStarted{Attempt: failed, Container: container(1, 3), Host: "b", Node: "b:8041", Locality: journal.RackLocal}},
		{Time: at(4), AttemptStarted: &journal.AttemptStarted{
			Attempt: kept, Container: container(1, 4), Host: "a", Node: "a:8041", Locality: journal.NodeLocal, Backup: true, Swapped: true,
		}},
		{Time: at(5), AttemptEnded: &journal.AttemptEnded{Attempt: lost, State: journal.Killed, Reason: "its node was lost"}},
		{Time: at(6), AttemptEnded: &journal.AttemptEnded{Attempt: kept, State: journal.Succeeded, Counters: values, Shuffle: "a:13562", Digest: 1<<64 - 1, Wrote: true}},
		{Time: at(7), AttemptEnded: &journal.AttemptEnded{Attempt: failed, State: journal.Failed, Failure: failure}},
		{Time: at(7), TaskFailed: &journal.TaskFailed{Task: failed.Task, Failure: failure}},

		{Time: at(8), MasterStarted: &journal.MasterStarted{Container: container(2, 1), Host: "b", Name: "count", Queue: "root.q", User: "ann", Submitted: at(0)}},
		{Time: at(9), Recovered: &journal.Recovered{Planner: 1, Kept: []ids.TaskAttempt{kept}, Lost: []ids.TaskAttempt{lost}, Failed: []ids.Task{failed.Task}}},
		{Time: at(11), AttemptEnded: &journal.AttemptEnded{
			Attempt: reducer, State: journal.Succeeded, Fetched: at(10), Read: 1<<64 - 2, HeavyKeys: []task.HeavyKey{{Key: "the", Records: 3}},
		}},
		{Time: at(12), Decided: outcome},

		{Time: at(13), Finished: outcome},
	}
}

// Its first master repeats an event in a second segment, and a client has recorded the end.
func TestTheSampleOfVersion2(t *testing.T) {
	j, want := journalIn(t, "testdata/v2"), sampleEvents()
	events, err := readAll(t, j)
	require.NoError(t, err)
	assert.Equal(t, want, events)

	first, finished, err := j.Ends(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []journal.Event{want[0], want[len(want)-1]}, []journal.Event{first, finished})

	want[1].Planned = &task.Plan{Reducers: 1, Splits: []task.Split{{Label: "hdfs://nn/a:0+9"}, {Label: "hdfs://nn/b:0+8"}}}
	want[10].Recovered = &journal.Recovered{Planner: 1}
	events = nil
	tail := journal.Tail{Journal: j, Room: 1 << 20}
	require.NoError(t, tail.Read(t.Context(), func(event journal.Event) error {
		events = append(events, event)
		return nil
	}))
	assert.Equal(t, want, events)
}
