package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

// nodeTimeout bounds a call to a NodeManager, and the wait for one that is still starting.
const nodeTimeout = 30 * time.Second

// nodePool keeps a client for each node, since Apache sends a node's token only with the first grant there.
type nodePool struct {
	policy ipc.Policy

	mu    sync.Mutex
	links map[NodeID]nodeLink
}

type nodeLink struct {
	client *ipc.Client
	token  *rollingToken
}

func (p *nodePool) setToken(node NodeID, t Token) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if link, ok := p.links[node]; ok {
		link.token.set(t)
		return
	}
	rolling := newRollingToken(t)
	p.links[node] = nodeLink{token: rolling, client: ipc.NewClient(ipc.ClientOptions{
		Address: node.String(), Protocol: yarnpb.NodeProtocol, Auth: []sasl.Mechanism{rolling}, Policy: p.policy, Timeout: nodeTimeout,
	})}
}

func (p *nodePool) client(node NodeID) *ipc.Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.links[node].client
}

func (p *nodePool) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, link := range p.links {
		err = errors.Join(err, link.client.Close())
	}
	return err
}

// callNode calls a NodeManager about one container. A node that cannot be
// reached is not waited for: the master does better to go elsewhere.
func callNode[Request, Response proto.Message](ctx context.Context, m *Master, c Container, method ipc.Method[Request, Response], request Request) (response Response, err error) {
	client := m.nodes.client(c.Node)
	if client == nil {
		return response, fmt.Errorf("%v was not granted to this master", c)
	}
	response, err = retry(ctx, nodeTimeout,
		func(err error) bool {
			return ipc.HasClass(err, yarnpb.NodeNotReady) || ipc.HasClass(err, ipc.Retriable)
		},
		func() (Response, error) { return method.Call(ctx, client, request) })
	if batch, ok := any(response).(batchResponse); ok && len(batch.GetFailedRequests()) > 0 {
		err = batch.GetFailedRequests()[0].GetException().Value()
	}
	if err != nil {
		err = fmt.Errorf("%v: %w", c, err)
	}
	return response, err
}

// batchResponse answers a call that could name several containers, and fails each on its own.
type batchResponse interface {
	GetFailedRequests() []*yarnpb.ContainerExceptionMap
}

// Start launches a command in a granted container, and returns the metadata of
// the node's auxiliary services, by name. It does not wait for files to be
// fetched: a failure there, like the command's exit, arrives in Updates.
func (m *Master) Start(ctx context.Context, c Container, spec LaunchSpec) (map[string][]byte, error) {
	spec.Credentials = spec.Credentials.WithHDFSTokens(m.credentials)
	launch, err := spec.proto()
	if err != nil {
		return nil, err
	}
	response, err := callNode(ctx, m, c, yarnpb.StartContainers, &yarnpb.StartContainersRequest{
		StartContainerRequest: []*yarnpb.StartContainerRequest{{ContainerLaunchContext: launch, ContainerToken: c.token}},
	})
	if err != nil {
		return nil, err
	}
	metadata := map[string][]byte{}
	for _, entry := range response.GetServicesMetaData() {
		metadata[entry.GetKey()] = entry.GetValue()
	}
	return metadata, nil
}

// Stop kills a started container. Its end arrives in Updates.
func (m *Master) Stop(ctx context.Context, c Container) error {
	_, err := callNode(ctx, m, c, yarnpb.StopContainers, &yarnpb.StopContainersRequest{
		ContainerId: []*yarnpb.ContainerId{yarnpb.FromContainer(c.ID)},
	})
	return err
}

// Status asks a started container's node how it is.
func (m *Master) Status(ctx context.Context, c Container) (ContainerStatus, error) {
	response, err := callNode(ctx, m, c, yarnpb.GetContainerStatuses, &yarnpb.GetContainerStatusesRequest{
		ContainerId: []*yarnpb.ContainerId{yarnpb.FromContainer(c.ID)},
	})
	if err != nil {
		return ContainerStatus{}, err
	}
	if len(response.GetStatus()) == 0 {
		return ContainerStatus{}, fmt.Errorf("%v: the node gave no status", c)
	}
	return statusFrom(response.GetStatus()[0]), nil
}

// Signal is a signal for a container's processes.
type Signal int32

// The signals.
const (
	ThreadDump = Signal(yarnpb.SignalContainerCommand_OUTPUT_THREAD_DUMP) // SIGQUIT
	Terminate  = Signal(yarnpb.SignalContainerCommand_GRACEFUL_SHUTDOWN)  // SIGTERM
	ForceKill  = Signal(yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN)  // SIGKILL
)

// Signal sends a signal to a started container.
func (m *Master) Signal(ctx context.Context, c Container, signal Signal) error {
	_, err := callNode(ctx, m, c, yarnpb.SignalOnNode, &yarnpb.SignalContainerRequest{
		ContainerId: yarnpb.FromContainer(c.ID), Command: yarnpb.SignalContainerCommand(signal).Enum(),
	})
	return err
}
