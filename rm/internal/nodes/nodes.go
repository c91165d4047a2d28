// Package nodes serves NodeManagers: their registrations, heartbeats and completions, and their wait for orders.
package nodes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/topology"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// Options are what the service needs.
type Options struct {
	Racks *topology.Resolver
	// Least is the size of the least container, which a node must have room for.
	Least       resource.Amount
	Heartbeat   time.Duration
	ClusterTime int64
}

// New returns the service.
func New(state *monitor.Monitor, options Options) nodeapi.NodeTracker {
	return &service{options: options, state: state, watches: map[core.Session]func() bool{}}
}

type service struct {
	options Options
	state   *monitor.Monitor

	watching sync.Mutex
	// watches holds the functions that stop watching a session's connection.
	watches map[core.Session]func() bool
}

// watch tells the core if the connection of a call ends before the session's next call that is watched.
func (s *service) watch(ctx context.Context, session core.Session) {
	s.watching.Lock()
	defer s.watching.Unlock()
	if stop := s.watches[session]; stop != nil {
		stop()
	}
	s.watches[session] = context.AfterFunc(ctx, func() {
		s.watching.Lock()
		delete(s.watches, session)
		s.watching.Unlock()
		s.state.Do(func(c *core.Core) { c.Disconnected(session) })
	})
}

func (s *service) RegisterNode(ctx context.Context, r *nodeapi.Registration) (*nodeapi.Registered, error) {
	registration, err := s.readRegistration(r)
	if err != nil {
		return nil, &nodeapi.ShutDown{Reason: err.Error()}
	}
	registration.Rack = s.options.Racks.Rack(ctx, r.Host)
	registration.Addresses = lookUp(ctx, r.Host)
	var session core.Session
	var since time.Time
	s.state.Do(func(c *core.Core) {
		if err = ctx.Err(); err == nil { // or else the node has given up, and may have registered again since
			since = time.Now()
			session, err = c.RegisterNode(registration)
		}
	})
	if err != nil {
		return nil, refusal(err)
	}
	s.watch(ctx, session)
	return &nodeapi.Registered{
		Session:                 &nodeapi.Session{Host: r.Host, Port: r.Port, Number: session.Number},
		RmIdentifier:            s.options.ClusterTime,
		HeartbeatIntervalMillis: s.options.Heartbeat.Milliseconds(),
		Rack:                    registration.Rack,
		SinceUnixMilli:          since.UnixMilli(),
	}, nil
}

// lookUp returns none for a host that cannot be looked up, which the host files can still list by name.
func lookUp(ctx context.Context, host string) []string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	return addresses
}

func (s *service) readRegistration(r *nodeapi.Registration) (out core.NodeRegistration, err error) {
	out.ID = scheduler.NodeID{Host: r.Host, Port: r.Port}
	if r.Host == "" || r.Port < 1 || r.Port > math.MaxUint16 {
		return out, fmt.Errorf("%q is not the address of a node; see %s", out.ID, keys.NMAddress.Name)
	}
	out.HTTPAddress = scheduler.NodeID{Host: r.Host, Port: r.HttpPort}.String()
	capacity := orZero(r.Capacity)
	out.Capacity = resource.Amount{MemoryMB: capacity.MemoryMB, VCores: int64(capacity.Vcores)}
	if least := s.options.Least; !least.FitsIn(out.Capacity) {
		return out, fmt.Errorf("the node has %v, and the least container has %v; raise %s or %s",
			out.Capacity, least, keys.NMMemoryMB.Name, keys.NMVcores.Name)
	}
	health := orZero(r.Health)
	out.Healthy, out.HealthReport = health.Healthy, health.Report
	if out.Containers, err = each.Parse(r.Running, readRunning); err != nil {
		return out, err
	}
	out.Running = each.Map(out.Containers, func(k core.Container) ids.Container { return k.ID })
	if out.Completed, err = each.Parse(r.Completed, readCompletion); err != nil {
		return out, err
	}
	out.Applications, err = each.Parse(r.Applications, ids.ParseApplication)
	return out, err
}

