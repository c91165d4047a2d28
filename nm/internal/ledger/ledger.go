// Package ledger is a node's account of its containers and applications. It does no I/O of its own.
//
// A container is accepted at most once, and never after it was killed or its application
// ended. Each one that was accepted or killed has a completion, which is kept until it is reported.
package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/state"
	"github.com/bobbin/bobbin/rm/client"
)

type endedContainer struct {
	ending Ending
	until  time.Time
}

// Ledger is safe for concurrent use.
type Ledger struct {
	// remembrance is how long an ended container or application is remembered at least. It outlasts a container's token.
	remembrance time.Duration
	news        chan struct{}

	mu          sync.Mutex
	apps        map[ids.Application]*Application
	clearing    map[ids.Application]bool // have ended, and are being cleared up after
	running     map[ids.Container]*Container
	ended       map[ids.Container]endedContainer
	endedApps   map[ids.Application]time.Time // until when
	completions []*nodeapi.Completion         // not yet delivered, oldest first
}

// New returns a ledger with no containers.
func New(c *conf.Config) *Ledger {
	return &Ledger{
		remembrance: keys.ContainerStartExpiry.Get(c) * 3 / 2,
		news:        make(chan struct{}, 1),
		apps:        map[ids.Application]*Application{}, endedApps: map[ids.Application]time.Time{},
		clearing: map[ids.Application]bool{},
		running:  map[ids.Container]*Container{}, ended: map[ids.Container]endedContainer{},
	}
}

// Restore enters an application of an earlier run.
func (l *Ledger) Restore(saved state.Application) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.apps[saved.ID] = &Application{Application: saved, begun: true, saved: true}
}

// Live returns the applications that have not ended.
func (l *Ledger) Live() []*Application {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.apps))
}

// Accept enters a container. The caller must end it, and then mark it done in its application.
func (l *Ledger) Accept(claims token.Container) (*Container, error) {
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
		app = &Application{Application: state.Application{ID: appID, User: claims.User}}
		l.apps[appID] = app
	}
	app.Containers.Add(1)
	c := &Container{Container: claims, App: app}
	c.Life, c.stop = context.WithCancelCause(context.Background())
	l.running[id] = c
	return c, nil
}

// End records that a container has no process left.
func (l *Ledger) End(c *Container, e Ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.running, c.ID)
	c.stop(nil)
	l.complete(c.ID, e, c.Expires)
}

func (l *Ledger) complete(id ids.Container, e Ending, tokenExpires time.Time) {
	l.ended[id] = endedContainer{e, slices.MaxFunc([]time.Time{tokenExpires, time.Now().Add(l.remembrance)}, time.Time.Compare)}
	l.completions = append(l.completions, &nodeapi.Completion{ID: id.String(), ExitStatus: e.Status, Diagnostics: e.Diagnostics})
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// Kill sees to it that a completion follows, whatever has become of the container.
func (l *Ledger) Kill(id ids.Container, e Ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.running[id]; c != nil {
		c.Stop(e)
	} else if earlier, ok := l.ended[id]; ok {
		l.complete(id, earlier.ending, earlier.until)
	} else {
		l.complete(id, e, time.Time{})
	}
}

// EndApplication stops an application's containers. It returns nil if there is nothing to clear up, and otherwise Cleared must follow.
func (l *Ledger) EndApplication(id ids.Application) *Application {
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
		if c.App == app {
			c.Stop(Ending{client.ExitApplicationEnded, "The container was killed because its application had ended."})
		}
	}
	return app
}

// Cleared says that nothing is left to do for an ended application.
func (l *Ledger) Cleared(id ids.Application) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.clearing, id)
}

// Applications lists those that the node has not finished with.
func (l *Ledger) Applications() (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(l.apps)), maps.Keys(l.clearing)) {
		names = append(names, id.String())
	}
	return names
}

// StopAll stops every container.
func (l *Ledger) StopAll(e Ending) {
	for _, c := range l.Containers() {
		c.Stop(e)
	}
}

// Find returns a running container, or else how it ended, or else neither.
func (l *Ledger) Find(id ids.Container) (*Container, *Ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ended, ok := l.ended[id]; ok {
		return nil, &ended.ending
	}
	return l.running[id], nil
}

// Containers returns those that have not ended.
func (l *Ledger) Containers() []*Container {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.running))
}

// Describe fills in a registration, in which each container is either running or completed.
func (l *Ledger) Describe(r *nodeapi.Registration) {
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

// News has a value when there may be unreported completions.
func (l *Ledger) News() <-chan struct{} { return l.news }

// Unreported returns the completions that no ResourceManager has, oldest first.
func (l *Ledger) Unreported() []*nodeapi.Completion {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.completions)
}

// Reported drops the n oldest completions, which the ResourceManager now has.
func (l *Ledger) Reported(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.completions = slices.Delete(l.completions, 0, n)
}

// ForgetInterval is how often to call Forget.
func (l *Ledger) ForgetInterval() time.Duration { return min(time.Minute, l.remembrance/4) }

// Forget drops what no valid token can refer to any more.
func (l *Ledger) Forget(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.ended, func(_ ids.Container, c endedContainer) bool { return now.After(c.until) })
	maps.DeleteFunc(l.endedApps, func(_ ids.Application, until time.Time) bool { return now.After(until) })
}
