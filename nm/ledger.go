package nm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/supervisor"
	"github.com/bobbin/bobbin/rm/client"
)

// application is an application that has had a container on the node.
type application struct {
	id         ids.Application
	user       string
	containers sync.WaitGroup // those not yet cleaned up
	record
}

// container is a container that was accepted and has not ended.
type container struct {
	token.Container
	app      *application
	ctx      context.Context // ends, with an *ending as its cause, when the container must stop
	stop     context.CancelCauseFunc
	starting sync.Mutex                         // held while its command is being started
	process  atomic.Pointer[supervisor.Process] // set once its command runs
	peak     atomic.Int64                       // the most resident memory measured, in bytes
}

// signal signals the container's command, if it runs.
func (c *container) signal(signal syscall.Signal) {
	c.starting.Lock() // the command runs a moment before the node hears so
	process := c.process.Load()
	c.starting.Unlock()
	if process != nil {
		_ = process.Signal(signal) // it may have ended
	}
}

// ending is how a container ended, or is to be said to have ended.
type ending struct {
	status      int32
	diagnostics string
}

func (e *ending) Error() string { return e.diagnostics }

type endedContainer struct {
	ending ending
	until  time.Time
}

// ledger is the node's account of containers and applications.
type ledger struct {
	// remembrance is how long an ended container or application is remembered at least. It outlasts a container's token.
	remembrance time.Duration
	news        chan struct{} // has a value when there may be unreported completions

	mu          sync.Mutex
	apps        map[ids.Application]*application
	clearing    map[ids.Application]bool // have ended, and are being cleared up after
	running     map[ids.Container]*container
	ended       map[ids.Container]endedContainer
	endedApps   map[ids.Application]time.Time // until when
	completions []*nodeapi.Completion         // not yet delivered, oldest first
}

func newLedger(c *conf.Config) *ledger {
	return &ledger{
		remembrance: keys.ContainerStartExpiry.Get(c) * 3 / 2,
		news:        make(chan struct{}, 1),
		apps:        map[ids.Application]*application{}, endedApps: map[ids.Application]time.Time{},
		clearing: map[ids.Application]bool{},
		running:  map[ids.Container]*container{}, ended: map[ids.Container]endedContainer{},
	}
}

// accept enters a container. The caller must end it, and then mark it done in its application.
func (l *ledger) accept(claims token.Container) (*container, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id, appID := claims.ID, claims.ID.Attempt.App
	if l.running[id] != nil {
		return nil, fmt.Errorf("%s is already running", id)
	}
	if _, ok := l.ended[id]; ok {
		return nil, fmt.Errorf("%s has already ended", id)
	}
	if _, ok := l.endedApps[appID]; ok {
		return nil, fmt.Errorf("%s has already ended", appID)
	}
	app := l.apps[appID]
	if app == nil {
		app = &application{id: appID, user: claims.User}
		l.apps[appID] = app
	}
	app.containers.Add(1)
	c := &container{Container: claims, app: app}
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	l.running[id] = c
	return c, nil
}

// end records that a container has no process left.
func (l *ledger) end(c *container, e ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.running, c.ID)
	l.complete(c.ID, e, c.Expires)
}

func (l *ledger) complete(id ids.Container, e ending, tokenExpires time.Time) {
	l.ended[id] = endedContainer{e, slices.MaxFunc([]time.Time{tokenExpires, time.Now().Add(l.remembrance)}, time.Time.Compare)}
	l.completions = append(l.completions, &nodeapi.Completion{ID: id.String(), ExitStatus: e.status, Diagnostics: e.diagnostics})
	notify(l.news)
}

// notify leaves a value in a channel of capacity one, unless it has one.
func notify(news chan<- struct{}) {
	select {
	case news <- struct{}{}:
	default:
	}
}

// kill sees to it that a completion follows, whatever has become of the container.
func (l *ledger) kill(id ids.Container, e ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.running[id]; c != nil {
		c.stop(&e)
	} else if earlier, ok := l.ended[id]; ok {
		l.complete(id, earlier.ending, earlier.until)
	} else {
		l.complete(id, e, time.Time{})
	}
}

// endApplication stops an application's containers. It returns nil if there is nothing to clear up, and otherwise cleared must follow.
func (l *ledger) endApplication(id ids.Application) *application {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endedApps[id] = time.Now().Add(l.remembrance)
	app := l.apps[id]
	if app == nil {
		return nil
	}
	delete(l.apps, id)
	l.clearing[id] = true
	for _, c := range l.running {
		if c.app == app {
			c.stop(&ending{client.ExitApplicationEnded, "The container was killed because its application had ended."})
		}
	}
	return app
}

func (l *ledger) cleared(id ids.Application) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.clearing, id)
}

// applications lists those that the node has not finished with.
func (l *ledger) applications() (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(l.apps)), maps.Keys(l.clearing)) {
		names = append(names, id.String())
	}
	return names
}

func (l *ledger) stopAll(e *ending) {
	for _, c := range l.containers() {
		c.stop(e)
	}
}

// find returns a running container, or else how it ended, or else neither.
func (l *ledger) find(id ids.Container) (*container, *ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ended, ok := l.ended[id]; ok {
		return nil, &ended.ending
	}
	return l.running[id], nil
}

func (l *ledger) containers() []*container {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.running))
}

// describe fills in a registration, in which each container is either running or completed.
func (l *ledger) describe(r *nodeapi.Registration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.running {
		r.Running = append(r.Running, &nodeapi.RunningContainer{
			ID:       c.ID.String(),
			Resource: &nodeapi.Resource{MemoryMB: c.MemoryMB, Vcores: c.VCores},
			Priority: c.Priority, CreatedUnixMilli: c.Created.UnixMilli(),
		})
	}
	r.Completed = slices.Clone(l.completions)
}

func (l *ledger) unreported() []*nodeapi.Completion {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.completions)
}

// reported drops the n oldest completions, which the ResourceManager now has.
func (l *ledger) reported(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.completions = slices.Delete(l.completions, 0, n)
}

// forget drops what no valid token can refer to any more.
func (l *ledger) forget(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.ended, func(_ ids.Container, c endedContainer) bool { return now.After(c.until) })
	maps.DeleteFunc(l.endedApps, func(_ ids.Application, until time.Time) bool { return now.After(until) })
}
