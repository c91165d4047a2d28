//go:build linux

package recovery

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// The last reducer finds the damage when the others have committed what they read of the map's first attempt.
func TestDamagedMapOutputIsMadeAgainAndNeverMixed(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(file string) error
		cause  string
	}{
		"lost":      {os.Remove, "no such file"},
		"truncated": {func(file string) error { return os.Truncate(file, 30) }, "fewer than its index says"},
		"corrupt": {func(file string) error {
			data, err := os.ReadFile(file)
			data[len(data)-1] ^= 1
			return errors.Join(err, os.WriteFile(file, data, 0o600))
		}, "a block fails its checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			j := shared(t).start(shape{maps: 3, reducers: slots + 1, rule: holdReducers})
			j.awaitHeld(slots, 1)
			require.NoError(t, c.damage(outputFile(j.runs(ids.Map, 1)[0])))
			j.follow(func(c *call) order { return when(c.isMap(), hold, proceed) })
			j.awaitHeld(1, 1)
			j.awaitFinished(j.maps + slots)
			j.awaitPrinted(c.cause) // which only a running master tells

			printed := j.succeed()
			assert.Len(t, j.runs(ids.Map, 1), 2)
			assert.EqualValues(t, 4, printed.Counter("Launched map tasks"))
			assert.Len(t, j.runs(ids.Reduce, 0), 2, "it had committed records of the first attempt")
		})
	}
}

// mapsDoneButOne runs a job up to its last map, with no reducer started. It returns a node that has
// output and runs neither that map nor the master, and the maps that have finished.
func mapsDoneButOne(s site, settings hadoop.Settings) (j *job, node int, finished []*journal.AttemptEnded) {
	j = s.start(shape{maps: slots, reducers: slots, rule: holdAll, settings: settings.With(hadoop.Settings{"mapreduce.job.reduce.slowstart.completedmaps": "1"})})
	held := j.awaitHeld(slots, 1)
	_, masters := j.master()
	j.follow(func(c *call) order { return when(c.host == masters, hold, proceed) })
	victim := held[slices.IndexFunc(held, func(c *call) bool { return c.host != masters })]
	return j, slices.Index(hosts, victim.host), j.awaitFinished(slots - 1)
}

func ip(t *testing.T, commands ...string) {
	require.True(t, hadoop.InSandbox())
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// firewall refuses the sandbox's connections to an address, until the test ends.
func firewall(t *testing.T, address string) {
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	ip(t, "rule add pref 2 lookup local", "rule delete pref 0", "rule add pref 1 to "+host+" ipproto tcp dport "+port+" prohibit")
	t.Cleanup(func() { ip(t, "rule add pref 0 lookup local", "rule delete pref 1", "rule delete pref 2") })
}

// Case C20.
func TestAShuffleAddressThatCannotBeReachedIsNamed(t *testing.T) {
	j, node, finished := mapsDoneButOne(shared(t), hadoop.Settings{"mapreduce.reduce.shuffle.fetch.retry.timeout-ms": "500"})
	stranded := finished[slices.IndexFunc(finished, func(e *journal.AttemptEnded) bool { return strings.HasPrefix(e.Shuffle, hosts[node]+":") })]
	firewall(t, stranded.Shuffle)
	j.follow(func(c *call) order { return when(c.Task == stranded.Attempt.Task, hold, proceed) })
	j.awaitPrinted("its output at " + stranded.Shuffle + " cannot be fetched")
	j.succeed()
	runs := j.runs(ids.Map, stranded.Attempt.Task.Index)
	assert.NotEqual(t, hosts[node], runs[len(runs)-1].host)
}

func TestMapOutputOutlastsItsNodeManagersRestart(t *testing.T) {
	j, node, finished := mapsDoneButOne(private(t, bobbin.Options{Settings: hadoop.Settings{"bobbin.rm.node-reconnect-wait": "3m"}}),
		hadoop.Settings{"mapreduce.reduce.shuffle.fetch.retry.timeout-ms": "3m"})
	j.NodeManagers[node].Kill()
	j.follow(func(*call) order { return proceed })
	j.await("a reducer to start", func() bool {
		for event := range j.journal().Events(t.Context()) {
			if event.AttemptStarted != nil && event.AttemptStarted.Attempt.Task.Type == ids.Reduce {
				return true
			}
		}
		return false
	})
	require.NoError(t, j.NodeManagers[node].Restart())
	assert.Zero(t, j.succeed().Counter("Failed map tasks"))
	j.requireRanOnce(finished)
}

func TestADeadNodesMapsMoveOnUnlessItReturnsFirst(t *testing.T) {
	for name, returns := range map[string]bool{"stays dead": false, "returns": true} {
		t.Run(name, func(t *testing.T) {
			j, node, _ := mapsDoneButOne(private(t, bobbin.Options{Settings: hadoop.Settings{"bobbin.rm.node-reconnect-wait": "500ms"}}), nil)
			j.follow(holdAll)
			j.NodeManagers[node].Kill()
			held := j.awaitHeld(2, 1)
			rerun := held[slices.IndexFunc(held, func(c *call) bool { return c.Seq == 1 })]
			standing := rerun
			if returns {
				require.NoError(t, j.NodeManagers[node].Restart())
				j.awaitFinished(slots) // the first attempt, again
				standing = j.runs(ids.Map, rerun.Task.Index)[0]
			}
			assert.Zero(t, j.succeed().Counter("Failed map tasks"))
			part, err := j.hdfs.Admin.ReadFile(j.dir + "/out/part-r-00000")
			require.NoError(t, err)
			assert.Contains(t, string(part), standing.String())
		})
	}
}
