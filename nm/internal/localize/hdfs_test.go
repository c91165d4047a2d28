package localize

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
)

var sharedHDFS = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 1})

func TestMain(m *testing.M) { hadoop.Main(m) }

func TestHDFSIsReadAsTheUser(t *testing.T) {
	hdfs := sharedHDFS.Get(t)
	const home, name = "/user/ada", "/user/ada/env.tgz"
	require.NoError(t, hdfs.AddUser("ada"))
	require.NoError(t, hdfs.WriteFile(name, pack(t, name, "bin/tool=text")))
	require.NoError(t, hdfs.Admin.Chmod(name, 0o644))
	require.NoError(t, hdfs.Admin.Chmod(home, 0o700))
	info, err := hdfs.Admin.Stat(name)
	require.NoError(t, err)
	path, err := hdfsclient.ParsePath(hdfs.URI + name)
	require.NoError(t, err)
	r := Resource{Source: path, ModTime: info.ModTime().UnixMilli(), Kind: Archive, Scope: "scope"}
	public := r
	public.Public = true
	cache, _ := newCache(t)
	cache.conf, err = conf.Load(hdfs.ConfDir)
	require.NoError(t, err)

	bob := User{Name: "bob", Rights: ada.Rights}
	_, err = cache.Get(t.Context(), r, bob)
	assert.ErrorIs(t, err, fs.ErrPermission)
	_, err = cache.Get(t.Context(), public, ada)
	assert.ErrorContains(t, err, home+" has mode 0700")
	text, err := os.ReadFile(filepath.Join(get(t, cache, r).Path, "bin/tool"))
	require.NoError(t, err)
	assert.Equal(t, "text", string(text))

	// Ada joins a download that Bob has begun, and that the NameNode will refuse.
	shared := r
	shared.Scope = "shared"
	hdfs.NameNode.Signal(syscall.SIGSTOP)
	defer cache.lease(shared, bob).Release()
	go func() {
		for leases := 0; leases < 3; time.Sleep(time.Millisecond) {
			cache.mu.Lock()
			leases = cache.entries[shared].leases
			cache.mu.Unlock()
		}
		hdfs.NameNode.Signal(syscall.SIGCONT)
	}()
	assert.FileExists(t, filepath.Join(get(t, cache, shared).Path, "bin/tool"))

	require.NoError(t, hdfs.Admin.Chmod(home, 0o755))
	get(t, cache, public)
	hdfs.NameNode.Kill()
	assert.True(t, get(t, cache, r).Cached, "a cached copy needs no NameNode")
}
