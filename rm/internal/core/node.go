package core

import (
	"container/list"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/hosts"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// NodeState is the state of a node.
type NodeState string

// The states of a node. One that is unhealthy or being decommissioned keeps its containers, but gets no more.
const (
	NodeRunning         NodeState = "RUNNING"
	NodeUnhealthy       NodeState = "UNHEALTHY"
	NodeDecommissioning NodeState = "DECOMMISSIONING"
	NodeDecommissioned  NodeState = "DECOMMISSIONED"
	NodeLost            NodeState = "LOST"
	NodeShutDown        NodeState = "SHUTDOWN"
)

func (s NodeState) active() bool {
	return s == NodeRunning || s == NodeUnhealthy || s == NodeDecommissioning
}

// keepGoneNodes is how long a node that has left is still listed.
const keepGoneNodes = 24 * time.Hour

// NodeInfo is what stays the same while a node is registered.
type NodeInfo struct {
	ID                scheduler.NodeID
	HTTPAddress, Rack string
	Capacity          resource.Amount
	// Addresses are the IP addresses of its host.
	Addresses []string
}

// Usage is what processes were measured to use.
type Usage struct {
	ResidentMB int64
	Cores      float64
}

// NodeStatus is a heartbeat.
type NodeStatus struct {
	Healthy                    bool
	HealthReport               string
	ContainersUsage, NodeUsage Usage
	Running                    []ids.Container
	// Applications have files on the node, or logs that it has yet to move.
	Applications []ids.Application
}

// NodeRegistration is a node's account of itself when it joins or rejoins.
type NodeRegistration struct {
	NodeInfo
	NodeStatus
	// Containers describes those of Running by ID, Size, Key and Created, for a ResourceManager that did not grant them.
	Containers []Container
	Completed  []Completion
}

// Session is one registration of a node.
type Session struct {
	Node   scheduler.NodeID
	Number int64
}

// nodeTracker is what is known of the nodes.
type nodeTracker struct {
	nodes map[scheduler.NodeID]*node
	// sidelined holds the active nodes that take no containers, and draining those of them that are being decommissioned.
	sidelined, draining map[scheduler.NodeID]*node
	lists               hosts.Lists
	usableNodes         int
	sessions            int64
	// nodesVersion counts the changes of a node's state.
	nodesVersion int64
	// byVersion holds the nodes, the one that changed last at the back.
	byVersion list.List
	// nextAbsenceCheck is no later than any node's backBy, or is zero.
	nextAbsenceCheck time.Time
	awaitedNodes     int
}

type node struct {
	NodeInfo
	status     NodeStatus
	state      NodeState
	session    int64
	version    int64
	lastHeard  time.Time
	entry      *list.Element
	containers map[ids.Container]*container
	used       resource.Amount
	// apps have not ended, and may have files here.
	apps map[ids.Application]bool
	// disconnected says that its connection broke, and that it has not called since. It is lost at backBy, unless that is zero.
	disconnected bool
	backBy       time.Time
	// awaited says that it is known only from the store.
	awaited bool
	// reported holds completions that the node should repeat to the next ResourceManager.
	reported map[ids.Container]*attempt
	// exclusion is why it is being, or was, decommissioned. drainBy may be zero.
	exclusion           string
	drainSince, drainBy time.Time
	// orders are those after the first acknowledged ones of this session.
	orders       []order
	acknowledged int64
}

// RegisterNode starts a node's session, and ends any earlier one.
func (c *Core) RegisterNode(r NodeRegistration) (Session, error) {
	n := c.nodes[r.ID]
	if verdict := c.lists.Judge(r.names()); verdict != nil && c.draining[r.ID] == nil {
		return Session{}, refuse(Excluded, "%s", verdict.Reason)
	}
	if n == nil {
		n = c.addNode(r.NodeInfo)
	}
	c.stopAwaiting(n)
	c.sessions++
	// The start time keeps a session of an earlier ResourceManager from passing for this one.
	n.NodeInfo, n.session = r.NodeInfo, c.started.UnixNano()+c.sessions
	n.orders, n.acknowledged, n.disconnected = nil, 0, false
	c.emit(OrdersFor{n.ID})
	for _, k := range inOrder(n.containers) {
		if k.killed != nil {
			c.order(n, order{kill: k.killed})
		}
	}
	c.moveNode(n, n.stateWith(r.NodeStatus), r.HealthReport)
	c.oweNextBatch() // or else it could start containers that the next term would not wait for
	c.adoptAll(n, r.Containers)
	c.completeAll(n, r.Completed)
	gone := slices.DeleteFunc(inOrder(n.containers), func(k *container) bool { return slices.Contains(r.Running, k.ID) })
	c.lose(gone, fmt.Sprintf("its node, %v, registered again without it", n.ID))
	c.takeStatus(n, r.NodeStatus)

	for _, id := range r.Applications {
		if app := c.live[id]; app != nil {
			app.leavesFilesOn(n)
		} else {
			c.order(n, order{finished: id})
		}
	}
	c.schedule()
	return Session{n.ID, n.session}, nil
}

func (c *Core) addNode(info NodeInfo) *node {
	n := &node{NodeInfo: info, containers: map[ids.Container]*container{}, apps: map[ids.Application]bool{}, reported: map[ids.Container]*attempt{}}
	n.entry = c.byVersion.PushBack(n)
	c.nodes[n.ID] = n
	return n
}

// stateWith is the node's state once it has reported a status.
func (n *node) stateWith(status NodeStatus) NodeState {
	if n.state == NodeDecommissioning {
		return n.state
	}
	return status.state()
}

func (s NodeStatus) state() NodeState {
	if s.Healthy {
		return NodeRunning
	}
	return NodeUnhealthy
}

// Heartbeat notes that a node is alive.
func (c *Core) Heartbeat(s Session, status NodeStatus) error {
	n, err := c.session(s)
	if err != nil {
		return err
	}
	c.takeStatus(n, status)
	if state := n.stateWith(status); state != n.state || n.disconnected {
		n.disconnected = false
		c.moveNode(n, state, status.HealthReport)
		c.schedule()
	}
	return nil
}

// takeStatus records a status, and kills the containers that should not be
// running or will never be.
func (c *Core) takeStatus(n *node, status NodeStatus) {
	for _, id := range status.Running {
		if k := n.containers[id]; k != nil {
			k.seen = true
		} else if !slices.ContainsFunc(n.orders, func(o order) bool { return o.kill != nil && o.kill.ID == id }) {
			c.order(n, order{kill: &Completion{id, ExitKilledByRM, "the ResourceManager does not know it"}})
		}
	}
	status.Running, status.HealthReport = nil, clip(status.HealthReport)
	n.status, n.lastHeard = status, c.now()
	for _, k := range inOrder(n.containers) {
		if k.delivered() && !k.seen && n.lastHeard.After(k.StartBy) {
			c.kill(k, ExitAborted, fmt.Sprintf("it was not started within %v", c.config.StartExpiry))
		}
	}
}

// Complete frees the room of containers that have ended. It ignores repeats.
func (c *Core) Complete(s Session, completions []Completion) error {
	n, err := c.session(s)
	if err != nil {
		return err
	}
	c.completeAll(n, completions)
	c.schedule()
	return nil
}

func (c *Core) completeAll(n *node, completions []Completion) {
	for _, end := range completions {
		var a *attempt
		if k := n.containers[end.ID]; k != nil && k.delivered() {
			a = k.attempt
			c.complete(k, end)
		} else if a = c.heir(end.ID); a != nil {
			end.Diagnostics = clip(end.Diagnostics)
			c.tell(a, end)
		}
		if a != nil && c.durable {
			n.reported[end.ID] = a
		}
	}
}

// UnregisterNode takes a node out of the cluster, if the session is current.
func (c *Core) UnregisterNode(s Session) {
	if n, err := c.session(s); err == nil {
		c.removeNode(n, NodeShutDown, "was shut down")
		c.schedule()
	}
}

func (c *Core) expireNodes() {
	var silent []*node
	for id, n := range c.nodes {
		switch silence := c.now().Sub(n.lastHeard); {
		case n.state.active() && silence > c.config.NodeExpiry:
			silent = append(silent, n)
		case !n.state.active() && silence > keepGoneNodes:
			delete(c.nodes, id)
			c.byVersion.Remove(n.entry)
		}
	}
	slices.SortFunc(silent, func(a, b *node) int { return a.ID.Compare(b.ID) })
	for _, n := range silent {
		c.removeNode(n, NodeLost, fmt.Sprintf("was silent for more than %v", c.config.NodeExpiry))
	}
}

func (c *Core) removeNode(n *node, to NodeState, reason string) {
	c.stopAwaiting(n)
	c.moveNode(n, to, reason)
	c.lose(inOrder(n.containers), fmt.Sprintf("its node, %v, %s", n.ID, reason))
	n.orders = nil
	clear(n.apps)
	c.emit(OrdersFor{n.ID})
}

// moveNode changes a node's state, here and in the scheduler.
func (c *Core) moveNode(n *node, to NodeState, reason string) {
	if n.state == NodeRunning {
		c.usableNodes--
	}
	if to == NodeRunning {
		c.usableNodes++
	}
	c.nodesVersion++
	n.state, n.version = to, c.nodesVersion
	c.byVersion.MoveToBack(n.entry)
	c.offer(n)
	c.saveNode(n.ID)
	c.emit(NodeMoved{n.ID, to, reason})
}

// offer tells the scheduler whether a node takes containers.
func (c *Core) offer(n *node) {
	delete(c.sidelined, n.ID)
	delete(c.draining, n.ID)
	if !n.state.active() {
		c.scheduler.RemoveNode(n.ID)
		return
	}
	usable := n.state == NodeRunning && !n.disconnected
	c.scheduler.SetNode(scheduler.Node{ID: n.ID, Rack: n.Rack, Capacity: n.Capacity, Usable: usable})
	if !usable {
		c.sidelined[n.ID] = n
	}
	if n.state == NodeDecommissioning {
		c.draining[n.ID] = n
	}
}

func (c *Core) session(s Session) (*node, error) {
	n := c.nodes[s.Node]
	if n != nil && n.state == NodeDecommissioned {
		return nil, refuse(Excluded, "it is decommissioned: %s", n.exclusion)
	}
	if n == nil || n.awaited || n.session != s.Number || !n.state.active() {
		return nil, refuse(UnknownSession, "%v is not registered, or has expired", s.Node)
	}
	return n, nil
}
