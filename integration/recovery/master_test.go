//go:build linux

package recovery

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// halfReduced runs a job until all of its maps and the first of its two reducers have finished.
func halfReduced(s site) (j *job, finished []*journal.AttemptEnded, held *call) {
	j = s.start(shape{maps: 4, reducers: 2, rule: func(c *call) order {
		return when(c.isMap() || c.Task.Index == 0, proceed, hold)
	}})
	return j, j.awaitFinished(j.maps + 1), j.awaitHeld(1, 1)[0]
}

func keepsFinishedTasks(s site) {
	j, finished, held := halfReduced(s)
	require.NoError(j, j.hdfs.WriteFile(j.dir+"/in/later", []byte("too late\n")))
	j.killMaster()
	j.awaitGone(held.pid)
	j.awaitPrinted("attempt 2 takes over") // which is not said once the job has ended
	printed := j.succeed()
	j.requireRanOnce(finished)
	for name, want := range map[string]int64{"Launched map tasks": 4, "Launched reduce tasks": 3, "Killed reduce tasks": 1, "Failed reduce tasks": 0} {
		assert.Equal(j, want, printed.Counter(name), name)
	}
}

func TestANewMasterKeepsFinishedTasksAndTheirSplits(t *testing.T) { keepsFinishedTasks(shared(t)) }

func TestANewMasterKeepsFinishedTasksOnApacheYARN(t *testing.T) {
	slow(t)
	yarn, err := hadoop.StartYARN(t.Context(), hadoop.Require(t), hadoop.YARNOptions{HDFS: sharedHDFS.Get(t)})
	hadoop.Check(t, err)
	t.Cleanup(func() { assert.NoError(t, yarn.Close()) })
	cli, err := bobbin.NewCLI()
	require.NoError(t, err)
	cli.ConfDir = yarn.ConfDir
	keepsFinishedTasks(site{T: t, cli: cli.With("HADOOP_USER_NAME=" + user), hdfs: sharedHDFS.Get(t)})
}

func TestAReducerThatAnEarlierMasterCommittedIsNotMixedWithARerunMap(t *testing.T) {
	j, _, _ := halfReduced(shared(t))
	require.NoError(t, os.Remove(outputFile(j.runs(ids.Map, 2)[0])))
	j.killMaster()
	j.awaitPrinted("takes over")
	assert.EqualValues(t, 5, j.succeed().Counter("Launched map tasks"))
	assert.Len(t, j.runs(ids.Reduce, 0), 2)
}

func TestWorkersEndWhenTheirMasterFallsSilent(t *testing.T) {
	j := shared(t).start(shape{maps: 1, rule: holdAll, settings: hadoop.Settings{"bobbin.worker.master-timeout": "3s"}})
	orphan := j.awaitHeld(1, 1)[0]
	master, _ := j.master()
	require.NoError(t, syscall.Kill(master, syscall.SIGSTOP))
	j.awaitGone(orphan.pid)
	require.NoError(t, syscall.Kill(master, syscall.SIGCONT))
	j.succeed()
}

// The first master's node falls silent, with the master and a worker on it. They wake when the second
// master is at work, and the ResourceManager answers no more calls.
func TestAMasterThatIsCutOffCommitsNothing(t *testing.T) {
	j := private(t, bobbin.Options{Settings: hadoop.Settings{"yarn.nm.liveness-monitor.expiry-interval-ms": "8000"}}).start(shape{maps: slots, rule: holdAll})
	held := j.awaitHeld(slots, 1)
	master, host := j.master()
	straggler := held[slices.IndexFunc(held, func(c *call) bool { return c.host == host })]
	j.follow(func(c *call) order { return when(c.Task == straggler.Task, hold, proceed) })
	finished := j.awaitFinished(slots - 1)

	node := j.NodeManagers[slices.Index(hosts, host)]
	node.Signal(syscall.SIGSTOP)
	defer node.Signal(syscall.SIGCONT)
	require.NoError(t, syscall.Kill(master, syscall.SIGSTOP))
	rerun := j.awaitHeld(1, 2)[0]

	j.ResourceManager.Signal(syscall.SIGSTOP)
	defer j.ResourceManager.Signal(syscall.SIGCONT)
	require.NoError(t, syscall.Kill(master, syscall.SIGCONT))
	j.tell(straggler, proceed)
	j.awaitGone(master, straggler.pid)
	j.ResourceManager.Signal(syscall.SIGCONT)
	logs, err := filepath.Glob(filepath.Join(j.Dir, "nm*", "logs", "*", "*_01_000001", "stderr"))
	require.NoError(t, err)
	require.Len(t, logs, 1)
	log, err := os.ReadFile(logs[0])
	require.NoError(t, err)
	// The answer to a call that it made before it was stopped may reach it before its commit is refused.
	assert.Regexp(t, journal.ErrFenced.Error()+`|_000001 is FAILED`, string(log))
	assert.Equal(t, []string{"_temporary"}, j.list(j.dir+"/out"))

	j.succeed()
	j.requireRanOnce(finished)
	part, err := j.hdfs.Admin.ReadFile(fmt.Sprintf("%s/out/part-m-%05d", j.dir, rerun.Task.Index))
	require.NoError(t, err)
	assert.Contains(t, string(part), rerun.String())
}

