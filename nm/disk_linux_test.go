package nm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func init() {
	programs["node-on-small-disk"] = func(args []string) {
		must(0, syscall.Mount("tmpfs", filepath.Join(args[0], "local"), "tmpfs", 0, "size=10m"))
		runNode(args)
	}
}

func startOnSmallDisk(t *testing.T, settings ...string) (*rig, *os.Process) {
	t.Parallel()
	private := &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	probe := exec.CommandContext(t.Context(), "mount", "-t", "tmpfs", "tmpfs", t.TempDir())
	if probe.SysProcAttr = private; probe.Run() != nil {
		t.Skip("mounting a small disk needs user namespaces")
	}
	r := newRig(t, settings...)
	r.set("yarn.nodemanager.log-dirs=@/local/logs")
	require.NoError(t, os.Mkdir(r.path("local"), 0o755))
	node := r.startProcess("node-on-small-disk", private)
	r.awaitHealth(true, false)
	return r, node
}

func TestDiskFillsAndIsFreed(t *testing.T) {
	r, node := startOnSmallDisk(t, quickDisks, maxUsed+"=90")
	ballast := fmt.Sprintf("/proc/%d/root%s", node.Pid, r.path("local", "ballast"))
	require.NoError(t, os.WriteFile(ballast, make([]byte, 9500<<10), 0o600))
	r.awaitFault("^local directory " + r.path("local") + ` is full: 9\d\.\d% of its disk is used, over the threshold of 90%`)

	require.NoError(t, os.Remove(ballast))
	r.awaitHealth(true, false)
	assert.Zero(t, r.wait(r.launch(r.shell("true"))).ExitStatus)
}

func TestAFullDiskIsGivenAsTheCause(t *testing.T) {
	r, node := startOnSmallDisk(t)
	end := r.wait(r.launch(r.shell("true", resource("big", r.write("src/big", string(make([]byte, 11<<20)))))))
	assert.Contains(t, end.Diagnostics, "no space left on device")
	assert.EqualValues(t, -1000, end.ExitStatus, "the node is well, so trying again must count")

	end = r.wait(r.launch(r.shell("head -c 11000000 /dev/zero > big")))
	assert.Contains(t, end.Diagnostics, "There is no space left on the disk of "+r.path("local")+".")
	r.awaitGone(fmt.Sprintf("/proc/%d/root%s/%s", node.Pid, r.appDir(), end.ID))
	assert.Zero(t, r.wait(r.launch(r.shell("true"))).ExitStatus)
}
