// Package hdfs_test tests hdfsclient and the configuration reader against real Hadoop.
package hdfs_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
)

const (
	user       = "ada" // not the superuser
	blockSize  = 1 << 20
	everyLevel = "authentication,integrity,privacy"
)

var (
	plain = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 3, Settings: hadoop.Settings{
		"dfs.ls.limit": "4", "dfs.blocksize": "1m",
		// Replicas are chosen and replaced regardless of the tests' own load.
		"dfs.namenode.redundancy.considerLoad": "false",
	}})
	// pair is the one whose daemons are killed. Its NameNodes replace no replica, so tests can count them.
	pair = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 3, HA: true, Settings: hadoop.Settings{
		"dfs.namenode.redundancy.considerLoad": "false", "dfs.namenode.redundancy.interval.seconds": "1h",
		"dfs.heartbeat.interval": "1", "dfs.block.access.token.enable": "true",
	}})
	encrypted = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 2, Racks: []string{"/a", "/b"}, Settings: hadoop.Settings{
		"dfs.blocksize": "1m", "dfs.block.access.token.enable": "true", "dfs.encrypt.data.transfer": "true",
		"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
	}})
	// kerberized takes every level of protection, so the client's settings decide.
	kerberized = hadoop.SharedHDFS(hadoop.HDFSOptions{
		DataNodes: 2, Settings: hadoop.Settings{"dfs.blocksize": "1m", "hadoop.proxyuser.yarn.groups": "", "hadoop.proxyuser.yarn.users": user},
		Security: &hadoop.Security{RPC: everyLevel, Transfer: everyLevel, AES: true},
	})
)

func TestMain(m *testing.M) { hadoop.Main(m) }

func onlyInFull(t *testing.T, why string) {
	if os.Getenv("BOBBIN_TEST_FULL") == "" {
		t.Skip(why + "; make test-full runs it")
	}
}

// place is a client and a directory that is one test's own.
type place struct {
	*hdfsclient.Client
	t   testing.TB
	dir hdfsclient.Path
}

func onDisk(t *testing.T) place {
	return place{hdfsclient.New(conf.New(), hdfsclient.Options{}), t, hdfsclient.LocalPath(t.TempDir())}
}

// onHDFS returns a place whose client runs on the first DataNode's host.
func onHDFS(t testing.TB, h *hadoop.HDFS, settings ...hadoop.Settings) place {
	return onHDFSAs(t, h, hdfsclient.Options{User: user, Host: hadoop.Host(0)}, settings...)
}

func configOf(t testing.TB, h *hadoop.HDFS, settings ...hadoop.Settings) *conf.Config {
	c, err := conf.Load(h.ConfDir)
	require.NoError(t, err)
	for key, value := range (hadoop.Settings{}).With(settings...) {
		c.Set(key, value, "the test")
	}
	return c
}

func newClient(t testing.TB, h *hadoop.HDFS, opts hdfsclient.Options, settings ...hadoop.Settings) *hdfsclient.Client {
	opts.Patient = true // Or a NameNode that is slow over its first answer would be taken for a wrong address.
	client := hdfsclient.New(configOf(t, h, settings...), opts)
	t.Cleanup(func() { client.Close() })
	return client
}

func onHDFSAs(t testing.TB, h *hadoop.HDFS, opts hdfsclient.Options, settings ...hadoop.Settings) place {
	if h.KDC != nil && opts.Credentials == nil && opts.Login == nil {
		kinit(t, h, cmp.Or(opts.User, user))
	}
	client := newClient(t, h, opts, settings...)
	dir, err := client.Resolve(path.Join("/tmp", path.Base(path.Dir(t.TempDir()))))
	require.NoError(t, err)
	require.NoError(t, client.Mkdirs(t.Context(), dir, 0))
	return place{client, t, dir}
}

func (p place) write(name string, data []byte, opts ...hdfsclient.CreateOptions) hdfsclient.Path {
	p.t.Helper()
	file := p.dir.Join(name)
	require.NoError(p.t, p.WriteFile(p.t.Context(), file, data, append(opts, hdfsclient.CreateOptions{})[0]))
	return file
}

func (p place) stat(file hdfsclient.Path) hdfsclient.FileInfo {
	p.t.Helper()
	info, err := p.Stat(p.t.Context(), file)
	require.NoError(p.t, err)
	return info
}

func (p place) requireContent(file hdfsclient.Path, want []byte) {
	p.t.Helper()
	got, err := p.ReadFile(p.t.Context(), file)
	require.NoError(p.t, err)
	requireSame(p.t, want, got)
}

// requireSame spares the reader a diff of megabytes.
func requireSame(t require.TestingT, want, got []byte) {
	require.Equal(t, len(want), len(got), "length") //nolint:testifylint // Len would print the bytes.
	for i := range want {
		if want[i] != got[i] {
			require.Failf(t, "wrong content", "at offset %d", i)
		}
	}
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}
