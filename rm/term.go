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
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/logstore"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/store"
)

// lastWriteWait bounds the wait for the store at the end of a term.
const lastWriteWait = 5 * time.Second

// term is an active ResourceManager.
type term struct {
	addresses Addresses
	state     *monitor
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
	logPlan(log, s.plan)
	state := newMonitor(cluster, log)
	if held != nil {
		if err := state.restore(ctx, held); err != nil {
			return nil, err
		}
	}
	guard, err := newGuard(opts, state)
	if err != nil {
		return nil, err
	}
	renewer, err := newRenewer(opts, state)
	if err != nil {
		return nil, err
	}
	ports, err := listen(ctx, opts.Conf, opts.withWeb(keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress)...)
	if err != nil {
		return nil, err
	}
	clientPort, masterPort, nodePort := ports[0], ports[1], ports[2]

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	t := &term{addresses: addressesOf(ports), state: state, ports: ports, stop: stop}
	tokens := issuer{secret: opts.Secret, clusterTime: cluster.ClusterTime(), policy: guard.policy}
	masters := launcher{state: state, tokens: tokens, schedulerAddresses: []string{masterPort.address}}
	if keys.RMIDs(opts.Conf) != nil {
		others := slices.DeleteFunc(keys.RMAddresses(opts.Conf, keys.RMSchedulerAddress), func(a string) bool { return a == masterPort.address })
		masters.schedulerAddresses = append(masters.schedulerAddresses, others...)
	}
	state.launch = func(order core.LaunchMaster) {
		t.tasks.Go(func() { masters.launch(running, order) })
	}
	t.tasks.Go(func() { state.keepTime(running, s.expiryInterval()) })
	t.tasks.Go(func() { renewer.run(running) })
	admin := &adminService{state: state, guard: guard, conf: opts.Conf, log: log}
	t.servers = []io.Closer{
		(&clientService{state: state, tokens: tokens, guard: guard, renewer: renewer, web: t.addresses.Web}).serve(clientPort),
		(&masterService{state: state, tokens: tokens, guard: guard}).serve(masterPort, log),
		(&nodeService{state: state, tokens: tokens, racks: racks, settings: s}).serve(nodePort, admin),
	}
	if opts.Web != nil {
		archives := logstore.Store{Conf: opts.Conf, Login: opts.login}
		t.tasks.Go(func() { archives.Tend(running, log) })
		t.servers = append(t.servers, (&Web{state: state, guard: guard, settings: s, archives: archives}).serve(ports[3], opts))
	}
	return t, nil
}

func addressesOf(ports []port) Addresses {
	addresses := Addresses{Client: ports[0].address, Scheduler: ports[1].address, Tracker: ports[2].address}
	if len(ports) > 3 {
		addresses.Web = ports[3].address
	}
	return addresses
}

// run serves until ctx ends or the store is lost, and gives the store up. Only the latter is an error.
func (t *term) run(ctx context.Context) error {
	held := t.state.store
	if held == nil {
		<-ctx.Done()
		return t.end()
	}
	writing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWriteWait, abandon) })()
	err := t.state.persist(writing, ctx.Done())
	return errors.Join(err, t.end(), held.Close())
}

// end cuts the connections first, so that a call that still waits for the store cannot be answered.
func (t *term) end() error {
	for _, p := range t.ports {
		p.sever()
	}
	t.state.release()
	var errs []error
	for _, server := range t.servers {
		errs = append(errs, server.Close())
	}
	t.stop()
	t.tasks.Wait()
	return errors.Join(errs...)
}
