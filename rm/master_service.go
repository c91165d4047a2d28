package rm

import (
	"cmp"
	"context"
	"io"
	"log/slog"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
)

// masterService serves YARN's master protocol. A master's token names its attempt.
type masterService struct {
	state  *monitor
	tokens issuer
	guard  *guard
}

func (s *masterService) serve(p port, log *slog.Logger) io.Closer {
	server := ipc.NewServer(ipc.ServerOptions{
		Auth:       token.Accept[token.AMRM](s.tokens.secret, nil),
		Protection: s.guard.policy.Protection,
		Refusal:    "this port is for masters, which get their token from the ResourceManager that starts them",
		Refused:    s.guard.refused("masters"),
		Log:        log,
	})
	handle(server, yarnpb.RegisterApplicationMaster, s.register)
	handle(server, yarnpb.Allocate, s.allocate)
	handle(server, yarnpb.AwaitNews, s.awaitNews)
	handle(server, yarnpb.ListHeld, s.listHeld)
	handle(server, yarnpb.FinishApplicationMaster, s.finish)
	server.Start(p)
	return server
}

func callingAttempt(ctx context.Context) ids.AppAttempt { return token.Caller[token.AMRM](ctx).Attempt }

func (s *masterService) register(ctx context.Context, r *yarnpb.RegisterApplicationMasterRequest) (*yarnpb.RegisterApplicationMasterResponse, error) {
	var welcome core.Welcome
	var err error
	s.state.do(func(c *core.Core) {
		welcome, err = c.Register(callingAttempt(ctx), core.Registration{Host: r.GetHost(), Port: r.GetRpcPort(), TrackingURL: r.GetTrackingUrl()})
	})
	return &yarnpb.RegisterApplicationMasterResponse{
		MaximumCapability:        resourceMessage(welcome.Largest),
		Queue:                    &welcome.Queue,
		ClientToAmTokenMasterKey: s.tokens.secret.ClientKey(callingAttempt(ctx)),
		SchedulerResourceTypes:   []yarnpb.SchedulerResourceTypes{yarnpb.SchedulerResourceTypes_MEMORY, yarnpb.SchedulerResourceTypes_CPU},
		ResourceTypes:            resourceTypes(),
	}, err
}

func (s *masterService) allocate(ctx context.Context, r *yarnpb.AllocateRequest) (*yarnpb.AllocateResponse, error) {
	asks, err := parseAll(r.GetAsk(), readRequest)
	if err := cmp.Or(err, checkAllocate(r)); err != nil {
		return nil, err
	}
	demand := core.Demand{
		ResponseID: r.GetResponseId(), Progress: r.GetProgress(), TrackingURL: r.GetTrackingUrl(),
		Asks:        asks,
		Releases:    convertAll(r.GetRelease(), (*yarnpb.ContainerId).Value),
		Blacklist:   r.GetBlacklistRequest().GetBlacklistAdditions(),
		Unblacklist: r.GetBlacklistRequest().GetBlacklistRemovals(),
	}
	var a core.Allocation
	s.state.do(func(c *core.Core) {
		if err = ctx.Err(); err == nil { // or else the master has given up, and its response id may mean something else by now
			a, err = c.Allocate(callingAttempt(ctx), demand)
		}
	})
	ownToken, nodeTokens := s.currentTokens(ctx, a.Granted)
	return &yarnpb.AllocateResponse{
		ResponseId:                 &a.ResponseID,
		AllocatedContainers:        convertAll(a.Granted, s.grant),
		NmTokens:                   nodeTokens,
		AmRmToken:                  ownToken,
		CompletedContainerStatuses: convertAll(a.Completed, completionMessage),
		UpdatedNodes:               convertAll(a.Nodes, nodeUpdate),
		Limit:                      resourceMessage(a.Headroom),
		NumClusterNodes:            new(int32(a.ClusterNodes)),
		Preempt:                    preemptionMessage(a),
		ApplicationPriority:        yarnpb.FromPriority(a.Priority),
	}, err
}

