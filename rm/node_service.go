package rm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/adminapi"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/topology"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// nodeService implements nodeapi.NodeTracker.
type nodeService struct {
	state    *monitor
	tokens   issuer
	racks    *topology.Resolver
	settings settings

	watching sync.Mutex
	// watches holds the functions that stop watching a session's connection.
	watches map[core.Session]func() bool
}

// serve offers the operator's service on the same port.
func (s *nodeService) serve(p port, admin *adminService) io.Closer {
	services := thrift.NewTMultiplexedProcessor()
	services.RegisterDefault(nodeapi.NewNodeTrackerProcessor(s))
	services.RegisterProcessor(adminapi.Service, adminapi.NewAdminProcessor(admin))
	services.RegisterProcessor(nodeapi.RoleService, nodeapi.NewRoleProcessor(activeRole{s.state}))
	return thriftrpc.ServeWith(p, services, admin.guard.nodePort())
}

// activeRole implements nodeapi.Role for a term, which answers nothing once the store may be another's.
type activeRole struct{ state *monitor }

func (r activeRole) IsActive(context.Context) (bool, error) {
	r.state.awaitStored(0)
	return true, nil
}

// watch tells the core if the connection of a call ends before the session's next call that is watched.
func (s *nodeService) watch(ctx context.Context, session core.Session) {
	s.watching.Lock()
	defer s.watching.Unlock()
	if s.watches == nil {
		s.watches = map[core.Session]func() bool{}
	}
	if stop := s.watches[session]; stop != nil {
		stop()
	}
	s.watches[session] = context.AfterFunc(ctx, func() {
		s.watching.Lock()
		delete(s.watches, session)
		s.watching.Unlock()
		s.state.do(func(c *core.Core) { c.Disconnected(session) })
	})
}

func (s *nodeService) RegisterNode(ctx context.Context, r *nodeapi.Registration) (*nodeapi.Registered, error) {
	registration, err := s.readRegistration(r)
	if err != nil {
		return nil, &nodeapi.ShutDown{Reason: err.Error()}
	}
	registration.Rack = s.racks.Rack(ctx, r.Host)
	registration.Addresses = lookUp(ctx, r.Host)
	var session core.Session
	var since time.Time
	s.state.do(func(c *core.Core) {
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
		RmIdentifier:            s.tokens.clusterTime,
		HeartbeatIntervalMillis: s.settings.heartbeat.Milliseconds(),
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

func (s *nodeService) readRegistration(r *nodeapi.Registration) (out core.NodeRegistration, err error) {
	out.ID = scheduler.NodeID{Host: r.Host, Port: r.Port}
	if r.Host == "" || r.Port < 1 || r.Port > math.MaxUint16 {
		return out, fmt.Errorf("%q is not the address of a node; see %s", out.ID, keys.NMAddress.Name)
	}
	out.HTTPAddress = scheduler.NodeID{Host: r.Host, Port: r.HttpPort}.String()
	capacity := orZero(r.Capacity)
	out.Capacity = resource.Amount{MemoryMB: capacity.MemoryMB, VCores: int64(capacity.Vcores)}
	if least := s.settings.limits.Minimum; !least.FitsIn(out.Capacity) {
		return out, fmt.Errorf("the node has %v, and the least container has %v; raise %s or %s",
			out.Capacity, least, keys.NMMemoryMB.Name, keys.NMVcores.Name)
	}
	health := orZero(r.Health)
	out.Healthy, out.HealthReport = health.Healthy, health.Report
	if out.Containers, err = parseAll(r.Running, readRunning); err != nil {
		return out, err
	}
	out.Running = convertAll(out.Containers, func(k core.Container) ids.Container { return k.ID })
	if out.Completed, err = parseAll(r.Completed, readCompletion); err != nil {
		return out, err
	}
	out.Applications, err = parseAll(r.Applications, ids.ParseApplication)
	return out, err
}

func (s *nodeService) Heartbeat(_ context.Context, session *nodeapi.Session, beat *nodeapi.Heartbeat) ([]string, error) {
	h := orZero(beat)
	running, err := parseAll(h.Running, ids.ParseContainer)
	if err != nil {
		return nil, err
	}
	applications, err := parseAll(h.Applications, ids.ParseApplication)
	if err != nil {
		return nil, err
	}
	health := orZero(h.Health)
	status := core.NodeStatus{
		Healthy: health.Healthy, HealthReport: health.Report, Running: running, Applications: applications,
		ContainersUsage: core.Usage(orZero(h.ContainersUsage)), NodeUsage: core.Usage(orZero(h.NodeUsage)),
	}
	var unheard []ids.Container
	s.state.do(func(c *core.Core) {
		err = c.Heartbeat(readSession(session), status)
		unheard = c.Unheard(readSession(session))
	})
	return convertAll(unheard, ids.Container.String), refusal(err)
}

func (s *nodeService) Complete(_ context.Context, session *nodeapi.Session, completions []*nodeapi.Completion) error {
	ended, err := parseAll(completions, readCompletion)
	if err != nil {
		return err
	}
	s.state.do(func(c *core.Core) { err = c.Complete(readSession(session), ended) })
	return refusal(err)
}

func (s *nodeService) AwaitOrders(ctx context.Context, session *nodeapi.Session, after, waitMillis int64) (*nodeapi.Orders, error) {
	from := readSession(session)
	var orders core.Orders
	var err error
	s.watch(ctx, from)
	s.state.await(ctx, waitLimit(waitMillis), func(c *core.Core) bool {
		orders, err = c.Orders(from, after)
		return err != nil || len(orders.Kills)+len(orders.Finished) > 0
	}, core.OrdersFor{Node: from.Node})
	if err != nil {
		return nil, refusal(err)
	}
	return &nodeapi.Orders{
		Through: orders.Through,
		Kills: convertAll(orders.Kills, func(k core.Completion) *nodeapi.Kill {
			return &nodeapi.Kill{ID: k.ID.String(), ExitStatus: k.ExitStatus, Diagnostics: k.Diagnostics}
		}),
		FinishedApplications: convertAll(orders.Finished, ids.Application.String),
	}, nil
}

func (s *nodeService) UnregisterNode(_ context.Context, session *nodeapi.Session) error {
	s.state.do(func(c *core.Core) { c.UnregisterNode(readSession(session)) })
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

func parseAll[In, Out any](items []In, parse func(In) (Out, error)) ([]Out, error) {
	parsed := make([]Out, len(items))
	for i, item := range items {
		var err error
		if parsed[i], err = parse(item); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}
