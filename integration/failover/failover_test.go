package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/rm/client"
)

var someTasks = []string{"quick1", "quick2", "quick3", "slow1", "slow2"}

// checkHistory expects so many applications, each of which has succeeded at its first attempt.
func (l lab) checkHistory(count int) {
	rm, _, err := newClient(l.Cluster, nil)
	require.NoError(l.t, err)
	defer rm.Close()
	var reports []client.Report
	l.eventually("the applications' end", func() bool {
		reports, err = rm.Applications(l.ctx, client.Filter{})
		return err != nil || !slices.ContainsFunc(reports, func(r client.Report) bool { return !r.State.Final() })
	})
	require.NoError(l.t, err)
	require.Len(l.t, reports, count)
	for _, r := range reports {
		assert.Equal(l.t, []any{client.OutcomeSucceeded, int32(1)}, []any{r.Outcome, r.Attempt.Seq}, r.ID)
	}
}

func TestAJobOutlastsARestart(t *testing.T) {
	l := startLab(t, nil, nil)
	j := l.startJob(someTasks...)
	require.NoError(t, l.ResourceManager.Restart())
	l.active()
	l.startJob("quick").finishUndisturbed()
	require.NoError(t, l.ResourceManager.Restart())
	j.finishUndisturbed()

	require.NoError(t, l.ResourceManager.Restart())
	l.active()
	l.checkHistory(2)
}

func TestAJobOutlastsFailovers(t *testing.T) {
	l := startLab(t, zooKeeper.Get(t), nil)
	j := l.startJob(someTasks...)
	l.awaitPrinted(`^\S+ +(active\n\S+ +standby|standby\n\S+ +active)\n$`, "rmadmin", "-getAllServiceState")

	first, second := l.active()
	first.Kill()
	l.startJob("quick").finishUndisturbed() // its client begins while none is active
	id := fmt.Sprint("rm", 1+slices.Index(l.ResourceManagers, second))
	l.awaitPrinted("^active\n$", "rmadmin", "-getServiceState", id)
	assert.Contains(t, l.run("rmadmin", "-getAllServiceState"), "Failed to connect")
	l.awaitPrinted("queues are in force", "rmadmin", "-refreshQueues")

	require.NoError(t, first.Restart())
	require.NoError(t, first.AwaitLog(l.ctx, "is a standby"))
	second.Stop(patience)
	j.finishUndisturbed()
	l.checkHistory(2)
}

func TestAStoppedResourceManagerWakesToWriteNothing(t *testing.T) {
	l := startLab(t, zooKeeper.Get(t), nil)
	j := l.startJob(someTasks...)
	sleeper, successor := l.active()
	id := fmt.Sprint("rm", 1+slices.Index(l.ResourceManagers, sleeper))
	// This client knows only the one ResourceManager, and its submission waits in that one's socket.
	loyal, _, err := newClient(l.Cluster, hadoop.Settings{
		"yarn.resourcemanager.ha.enabled": "false", "yarn.resourcemanager.address": l.Settings["yarn.resourcemanager.address."+id],
	})
	require.NoError(t, err)
	defer loyal.Close()
	stray, _, err := loyal.NewApplication(l.ctx)
	require.NoError(t, err)

	sleeper.Signal(syscall.SIGSTOP)
	l.eventually("it has stopped", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", sleeper.PID()))
		return strings.Contains(string(stat), ") T ")
	})
	ctx, giveUp := context.WithCancel(l.ctx)
	defer giveUp()
	submitted := make(chan error)
	go func() { submitted <- loyal.Submit(ctx, client.Application{ID: stray, Unmanaged: true}) }()
	active, _ := l.active()
	require.Same(t, successor, active)
	l.eventually("the master and the nodes have left the one that hangs", func() bool {
		log := successor.Log()
		return strings.Contains(log, "state=RUNNING diagnostics") && strings.Count(log, `state=RUNNING reason=""`) >= len(l.NodeManagers)
	})
	sleeper.Signal(syscall.SIGCONT)
	require.NoError(t, sleeper.AwaitLog(l.ctx, "is active no longer"))
	l.awaitPrinted("^standby\n$", "rmadmin", "-getServiceState", id)
	giveUp()
	require.Error(t, <-submitted)
	j.finishUndisturbed()

	successor.Stop(patience) // so that the store is read again
	l.checkHistory(1)
}

