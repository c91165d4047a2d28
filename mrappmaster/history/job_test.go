package history

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// A daemon keeps what it reads, so a few attempts must not be able to fill its memory.
func TestWhatAJobKeepsIsBounded(t *testing.T) {
	const room = 1 << 20
	long := strings.Repeat("x", room/50-attemptBytes+1)
	for name, ending := range map[string]func(i int) journal.AttemptEnded{
		"keys":     func(int) journal.AttemptEnded { return journal.AttemptEnded{HeavyKeys: []task.HeavyKey{{Key: long}}} },
		"failures": func(int) journal.AttemptEnded { return journal.AttemptEnded{Failure: &journal.Failure{Stack: long}} },
		"counters": func(i int) journal.AttemptEnded {
			return journal.AttemptEnded{State: journal.Succeeded, Counters: counters.Values{fmt.Sprint(i): {long: 1}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := New(ids.Job{}, journal.Journal{})
			j.SetRoom(room)
			for i := range 50 {
				ended := ending(i)
				ended.Attempt.Task.Index = int32(i)
				require.NoError(t, j.take(journal.Event{AttemptStarted: &journal.AttemptStarted{Attempt: ended.Attempt}}))
				require.NoError(t, j.take(journal.Event{AttemptEnded: &ended}))
			}
			assert.ErrorIs(t, j.take(journal.Event{}), journal.ErrTooLarge)
		})
	}

	j := New(ids.Job{}, journal.Journal{})
	for range maxRestarts + 1 {
		require.NoError(t, j.take(journal.Event{MasterStarted: &journal.MasterStarted{}}))
	}
	assert.ErrorContains(t, j.take(journal.Event{}), "1000 masters and plans")
}
