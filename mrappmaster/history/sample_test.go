package history_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// testdata/v2 is a staging directory after a Streaming job, of which one attempt failed. It must never change.
func TestTheSampleJobIsFoundAndShown(t *testing.T) {
	staging, err := filepath.Abs("testdata/v2")
	require.NoError(t, err)
	dir := jobclient.JobsDir(jobclient.UserDir(hdfsclient.LocalPath(staging), "ada"))
	recorded, err := history.Recorded(t.Context(), files, dir)
	require.NoError(t, err)
	require.Len(t, recorded, 1)
	id := recorded[0]
	overview := history.Overview{ID: id, Name: "clicks", User: "ada", Queue: "default", State: journal.Succeeded, Submitted: 1798942958641, Finished: 1798942958821}
	assert.Equal(t, []history.Overview{overview}, history.Overviews(t.Context(), files, dir, recorded))

	job := history.New(id, journal.Journal{FS: files, Dir: dir.Join(id.String())})
	require.NoError(t, job.Refresh(t.Context()))
	page := job.Page(history.View{})
	assert.Equal(t, overview, page.Overview)
	var attempts []string
	for _, a := range page.Attempts {
		attempts = append(attempts, fmt.Sprintf("%v %s, %d records in and %d out", a.ID, a.State, a.InputRecords, a.OutputRecords))
	}
	assert.Equal(t, []string{
		"attempt_1798942958321_0001_m_000000_0 SUCCEEDED, 3 records in and 3 out",
		"attempt_1798942958321_0001_m_000001_0 FAILED, 2 records in and 0 out",
		"attempt_1798942958321_0001_r_000000_0 SUCCEEDED, 6 records in and 3 out",
		"attempt_1798942958321_0001_m_000002_0 SUCCEEDED, 1 records in and 1 out",
		"attempt_1798942958321_0001_m_000001_1 SUCCEEDED, 2 records in and 2 out",
	}, attempts)
	assert.Equal(t, "file:/tmp/clicks/a:0+16", page.Attempts[0].Input)
	assert.Contains(t, page.FirstFailure.Message, "exited with code 3")
	assert.Equal(t, []history.HeavyKey{{Key: "guest", Records: 4, Attempt: page.Attempts[2].ID}}, page.HeavyKeys)
	assert.EqualValues(t, 3, job.Counters().Get(counters.Name{Group: "clicks", Counter: "files"}))
	assert.Subset(t, page.Settings, []conf.Entry{
		{Name: "mapreduce.job.acl-view-job", Value: "bob", Origin: "the command line"},
		{Name: "stream.reduce.streamprocessor", Value: "uniq -c", Origin: "the command line"},
		{Name: "bobbin.job.inputs", Value: "file:/tmp/clicks/a\x00file:/tmp/clicks/b", Origin: "the job's arguments"},
	})
}