func TestAJobOutlastsZooKeepersAbsence(t *testing.T) {
	if os.Getenv("BOBBIN_TEST_FULL") == "" {
		t.Skip("it restarts ZooKeeper; make test-full runs it")
	}
	z := zooKeeper.Get(t)
	l := startLab(t, z, nil)
	j := l.startJob(someTasks...)
	active, _ := l.active()
	z.Kill()
	defer func() { assert.NoError(t, z.AwaitServing(l.ctx)) }()
	err := active.AwaitLog(l.ctx, "is active no longer")
	require.NoError(t, z.Restart())
	require.NoError(t, err)
	j.finishUndisturbed()
	l.checkHistory(1)
}

// With the default expiry of ten minutes, only the broken connection can move the work.
func TestADeadNodesWorkMovesOn(t *testing.T) {
	l := startLab(t, nil, hadoop.Settings{"bobbin.rm.node-reconnect-wait": "2s"})
	j := l.startJob("slow1", "slow2", "slow3", "slow4")
	withMaster := slices.IndexFunc(l.NodeManagers, func(nm *hadoop.Daemon) bool { return strings.Contains(nm.Log(), "_01_000001") })
	l.NodeManagers[withMaster].Kill()
	require.NoError(t, l.ResourceManager.AwaitLog(l.ctx, "lost its connection, and was not back within 2s"))
	j.finish()
}

func TestTheTimingCommandsSteps(t *testing.T) {
	l := startLab(t, zooKeeper.Get(t), nil)
	master, err := startMaster(l.ctx, l.Cluster)
	require.NoError(t, err)
	defer master.Close()
	before, _ := l.active()
	_, err = timeFailover(l.ctx, l.Cluster, master)
	require.NoError(t, err)
	after, _ := l.active()
	assert.NotSame(t, before, after)
}

// Hadoop's own client and master follow a failover. The master needs containers of the new ResourceManager, and
// counts completions: it would hang if it missed one, and end early if it heard one twice.
func TestJavaFollowsAFailover(t *testing.T) {
	d := hadoop.Require(t)
	t.Setenv("JAVA_HOME", d.JavaHome)
	l := startLab(t, zooKeeper.Get(t), hadoop.Settings{"yarn.nodemanager.resource.cpu-vcores": "2"})
	confDir := t.TempDir()
	require.NoError(t, l.Settings.With(hadoop.Settings{
		"yarn.application.classpath": confDir + "," + d.Lib + "/*", "yarn.client.failover-sleep-base-ms": "200", "yarn.client.failover-sleep-max-ms": "500",
	}).WriteConfDir(confDir))
	java := hadoop.Client{Distribution: d, ConfDir: confDir, Env: l.Env}

	g := l.newGates()
	const containers = 5 // of which three fit beside the master
	ended := make(chan error, 1)
	script := g.script("name=$CONTAINER_ID")
	go func() {
		_, err := java.Run(l.ctx, hadoop.DistributedShell, "-jar", d.Jar("hadoop-yarn-applications-distributedshell"),
			"-master_memory", "512", "-num_containers", fmt.Sprint(containers), "-container_memory", "256", "-shell_command", script)
		ended <- err
	}()
	l.eventually("three containers", func() bool {
		names, _ := g.runs()
		return len(names) == 3 || len(ended) > 0
	})
	active, _ := l.active()
	active.Kill()
	g.open()
	if err := <-ended; err != nil {
		logs, _ := filepath.Glob(l.Dir + "/nm*/logs/*/*_000001/*")
		for _, log := range logs {
			text, _ := os.ReadFile(log)
			t.Logf("%s:\n%s", log, text)
		}
		require.NoError(t, err)
	}
	names, _ := g.runs()
	require.Len(t, names, containers)
	assert.Regexp(t, `^container_e\d+_`, names[containers-1])
	l.checkHistory(1)
}
