package jobweb

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/history/historytest"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

func TestOnlyJobsThatHaveNotEndedAreReadAgain(t *testing.T) {
	files, dir := hdfsclient.New(conf.New(), hdfsclient.Options{}), hdfsclient.LocalPath(t.TempDir())
	jobs := []ids.Job{{ClusterTime: 1, Seq: 2}, {ClusterTime: 1, Seq: 1}}
	var cache overviews
	states := func() (states []journal.State) {
		for _, job := range cache.of(t.Context(), files, dir, jobs) {
			states = append(states, job.State)
		}
		return states
	}
	newer, older := historytest.Begin(jobs[0], "ann", 0, 1, 0), historytest.Begin(jobs[1], "ann", 0, 1, 0)
	older.Finish(1, journal.Killed)
	require.NoError(t, newer.Write(dir.Join(newer.ID.String()).Path()))
	require.NoError(t, older.Write(dir.Join(older.ID.String()).Path()))
	assert.Equal(t, []journal.State{history.Running, journal.Killed}, states())

	newer.Finish(2, journal.Succeeded)
	require.NoError(t, newer.Write(dir.Join(newer.ID.String()).Path()))
	require.NoError(t, os.RemoveAll(dir.Join(older.ID.String()).Path()))
	assert.Equal(t, []journal.State{journal.Succeeded, journal.Killed}, states())
}
