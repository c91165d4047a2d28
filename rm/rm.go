// Package rm is the ResourceManager: it accepts applications, shares the nodes
// among them, and starts their masters. It knows nothing of MapReduce.
//
// This package starts and stops one. A term is a time in which it holds the store and is the
// active one. Each is built anew from the store, and is dropped whole. No answer leaves it before
// what the answer shows is stored, nor after the store may have passed to another.
//
// # The way of an application
//
// Under internal, a package serves each kind of caller. The first three have a call that
// waits until there is something to tell, so nobody polls.
//
//	clients    takes the submission, and reports on it
//	masters    starts its master, and grants that containers
//	nodes      hears of the containers' ends, and orders their kills
//	web        shows it, and its logs
//	operators  changes queues, hosts and users' tokens
//
// They ask guard who may do what, and reach through monitor the packages that decide
// and do no I/O: core, and its scheduler, which follows a plan from package queues.
package rm

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/store"
	"github.com/bobbin/bobbin/rm/internal/web"
)

// Options is what a ResourceManager needs.
type Options struct {
	Conf   *conf.Config
	Secret token.Secret
	// Log may be nil, which discards.
	Log *slog.Logger
	// Store is durable.Open, or nil to store nothing.
	Store OpenStore
	// Web adds routes to the HTTP port, at the start of each term and of each time as a standby. With nil there is no such port.
	Web func(*Web)

	self guard.Identity
}

type (
	// Web is the HTTP port, as the handlers that [Options.Web] adds see it.
	Web = web.Web
	// OpenStore is the type of durable.Open, which job binaries need not link.
	OpenStore = store.Open
)

func (opts Options) forWeb() web.Options {
	return web.Options{Conf: opts.Conf, Self: opts.self, Mount: opts.Web, Log: opts.Log}
}

// Addresses are a ResourceManager's ports, each as host:port. Web may be empty.
type Addresses struct{ Client, Scheduler, Tracker, Web string }

// ResourceManager is a running ResourceManager, active or standby.
type ResourceManager struct {
	addresses Addresses
	stop      context.CancelFunc
	done      chan struct{}
	err       error // set before done is closed
}

// Start serves until Close, or until the store fails. With failover it starts as a standby. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*ResourceManager, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	s, err := readSettings(opts.Conf)
	if err != nil {
		return nil, err
	}
	id, err := ownID(ctx, opts.Conf)
	if err != nil {
		return nil, err
	}
	if opts.self, err = guard.LogIn(opts.Conf, opts.Secret, id); err != nil {
		return nil, err
	}
	var place store.Place
	if opts.Store != nil {
		if place, err = opts.Store(opts.Conf, opts.Secret, id, opts.Log); err != nil {
			return nil, err
		}
	}

	r := &ResourceManager{done: make(chan struct{})}
	var run func(context.Context) error
	if id == "" {
		r.addresses, run, err = startAlone(ctx, opts, s, place)
	} else {
		r.addresses, run, err = (&candidate{opts, s, id, place}).start(ctx)
	}
	if err != nil {
		return nil, err
	}
	opts.Log.Info("ResourceManager started", "clients", r.addresses.Client, "masters", r.addresses.Scheduler, "nodes", r.addresses.Tracker, "web", r.addresses.Web)
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	go opts.Secret.Follow(ctx, opts.Log)
	go func() {
		r.err = run(ctx)
		opts.Log.Info("ResourceManager stopped")
		close(r.done)
	}()
	return r, nil
}

// startAlone starts the one term of a ResourceManager that has no standby.
func startAlone(ctx context.Context, opts Options, s settings, place store.Place) (Addresses, func(context.Context) error, error) {
	var held store.Store
	if place != nil {
		var err error
		if held, err = place.Acquire(ctx); err != nil {
			return Addresses{}, nil, err
		}
	}
	t, err := activate(ctx, opts, s, held)
	if err != nil {
		if held != nil {
			err = errors.Join(err, held.Close())
		}
		return Addresses{}, nil, err
	}
	return t.addresses, t.run, nil
}

// Addresses returns the configured addresses, with the ports that were bound.
func (r *ResourceManager) Addresses() Addresses { return r.addresses }

// Done is closed when the ResourceManager has stopped. If that was not for Close, Close says why.
func (r *ResourceManager) Done() <-chan struct{} { return r.done }

// Close stops serving. It leaves containers running.
func (r *ResourceManager) Close() error {
	r.stop()
	<-r.done
	return r.err
}
