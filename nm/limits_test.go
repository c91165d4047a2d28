package nm_test

import (
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
)

const quickMonitor = "yarn.nodemanager.container-monitor.interval-ms=50"

func TestOnlyResidentMemoryIsLimited(t *testing.T) {
	r := startRig(t, quickMonitor)
	r.output(r.shell(program("touch-memory", 32<<10, 50, "500ms")))

	// Neither process passes the limit alone, and one is an orphan.
	half := program("touch-memory", 32<<10, 700, "10m")
	end := r.wait(r.launch(r.shell("(" + half + " &); " + family() + half)))
	assert.EqualValues(t, -104, end.ExitStatus)
	assert.Regexp(t, `the peak was 1\.\d GiB, and the limit is 1\.0 GiB.* raise mapreduce\.map\.memory\.mb`, end.Diagnostics)
	assert.Empty(t, alive(r.pids()))
}

func TestHeartbeatsCarryUse(t *testing.T) {
	r := startRig(t, quickMonitor)
	id := r.launch(r.shell(program("touch-memory", 200, 200, "10m") + " & " + program("spin")))
	r.rmSees("the container's use", func() bool {
		beat := r.rm.heartbeat
		return beat != nil && beat.ContainersUsage.ResidentMB >= 200 && beat.ContainersUsage.Cores > 0 &&
			beat.NodeUsage.ResidentMB >= 200 && beat.NodeUsage.Cores > 0 && assert.Equal(t, []string{id.String()}, beat.Running)
	})
	r.endApplication()
	r.rmSees("no use", func() bool { return *r.rm.heartbeat.ContainersUsage == nodeapi.Usage{} })
}

// awaitHealth waits for a heartbeat with the verdict, and with a report or without one.
func (r *rig) awaitHealth(healthy, reported bool) (report string) {
	r.Helper()
	r.rmSees("a change of health", func() bool {
		if r.rm.heartbeat == nil {
			return false
		}
		report = r.rm.heartbeat.Health.Report
		return r.rm.heartbeat.Health.Healthy == healthy && (report != "") == reported
	})
	return report
}

// awaitFault waits for an unhealthy heartbeat whose report matches. Other reports, as true, may come first.
func (r *rig) awaitFault(pattern string) {
	r.Helper()
	fault := regexp.MustCompile(pattern)
	r.rmSees("a report like "+pattern, func() bool {
		beat := r.rm.heartbeat
		return beat != nil && !beat.Health.Healthy && fault.MatchString(beat.Health.Report)
	})
}

const (
	quickDisks = "yarn.nodemanager.disk-health-checker.interval-ms=20"
	maxUsed    = "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage"
)

func TestFailedDirectoryLeavesAndReturns(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickDisks, "yarn.nodemanager.local-dirs=@/disk0/local,@/disk1/local")
	r.write("disk0", "a file where a disk should be")
	r.start()
	assert.Contains(t, r.awaitHealth(true, true), "local directory "+r.path("disk0/local")+" has failed")
	for range 2 {
		assert.NotContains(t, r.output(r.shell("echo $PWD $LOCAL_DIRS")), "disk0")
	}
	require.NoError(t, os.Remove(r.path("disk0")))
	r.awaitHealth(true, false)
	assert.Contains(t, r.output(r.shell("echo $LOCAL_DIRS")), "disk0")
}

func TestLaunchFindsAFailedDirectory(t *testing.T) {
	r := startRig(t, "yarn.nodemanager.disk-health-checker.interval-ms=1h", "yarn.nodemanager.local-dirs=@/local0,@/local1")
	require.NoError(t, os.RemoveAll(r.path("local0")))
	r.write("local0", "")
	assert.NotContains(t, r.output(r.shell("echo $LOCAL_DIRS")), "local0")
	r.awaitHealth(true, true)
}

func TestFullDiskIsNamed(t *testing.T) {
	r := startRig(t, maxUsed+"=0.001")
	report := r.awaitHealth(false, true)
	assert.Contains(t, report, "local directory "+r.path("local")+" is full")
	assert.Contains(t, report, "threshold of 0.001% ("+maxUsed+")")
	assert.EqualValues(t, -101, r.wait(r.launch(r.shell("true"))).ExitStatus)
}

func TestHealthScript(t *testing.T) {
	t.Parallel()
	const checker = "yarn.nodemanager.health-checker."
	r := newRig(t, checker+"script.path=/bin/sh", checker+"script.opts=@/check", checker+"interval-ms=20", checker+"timeout-ms=1000")
	r.write("check", "echo fine; printf 'ERROR the fan is off\r\n'")
	r.start()
	r.awaitFault("^the health script /bin/sh says: ERROR the fan is off$")
	r.write("check", "echo no ERROR here; exit 1")
	r.awaitHealth(true, false)
	r.write("check", "sleep 600")
	r.awaitFault("ran longer than 1s")
}

func TestLogsAreBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, "bobbin.nm.log.retain-size=1k")
	expired, large := r.write("logs/application_1_0001/c/stderr", "x"), r.write("logs/application_1_0002/c/stderr", string(make([]byte, 1000)))
	foreign := r.write("logs/notes/todo", "x")
	for _, dir := range []string{"logs/application_1_0001", "logs/notes"} {
		require.NoError(t, os.Chtimes(r.path(dir), time.Time{}, time.Now().Add(-4*time.Hour)))
	}
	r.start()
	assert.NoFileExists(t, expired)
	assert.FileExists(t, large)
	r.output(r.shell("seq 1000"))
	r.endApplication()
	r.awaitGone(large)
	assert.DirExists(t, r.path("logs", app.String()), "the newest logs stay, however large")
	assert.FileExists(t, foreign)
}

func TestSharedPagesCountOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells which pages are shared")
	}
	r := startRig(t, quickMonitor)
	grant := r.grant()
	grant.MemoryMB = 128
	// Twenty forks of a shell that holds 16 MB.
	require.NoError(t, r.request(r.secret.Issue(grant), r.shell(
		`printf -v big %16000000s; for i in {1..20}; do (sleep 1; true) & done; wait`)))
	assert.Empty(t, r.wait(grant.ID).Diagnostics)
}