func preemptionMessage(a core.Allocation) *yarnpb.PreemptionMessage {
	if len(a.Recalled)+len(a.Doomed) == 0 {
		return nil
	}
	container := func(id ids.Container) *yarnpb.PreemptionContainer {
		return &yarnpb.PreemptionContainer{Id: yarnpb.FromContainer(id)}
	}
	return &yarnpb.PreemptionMessage{
		StrictContract: &yarnpb.StrictPreemptionContract{Container: convertAll(a.Doomed, container)},
		Contract:       &yarnpb.PreemptionContract{Container: convertAll(a.Recalled, container)},
	}
}

func (s *masterService) grant(k core.Container) *yarnpb.Container {
	return &yarnpb.Container{
		Id: yarnpb.FromContainer(k.ID), NodeId: nodeIDMessage(k.Node), NodeHttpAddress: &k.HTTPAddress,
		Resource: resourceMessage(k.Size), Priority: yarnpb.FromPriority(k.Key.Priority), AllocationRequestId: &k.Key.RequestID,
		ContainerToken: s.tokens.container(k).Proto(),
	}
}

func (s *masterService) nodeToken(k core.Container) *yarnpb.NMToken {
	return &yarnpb.NMToken{NodeId: nodeIDMessage(k.Node), Token: s.tokens.node(k).Proto()}
}

func completionMessage(c core.Completion) *yarnpb.ContainerStatus {
	return &yarnpb.ContainerStatus{
		ContainerId: yarnpb.FromContainer(c.ID), State: yarnpb.ContainerState_C_COMPLETE.Enum(),
		ExitStatus: &c.ExitStatus, Diagnostics: &c.Diagnostics,
	}
}

func nodeUpdate(n core.NodeReport) *yarnpb.NodeReport {
	report := nodeMessage(n)
	report.NodeUpdateType = yarnpb.NodeUpdateType_NODE_UNUSABLE.Enum()
	switch n.State {
	case core.NodeRunning:
		report.NodeUpdateType = yarnpb.NodeUpdateType_NODE_USABLE.Enum()
	case core.NodeDecommissioning:
		report.NodeUpdateType = yarnpb.NodeUpdateType_NODE_DECOMMISSIONING.Enum()
	}
	return report
}

func (s *masterService) awaitNews(ctx context.Context, r *yarnpb.AwaitNewsRequest) (*yarnpb.AwaitNewsResponse, error) {
	id := callingAttempt(ctx)
	var news bool
	s.state.await(ctx, waitLimit(r.GetMaxWaitMs()), func(c *core.Core) bool {
		c.Cooperate(id) // only masters built on rm/client make this call
		news = c.HasNews(id)
		return news
	}, core.NewsFor{Attempt: id}, anyNodeMoved)
	return &yarnpb.AwaitNewsResponse{HasNews: &news}, nil
}

func (s *masterService) listHeld(ctx context.Context, r *yarnpb.ListHeldRequest) (*yarnpb.ListHeldResponse, error) {
	held := convertAll(r.GetContainers(), (*yarnpb.ContainerId).Value)
	var err error
	s.state.do(func(c *core.Core) { err = c.Holds(callingAttempt(ctx), held) })
	return &yarnpb.ListHeldResponse{}, err
}

func (s *masterService) finish(ctx context.Context, r *yarnpb.FinishApplicationMasterRequest) (*yarnpb.FinishApplicationMasterResponse, error) {
	var err error
	s.state.do(func(c *core.Core) {
		err = c.Unregister(callingAttempt(ctx), core.Outcome(r.GetFinalApplicationStatus()), r.GetDiagnostics(), r.GetTrackingUrl())
	})
	if r.GetFinalApplicationStatus() == yarnpb.FinalApplicationStatus_APP_KILLED { // as when its owner has asked the master itself
		master := Caller{User: callingAttempt(ctx).String(), From: ipc.Caller(ctx).Address.String()}
		s.guard.audit(master, "kill", callingAttempt(ctx).App.String(), err, "diagnostics", r.GetDiagnostics())
	}
	return &yarnpb.FinishApplicationMasterResponse{IsUnregistered: new(true)}, err
}
