package operator

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/rmweb"
)

func localLogs(t *testing.T, c *bobbin.Cluster, number, pattern string) []string {
	found, err := filepath.Glob(filepath.Join(c.Dir, "nm*", "logs", "application_"+number, pattern))
	require.NoError(t, err)
	return found
}

func awaitUpload(t *testing.T, c *bobbin.Cluster, number string) {
	require.Eventually(t, func() bool { return len(localLogs(t, c, number, "*")) == 0 }, patience, tick, "the logs are still on the nodes")
}

// mastersLog leaves it to the ResourceManager to find the container's node.
func (u user) mastersLog(number string) string {
	cfg, err := u.Conf()
	require.NoError(u.t, err)
	response, err := rmweb.AsUser(cfg).Get(u.t.Context(), fmt.Sprintf("/api/logs/application_%s/container_%[1]s_01_000001/stderr", number))
	require.NoError(u.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(u.t, err)
	return string(text)
}

func TestLogsOfAFinishedJobComeFromHDFSByAttempt(t *testing.T) {
	c := cluster.Get(t)
	var lines strings.Builder
	for i := range 30 { // more than there are workers
		fmt.Fprintf(&lines, "line%02d\n", i)
	}
	ann := newUser(t, c, "ann", lines.String())
	number := numberIn(t, ann.must(eachLine(`echo saw $line >&2`)...))
	awaitUpload(t, c, number)

	whole := ann.must("logs", "job_"+number)
	assert.Equal(t, 30, strings.Count(whole, "saw line"))
	for _, index := range []int{0, 17, 29} {
		one := ann.must("logs", fmt.Sprintf("attempt_%s_m_%06d_0", number, index))
		assert.Regexp(t, fmt.Sprintf(`^==> attempt_\w+ on \S+: stderr <==\nsaw line%02d\n$`, index), one)
	}
	assert.Equal(t, "Nothing has failed.\n", ann.must("logs", "job_"+number, "--failed"))

	t.Run("through the yarn shim", func(t *testing.T) {
		home := t.TempDir()
		ann.must("shims", home)
		yarn := ann.CLI
		yarn.Binary = filepath.Join(home, "bin", "yarn")
		out := user{yarn, t}.must("logs", "-applicationId", "application_"+number, "-log_files", "stderr")
		assert.Regexp(t, `(?m)^Container: container_\w+ on \S+\n=+\nLogType:stderr\nLogLength:\d+\nLogContents:\n`, out)
		assert.Equal(t, 30, strings.Count(out, "saw line"))
		assert.NotContains(t, out, "LogType:stdout")
	})
	t.Run("with Java's own unzip", func(t *testing.T) {
		dir := t.TempDir()
		ann.must("fs", "-get", "/tmp/logs/ann/bobbin-logs/application_"+number+"/*.zip", dir)
		unzip := exec.CommandContext(t.Context(), "sh", "-ec", `for a in *.zip; do jar xf "$a"; done; cat container_*/stderr`)
		unzip.Dir = dir
		out, err := unzip.CombinedOutput()
		require.NoError(t, err, string(out))
		assert.Equal(t, 30, strings.Count(string(out), "saw line"))
	})
	t.Run("over HTTP, with no node named", func(t *testing.T) {
		assert.Contains(t, ann.mastersLog(number), "the job has ended")
	})
	t.Run("not by another user", func(t *testing.T) {
		bob := newUser(t, c, "bob", "")
		_, err := bob.Run(t.Context(), "logs", "job_"+number)
		assert.ErrorContains(t, err, "access denied")
		_, err = bob.Run(t.Context(), "fs", "-ls", "/tmp/logs/ann")
		assert.ErrorContains(t, err, "Permission denied")
	})
}

func TestFailedShowsTheFailedAttemptAlone(t *testing.T) {
	cat := newUser(t, cluster.Get(t), "cat", "good\nugly\ngood\n")
	printed, err := cat.Run(t.Context(), eachLine(`echo saw $line >&2; test $line = good`)...)
	require.Error(t, err)
	number := numberIn(t, string(printed))
	out := cat.must("logs", "job_"+number, "--failed")
	assert.Contains(t, out, "attempt_"+number+"_m_000001_0 on ")
	assert.Equal(t, 1, strings.Count(out, "saw ugly\n"), out)
	assert.Equal(t, 1, strings.Count(out, "exited with code 1"), out)
	assert.NotContains(t, out, "saw good")
}

func TestFollowSeesARunningTaskAndEndsWithTheJob(t *testing.T) {
	c, gate := cluster.Get(t), filepath.Join(t.TempDir(), "gate")
	dan := newUser(t, c, "dan", "x\n")
	script := `head -c 1000000 /dev/zero | tr \\0 \\n >&2; echo before >&2; until test -e ` + gate + `; do sleep 0.1; done; echo after >&2`
	number := numberIn(t, dan.must(append(eachLine(script), "-background")...))
	follow := dan.Command(t.Context(), "logs", "job_"+number, "--follow")
	pipe, err := follow.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, follow.Start())
	lines := bufio.NewReader(pipe)
	for line := ""; line != "before\n"; {
		line, err = lines.ReadString('\n')
		require.NoError(t, err)
	}

	dan.mastersLog(number) // from its node, as there is no archive yet

	assert.Eventually(t, func() bool {
		for _, log := range localLogs(t, c, number, "*/stderr") {
			if info, err := os.Stat(log); err == nil && info.Size() > 1e6 {
				return info.Sys().(*syscall.Stat_t).Blocks*512 < 100<<10
			}
		}
		return false
	}, patience, tick, "a log over the limit should not hold its disk")

	require.NoError(t, os.WriteFile(gate, nil, 0o600))
	rest, err := io.ReadAll(lines)
	require.NoError(t, err)
	require.NoError(t, follow.Wait())
	assert.Equal(t, 1, strings.Count(string(rest), "after\n"), string(rest))
	assert.NotContains(t, string(rest), "before\n")

	awaitUpload(t, c, number)
	archived := dan.must("logs", "attempt_"+number+"_m_000000_0")
	assert.Regexp(t, `(?s)==== bobbin: \d+ bytes are missing here ====\n.*before\nafter\n$`, archived)
	assert.Less(t, len(archived), 70<<10)
}

