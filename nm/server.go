package nm

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/rm/client"
)

// registrationWait is how long a start waits for the node to be registered. The
// ResourceManager may start a master before the node has read the answer to its registration.
const registrationWait = 5 * time.Second

// newServer returns the server of YARN's ContainerManagementProtocol.
func (n *NodeManager) newServer() *ipc.Server {
	server := ipc.NewServer(ipc.ServerOptions{
		Auth:       token.Accept(n.secret, n.checkMaster),
		Protection: ipc.PolicyOf(n.conf).Protection,
		Refusal:    "A NodeManager admits only masters, with the NMToken that came with a container on it.",
		Log:        n.log,
	})
	yarnpb.StartContainers.Handle(server, n.startContainers)
	yarnpb.StopContainers.Handle(server, n.stopContainers)
	yarnpb.GetContainerStatuses.Handle(server, n.containerStatuses)
	yarnpb.SignalOnNode.Handle(server, n.signalContainer)
	return server
}

// checkMaster refuses a token that names no attempt. The ResourceManager sends such ones to the HTTP port, where the network sees their password.
func (n *NodeManager) checkMaster(claims token.NM) error {
	if claims.Attempt.Seq == 0 {
		return errors.New("the token is for the HTTP port")
	}
	return n.checkNode(claims.Node)
}

func (n *NodeManager) checkNode(address string) error {
	if address != n.Address() {
		return ipc.Errorf(ipc.InvalidToken, "the token is for the node %s, and this is %s", address, n.Address())
	}
	return nil
}

func checkCaller(ctx context.Context, id ids.Container) error {
	if caller := token.Caller[token.NM](ctx).Attempt.App; caller != id.Attempt.App {
		return fmt.Errorf("%s does not belong to %s, whose NMToken was presented", id, caller)
	}
	return nil
}

func failure(id *yarnpb.ContainerId, err error) *yarnpb.ContainerExceptionMap {
	return &yarnpb.ContainerExceptionMap{ContainerId: id, Exception: yarnpb.FromError(err)}
}

func (n *NodeManager) startContainers(ctx context.Context, req *yarnpb.StartContainersRequest) (*yarnpb.StartContainersResponse, error) {
	wait, cancel := context.WithTimeout(ctx, registrationWait)
	defer cancel()
	session, err := n.link.AwaitSession(wait)
	if err != nil {
		return nil, ipc.Errorf(yarnpb.NodeNotReady, "%v", err)
	}
	// A request with a false token has no id under which to fail by itself.
	grants := make([]token.Container, len(req.GetStartContainerRequest()))
	for i, start := range req.GetStartContainerRequest() {
		if grants[i], err = token.Verify[token.Container](n.secret, token.FromProto(start.GetContainerToken())); err != nil {
			return nil, ipc.Errorf(ipc.InvalidToken, "the container's token is not valid: %v", err)
		}
	}
	resp := &yarnpb.StartContainersResponse{}
	for i, grant := range grants {
		id := yarnpb.FromContainer(grant.ID)
		err := n.checkGrant(ctx, grant, session)
		if err == nil {
			err = n.startContainer(ctx, grant, req.GetStartContainerRequest()[i].GetContainerLaunchContext())
		}
		if err != nil {
			resp.FailedRequests = append(resp.FailedRequests, failure(id, err))
		} else {
			resp.SucceededRequests = append(resp.SucceededRequests, id)
		}
	}
	for name, service := range n.services {
		resp.ServicesMetaData = append(resp.ServicesMetaData, &yarnpb.StringBytesMap{Key: &name, Value: service.Metadata()})
	}
	return resp, nil
}

func (n *NodeManager) checkGrant(ctx context.Context, grant token.Container, session *nodeapi.Registered) error {
	switch now := time.Now(); {
	case grant.Node != n.Address():
		return fmt.Errorf("%s was granted on %s, and this is %s", grant.ID, grant.Node, n.Address())
	case grant.RMStart != session.RmIdentifier:
		return ipc.Errorf(yarnpb.InvalidContainer, "%s was granted before the ResourceManager restarted", grant.ID)
	case grant.Created.UnixMilli() < session.SinceUnixMilli:
		// It may have run already, and the node keeps no record of that on disk.
		return ipc.Errorf(yarnpb.InvalidContainer, "%s was granted before %s restarted or rejoined the cluster", grant.ID, n.Address())
	case now.After(grant.Expires):
		return fmt.Errorf("%s had to start by %s, and the time on %s is %s; if that is wrong, synchronize the clocks",
			grant.ID, grant.Expires.Format(time.RFC3339), n.host, now.Format(time.RFC3339))
	}
	return checkCaller(ctx, grant.ID)
}

