package core

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ids"
)

func TestAnApplicationIsClearedOnceItsNodesSaySo(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.restart())
	require.NoError(t, f.join(registration("a", 1)))
	app := f.submit(Submission{}).App
	beat := func(apps ...ids.Application) {
		f.pass(time.Second)
		require.NoError(t, f.Heartbeat(f.sessionOf["a"], NodeStatus{Healthy: true, Applications: apps}))
	}
	f.flush()
	beat()
	assert.False(t, f.IsCleared(app), "it runs")

	require.NoError(t, f.Kill(app, ""))
	assert.True(t, f.IsLive(app), "its end is not stored")
	f.flush()
	assert.False(t, f.IsLive(app))
	assert.False(t, f.IsCleared(app), "its node has not been heard since")
	beat(app)
	assert.False(t, f.IsCleared(app), "its node is moving its logs")

	require.NoError(t, f.restart())
	assert.False(t, f.IsCleared(app), "its node has not registered")
	f.pass(rejoinWait + time.Second)
	assert.False(t, f.IsCleared(app), "its node is lost")
	require.NoError(t, f.join(registration("a", 1)))
	beat()
	assert.True(t, f.IsCleared(app))
}

func TestANodeThatIsMovingLogsIsKnownByItsLastHeartbeat(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, errors.Join(f.join(registration("a", 1)), f.join(registration("b", 1))))
	app := f.submit(Submission{}).App
	beat := func(host string, apps ...ids.Application) time.Time {
		f.pass(time.Second)
		require.NoError(t, f.Heartbeat(f.sessionOf[host], NodeStatus{Healthy: true, Applications: apps}))
		return f.clock
	}
	require.NoError(t, f.Kill(app, ""))
	assert.Zero(t, f.LastUncleared(app))
	earlier, later := beat("a", app), beat("b", app)
	assert.Equal(t, later, f.LastUncleared(app))
	beat("b")
	assert.Equal(t, earlier, f.LastUncleared(app), "only the silent node is left")

	for range f.config.MaxEnded {
		require.NoError(t, f.Kill(f.submit(Submission{Unmanaged: true}).App, ""))
	}
	_, err := f.Application(app)
	require.Error(t, err, "it is forgotten")
	last := beat("a", app)
	f.pass(nodeExpiry + time.Second)
	assert.Equal(t, last, f.LastUncleared(app), "a node that is lost may return")
}
