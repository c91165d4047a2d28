package nm_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/nm/auxservice"
)

func (r *rig) appDir() string { return r.path("local/usercache/ada/appcache", app.String()) }

func (r *rig) appRecord() string { return r.path("local/state", app.String()+".json") }

// lastRegistration waits until the node that runs in this process has registered.
func (r *rig) lastRegistration() (last *nodeapi.Registration) {
	require.NoError(r, r.node.WaitRegistered(r.Context()))
	r.rm.locked(func() { last = r.rm.registrations[len(r.rm.registrations)-1] })
	return last
}

func TestRestartAfterACrash(t *testing.T) {
	t.Parallel()
	r := newRig(t, "yarn.nodemanager.log.retain-seconds=0")
	node := r.startProcess("node", nil)
	address, grant := r.address, r.grant()
	spec := r.shell("echo kept > $LOCAL_DIRS/output; echo $PPID > @/supervisor; "+family()+"wait", resource("f", r.write("src/f", "x")))
	require.NoError(t, r.request(r.secret.Issue(grant), spec))
	pids := r.pids()
	_, err := r.tryStart()
	require.ErrorContains(t, err, r.path("local")+" is in use by another NodeManager")

	require.NoError(t, syscall.Kill(r.supervisor(), syscall.SIGSTOP))
	r.eventually("the supervisor has stopped", func() bool { // until then it could still hear of the node's death
		return bytes.HasPrefix(must(exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(r.supervisor())).Output()), []byte("T"))
	})
	require.NoError(t, node.Kill())
	must(node.Wait())
	require.NoError(t, syscall.Kill(r.supervisor(), syscall.SIGKILL))
	require.Len(t, alive(pids), 3)
	unrecorded := r.write("local/usercache/bob/appcache/application_1_0001/output", "x")
	r.start()

	assert.Empty(t, alive(pids))
	assert.Equal(t, address, r.address)
	assert.Equal(t, []string{app.String()}, r.lastRegistration().Applications)
	assert.Empty(t, r.lastRegistration().Running)
	assert.NoFileExists(t, unrecorded)
	assert.NoDirExists(t, r.path("local/usercache/ada/filecache"))
	assert.DirExists(t, r.path("logs", app.String(), grant.ID.String()), "a running application's logs do not expire")
	assert.True(t, ipc.HasClass(r.request(r.secret.Issue(grant), spec), yarnpb.InvalidContainer), "a token is good only once")
	assert.Equal(t, "kept\n2\n", r.output(r.shell("cat $LOCAL_DIRS/output; ls $LOCAL_DIRS | wc -l")), "beside it is only the new container")

	r.endApplication()
	r.awaitGone(r.appRecord())
	assert.NoDirExists(t, r.appDir())
}

// It is not parallel: a child that another test has forked holds the port until its exec.
func TestServicesGetTheirPortAndApplicationsBack(t *testing.T) {
	r := newRig(t, "yarn.nodemanager.aux-services=recorder")
	var addresses []string
	var recovered []auxservice.Application
	r.services = map[string]auxservice.Start{"recorder": func(node auxservice.Node) (auxservice.Service, error) {
		addresses, recovered = append(addresses, must(node.Listen(0)).Addr().String()), node.Recovered
		return &recorder{}, nil
	}}
	r.start()
	for _, key := range []string{"first", "latest"} {
		spec := r.shell("true")
		spec.ServiceData = []*yarnpb.StringBytesMap{{Key: new("recorder"), Value: []byte(key)}}
		r.output(spec)
	}
	r.output(r.shell("true"))
	require.NoError(t, r.node.Close())
	r.start()
	assert.Equal(t, addresses[0], addresses[1])
	assert.Equal(t, []auxservice.Application{{ID: app, User: "ada", Dirs: []string{r.appDir()}, Data: []byte("latest")}}, recovered)
}

func TestATakenPortIsGivenUp(t *testing.T) {
	r := startRig(t)
	require.NoError(t, r.node.Close())
	var squatter net.Listener
	r.eventually("the port is free", func() bool { squatter, _ = net.Listen("tcp", r.address); return squatter != nil })
	defer squatter.Close()
	r.start()
	assert.NotEqual(t, squatter.Addr().String(), r.address)
	r.output(r.shell("true"))
}

func TestADismissedNodeKeepsNothing(t *testing.T) {
	r := startRig(t)
	r.output(r.shell("true"))
	require.FileExists(t, r.appRecord())
	r.rm.orders <- &nodeapi.ShutDown{Reason: "it is excluded"}
	select {
	case <-r.node.Done():
	case <-time.After(patience):
		require.FailNow(t, "the node goes on")
	}
	assert.NoFileExists(t, r.appRecord())
	assert.NoDirExists(t, r.path("local/usercache"))
}

func TestAFailedStartLosesNothing(t *testing.T) {
	r := startRig(t)
	r.output(r.shell("echo > $LOCAL_DIRS/output"))
	require.NoError(t, r.node.Close())
	r.set("yarn.nodemanager.aux-services=unknown")
	_, err := r.tryStart()
	require.ErrorContains(t, err, "unknown")

	require.NoError(t, os.WriteFile(r.appRecord(), []byte(`{"Version":99}`), 0o600))
	_, err = r.tryStart()
	require.ErrorContains(t, err, fmt.Sprint(r.appRecord(), " has format version 99"))
	assert.FileExists(t, r.appDir()+"/output")
}
