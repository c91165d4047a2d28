//go:build linux

package recovery

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/ids"
)

// reconnect makes `bobbin job -follow` the job's client.
func (j *job) reconnect() {
	j.client = j.spawn(j.cli, "job", "-follow", j.id().String())
	j.awaitPrinted("following")
}

func TestAJobOutlivesItsClient(t *testing.T) {
	for name, leave := range map[string]func(*job){
		"killed": func(j *job) { j.client.Kill() },
		"hung up": func(j *job) {
			j.client.Signal(syscall.SIGHUP)
			assert.Contains(j, j.awaitClient(j.client, 130), "bobbin job -follow "+j.id().String())
		},
		"interrupted while following": func(j *job) {
			j.client.Kill()
			j.reconnect()
			j.client.Signal(syscall.SIGINT)
			assert.Contains(j, j.awaitClient(j.client, 130), "the job goes on")
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := shared(t).start(shape{maps: 2, reducers: 1, rule: holdReducers})
			j.awaitHeld(1, 1)
			j.awaitPrinted("running as job_") // only the client can tell the id
			leave(j)
			j.reconnect()
			j.awaitPrinted("map 100%")
			j.succeed()
		})
	}
}

func TestADetachedJobsResultCanBeHadLater(t *testing.T) {
	j := shared(t).start(shape{maps: 2, reducers: 1, rule: holdAll, flags: []string{"--detach"}})
	assert.Contains(t, j.awaitClient(j.client, 0), "\n"+j.id().String()+"\n")
	j.awaitHeld(1, 1)
	master, _ := j.master()
	j.follow(func(*call) order { return proceed })
	j.awaitGone(master)
	j.reconnect()
	j.succeed()

	unknown, err := j.bobbin("job", "-follow", "job_1_0001")
	require.Error(t, err)
	assert.Contains(t, unknown, "is not one of alice's jobs")
}

func TestAKillOutlastsTheMasterThatHeardOfIt(t *testing.T) {
	// The map that hangs gives the master a second in which it has heard of the kill, and not recorded it.
	j := shared(t).start(shape{maps: 2, rule: func(c *call) order { return when(c.Task.Index == 0, "hang", hold) }})
	polite := j.awaitHeld(1, 1)[0]
	j.await("the other map", func() bool { return len(j.runs(ids.Map, 0)) > 0 })
	master, _ := j.master()
	j.client.Signal(syscall.SIGINT)
	j.awaitGone(polite.pid)
	_ = syscall.Kill(master, syscall.SIGKILL) // on a slow machine it has ended already
	assert.Contains(t, j.awaitClient(j.client, 130), "was killed")
	assert.Equal(t, []string{"in"}, j.list(j.dir))
}

// Case C21.
func TestAMasterThatExitsBetweenTwoPollsStillGivesSuccessAndCounters(t *testing.T) {
	j := shared(t).start(shape{maps: 2, reducers: 1, rule: holdAll})
	j.awaitHeld(1, 1)
	master, _ := j.master()
	j.client.Signal(syscall.SIGSTOP)
	j.follow(func(*call) order { return proceed })
	j.awaitGone(master)
	j.client.Signal(syscall.SIGCONT)
	j.succeed()
}

// A client that is waiting and one that comes later both see the job out, and its master is replaced too.
func followThrough(s site, outage func()) {
	j, finished, _ := halfReduced(s)
	outage()
	first := j.client
	j.reconnect()
	j.awaitPrinted("map 100%")
	j.killMaster()
	j.succeed()
	j.check(j.awaitClient(first, 0), j.maps)
	j.requireRanOnce(finished)
}

func TestClientsFollowAJobThroughTheResourceManagersRestart(t *testing.T) {
	s := private(t, bobbin.Options{})
	followThrough(s, func() {
		require.NoError(t, s.ResourceManager.Restart())
		_, err := s.Active(t.Context())
		require.NoError(t, err)
	})
}

var zooKeeper = hadoop.SharedZooKeeper()

func TestClientsFollowAJobThroughAFailover(t *testing.T) {
	slow(t)
	s := private(t, bobbin.Options{ZooKeeper: zooKeeper.Get(t)})
	followThrough(s, func() {
		active, err := s.Active(t.Context())
		require.NoError(t, err)
		s.ResourceManagers[active].Kill()
		_, err = s.Active(t.Context())
		require.NoError(t, err)
	})
}

func TestTheNextRunClearsUpAfterAKilledEmbeddedCluster(t *testing.T) {
	hadoop.Require(t)
	cli, err := bobbin.NewCLI()
	hadoop.Check(t, err)
	tmp, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	j := &job{site: site{T: t, cli: cli.With("TMPDIR=" + tmp)}}
	killed := j.spawn(j.cli, "teragen", "-Dmapreduce.job.maps=1", "1b", out)
	j.await("a file", func() (writing bool) {
		_ = filepath.WalkDir(out, func(path string, _ fs.DirEntry, _ error) error {
			writing = writing || strings.Contains(path, "part-")
			return nil
		})
		return writing
	})
	all, err := bobbin.ListProcesses()
	require.NoError(t, err)
	killed.Kill()
	for _, p := range all.Tree(bobbin.Process{PID: killed.PID()}) {
		j.awaitGone(p.PID)
	}
	assert.DirExists(t, filepath.Join(out, "_temporary"))

	_, err = j.bobbin("teragen", "-Dmapreduce.job.maps=1", "10", out)
	require.NoError(t, err)
	entries, err := os.ReadDir(out)
	require.NoError(t, err)
	assert.Len(t, entries, 2)
	assert.FileExists(t, filepath.Join(out, "_SUCCESS"))
}
