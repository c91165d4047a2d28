package journal

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

func TestTailGivesEachEventOnce(t *testing.T) {
	dir := t.TempDir()
	tail := Tail{Journal: Journal{FS: hdfsclient.New(conf.New(), hdfsclient.Options{}), Dir: hdfsclient.LocalPath(dir)}}
	after := func(name, text string) (hosts string, err error) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		err = tail.Read(t.Context(), func(event Event) error {
			hosts += event.MasterStarted.Host
			return nil
		})
		return hosts, err
	}
	event := func(host string) string { return `{"MasterStarted":{"Host":"` + host + `"}}` + "\n" }
	const first = `{"Version":2}` + "\n"
	for _, step := range []struct{ file, text, want string }{
		{"journal-1-1.jsonl", first + event("a") + event("b")[:9], "a"},
		{"journal-1-1.jsonl", first + event("a") + event("b") + event("c")[:9], "b"},
		{"journal-1-2.jsonl", `{"Version":2,"First":1}` + "\n" + event("b") + event("c"), "c"},
		{"journal-2-1.jsonl", first + event("d"), "d"},
	} {
		hosts, err := after(step.file, step.text)
		require.NoError(t, err)
		assert.Equal(t, step.want, hosts)
	}
	_, err := after("journal-2-1.jsonl", first+event("d")+"garbage\n")
	assert.ErrorContains(t, err, "journal-2-1.jsonl after offset 45")
	_, err = after("journal-2-1.jsonl", first+event("d")+`{"Planned":{"Splits":[`+strings.Repeat("0,", maxCommas+1)+"0]}}\n")
	assert.ErrorIs(t, err, errLongLine)
	_, err = after("journal-2-1.jsonl", first+event("d")+strings.Repeat(" ", maxLine+1))
	assert.ErrorIs(t, err, errLongLine)
}

func TestAPlanOfAnySizeComesBackWholeAndATailGetsItsLabels(t *testing.T) {
	plan := &task.Plan{Reducers: 3, Shared: make([]byte, maxLine)}
	labelled := &task.Plan{Reducers: 3}
	for i := range 2*splitsPerPart + 1 {
		split := task.Split{Data: []byte{byte(i)}, Label: strconv.Itoa(i), Size: 1, Blocks: []task.Block{{Size: 1}}}
		plan.Splits, labelled.Splits = append(plan.Splits, split), append(labelled.Splits, task.Split{Label: split.Label})
	}
	recovered := &Recovered{Planner: 1, Failed: []ids.Task{{Type: ids.Map}}}
	j := Journal{FS: hdfsclient.New(conf.New(), hdfsclient.Options{}), Dir: hdfsclient.LocalPath(t.TempDir())}
	w := j.NewWriter(t.Context(), MasterStarted{Container: ids.Container{Attempt: ids.AppAttempt{Seq: 1}}})
	w.Append(Event{Planned: plan})
	w.Append(Event{Recovered: recovered})
	require.NoError(t, w.Close())

	var events []Event
	for event, err := range j.Events(t.Context()) {
		require.NoError(t, err)
		events = append(events, event)
	}
	assert.Equal(t, []Event{{Planned: plan}, {Recovered: recovered}}, events[1:])

	events = nil
	collect := func(event Event) error {
		events = append(events, event)
		return nil
	}
	tail := Tail{Journal: j, Room: 1}
	require.ErrorIs(t, tail.Read(t.Context(), collect), ErrTooLarge)
	assert.Greater(t, tail.Size(), splitsPerPart*splitBytes)
	tail.Room = 1 << 20
	require.NoError(t, tail.Read(t.Context(), collect))
	assert.Equal(t, []Event{{Planned: labelled}, {Recovered: &Recovered{Planner: 1}}}, events[1:])
}
