package nm_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm"
	"github.com/bobbin/bobbin/nm/auxservice"
	"github.com/bobbin/bobbin/nm/internal/proctree"
)

const (
	patience     = 30 * time.Second
	hierarchyKey = "yarn.nodemanager.linux-container-executor.cgroups.hierarchy"
	rmStart      = 1700000000000
)

var (
	app     = ids.Application{ClusterTime: rmStart, Seq: 1}
	attempt = ids.AppAttempt{App: app, Seq: 1}
)

// tracker is a ResourceManager that records what one node says, and gives the orders that a test scripts.
type tracker struct {
	orders chan any // an *Orders or an exception

	mu            sync.Mutex
	registrations []*nodeapi.Registration
	heartbeat     *nodeapi.Heartbeat
	completions   map[string][]*nodeapi.Completion
	left          bool
}

func (r *tracker) RegisterNode(ctx context.Context, reg *nodeapi.Registration) (*nodeapi.Registered, error) {
	since := time.Now().UnixMilli()
	r.locked(func() { r.registrations = append(r.registrations, reg) })
	return &nodeapi.Registered{
		Session: &nodeapi.Session{}, RmIdentifier: rmStart, HeartbeatIntervalMillis: 50, SinceUnixMilli: since,
	}, r.Complete(ctx, nil, reg.Completed)
}

func (r *tracker) Heartbeat(_ context.Context, _ *nodeapi.Session, beat *nodeapi.Heartbeat) ([]string, error) {
	r.locked(func() { r.heartbeat = beat })
	return nil, nil
}

func (r *tracker) Complete(_ context.Context, _ *nodeapi.Session, completions []*nodeapi.Completion) error {
	r.locked(func() {
		for _, c := range completions {
			r.completions[c.ID] = append(r.completions[c.ID], c)
		}
	})
	return nil
}

func (r *tracker) AwaitOrders(ctx context.Context, _ *nodeapi.Session, _, _ int64) (*nodeapi.Orders, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case order := <-r.orders:
		if err, ok := order.(error); ok {
			return nil, err
		}
		return order.(*nodeapi.Orders), nil
	}
}

func (r *tracker) UnregisterNode(context.Context, *nodeapi.Session) error {
	r.locked(func() { r.left = true })
	return nil
}

func (r *tracker) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

// rig is a node with its tracker, and a master's connection to it.
type rig struct {
	*testing.T
	dir      string
	conf     *conf.Config
	secret   token.Secret
	services map[string]auxservice.Start
	rm       *tracker
	server   *thriftrpc.Server
	node     *nm.NodeManager
	address  string
	master   *ipc.Client
	granted  int64
}

// newRig prepares a node, with settings as key=value, and does not start it.
func newRig(t *testing.T, settings ...string) *rig {
	r := &rig{T: t, dir: t.TempDir(), conf: conf.New(), secret: token.NewSecret()}
	r.rm = &tracker{orders: make(chan any), completions: map[string][]*nodeapi.Completion{}}
	keys.NMHostname.Set(r.conf, "127.0.0.1")
	keys.NMLocalDirs.Set(r.conf, []string{r.path("local")})
	keys.NMLogDirs.Set(r.conf, []string{r.path("logs")})
	keys.NMAuxServices.Set(r.conf, nil)
	keys.RMTrackerAddress.Set(r.conf, "127.0.0.1:0")
	r.set("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage=100")
	r.set(hierarchyKey+"=", keys.NMSharedAccount.Name+"=${user.name}")
	r.set(settings...)
	r.serveRM()
	return r
}

func startRig(t *testing.T, settings ...string) *rig {
	t.Parallel()
	r := newRig(t, settings...)
	r.start()
	return r
}

func (r *rig) set(settings ...string) {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		r.conf.Set(key, strings.ReplaceAll(value, "@", r.dir), "the test")
	}
}

func (r *rig) path(elements ...string) string {
	return filepath.Join(r.dir, filepath.Join(elements...))
}

func (r *rig) serveRM() {
	listener := must(net.Listen("tcp", keys.RMTrackerAddress.Get(r.conf)))
	keys.RMTrackerAddress.Set(r.conf, listener.Addr().String())
	key := r.secret.Derive(nodeapi.KeyPurpose)
	server := thriftrpc.Serve(listener, nodeapi.NewNodeTrackerProcessor(r.rm), thriftrpc.ServerOptions{Keys: func(string) [][]byte { return [][]byte{key} }})
	r.Cleanup(func() { _ = server.Close() })
	r.server = server
}

func (r *rig) tryStart() (*nm.NodeManager, error) {
	log := slog.New(slog.NewTextHandler(r.Output(), nil))
	node, err := nm.Start(r.Context(), nm.Options{Conf: r.conf, Secret: r.secret, Services: r.services, Log: log})
	if err == nil {
		r.Cleanup(func() { require.NoError(r, node.Close()) })
	}
	return node, err
}

