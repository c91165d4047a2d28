package journal_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

var app = ids.Application{ClusterTime: 1, Seq: 1}

func journalIn(t *testing.T, dir string) journal.Journal {
	fs := hdfsclient.New(conf.New(), hdfsclient.Options{})
	t.Cleanup(func() { fs.Close() })
	dir, err := filepath.Abs(dir)
	require.NoError(t, err)
	return journal.Journal{FS: fs, Dir: hdfsclient.LocalPath(dir)}
}

func takeOver(t *testing.T, j journal.Journal, master int32) (*journal.Writer, journal.Legacy) {
	w := j.NewWriter(context.Background(), journal.MasterStarted{Container: ids.NewContainer(ids.AppAttempt{App: app, Seq: master}, 0, 1)})
	t.Cleanup(func() { w.Close() })
	legacy, err := w.TakeOver(t.Context())
	require.NoError(t, err)
	return w, legacy
}

func summary(state journal.State, maps int) journal.Summary {
	return journal.Summary{Job: app.Job(), State: state, Maps: maps}
}

func readAll(t *testing.T, j journal.Journal) (events []journal.Event, err error) {
	for event, err := range j.Events(t.Context()) {
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, nil
}

func TestEventsComeBackInOrder(t *testing.T) {
	j := journalIn(t, t.TempDir())
	ended := journal.Event{Time: time.Unix(5, 0).UTC(), AttemptEnded: &journal.AttemptEnded{
		Attempt: ids.TaskAttempt{Task: ids.Task{Job: app.Job(), Type: ids.Map}}, State: journal.Succeeded,
		Digest: 1<<64 - 1, Counters: counters.Values{"two\nlines": {"<c>": 9007199254740993}},
	}}
	for _, master := range []int32{2, 10} {
		w, _ := takeOver(t, j, master)
		w.Append(ended)
		require.NoError(t, w.Close())
	}
	events, err := readAll(t, j)
	require.NoError(t, err)
	require.Len(t, events, 4)
	assert.EqualValues(t, 2, events[0].MasterStarted.Container.Attempt.Seq)
	assert.EqualValues(t, 10, events[2].MasterStarted.Container.Attempt.Seq)
	assert.Equal(t, ended, events[3])
	_, err = j.Summary(t.Context())
	assert.ErrorIs(t, err, journal.ErrUnfinished)
}

func TestAnEarlierMasterCanNeitherCommitNorAbort(t *testing.T) {
	j := journalIn(t, t.TempDir())
	first, _ := takeOver(t, j, 1)
	second, legacy := takeOver(t, j, 2)
	assert.Zero(t, legacy)
	assert.ErrorIs(t, first.Decide(t.Context(), summary(journal.Succeeded, 1)), journal.ErrFenced)
	assert.ErrorIs(t, first.Decide(t.Context(), summary(journal.Failed, 1)), journal.ErrFenced)
	require.NoError(t, second.Decide(t.Context(), summary(journal.Succeeded, 2)))

	// The second master's commit fails because the third has fenced it.
	_, legacy = takeOver(t, j, 3)
	assert.Equal(t, journal.Legacy{Decided: new(summary(journal.Succeeded, 2))}, legacy)
	assert.ErrorIs(t, second.Decide(t.Context(), summary(journal.Failed, 2)), journal.ErrFenced)

	fourth, legacy := takeOver(t, j, 4)
	assert.Equal(t, journal.Legacy{Decided: new(summary(journal.Succeeded, 2))}, legacy)
	fourth.Append(journal.Event{Finished: legacy.Decided})
	require.NoError(t, fourth.Close())
	_, legacy = takeOver(t, j, 5)
	assert.True(t, legacy.Finished)
}

func TestASegmentThatCannotBeWrittenIsPassedOver(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "journal-1-1.jsonl"), nil, 0o644))
	j := journalIn(t, dir)
	w, _ := takeOver(t, j, 1)
	w.Append(journal.Event{Finished: new(summary(journal.Killed, 7))})
	require.NoError(t, w.Close())
	got, err := j.Summary(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 7, got.Maps)
}

func TestDamagedSegments(t *testing.T) {
	const event = `{"Time":"2026-01-01T00:00:00Z"}` + "\n"
	for name, c := range map[string]struct {
		text, problem string
		events        int
	}{
		"empty":       {},
		"cut short":   {text: `{"Version":2}` + "\n" + event + event[:9], events: 1},
		"garbled":     {text: `{"Version":2}` + "\n" + event + "\x00\x00" + event, events: 1, problem: "journal-1-1.jsonl after offset 4"},
		"from future": {text: `{"Version":3}` + "\n" + event, problem: "it is in version 3"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "journal-1-1.jsonl"), []byte(c.text), 0o644))
			events, err := readAll(t, journalIn(t, dir))
			assert.Len(t, events, c.events)
			if c.problem == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.problem)
			}
		})
	}
}

func TestRepeatsAreDroppedAndGapsAreFound(t *testing.T) {
	for first, want := range map[int]int{0: 3, 1: 4, 2: 5, 3: 2} {
		const event = `{"Time":"2026-01-01T00:00:00Z"}` + "\n"
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "journal-1-1.jsonl"), []byte(`{"Version":2}`+event+event+event[:9]), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "journal-1-2.jsonl"), fmt.Appendf(nil, `{"Version":2,"First":%d}%s`, first, event+event+event), 0o644))
		events, err := readAll(t, journalIn(t, dir))
		assert.Len(t, events, want)
		assert.Equal(t, first == 3, errors.Is(err, journal.ErrDamaged), err)
	}
}

func TestAClientRecordsTheEndThatNoMasterDid(t *testing.T) {
	j := journalIn(t, t.TempDir())
	w, _ := takeOver(t, j, 1)
	require.NoError(t, w.Close())
	require.NoError(t, j.Conclude(t.Context(), new(summary(journal.Failed, 1))))
	require.NoError(t, j.Conclude(t.Context(), new(summary(journal.Failed, 2))))
	got, err := j.Summary(t.Context())
	require.NoError(t, err)
	assert.Equal(t, summary(journal.Failed, 1), *got)
}
