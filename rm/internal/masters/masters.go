// Package masters starts applications' masters, and serves them YARN's master protocol.
// A master's token names its attempt.
package masters

import (
	"cmp"
	"context"
	"io"
	"net"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

type service struct {
	state *monitor.Monitor
	guard *guard.Guard
}

// Serve serves in the background until it is closed.
func Serve(listener net.Listener, state *monitor.Monitor, g *guard.Guard) io.Closer {
	s, server := &service{state, g}, ipc.NewServer(g.MasterPort())
	messages.Handle(server, yarnpb.RegisterApplicationMaster, s.register)
	messages.Handle(server, yarnpb.Allocate, s.allocate)
	messages.Handle(server, yarnpb.AwaitNews, s.awaitNews)
	messages.Handle(server, yarnpb.ListHeld, s.listHeld)
	messages.Handle(server, yarnpb.FinishApplicationMaster, s.finish)
	server.Start(listener)
	return server
}

func callingAttempt(ctx context.Context) ids.AppAttempt { return token.Caller[token.AMRM](ctx).Attempt }

func (s *service) register(ctx context.Context, r *yarnpb.RegisterApplicationMasterRequest) (*yarnpb.RegisterApplicationMasterResponse, error) {
	var welcome core.Welcome
	var err error
	s.state.Do(func(c *core.Core) {
		welcome, err = c.Register(callingAttempt(ctx), core.Registration{Host: r.GetHost(), Port: r.GetRpcPort(), TrackingURL: r.GetTrackingUrl()})
	})
	return &yarnpb.RegisterApplicationMasterResponse{
		MaximumCapability:        messages.Resource(welcome.Largest),
		Queue:                    &welcome.Queue,
		ClientToAmTokenMasterKey: s.guard.Secret.ClientKey(callingAttempt(ctx)),
		SchedulerResourceTypes:   []yarnpb.SchedulerResourceTypes{yarnpb.SchedulerResourceTypes_MEMORY, yarnpb.SchedulerResourceTypes_CPU},
		ResourceTypes:            messages.ResourceTypes(),
	}, err
}

func (s *service) allocate(ctx context.Context, r *yarnpb.AllocateRequest) (*yarnpb.AllocateResponse, error) {
	asks, err := each.Parse(r.GetAsk(), messages.ReadRequest)
	if err := cmp.Or(err, messages.CheckAllocate(r)); err != nil {
		return nil, err
	}
	demand := core.Demand{
		ResponseID: r.GetResponseId(), Progress: r.GetProgress(), TrackingURL: r.GetTrackingUrl(),
		Asks:        asks,
		Releases:    each.Map(r.GetRelease(), (*yarnpb.ContainerId).Value),
		Blacklist:   r.GetBlacklistRequest().GetBlacklistAdditions(),
		Unblacklist: r.GetBlacklistRequest().GetBlacklistRemovals(),
	}
	var a core.Allocation
	s.state.Do(func(c *core.Core) {
		if err = ctx.Err(); err == nil { // or else the master has given up, and its response id may mean something else by now
			a, err = c.Allocate(callingAttempt(ctx), demand)
		}
	})
	ownToken, nodeTokens := s.currentTokens(ctx, a.Granted)
	return &yarnpb.AllocateResponse{
		ResponseId:                 &a.ResponseID,
		AllocatedContainers:        each.Map(a.Granted, s.grant),
		NmTokens:                   nodeTokens,
		AmRmToken:                  ownToken,
		CompletedContainerStatuses: each.Map(a.Completed, completionMessage),
		UpdatedNodes:               each.Map(a.Nodes, messages.NodeUpdate),
		Limit:                      messages.Resource(a.Headroom),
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
		StrictContract: &yarnpb.StrictPreemptionContract{Container: each.Map(a.Doomed, container)},
		Contract:       &yarnpb.PreemptionContract{Container: each.Map(a.Recalled, container)},
	}
}

func (s *service) grant(k core.Container) *yarnpb.Container {
	return &yarnpb.Container{
		Id: yarnpb.FromContainer(k.ID), NodeId: messages.NodeID(k.Node), NodeHttpAddress: &k.HTTPAddress,
		Resource: messages.Resource(k.Size), Priority: yarnpb.FromPriority(k.Key.Priority), AllocationRequestId: &k.Key.RequestID,
		ContainerToken: s.guard.Issuer.Container(k).Proto(),
	}
}

func (s *service) nodeToken(k core.Container) *yarnpb.NMToken {
	return &yarnpb.NMToken{NodeId: messages.NodeID(k.Node), Token: s.guard.Issuer.Node(k).Proto()}
}

func completionMessage(c core.Completion) *yarnpb.ContainerStatus {
	return &yarnpb.ContainerStatus{
		ContainerId: yarnpb.FromContainer(c.ID), State: yarnpb.ContainerState_C_COMPLETE.Enum(),
		ExitStatus: &c.ExitStatus, Diagnostics: &c.Diagnostics,
	}
}

func (s *service) awaitNews(ctx context.Context, r *yarnpb.AwaitNewsRequest) (*yarnpb.AwaitNewsResponse, error) {
	id := callingAttempt(ctx)
	var news bool
	s.state.Await(ctx, monitor.WaitLimit(r.GetMaxWaitMs()), func(c *core.Core) bool {
		c.Cooperate(id) // only masters built on rm/client make this call
		news = c.HasNews(id)
		return news
	}, core.NewsFor{Attempt: id}, monitor.AnyNodeMoved)
	return &yarnpb.AwaitNewsResponse{HasNews: &news}, nil
}

func (s *service) listHeld(ctx context.Context, r *yarnpb.ListHeldRequest) (*yarnpb.ListHeldResponse, error) {
	held := each.Map(r.GetContainers(), (*yarnpb.ContainerId).Value)
	var err error
	s.state.Do(func(c *core.Core) { err = c.Holds(callingAttempt(ctx), held) })
	return &yarnpb.ListHeldResponse{}, err
}

func (s *service) finish(ctx context.Context, r *yarnpb.FinishApplicationMasterRequest) (*yarnpb.FinishApplicationMasterResponse, error) {
	var err error
	s.state.Do(func(c *core.Core) {
		err = c.Unregister(callingAttempt(ctx), core.Outcome(r.GetFinalApplicationStatus()), r.GetDiagnostics(), r.GetTrackingUrl())
	})
	if r.GetFinalApplicationStatus() == yarnpb.FinalApplicationStatus_APP_KILLED { // as when its owner has asked the master itself
		master := guard.Caller{User: callingAttempt(ctx).String(), From: ipc.Caller(ctx).Address.String()}
		s.guard.Audit(master, "kill", callingAttempt(ctx).App.String(), err, "diagnostics", r.GetDiagnostics())
	}
	return &yarnpb.FinishApplicationMasterResponse{IsUnregistered: new(true)}, err
}
