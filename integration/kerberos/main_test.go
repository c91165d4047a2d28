package kerberos

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// patience turns a hang into a failure that shows the logs.
const patience = 10 * time.Minute

func TestMain(m *testing.M) {
	hadoop.Main(m, bobbin.Build, func(dir string) error { return bobbin.BuildCommand(dir, "examples/custommaster") })
}

func needFull(t *testing.T) {
	if os.Getenv("BOBBIN_TEST_FULL") == "" {
		t.Skip("set BOBBIN_TEST_FULL to run it")
	}
}

// site is a secured HDFS, and the clusters on it. Each starts when it is first needed.
type site struct {
	hdfs   *hadoop.Shared[*hadoop.HDFS]
	bobbin *hadoop.Shared[*bobbin.Cluster]
	apache *hadoop.Shared[*hadoop.YARN]
}

// apacheLists close Apache YARN, whose defaults let any user kill any application.
var apacheLists = hadoop.Settings{
	"yarn.acl.enable": "true", "yarn.admin.acl": "yarn", "yarn.scheduler.capacity.root.acl_administer_queue": "yarn",
}

// newSite returns a site that is closed with its owner, or if that is nil with the package.
func newSite(owner *testing.T, opts hadoop.HDFSOptions) site {
	hdfs := share(owner, func(ctx context.Context, d *hadoop.Distribution) (*hadoop.HDFS, error) {
		return hadoop.StartHDFS(ctx, d, opts)
	})
	return site{
		hdfs: hdfs,
		bobbin: shareOn(owner, hdfs, func(ctx context.Context, h *hadoop.HDFS) (*bobbin.Cluster, error) {
			return startCluster(ctx, bobbin.Options{HDFS: h, Java: true})
		}),
		apache: shareOn(owner, hdfs, func(ctx context.Context, h *hadoop.HDFS) (*hadoop.YARN, error) {
			return hadoop.StartYARN(ctx, h.Distribution, hadoop.YARNOptions{HDFS: h, Settings: apacheLists})
		}),
	}
}

func secured(security hadoop.Security) hadoop.HDFSOptions {
	return hadoop.HDFSOptions{Security: &security}
}

func share[T io.Closer](owner *testing.T, start func(context.Context, *hadoop.Distribution) (T, error)) *hadoop.Shared[T] {
	return hadoop.Share(func(ctx context.Context, d *hadoop.Distribution) (T, error) {
		started, err := start(ctx, d)
		if owner != nil && err == nil {
			owner.Cleanup(func() { assert.NoError(owner, started.Close()) })
		}
		return started, err
	})
}

func shareOn[T io.Closer](owner *testing.T, hdfs *hadoop.Shared[*hadoop.HDFS], start func(context.Context, *hadoop.HDFS) (T, error)) *hadoop.Shared[T] {
	return share(owner, func(ctx context.Context, d *hadoop.Distribution) (none T, _ error) {
		h, err := hdfs.Start(ctx, d)
		if err != nil {
			return none, err
		}
		return start(ctx, h)
	})
}

// startCluster starts two nodes. The daemons have keytabs, and no ticket.
func startCluster(ctx context.Context, opts bobbin.Options) (*bobbin.Cluster, error) {
	opts.Hosts = []string{hadoop.Host(0), hadoop.Host(1)}
	opts.Settings = hadoop.Settings{
		"yarn.nodemanager.resource.memory-mb":  "4096",
		"yarn.nodemanager.resource.cpu-vcores": "2",
		"yarn.nodemanager.admin-env":           "JAVA_TOOL_OPTIONS=-Djava.security.krb5.conf=" + opts.HDFS.KDC.ConfFile,
	}.With(opts.Settings)
	return bobbin.Start(ctx, opts)
}

