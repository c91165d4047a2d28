package jobtracker_test

import (
	"context"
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

// migrated starts the daemons from the migration of a sample. Only the sample's addresses and directories are overridden.
func migrated(t *testing.T, sample string) *bobbin.Cluster {
	c := &bobbin.Cluster{Dir: t.TempDir()}
	c.CLI = newCLI(t, "")
	confDir := filepath.Join(c.Dir, "conf")
	here := hdfs.Get(t).Settings.With(hadoop.Settings{
		"yarn.resourcemanager.scheduler.address":        hadoop.FreeAddr(hadoop.Localhost),
		"yarn.resourcemanager.resource-tracker.address": hadoop.FreeAddr(hadoop.Localhost),
		"yarn.nodemanager.local-dirs":                   filepath.Join(c.Dir, "local"),
		"yarn.nodemanager.log-dirs":                     filepath.Join(c.Dir, "logs"),
		"yarn.nodemanager.hostname":                     hadoop.Host(0),
		"bobbin.nm.shared-account":                      "${user.name}",
		"mapreduce.shuffle.port":                        "0",
		// The machine's disk may be nearly full.
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
	})
	address := hadoop.FreeAddr(hadoop.Localhost)
	succeed(t, c.CLI, slices.Concat([]string{"conf", "migrate", "--rm", address}, here.Flags(),
		[]string{"../../cmd/bobbin/internal/migrate/testdata/" + sample, confDir})...)
	c.ConfDir = confDir
	for _, name := range []string{"rm", "nm"} {
		// The end of the test's context would be a first signal, and a second cuts a daemon's cleaning up short.
		daemon, err := hadoop.StartDaemon(c.Command(context.Background(), name), filepath.Join(c.Dir, name+".log"))
		require.NoError(t, err)
		t.Cleanup(func() { daemon.Stop(10 * time.Second) })
		if c.ResourceManager == nil {
			c.ResourceManager = daemon
			require.NoError(t, daemon.AwaitLog(patiently(t), address))
		}
	}
	return c
}

func as(t *testing.T, c *bobbin.Cluster, name string) bobbin.CLI {
	cli, err := c.As(t.Context(), name)
	require.NoError(t, err)
	return cli
}

func awaitNode(t *testing.T, c *bobbin.Cluster, cli bobbin.CLI) (nodes string) {
	require.NoError(t, c.ResourceManager.Await(patiently(t), "a node", func() bool {
		nodes, _ = succeed(t, shim(t, cli, "yarn"), "node", "-list")
		return strings.Contains(nodes, "RUNNING")
	}))
	return nodes
}

func refuses(t *testing.T, cli bobbin.CLI, queue, why string) {
	t.Helper()
	r := run(t, cli, "sleep", "--queue", queue)
	assert.NotZero(t, r.Status)
	assert.Contains(t, string(r.Err), why)
}

func TestMigratedQueuesRunAJob(t *testing.T) {
	c := migrated(t, "capacity")
	alice := as(t, c, user)
	assert.Contains(t, awaitNode(t, c, alice), "/15872")
	assert.NotContains(t, countsWords(t, alice, t.Name(), "-Dmapred.job.queue.name=etl"), "WARN")
	awaitIdle(t, c, alice)
	jobs, _ := succeed(t, alice, "job", "-list", "all")
	assert.Regexp(t, `SUCCEEDED.*etl\n`, jobs)
	refuses(t, alice, "research", "acl_submit_applications")

	excluded := run(t, c.CLI, "nm", "-Dyarn.nodemanager.hostname=127.0.1.2", "-Dyarn.nodemanager.local-dirs="+t.TempDir(), "-Dyarn.nodemanager.log-dirs="+t.TempDir())
	assert.Contains(t, string(excluded.Err), "nodes.exclude")
}

func TestMigratedPoolsRunAJob(t *testing.T) {
	c := migrated(t, "fair")
	alice := as(t, c, user)
	awaitNode(t, c, alice)
	// This pool has one slot of each kind, and now a master to hold as well.
	countsWords(t, alice, t.Name(), "-Dmapred.fairscheduler.pool=ada_dot_l")
	succeed(t, alice, "sleep")
	awaitIdle(t, c, alice)
	jobs, _ := succeed(t, alice, "job", "-list", "all")
	assert.Regexp(t, `SUCCEEDED.*root.ada_dot_l\n.*SUCCEEDED.*root.alice\n`, jobs)
	refuses(t, as(t, c, "bob"), "etl", "aclSubmitApps")
}
