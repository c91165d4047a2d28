package journal

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

func TestALastingFaultAddsNoSegmentsAndLosesNoEvent(t *testing.T) {
	j := Journal{FS: hdfsclient.New(conf.New(), hdfsclient.Options{}), Dir: hdfsclient.LocalPath(t.TempDir())}
	defer j.FS.Close()
	var full bool
	var breakSegment context.CancelFunc
	w := &Writer{journal: j, master: 1, create: func(s segment) (*hdfsclient.Writer, error) {
		ctx, cancel := context.WithCancel(t.Context())
		if breakSegment = cancel; full {
			defer cancel()
		}
		return j.FS.Create(ctx, j.Dir.Join(s.String()), hdfsclient.CreateOptions{})
	}}
	w.Append(Event{Planned: &task.Plan{Reducers: 1}})
	require.NoError(t, w.sync())

	full = true
	breakSegment()
	w.Append(Event{Planned: &task.Plan{Reducers: 2}})
	for range 5 {
		require.Error(t, w.sync())
	}
	full = false
	require.NoError(t, w.sync())
	require.NoError(t, w.file.Close())

	segments, _, err := j.list(t.Context())
	require.NoError(t, err)
	assert.Len(t, segments, 2)
	var reducers []int
	for event, err := range j.Events(t.Context()) {
		require.NoError(t, err)
		reducers = append(reducers, event.Planned.Reducers)
	}
	assert.Equal(t, []int{1, 2}, reducers)
}
