package nm_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm"
)

func TestOutageOfTheResourceManager(t *testing.T) {
	t.Parallel()
	r := newRig(t, keys.RMTrackerAddress.Name+"="+hadoop.FreeAddr(hadoop.Localhost)) // which the kernel gives to nobody else meanwhile
	require.NoError(t, r.server.Close())
	r.start()
	r.eventually("the node says why it waits", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		why := r.node.WaitRegistered(ctx).Error()
		return strings.Contains(why, keys.RMTrackerAddress.Get(r.conf)) && strings.Contains(why, "refused")
	})
	r.serveRM()
	require.NoError(t, r.node.WaitRegistered(t.Context()))

	require.NoError(t, r.server.Close())
	running := r.launch(r.shell("sleep 600"))
	ended := r.launch(r.shell("touch @/ran; exit 9"))
	r.awaitFile(r.path("ran"))
	r.serveRM()
	assert.EqualValues(t, 9, r.wait(ended).ExitStatus)

	r.rm.orders <- &nodeapi.Resync{Reason: "restarted"}
	r.rmSees("a second registration", func() bool { return len(r.rm.registrations) == 2 })
	again := r.rm.registrations[1]
	require.Len(t, again.Running, 1)
	assert.Equal(t, running.String(), again.Running[0].ID)
	assert.EqualValues(t, 1024, again.Running[0].Resource.MemoryMB)
	assert.Equal(t, []string{app.String()}, again.Applications)
}

func TestOrderToShutDown(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t)
	r.start()
	r.launch(r.longLived())
	pids := r.pids()
	r.rm.orders <- &nodeapi.ShutDown{Reason: "it is excluded"}
	<-r.node.Done()
	assert.ErrorContains(t, r.node.Err(), "it is excluded")
	assert.Empty(t, alive(pids))
	require.NoError(t, r.master.Close())
	require.NoError(t, r.server.Close())
}

func TestWrongSecret(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.secret = token.NewSecret()
	r.start()
	assert.ErrorContains(t, r.node.WaitRegistered(t.Context()), "has another secret (bobbin.secret.file)")
}

func TestAddressAndCapacity(t *testing.T) {
	r := startRig(t, "yarn.nodemanager.hostname=node7.example", "yarn.nodemanager.bind-host=127.0.0.1",
		"yarn.nodemanager.resource.cpu-vcores=7")
	require.NoError(t, r.node.WaitRegistered(t.Context()))
	memoryMB, _ := nm.MachineResources()
	assert.Positive(t, memoryMB)
	r.rm.locked(func() {
		assert.Equal(t, "node7.example", r.rm.registrations[0].Host)
		assert.Positive(t, r.rm.registrations[0].Port)
		assert.Equal(t, &nodeapi.Resource{MemoryMB: int64(memoryMB), Vcores: 7}, r.rm.registrations[0].Capacity)
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{
		"yarn.nodemanager.resource.memory-mb":         "0",
		"yarn.nodemanager.resource.cpu-vcores":        "many",
		"yarn.nodemanager.address":                    "no-port",
		"yarn.nodemanager.local-dirs":                 ",",
		"yarn.nodemanager.aux-services":               "spark_shuffle",
		"yarn.nodemanager.health-checker.script.path": "/no/such/script",
	} {
		_, err := newRig(t, key+"="+value).tryStart()
		assert.ErrorContains(t, err, key)
	}
}

func TestContainerTokensAreChecked(t *testing.T) {
	r := startRig(t)
	spec := r.shell("echo >> @/ran")
	for want, spoil := range map[string]func(*token.Container){
		"had to start by":           func(c *token.Container) { c.Expires = time.Now().Add(-time.Second) },
		"was granted on other:1":    func(c *token.Container) { c.Node = "other:1" },
		"ResourceManager restarted": func(c *token.Container) { c.RMStart-- },
		"does not belong to":        func(c *token.Container) { c.ID.Attempt.App.Seq++ },
		`name "../ada"`:             func(c *token.Container) { c.User = "../ada" },
	} {
		grant := r.grant()
		spoil(&grant)
		assert.ErrorContains(t, r.request(r.secret.Issue(grant), spec), want)
	}
	assert.True(t, ipc.HasClass(r.request(token.NewSecret().Issue(r.grant()), spec), ipc.InvalidToken))

	grant := r.grant()
	require.NoError(t, r.request(r.secret.Issue(grant), spec))
	assert.ErrorContains(t, r.request(r.secret.Issue(grant), spec), "already")
	r.wait(grant.ID)
	assert.ErrorContains(t, r.request(r.secret.Issue(grant), spec), "already ended")
	assert.Equal(t, "\n", string(must(os.ReadFile(r.path("ran")))), "only one container ran")
}

func TestCallersAreChecked(t *testing.T) {
	r := startRig(t)
	id := yarnpb.FromContainer(r.launch(r.longLived()))
	pids := r.pids()
	stop := &yarnpb.StopContainersRequest{ContainerId: []*yarnpb.ContainerId{id}}
	anonymous := ipc.NewClient(ipc.ClientOptions{Address: r.address, Protocol: yarnpb.NodeProtocol, User: "ada"})
	defer anonymous.Close()
	for name, client := range map[string]*ipc.Client{
		"no token":       anonymous,
		"another secret": r.dial(token.NewSecret().Issue(token.NM{Attempt: attempt, Node: r.address})),
		"another node":   r.dial(r.secret.Issue(token.NM{Attempt: attempt, Node: "other:1"})),
		"for HTTP":       r.dial(r.secret.Issue(token.NM{Attempt: ids.AppAttempt{App: attempt.App}, Node: r.address, User: "ada"})),
		"another kind":   r.dial(r.secret.Issue(token.AMRM{Attempt: attempt})),
	} {
		_, err := yarnpb.StopContainers.Call(t.Context(), client, stop)
		assert.Error(t, err, name)
	}

	other := attempt
	other.App.Seq++
	stranger := r.dial(r.secret.Issue(token.NM{Attempt: other, Node: r.address, User: "ada"}))
	assert.Len(t, must(yarnpb.StopContainers.Call(t.Context(), stranger, stop)).GetFailedRequests(), 1)
	assert.Empty(t, must(yarnpb.GetContainerStatuses.Call(t.Context(), stranger, &yarnpb.GetContainerStatusesRequest{ContainerId: stop.GetContainerId()})).GetStatus())
	_, err := yarnpb.SignalOnNode.Call(t.Context(), stranger, &yarnpb.SignalContainerRequest{
		ContainerId: id, Command: yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN.Enum(),
	})
	assert.ErrorContains(t, err, "does not belong")
	assert.Len(t, alive(pids), 3)
}
