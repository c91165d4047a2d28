package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/topology"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// inProcess measures, for a while, all that a ResourceManager does under its lock: the nodes and
// masters of overRPC call its applications manager, node tracker and scheduler from one goroutine.
func inProcess(ctx context.Context, shape clusterShape, length time.Duration) (result, error) {
	before := liveMemory()
	d, err := newDirect(shape)
	if err != nil {
		return result{}, err
	}
	start, busy := time.Now(), processorTime()
	for turn := 0; time.Since(start) < length; turn++ {
		if err := errors.Join(ctx.Err(), d.takeTurn(d.order[turn%len(d.order)])); err != nil {
			return result{}, err
		}
	}
	r := result{clusterShape: shape, Elapsed: time.Since(start), Busy: processorTime() - busy, Memory: liveMemory() - before}
	runtime.KeepAlive(d.Core)
	if r.Allocations = d.granted; d.granted != d.released {
		return result{}, fmt.Errorf("%d containers were released, and %d granted in their place", d.released, d.granted)
	}
	return r, nil
}

// direct is a shape's nodes and masters, with no network between them and the core.
type direct struct {
	*core.Core
	nodes             map[scheduler.NodeID]*directNode
	masters           map[ids.AppAttempt]*directMaster
	order             []*directMaster
	released, granted int
}

type directNode struct {
	session core.Session
	obeyed  int64
}

type directMaster struct {
	id       ids.AppAttempt
	response int32
	held     []ids.Container // oldest first
}

var (
	slotAmount = resource.Amount{MemoryMB: slot.MemoryMB, VCores: int64(slot.VCores)}
	askMore    = []scheduler.Request{{Place: scheduler.Anywhere, Size: slotAmount, Count: containersPerApp}}
)

func newDirect(shape clusterShape) (*direct, error) {
	c, err := newCore(shape)
	if err != nil {
		return nil, err
	}
	d := &direct{Core: c, nodes: map[scheduler.NodeID]*directNode{}, masters: map[ids.AppAttempt]*directMaster{}}
	for i := range shape.Nodes {
		id := scheduler.NodeID{Host: hostOf(i), Port: nodePort}
		session, err := d.RegisterNode(core.NodeRegistration{
			NodeInfo:   core.NodeInfo{ID: id, Rack: topology.DefaultRack, Capacity: slotAmount.Times(slotsPerNode)},
			NodeStatus: core.NodeStatus{Healthy: true},
		})
		if err != nil {
			return nil, err
		}
		d.nodes[id] = &directNode{session: session}
	}
	for app := range shape.applications() {
		if err := d.startMaster(app); err != nil {
			return nil, err
		}
	}
	for _, m := range d.order {
		if err := d.allocate(m, core.Demand{Asks: askMore}); err != nil {
			return nil, err
		}
	}
	d.granted = 0
	d.Effects()
	return d, nil
}

func newCore(shape clusterShape) (*core.Core, error) {
	dir, err := os.MkdirTemp("", "bobbin-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cfg, err := shape.configure(dir)
	if err != nil {
		return nil, err
	}
	limits, limitsErr := scheduler.ReadLimits(cfg)
	plan, planErr := queues.Read(cfg)
	if err := errors.Join(limitsErr, planErr); err != nil {
		return nil, err
	}
	const never = time.Hour
	config := core.Config{MaxAttempts: 1, NodeExpiry: never, MasterExpiry: never, StartExpiry: never}
	return core.New(config, scheduler.New(limits, plan), time.Now), nil
}

func (d *direct) startMaster(app int) error {
	m := &directMaster{id: ids.AppAttempt{App: d.NewApplication(), Seq: 1}}
	d.masters[m.id], d.order = m, append(d.order, m)
	if err := d.Submit(core.Submission{ID: m.id.App, User: userOf(app), Queue: queueOf(app), Unmanaged: true}); err != nil {
		return err
	}
	if _, err := d.Register(m.id, core.Registration{}); err != nil {
		return err
	}
	d.Cooperate(m.id)
	return d.allocate(m, core.Demand{Asks: askMore})
}

func (d *direct) allocate(m *directMaster, demand core.Demand) error {
	demand.ResponseID = m.response
	answer, err := d.Allocate(m.id, demand)
	m.response = answer.ResponseID
	for _, k := range answer.Granted {
		m.held = append(m.held, k.ID)
	}
	d.granted += len(answer.Granted)
	return err
}

// takeTurn has a master release its oldest containers, and plays out all that follows.
func (d *direct) takeTurn(m *directMaster) error {
	count := min(releasesPerTurn, len(m.held))
	releases := m.held[:count]
	m.held, d.released = m.held[count:], d.released+count
	if err := d.allocate(m, core.Demand{Releases: releases, Asks: askMore}); err != nil {
		return err
	}
	for effects := d.Effects(); len(effects) > 0; effects = d.Effects() {
		for _, effect := range effects {
			if err := d.react(effect); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *direct) react(effect core.Effect) error {
	switch e := effect.(type) {
	case core.OrdersFor:
		n := d.nodes[e.Node]
		orders, err := d.Orders(n.session, n.obeyed)
		if err != nil || len(orders.Kills) == 0 {
			return err
		}
		n.obeyed = orders.Through
		return d.Complete(n.session, orders.Kills)
	case core.NewsFor:
		if d.HasNews(e.Attempt) {
			return d.allocate(d.masters[e.Attempt], core.Demand{})
		}
	}
	return nil
}
