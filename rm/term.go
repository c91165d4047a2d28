package rm

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/topology"
	"github.com/bobbin/bobbin/rm/internal/clients"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/logstore"
	"github.com/bobbin/bobbin/rm/internal/masters"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/nodes"
	"github.com/bobbin/bobbin/rm/internal/operators"
	"github.com/bobbin/bobbin/rm/internal/renewer"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/internal/store"
	"github.com/bobbin/bobbin/rm/internal/web"
)

// lastWriteWait bounds the wait for the store at the end of a term.
const lastWriteWait = 5 * time.Second

// term is an active ResourceManager.
type term struct {
	addresses Addresses
	state     *monitor.Monitor
	held      store.Store // may be nil
	ports     []port
	servers   []io.Closer
	stop      context.CancelFunc
	tasks     sync.WaitGroup
}

// activate recovers from held, which may be nil, and starts serving. The caller must then call run.
func activate(ctx context.Context, opts Options, s settings, held store.Store) (*term, error) {
	log := opts.Log
	racks, err := topology.New(opts.Conf)
	if err != nil {
		return nil, err
	}
	cluster := core.New(s.core, scheduler.New(s.limits, s.plan), time.Now)
	cluster.SetHosts(s.hosts, core.Drain{})
	s.plan.Log(log)
	state := monitor.New(cluster, log)
	if held != nil {
		if err := state.Restore(ctx, held); err != nil {
			return nil, err
		}
	}
	g, err := guard.New(opts.Conf, opts.self, state, log)
	if err != nil {
		return nil, err
	}
	renewals, err := renewer.New(opts.Conf, state, opts.self.Login, opts.Store == nil, log)
	if err != nil {
		return nil, err
	}
	ports, err := listen(ctx, opts.Conf, opts.withWeb(keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress)...)
	if err != nil {
		return nil, err
	}
	clientPort, masterPort, nodePort := ports[0], ports[1], ports[2]

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	t := &term{addresses: addressesOf(ports), state: state, held: held, ports: ports, stop: stop}
	launcher := masters.Launcher{State: state, Tokens: g.Issuer, SchedulerAddresses: []string{masterPort.address}}
	if keys.RMIDs(opts.Conf) != nil {
		others := slices.DeleteFunc(keys.RMAddresses(opts.Conf, keys.RMSchedulerAddress), func(a string) bool { return a == masterPort.address })
		launcher.SchedulerAddresses = append(launcher.SchedulerAddresses, others...)
	}
	state.Launch = func(order core.LaunchMaster) {
		t.tasks.Go(func() { launcher.Launch(running, order) })
	}
	t.tasks.Go(func() { state.KeepTime(running, s.expiryInterval()) })
	t.tasks.Go(func() { renewals.Run(running) })
	tracker := nodes.New(state, nodes.Options{Racks: racks, Least: s.limits.Minimum, Heartbeat: s.heartbeat, ClusterTime: g.Issuer.ClusterTime})
	t.servers = []io.Closer{
		clients.Serve(clientPort, state, g, renewals, t.addresses.Web),
		masters.Serve(masterPort, state, g),
		serveTracker(nodePort, tracker, operators.New(opts.Conf, state, g, log), state, g.NodePort()),
	}
	if opts.Web != nil {
		archives := logstore.Store{Conf: opts.Conf, Login: opts.self.Login}
		t.tasks.Go(func() { archives.Tend(running, log) })
		t.servers = append(t.servers, web.Serve(ports[3], opts.forWeb(), state, g, archives, s.heartbeat))
	}
	return t, nil
}

// run serves until ctx ends or the store is lost, and gives the store up. Only the latter is an error.
func (t *term) run(ctx context.Context) error {
	if t.held == nil {
		<-ctx.Done()
		return t.end()
	}
	writing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWriteWait, abandon) })()
	err := t.state.Persist(writing, ctx.Done())
	return errors.Join(err, t.end(), t.held.Close())
}

// end cuts the connections first, so that a call that still waits for the store cannot be answered.
func (t *term) end() error {
	for _, p := range t.ports {
		p.sever()
	}
	t.state.Release()
	var errs []error
	for _, server := range t.servers {
		errs = append(errs, server.Close())
	}
	t.stop()
	t.tasks.Wait()
	return errors.Join(errs...)
}