func TestAFailedUploadKeepsTheLocalCopy(t *testing.T) {
	c, h := cluster.Get(t), hdfs.Get(t)
	eve := newUser(t, c, "eve", "x\n")
	require.NoError(t, h.Admin.MkdirAll("/tmp/logs/eve", 0o755)) // someone else's
	require.NoError(t, h.Admin.Chmod("/tmp/logs", 0o1777))
	number := numberIn(t, eve.must(eachLine(`echo kept >&2`)...))
	require.Eventually(t, func() bool {
		var warnings int
		for _, node := range c.NodeManagers {
			log, _ := os.ReadFile(node.LogFile)
			warnings += strings.Count(string(log), "cannot move logs to HDFS")
		}
		return warnings > 0
	}, patience, tick)
	assert.Contains(t, eve.must("logs", "job_"+number), "\nkept\n")
}

func TestLogsOutliveTheManagersMemoryUntilTheyExpire(t *testing.T) {
	start := func(more hadoop.Settings) *bobbin.Cluster {
		root := hadoop.Settings{"yarn.nodemanager.remote-app-log-dir": "/tmp/expiring"}
		c, err := bobbin.Start(t.Context(), bobbin.Options{HDFS: hdfs.Get(t), Hosts: []string{hadoop.Host(0)}, Settings: settings.With(root, more)})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, c.Close()) })
		return c
	}
	first := start(nil)
	number := numberIn(t, newUser(t, first, "fay", "x\n").must(eachLine(`echo old >&2`)...))
	awaitUpload(t, first, number)

	second := start(nil)
	fay, err := second.As(t.Context(), "fay")
	require.NoError(t, err)
	assert.Contains(t, user{fay, t}.must("logs", "job_"+number), "\nold\n")
	assert.Contains(t, user{second.CLI, t}.must("logs", "job_"+number), "\nold\n", "an administrator's view")
	_, err = newUser(t, second, "gus", "").Run(t.Context(), "logs", "job_"+number)
	assert.ErrorContains(t, err, "access denied")

	start(hadoop.Settings{"yarn.log-aggregation.retain-seconds": "0"})
	assert.Eventually(t, func() bool {
		_, err := hdfs.Get(t).Admin.Stat("/tmp/expiring/fay/bobbin-logs/application_" + number)
		return os.IsNotExist(err)
	}, patience, tick)
}