// ownCluster starts a cluster that the test may harm.
func ownCluster(t *testing.T, opts bobbin.Options) *bobbin.Cluster {
	c, err := startCluster(t.Context(), opts)
	hadoop.Check(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

// user has run kinit, and has nothing else but the site files.
type user struct {
	*testing.T
	ctx  context.Context
	name string
	hdfs *hadoop.HDFS
	cli  bobbin.CLI
	dir  string // on HDFS, for this test
}

// logIn returns a user of the cluster whose files are in clusterDir. For HDFS's own, jobs run embedded.
func logIn(t *testing.T, name string, h *hadoop.HDFS, clusterDir string) *user {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	u := &user{T: t, ctx: ctx, name: name, hdfs: h, dir: path.Join("/user", name, strings.ReplaceAll(t.Name(), "/", "-"))}
	require.NoError(t, errors.Join(h.AddUser(name), h.Admin.Chmod(path.Dir(u.dir), 0o700)))
	require.NoError(t, errors.Join(h.Admin.MkdirAll(u.dir, 0o755), h.Admin.Chown(u.dir, name, name)))

	var err error
	u.cli, err = bobbin.Kinit(h.KDC, name, filepath.Join(clusterDir, "conf"))
	hadoop.Check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			showLogs(t, clusterDir)
		}
	})
	return u
}

// clusters are the kinds of cluster, each as the directory that logIn takes.
var clusters = map[string]func(*testing.T, site) string{
	"embedded": func(t *testing.T, s site) string { return s.hdfs.Get(t).Dir },
	"Bobbin":   func(t *testing.T, s site) string { return s.bobbin.Get(t).Dir },
	"Apache":   func(t *testing.T, s site) string { return s.apache.Get(t).Dir },
}

// ada returns that user, on one of the site's kinds of cluster.
func (s site) ada(t *testing.T, kind string) *user {
	return logIn(t, "ada", s.hdfs.Get(t), clusters[kind](t, s))
}

// logsIn returns the logs of a cluster's daemons and containers, by name.
func logsIn(clusterDir string) map[string]string {
	daemons, _ := filepath.Glob(filepath.Join(clusterDir, "*.log"))
	containers, _ := filepath.Glob(filepath.Join(clusterDir, "n*", "logs", "*", "*", "*"))
	logs := map[string]string{}
	for _, name := range slices.Concat(daemons, containers) {
		if text, _ := os.ReadFile(name); len(text) > 0 {
			logs[name] = string(text)
		}
	}
	return logs
}

func showLogs(t *testing.T, clusterDir string) {
	for name, text := range logsIn(clusterDir) {
		t.Logf("%s:\n%s", name, text[max(0, len(text)-4000):])
	}
}

func (u *user) bobbin(args ...string) bobbin.Output {
	u.Helper()
	out, err := u.cli.Run(u.ctx, args...)
	require.NoError(u, err)
	return out
}

// refused returns what a command prints as it fails.
func (u *user) refused(args ...string) string {
	u.Helper()
	out, err := u.cli.Run(u.ctx, args...)
	require.Error(u, err, out)
	return string(out)
}

func (u *user) await(what string, ready func() bool) {
	u.Helper()
	for ; !ready(); time.Sleep(100 * time.Millisecond) {
		require.NoError(u, u.ctx.Err(), "waiting for %s", what)
	}
}

func (u *user) write(name, text string) string {
	name = path.Join(u.dir, name)
	require.NoError(u, errors.Join(u.hdfs.WriteFile(name, []byte(text)), u.hdfs.Admin.Chown(name, u.name, u.name)))
	return name
}

// output joins the part files of one of the user's jobs. It reads them with a client that shares no code with Bobbin.
func (u *user) output(name string) (text string) {
	u.Helper()
	dir := path.Join(u.dir, name)
	success, err := u.hdfs.Admin.Stat(path.Join(dir, "_SUCCESS"))
	require.NoError(u, err)
	assert.Equal(u, u.name, success.(interface{ Owner() string }).Owner())
	entries, err := u.hdfs.Admin.ReadDir(dir)
	require.NoError(u, err)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "part-") {
			part, err := u.hdfs.Admin.ReadFile(path.Join(dir, entry.Name()))
			require.NoError(u, err)
			text += string(part)
		}
	}
	return text
}

func writeLocal(t *testing.T, name, text string) string {
	name = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(name, []byte(text), 0o755))
	return name
}

func applicationOf(job string) string { return strings.Replace(job, "job", "application", 1) }
