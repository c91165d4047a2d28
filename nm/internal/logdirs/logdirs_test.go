package logdirs

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
)

// An upload that took such logs for absent would succeed, and remove them.
func TestLogsThatCannotBeOpenedAreNotTakenForAbsent(t *testing.T) {
	d := &Dirs{Conf: conf.New(), Roots: []string{t.TempDir()}, IsRunning: func(ids.Container) bool { return false }}
	id := ids.NewContainer(ids.AppAttempt{App: ids.Application{ClusterTime: 1, Seq: 1}, Seq: 1}, 0, 1)
	require.NoError(t, os.MkdirAll(d.ofContainer(id)[0], 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(d.ofContainer(id)[0], "stderr"), []byte("x"), 0o600))

	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}))
	_, listErr := d.List(id.Attempt.App)
	readErr := d.Use(id, "stderr", func(logs.Log) error { return nil })
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
	assert.ErrorIs(t, listErr, syscall.EMFILE)
	assert.ErrorIs(t, readErr, syscall.EMFILE)
}
