package client

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
)

type (
	// ApplicationID identifies an application. Ids are comparable, and print as Hadoop's do.
	ApplicationID = ids.Application
	// AttemptID identifies one run of an application's master.
	AttemptID = ids.AppAttempt
	// ContainerID identifies a container.
	ContainerID = ids.Container
	// Config is a cluster's configuration, from [LoadConfig].
	Config = conf.Config
	// Token is a credential.
	Token = token.Token
	// Credentials is a set of tokens and secrets.
	Credentials = token.Credentials
)

// LoadConfig reads yarn-site.xml and the other site files in a directory.
func LoadConfig(dir string) (*Config, error) { return conf.Load(dir) }

// Resource is an amount of memory and cores.
type Resource struct {
	MemoryMB int64
	VCores   int32
}

// ApacheMinimumMB is the least memory to ask of Apache YARN for a Go process. It keeps a container
// clear of Apache's check of virtual memory, which counts the 1.2 GB that any Go process reserves.
const ApacheMinimumMB = 1024

func (r Resource) String() string { return fmt.Sprintf("%d MB and %d vcores", r.MemoryMB, r.VCores) }

func (r Resource) proto() *yarnpb.Resource { return yarnpb.FromResource(r.MemoryMB, r.VCores) }

func resourceFrom(m *yarnpb.Resource) Resource { return Resource{m.GetMemory(), m.GetVirtualCores()} }

// NodeID identifies a node by the address of its NodeManager.
type NodeID struct {
	Host string
	Port int
}

func (n NodeID) String() string { return net.JoinHostPort(n.Host, strconv.Itoa(n.Port)) }

func nodeIDFrom(m *yarnpb.NodeId) NodeID { return NodeID{m.GetHost(), int(m.GetPort())} }

// NodeState is the state of a node, as YARN spells it.
type NodeState string

// The states of a node.
const (
	NodeNew             NodeState = "NEW"
	NodeRunning         NodeState = "RUNNING"
	NodeUnhealthy       NodeState = "UNHEALTHY"
	NodeDecommissioning NodeState = "DECOMMISSIONING"
	NodeDecommissioned  NodeState = "DECOMMISSIONED"
	NodeLost            NodeState = "LOST"
	NodeRebooted        NodeState = "REBOOTED"
	NodeShutDown        NodeState = "SHUTDOWN"
)

const nodeStatePrefix = "NS_"

// Usable reports whether the containers and data on a node in this state can still be relied on.
func (s NodeState) Usable() bool {
	return s == NodeNew || s == NodeRunning || s == NodeDecommissioning
}

// Node is what the ResourceManager knows of a node.
type Node struct {
	ID          NodeID
	HTTPAddress string
	Rack        string
	State       NodeState
	Capacity    Resource
	Used        Resource // granted to containers
	Containers  int
	Health      string
}

func nodesFrom(reports []*yarnpb.NodeReport) []Node {
	var nodes []Node
	for _, m := range reports {
		nodes = append(nodes, Node{
			ID: nodeIDFrom(m.GetNodeId()), HTTPAddress: m.GetHttpAddress(), Rack: m.GetRackName(),
			State:    NodeState(strings.TrimPrefix(m.GetNodeState().String(), nodeStatePrefix)),
			Capacity: resourceFrom(m.GetCapability()), Used: resourceFrom(m.GetUsed()),
			Containers: int(m.GetNumContainers()), Health: m.GetHealthReport(),
		})
	}
	return nodes
}
