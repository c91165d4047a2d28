package nm_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/token"
)

// longLived is a container that runs until it is stopped, and notes its supervisor's id.
func (r *rig) longLived() *yarnpb.ContainerLaunchContext {
	return r.shell("echo $PPID > @/supervisor; " + family() + "wait")
}

func (r *rig) supervisor() int {
	return must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(r.path("supervisor")))))))
}

func TestNothingOutlivesTheLeader(t *testing.T) {
	r := startRig(t)
	assert.EqualValues(t, 3, r.wait(r.launch(r.shell(family()+"exit 3"))).ExitStatus)
	assert.Empty(t, alive(r.pids()))
}

func TestMasterStopsAContainer(t *testing.T) {
	r := startRig(t)
	id := r.launch(r.longLived())
	pids, wireID := r.pids(), []*yarnpb.ContainerId{yarnpb.FromContainer(id)}
	status := func() *yarnpb.ContainerStatus {
		return must(yarnpb.GetContainerStatuses.Call(t.Context(), r.master, &yarnpb.GetContainerStatusesRequest{ContainerId: wireID})).GetStatus()[0]
	}
	assert.Len(t, alive(pids), 3)
	assert.Equal(t, yarnpb.ContainerState_C_RUNNING, status().GetState())

	must(yarnpb.StopContainers.Call(t.Context(), r.master, &yarnpb.StopContainersRequest{ContainerId: wireID}))
	assert.EqualValues(t, -105, r.wait(id).ExitStatus)
	assert.Empty(t, alive(pids))
	assert.Equal(t, yarnpb.ContainerState_C_COMPLETE, status().GetState())
	assert.EqualValues(t, -105, status().GetExitStatus())
}

func TestAStopBeginsWithSIGTERM(t *testing.T) {
	r := startRig(t, "yarn.nodemanager.sleep-delay-before-sigkill.ms=1m")
	id := r.launch(r.shell(`trap "echo > @/warned; exit" TERM; echo > @/ready; while :; do sleep 0.01; done`))
	r.awaitFile(r.path("ready"))
	must(yarnpb.StopContainers.Call(t.Context(), r.master, &yarnpb.StopContainersRequest{ContainerId: []*yarnpb.ContainerId{yarnpb.FromContainer(id)}}))
	assert.EqualValues(t, -105, r.wait(id).ExitStatus)
	assert.FileExists(t, r.path("warned"))
}

func TestEveryKillIsAnswered(t *testing.T) {
	r := startRig(t)
	running, unstarted := r.launch(r.longLived()), r.grant()
	pids := r.pids()
	for range 2 {
		r.rm.orders <- &nodeapi.Orders{Kills: []*nodeapi.Kill{
			{ID: running.String(), ExitStatus: -102, Diagnostics: "preempted"},
			{ID: unstarted.ID.String(), ExitStatus: -100},
		}}
		assert.Equal(t, &nodeapi.Completion{ID: running.String(), ExitStatus: -102, Diagnostics: "preempted"}, r.wait(running))
		assert.Empty(t, alive(pids))
		assert.EqualValues(t, -100, r.wait(unstarted.ID).ExitStatus)
	}
	assert.ErrorContains(t, r.request(r.secret.Issue(unstarted), r.shell("true")), "already ended")
}

func TestSignal(t *testing.T) {
	r := startRig(t)
	id := r.launch(r.shell(`trap "exit 42" QUIT; ` + family() + "wait"))
	r.pids()
	must(yarnpb.SignalOnNode.Call(t.Context(), r.master, &yarnpb.SignalContainerRequest{
		ContainerId: yarnpb.FromContainer(id), Command: yarnpb.SignalContainerCommand_OUTPUT_THREAD_DUMP.Enum(),
	}))
	assert.EqualValues(t, 42, r.wait(id).ExitStatus)
}

func TestKilledSupervisor(t *testing.T) {
	r := startRig(t)
	id := r.launch(r.longLived())
	pids := r.pids()
	require.NoError(t, syscall.Kill(r.supervisor(), syscall.SIGKILL))
	assert.Contains(t, r.wait(id).Diagnostics, "supervisor ended unexpectedly (signal: killed)")
	assert.Empty(t, alive(pids))
}

func TestCloseLeavesOnlyApplicationsFiles(t *testing.T) {
	r := startRig(t)
	r.launch(r.longLived())
	pids := append(r.pids(), r.supervisor())
	require.NoError(t, r.node.Close())
	assert.Empty(t, alive(pids))
	assert.Empty(t, must(os.ReadDir(r.appDir())))
	assert.NoError(t, r.node.Err())
	r.rm.locked(func() { assert.True(t, r.rm.left) })
}

// startProcess runs the node as a process of its own.
func (r *rig) startProcess(program string, attributes *syscall.SysProcAttr) *os.Process {
	site := must(os.Create(r.path("yarn-site.xml")))
	require.NoError(r, r.conf.WriteXML(site))
	require.NoError(r, site.Close())
	require.NoError(r, r.secret.Write(r.path(token.SecretFileName)))
	cmd := exec.CommandContext(r.Context(), must(os.Executable()), program, r.dir)
	cmd.SysProcAttr = attributes
	require.NoError(r, cmd.Start())
	r.Cleanup(func() { _ = cmd.Wait() })
	r.rmSees("a registration", func() bool { return len(r.rm.registrations) > 0 })
	r.connect(fmt.Sprint("127.0.0.1:", r.rm.registrations[0].Port))
	return cmd.Process
}

func TestContainersDieWithTheNode(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	node := r.startProcess("node", nil)
	r.launch(r.longLived())
	pids := append(r.pids(), r.supervisor())
	require.NoError(t, node.Kill())
	r.eventually("the tree is gone", func() bool { return len(alive(pids)) == 0 })
}