// tripwire stands before the NameNode. It stops the first call that has all of the words, and says so.
func tripwire(t *testing.T, nameNode string, words ...string) (uri string, tripped <-chan struct{}) {
	listener, err := net.Listen("tcp", net.JoinHostPort(hadoop.Localhost, "0"))
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	var once sync.Once
	trip := make(chan struct{})
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", nameNode)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for buffer, stopped := make([]byte, 1<<20), false; ; {
			n, err := client.Read(buffer)
			if err != nil {
				return
			}
			if !slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(buffer[:n], []byte(word)) }) {
				once.Do(func() { stopped = true; close(trip) })
			}
			if !stopped {
				_, _ = server.Write(buffer[:n])
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "hdfs://" + listener.Addr().String(), trip
}

// dieCommitting kills a job's master as it makes a call to the NameNode.
func dieCommitting(t *testing.T, masters string, words ...string) *job {
	s := shared(t)
	uri, tripped := tripwire(t, s.hdfs.Addr, words...)
	j := s.start(shape{maps: 2, reducers: 2, rule: func(*call) order { return proceed }, outputAt: uri,
		settings: hadoop.Settings{"mapreduce.am.max-attempts": masters}})
	j.await("the commit", func() bool {
		select {
		case <-tripped:
			return true
		default:
			return false
		}
	})
	assert.Subset(t, j.list(j.dir+"/out"), []string{"_temporary", "part-r-00000", "part-r-00001"})
	j.killMaster()
	return j
}

func TestACommitThatIsCutShort(t *testing.T) {
	beforeSuccess, afterSuccess := []string{"rename", "/out/_SUCCESS"}, []string{"delete", "/out/_temporary\x10"}
	t.Run("is finished by the next master", func(t *testing.T) {
		assert.EqualValues(t, 2, dieCommitting(t, "2", beforeSuccess...).succeed().Counter("Launched reduce tasks"))
	})
	t.Run("is undone if there is none", func(t *testing.T) {
		assert.Contains(t, dieCommitting(t, "1", beforeSuccess...).fail(), "exited with status 137")
	})
	t.Run("stands if it was published", func(t *testing.T) {
		j := dieCommitting(t, "1", afterSuccess...)
		j.succeed()
		status, err := j.bobbin("job", "-status", j.id().String())
		require.NoError(t, err)
		assert.Contains(t, status, "Job state: SUCCEEDED")
	})
}

func TestAJobWhoseLastMasterDiesGivesTheCause(t *testing.T) {
	j := shared(t).start(shape{maps: 2, reducers: 1, rule: holdReducers, flags: []string{"--detach"},
		settings: hadoop.Settings{"mapreduce.am.max-attempts": "1"}})
	orphan := j.awaitHeld(1, 1)[0]
	_, host := j.master()
	j.killMaster()
	j.awaitGone(orphan.pid)
	assert.Equal(t, []string{"_temporary"}, j.list(j.dir+"/out"), "no client is there to clear up")

	j.reconnect()
	printed := j.fail()
	for _, fact := range []string{"the last allowed", host, "exited with status 137"} {
		assert.Contains(t, printed, fact)
	}
	summary, err := j.journal().Summary(t.Context())
	require.NoError(t, err)
	assert.Contains(t, summary.Diagnostics, "exited with status 137")
}