func (r *rig) start() {
	r.node = must(r.tryStart())
	r.connect(r.node.Address())
}

func (r *rig) connect(address string) {
	r.address = address
	r.master = r.dial(r.secret.Issue(token.NM{Attempt: attempt, Node: address, User: "ada"}))
}

func (r *rig) dial(nmToken token.Token) *ipc.Client {
	client := ipc.NewClient(ipc.ClientOptions{Address: r.address, Protocol: yarnpb.NodeProtocol, Auth: nmToken.Auth()})
	r.Cleanup(func() { _ = client.Close() })
	return client
}

func (r *rig) grant() token.Container {
	r.granted++
	return token.Container{
		ID: ids.NewContainer(attempt, 0, r.granted), Node: r.address, User: "ada",
		MemoryMB: 1024, VCores: 1, Created: r.afterRegistration(), Expires: time.Now().Add(time.Hour), RMStart: rmStart,
	}
}

// afterRegistration returns a time at which a ResourceManager could have granted a container.
func (r *rig) afterRegistration() time.Time {
	r.rmSees("a registration", func() bool { return len(r.rm.registrations) > 0 })
	if r.node != nil {
		require.NoError(r, r.node.WaitRegistered(r.Context()))
	}
	return time.Now()
}

// shell is a launch context whose command, with @ for the test's directory, is expanded only once.
func (r *rig) shell(command string, files ...*yarnpb.StringLocalResourceMap) *yarnpb.ContainerLaunchContext {
	escape := strings.NewReplacer("@", r.dir, `\`, `\\`, `$`, `\$`, `"`, `\"`)
	return &yarnpb.ContainerLaunchContext{Command: []string{escape.Replace(command)}, LocalResources: files}
}

func (r *rig) request(containerToken token.Token, spec *yarnpb.ContainerLaunchContext) error {
	resp, err := yarnpb.StartContainers.Call(r.Context(), r.master, &yarnpb.StartContainersRequest{
		StartContainerRequest: []*yarnpb.StartContainerRequest{{ContainerLaunchContext: spec, ContainerToken: containerToken.Proto()}},
	})
	if len(resp.GetFailedRequests()) > 0 {
		return resp.GetFailedRequests()[0].GetException().Value()
	}
	return err
}

func (r *rig) launch(spec *yarnpb.ContainerLaunchContext) ids.Container {
	grant := r.grant()
	require.NoError(r, r.request(r.secret.Issue(grant), spec))
	return grant.ID
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	require.Eventually(r, holds, patience, 2*time.Millisecond, what)
}

// rmSees waits for a state of the tracker.
func (r *rig) rmSees(what string, holds func() bool) {
	r.Helper()
	r.eventually(what, func() (ok bool) { r.rm.locked(func() { ok = holds() }); return ok })
}

// wait takes the container's next completion.
func (r *rig) wait(id ids.Container) (completion *nodeapi.Completion) {
	r.Helper()
	r.rmSees("a completion of "+id.String(), func() bool {
		if queue := r.rm.completions[id.String()]; len(queue) > 0 {
			completion, r.rm.completions[id.String()] = queue[0], queue[1:]
		}
		return completion != nil
	})
	return completion
}

// output runs a container that must succeed, and returns its standard output.
func (r *rig) output(spec *yarnpb.ContainerLaunchContext) string {
	r.Helper()
	id := r.launch(spec)
	completion := r.wait(id)
	require.Zero(r, completion.ExitStatus, completion.Diagnostics)
	return string(must(os.ReadFile(must(filepath.Glob(r.path("logs*", app.String(), id.String(), "prelaunch.out")))[0])))
}

func (r *rig) endApplication() {
	r.rm.orders <- &nodeapi.Orders{FinishedApplications: []string{app.String()}}
}

func (r *rig) awaitFile(path string) {
	r.Helper()
	r.eventually(path+" is made", func() bool { _, err := os.Lstat(path); return err == nil })
}

func (r *rig) awaitGone(path string) {
	r.Helper()
	r.eventually(path+" is removed", func() bool { _, err := os.Lstat(path); return os.IsNotExist(err) })
}

// family is a command that leaves a daemon and a child, and notes three ids for pids.
func family() string {
	return fmt.Sprintf("%s; sleep 600 & echo $! $$ >> @/pids; ", program("daemonize", "@/pids"))
}

// pids waits until a container has noted the ids of its family.
func (r *rig) pids() (pids []int) {
	r.eventually("the container runs", func() bool {
		text, _ := os.ReadFile(r.path("pids"))
		pids = nil
		for field := range strings.FieldsSeq(string(text)) {
			pids = append(pids, must(strconv.Atoi(field)))
		}
		return len(pids) == 3
	})
	return pids
}

func alive(pids []int) []int {
	return must(proctree.Snapshot()).Families(func(p proctree.Process) bool { return slices.Contains(pids, p.PID) })
}