// startContainer returns as soon as the container is accepted. A launch that fails ends the container.
func (n *NodeManager) startContainer(ctx context.Context, grant token.Container, spec *yarnpb.ContainerLaunchContext) error {
	for _, data := range spec.GetServiceData() {
		if n.services[data.GetKey()] == nil {
			return ipc.Errorf(yarnpb.InvalidAuxService, "%s does not run the auxiliary service %q: add it to %s",
				n.Address(), data.GetKey(), keys.NMAuxServices.Name)
		}
	}
	rights, err := n.accounts.RightsOf(ctx, grant.User)
	if err != nil {
		n.log.Warn("refusing a container", "container", grant.ID, "user", grant.User, "error", err)
		return fmt.Errorf("%s runs no container for %s: %w", n.Address(), grant.User, err)
	}
	c, err := n.ledger.Accept(grant)
	if err == nil {
		n.work.Go((&launch{Container: c, node: n, spec: spec, rights: rights}).run)
	}
	return err
}

// find returns the caller's container if it is running, or else how it ended.
func (n *NodeManager) find(ctx context.Context, id *yarnpb.ContainerId) (*ledger.Container, *ledger.Ending, error) {
	if err := checkCaller(ctx, id.Value()); err != nil {
		return nil, nil, err
	}
	c, ended := n.ledger.Find(id.Value())
	if c == nil && ended == nil {
		return nil, nil, fmt.Errorf("%s was not started on %s", id.Value(), n.Address())
	}
	return c, ended, nil
}

func (n *NodeManager) stopContainers(ctx context.Context, req *yarnpb.StopContainersRequest) (*yarnpb.StopContainersResponse, error) {
	resp := &yarnpb.StopContainersResponse{}
	for _, id := range req.GetContainerId() {
		c, _, err := n.find(ctx, id)
		if err != nil {
			resp.FailedRequests = append(resp.FailedRequests, failure(id, err))
			continue
		}
		if c != nil {
			c.Stop(ledger.Ending{Status: client.ExitKilledByMaster, Diagnostics: "The container was stopped by its application's master."})
		}
		resp.SucceededRequests = append(resp.SucceededRequests, id)
	}
	return resp, nil
}

func (n *NodeManager) containerStatuses(ctx context.Context, req *yarnpb.GetContainerStatusesRequest) (*yarnpb.GetContainerStatusesResponse, error) {
	resp := &yarnpb.GetContainerStatusesResponse{}
	for _, id := range req.GetContainerId() {
		switch c, ended, err := n.find(ctx, id); {
		case err != nil:
			resp.FailedRequests = append(resp.FailedRequests, failure(id, err))
		case c != nil:
			resp.Status = append(resp.Status, &yarnpb.ContainerStatus{
				ContainerId: id, State: yarnpb.ContainerState_C_RUNNING.Enum(),
				ExitStatus: new(int32(client.ExitInvalid)), Diagnostics: new(""), Capability: yarnpb.FromResource(c.MemoryMB, c.VCores),
			})
		default:
			resp.Status = append(resp.Status, &yarnpb.ContainerStatus{
				ContainerId: id, State: yarnpb.ContainerState_C_COMPLETE.Enum(),
				ExitStatus: &ended.Status, Diagnostics: &ended.Diagnostics, Capability: yarnpb.FromResource(0, 0),
			})
		}
	}
	return resp, nil
}

var signals = map[yarnpb.SignalContainerCommand]syscall.Signal{
	yarnpb.SignalContainerCommand_OUTPUT_THREAD_DUMP: syscall.SIGQUIT,
	yarnpb.SignalContainerCommand_GRACEFUL_SHUTDOWN:  syscall.SIGTERM,
	yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN:  syscall.SIGKILL,
}

// signalContainer succeeds even if there is no process to signal, because Java's
// master skips the stop that was to follow a signal that failed.
func (n *NodeManager) signalContainer(ctx context.Context, req *yarnpb.SignalContainerRequest) (*yarnpb.SignalContainerResponse, error) {
	c, _, err := n.find(ctx, req.GetContainerId())
	if err != nil {
		return nil, err
	}
	if c != nil {
		c.Signal(signals[req.GetCommand()])
	}
	return &yarnpb.SignalContainerResponse{}, nil
}
