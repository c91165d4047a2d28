package mrappmaster

import (
	"context"
	"fmt"
	"strings"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/topology"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/rm/client"
)

// resourceManager is what a master uses of client.Master.
type resourceManager interface {
	Ask(client.Demand)
	Release(...ids.Container)
	Blacklist(hosts ...string)
	SetProgress(float32)
	Updates() <-chan client.Update
	Err() error
	Start(context.Context, client.Container, client.LaunchSpec) (map[string][]byte, error)
	Finish(context.Context, client.Outcome, string) error
	Close() error
}

// priorities are Hadoop's for maps and reducers. The lower goes first.
var priorities = [...]int32{core.MapPool: 20, core.ReducePool: 10}

func (m *master) ask(e core.Ask) {
	m.rm.Ask(client.Demand{
		Priority: priorities[e.Pool], Resource: m.sizes[e.Pool],
		Count: e.Demand.Total, Hosts: e.Demand.Hosts, Racks: e.Demand.Racks, Strict: e.Demand.Strict,
	})
}

// followCluster turns the ResourceManager's news into events.
func (m *master) followCluster() {
	news := clusterNews{size: m.sizes[core.MapPool], racks: map[client.NodeID]string{}}
	var err error
	if news.topology, err = topology.New(m.Conf); err != nil {
		m.Log.Warn("nodes' racks are known only if the ResourceManager reports them", "error", err)
	}
	for first := true; ; first = false {
		var update client.Update
		var open bool
		select {
		case <-m.ctx.Done():
			return
		case update, open = <-m.rm.Updates():
		}
		if !open {
			m.loseResourceManager()
			return
		}
		events := news.events(m.ctx, update)
		cluster := estimate(update, news.size)
		if first {
			events = append([]core.Event{core.Registered{Cluster: cluster, Listed: listsEveryNode(update)}}, events...)
		}
		m.mu.Lock()
		for _, container := range update.Granted {
			if m.workers[container.ID] == nil {
				m.workers[container.ID] = newMailbox(container)
			}
		}
		m.apply(events...)
		m.mu.Unlock()
		if first {
			m.cluster <- cluster
		}
	}
}

func (m *master) loseResourceManager() {
	select {
	case <-m.ended: // Finish ends the updates
	default:
		m.giveUp(fmt.Errorf("the master lost the ResourceManager: %w", m.rm.Err()))
	}
}

// listsEveryNode reports whether the first update names all usable nodes, as Bobbin's does.
func listsEveryNode(first client.Update) bool {
	usable := 0
	for _, node := range first.Nodes {
		if node.State.Usable() {
			usable++
		}
	}
	return usable >= max(first.ClusterNodes, 1)
}

// clusterNews translates updates.
type clusterNews struct {
	size     client.Resource
	topology *topology.Resolver // may be nil
	racks    map[client.NodeID]string
}

func (c *clusterNews) events(ctx context.Context, update client.Update) (events []core.Event) {
	for _, node := range update.Nodes {
		c.racks[node.ID] = node.Rack
		spec := c.node(ctx, node.ID)
		spec.Slots = fit(node.Capacity, c.size)
		events = append(events, core.NodeChanged{Node: spec, Usable: node.State.Usable()})
	}
	for _, container := range update.Granted {
		pool := core.MapPool
		if container.Priority == priorities[core.ReducePool] {
			pool = core.ReducePool
		}
		events = append(events, core.Granted{Container: container.ID, Node: c.node(ctx, container.Node), Pool: pool})
	}
	for _, status := range update.Completed {
		events = append(events, workerGone(status))
	}
	for _, wanted := range [][]ids.Container{update.Preempt.Containers, update.Preempt.Candidates} {
		for _, container := range wanted {
			events = append(events, core.Recalled{Container: container})
		}
	}
	return events
}

func (c *clusterNews) node(ctx context.Context, id client.NodeID) core.Node {
	rack, known := c.racks[id]
	if !known && c.topology != nil {
		rack = c.topology.Rack(ctx, id.Host)
	}
	return core.Node{ID: id.String(), Host: id.Host, Rack: rack}
}

func workerGone(status client.ContainerStatus) core.WorkerGone {
	gone := core.WorkerGone{Container: status.ID, Cause: fmt.Sprintf("its worker ended with exit status %d", status.ExitStatus)}
	if diagnostics := strings.TrimSpace(status.Diagnostics); diagnostics != "" {
		gone.Cause += ": " + diagnostics
	}
	switch status.ExitStatus {
	case client.ExitAborted, client.ExitDisksFailed, client.ExitPreempted, client.ExitKilledByRM, client.ExitKilledByNode:
	default:
		gone.Crashed = true
	}
	return gone
}
