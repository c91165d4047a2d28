package messages

import (
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// NodeStates holds the state that YARN has for each of ours.
var NodeStates = map[core.NodeState]yarnpb.NodeState{
	core.NodeRunning:         yarnpb.NodeState_NS_RUNNING,
	core.NodeUnhealthy:       yarnpb.NodeState_NS_UNHEALTHY,
	core.NodeDecommissioning: yarnpb.NodeState_NS_DECOMMISSIONING,
	core.NodeDecommissioned:  yarnpb.NodeState_NS_DECOMMISSIONED,
	core.NodeLost:            yarnpb.NodeState_NS_LOST,
	core.NodeShutDown:        yarnpb.NodeState_NS_SHUTDOWN,
}

// Node reports on a node.
func Node(n core.NodeReport) *yarnpb.NodeReport {
	utilization := func(u core.Usage) *yarnpb.ResourceUtilization {
		return &yarnpb.ResourceUtilization{Pmem: new(int32(u.ResidentMB)), Vmem: new(int32(0)), Cpu: new(float32(u.Cores))}
	}
	return &yarnpb.NodeReport{
		NodeId: NodeID(n.ID), HttpAddress: &n.HTTPAddress, RackName: &n.Rack, NodeState: NodeStates[n.State].Enum(),
		Capability: Resource(n.Capacity), Used: Resource(n.Used), NumContainers: new(int32(n.Containers)),
		HealthReport: &n.HealthReport, LastHealthReportTime: Time(n.LastHeard),
		ContainersUtilization: utilization(n.ContainersUsage), NodeUtilization: utilization(n.NodeUsage),
	}
}

// NodeID names a node.
func NodeID(id scheduler.NodeID) *yarnpb.NodeId {
	return &yarnpb.NodeId{Host: &id.Host, Port: &id.Port}
}

// NodeUpdate tells a master that a node has changed.
func NodeUpdate(n core.NodeReport) *yarnpb.NodeReport {
	report := Node(n)
	report.NodeUpdateType = yarnpb.NodeUpdateType_NODE_UNUSABLE.Enum()
	switch n.State {
	case core.NodeRunning:
		report.NodeUpdateType = yarnpb.NodeUpdateType_NODE_USABLE.Enum()
	case core.NodeDecommissioning:
		report.NodeUpdateType = yarnpb.NodeUpdateType_NODE_DECOMMISSIONING.Enum()
	}
	return report
}