func (s *service) Heartbeat(_ context.Context, session *nodeapi.Session, beat *nodeapi.Heartbeat) ([]string, error) {
	h := orZero(beat)
	running, err := each.Parse(h.Running, ids.ParseContainer)
	if err != nil {
		return nil, err
	}
	applications, err := each.Parse(h.Applications, ids.ParseApplication)
	if err != nil {
		return nil, err
	}
	health := orZero(h.Health)
	status := core.NodeStatus{
		Healthy: health.Healthy, HealthReport: health.Report, Running: running, Applications: applications,
		ContainersUsage: core.Usage(orZero(h.ContainersUsage)), NodeUsage: core.Usage(orZero(h.NodeUsage)),
	}
	var unheard []ids.Container
	s.state.Do(func(c *core.Core) {
		err = c.Heartbeat(readSession(session), status)
		unheard = c.Unheard(readSession(session))
	})
	return each.Map(unheard, ids.Container.String), refusal(err)
}

func (s *service) Complete(_ context.Context, session *nodeapi.Session, completions []*nodeapi.Completion) error {
	ended, err := each.Parse(completions, readCompletion)
	if err != nil {
		return err
	}
	s.state.Do(func(c *core.Core) { err = c.Complete(readSession(session), ended) })
	return refusal(err)
}

func (s *service) AwaitOrders(ctx context.Context, session *nodeapi.Session, after, waitMillis int64) (*nodeapi.Orders, error) {
	from := readSession(session)
	var orders core.Orders
	var err error
	s.watch(ctx, from)
	s.state.Await(ctx, monitor.WaitLimit(waitMillis), func(c *core.Core) bool {
		orders, err = c.Orders(from, after)
		return err != nil || len(orders.Kills)+len(orders.Finished) > 0
	}, core.OrdersFor{Node: from.Node})
	if err != nil {
		return nil, refusal(err)
	}
	return &nodeapi.Orders{
		Through: orders.Through,
		Kills: each.Map(orders.Kills, func(k core.Completion) *nodeapi.Kill {
			return &nodeapi.Kill{ID: k.ID.String(), ExitStatus: k.ExitStatus, Diagnostics: k.Diagnostics}
		}),
		FinishedApplications: each.Map(orders.Finished, ids.Application.String),
	}, nil
}

func (s *service) UnregisterNode(_ context.Context, session *nodeapi.Session) error {
	s.state.Do(func(c *core.Core) { c.UnregisterNode(readSession(session)) })
	return nil
}

func readSession(session *nodeapi.Session) core.Session {
	s := orZero(session)
	return core.Session{Node: scheduler.NodeID{Host: s.Host, Port: s.Port}, Number: s.Number}
}

func readRunning(k *nodeapi.RunningContainer) (core.Container, error) {
	id, err := ids.ParseContainer(k.ID)
	size := orZero(k.Resource)
	return core.Container{
		ID: id, Size: resource.Amount{MemoryMB: max(size.MemoryMB, 0), VCores: int64(max(size.Vcores, 0))},
		Key: scheduler.Key{Priority: k.Priority, RequestID: k.AllocationRequestID}, Created: time.UnixMilli(k.CreatedUnixMilli),
	}, err
}

func readCompletion(c *nodeapi.Completion) (core.Completion, error) {
	id, err := ids.ParseContainer(c.ID)
	return core.Completion{ID: id, ExitStatus: c.ExitStatus, Diagnostics: c.Diagnostics}, err
}

// refusal words the core's refusal of a node as the order that follows from it.
func refusal(err error) error {
	refused, ok := errors.AsType[*core.Error](err)
	switch {
	case !ok:
		return err
	case refused.Fault == core.Excluded:
		return &nodeapi.ShutDown{Reason: refused.Message}
	}
	return &nodeapi.Resync{Reason: refused.Message}
}

// orZero reads a Thrift struct, which its sender may have left out.
func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
