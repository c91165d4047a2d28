package clients

import (
	"context"
	"slices"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

func (s *service) applications(ctx context.Context, c guard.Caller, r *yarnpb.GetApplicationsRequest) (*yarnpb.GetApplicationsResponse, error) {
	apps := s.guard.Visible(ctx, c, monitor.Get(s.state, (*core.Core).Applications))
	apps = slices.DeleteFunc(apps, func(app core.AppReport) bool { return !messages.Selects(r, c.User, app) })
	if r.Limit != nil {
		apps = apps[:min(int64(len(apps)), max(r.GetLimit(), 0))]
	}
	return &yarnpb.GetApplicationsResponse{Applications: each.Map(apps, s.reporter(c))}, nil
}

func (s *service) attempts(ctx context.Context, c guard.Caller, r *yarnpb.GetApplicationAttemptsRequest) (*yarnpb.GetApplicationAttemptsResponse, error) {
	if _, err := s.guard.Viewable(ctx, c, r.GetApplicationId().Value()); err != nil {
		return nil, err
	}
	attempts, err := monitor.Call(s.state, (*core.Core).Attempts, r.GetApplicationId().Value())
	return &yarnpb.GetApplicationAttemptsResponse{ApplicationAttempts: each.Map(attempts, messages.Attempt)}, err
}

func (s *service) attempt(ctx context.Context, c guard.Caller, r *yarnpb.GetApplicationAttemptReportRequest) (*yarnpb.GetApplicationAttemptReportResponse, error) {
	if _, err := s.guard.Viewable(ctx, c, r.GetApplicationAttemptId().Value().App); err != nil {
		return nil, err
	}
	attempt, err := monitor.Call(s.state, (*core.Core).Attempt, r.GetApplicationAttemptId().Value())
	return &yarnpb.GetApplicationAttemptReportResponse{ApplicationAttemptReport: messages.Attempt(attempt)}, err
}

func (s *service) containers(ctx context.Context, c guard.Caller, r *yarnpb.GetContainersRequest) (*yarnpb.GetContainersResponse, error) {
	if _, err := s.guard.Viewable(ctx, c, r.GetApplicationAttemptId().Value().App); err != nil {
		return nil, err
	}
	containers, err := monitor.Call(s.state, (*core.Core).Containers, r.GetApplicationAttemptId().Value())
	return &yarnpb.GetContainersResponse{Containers: each.Map(containers, messages.Container)}, err
}

func (s *service) container(ctx context.Context, c guard.Caller, r *yarnpb.GetContainerReportRequest) (*yarnpb.GetContainerReportResponse, error) {
	if _, err := s.guard.Viewable(ctx, c, r.GetContainerId().Value().Attempt.App); err != nil {
		return nil, err
	}
	container, err := monitor.Call(s.state, (*core.Core).Container, r.GetContainerId().Value())
	return &yarnpb.GetContainerReportResponse{ContainerReport: messages.Container(container)}, err
}

func (s *service) nodes(_ context.Context, r *yarnpb.GetClusterNodesRequest) (*yarnpb.GetClusterNodesResponse, error) {
	nodes := monitor.Get(s.state, (*core.Core).Nodes)
	if wanted := r.GetNodeStates(); len(wanted) > 0 {
		nodes = slices.DeleteFunc(nodes, func(n core.NodeReport) bool { return !slices.Contains(wanted, messages.NodeStates[n.State]) })
	}
	return &yarnpb.GetClusterNodesResponse{NodeReports: each.Map(nodes, messages.Node)}, nil
}

func (s *service) metrics(context.Context, *yarnpb.GetClusterMetricsRequest) (*yarnpb.GetClusterMetricsResponse, error) {
	count := map[core.NodeState]int32{}
	for _, n := range monitor.Get(s.state, (*core.Core).Nodes) {
		count[n.State]++
	}
	return &yarnpb.GetClusterMetricsResponse{ClusterMetrics: &yarnpb.YarnClusterMetrics{
		NumNodeManagers: new(count[core.NodeRunning] + count[core.NodeUnhealthy] + count[core.NodeDecommissioning]),
		NumActiveNms:    new(count[core.NodeRunning]), NumUnhealthyNms: new(count[core.NodeUnhealthy]),
		NumLostNms: new(count[core.NodeLost]), NumShutdownNms: new(count[core.NodeShutDown]),
		NumDecommissionedNms: new(count[core.NodeDecommissioned]), NumDecommissioningNms: new(count[core.NodeDecommissioning]),
		NumRebootedNms: new(int32(0)),
	}}, nil
}

func resourceTypeInfo(context.Context, *yarnpb.GetAllResourceTypeInfoRequest) (*yarnpb.GetAllResourceTypeInfoResponse, error) {
	return &yarnpb.GetAllResourceTypeInfoResponse{ResourceTypeInfo: messages.ResourceTypes()}, nil
}

// resourceProfiles fails in the one way that DistributedShell's client tolerates.
func resourceProfiles(context.Context, *yarnpb.GetAllResourceProfilesRequest) (*yarnpb.GetAllResourceProfilesResponse, error) {
	return nil, ipc.Errorf(yarnpb.FeatureNotEnabled, "resource profiles are not supported")
}
