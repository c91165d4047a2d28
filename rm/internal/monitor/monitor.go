// Package monitor lets many goroutines use the core. It carries out the core's effects, lets
// callers wait for them, and writes its changes to the store.
//
// Nothing that can block, and no signing of tokens, happens under its lock. No call returns
// before what it has seen is stored, nor while the store may have passed to another ResourceManager.
package monitor

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// longestWait bounds how long a call is held, whatever its caller asks for.
const longestWait = time.Minute

// AnyNodeMoved is the topic under which every core.NodeMoved is announced.
var AnyNodeMoved = core.NodeMoved{}

// Monitor is safe for concurrent use.
type Monitor struct {
	// Launch starts a master, and must not block. It is set before anyone is served.
	Launch func(core.LaunchMaster)

	log *slog.Logger
	// store may be nil. changed has a value when there may be something to write to it.
	store   store.Store
	changed chan struct{}

	mu      sync.Mutex
	core    *core.Core
	waiters map[core.Effect]map[chan struct{}]bool
	// alarm rings at alarmAt, which is the core's Wake or earlier, or is zero.
	alarm   *time.Timer
	alarmAt time.Time
	// progress announces changes of stored, which is the last batch written, and of released.
	progress sync.Cond
	stored   int64
	released bool
}

// New takes charge of a core.
func New(c *core.Core, log *slog.Logger) *Monitor {
	m := &Monitor{log: log, core: c, waiters: map[core.Effect]map[chan struct{}]bool{}, alarm: time.NewTimer(0), changed: make(chan struct{}, 1)}
	m.progress.L = &m.mu
	return m
}

// Do runs f alone with the core. f must not block. Do returns once the
// applications that f has looked at are stored, so that its findings can be passed on.
func (m *Monitor) Do(f func(*core.Core)) {
	var owed int64
	m.carryOut(m.step(func(c *core.Core) {
		f(c)
		owed = c.Owed()
	}))
	m.AwaitStored(owed)
}

func (m *Monitor) carryOut(effects []core.Effect) {
	for _, effect := range effects {
		switch e := effect.(type) {
		case core.LaunchMaster:
			m.Launch(e)
		case core.ApplicationMoved:
			m.log.Info("application changed state", "application", e.App, "user", e.User, "state", e.To, "diagnostics", e.Diagnostics)
		case core.NodeMoved:
			m.log.Info("node changed state", "node", e.Node, "state", e.To, "reason", e.Reason)
		}
	}
}

func (m *Monitor) step(f func(*core.Core)) []core.Effect {
	m.mu.Lock()
	defer m.mu.Unlock()
	f(m.core)
	if wake := scheduler.Earliest(m.alarmAt, m.core.Wake()); !wake.Equal(m.alarmAt) {
		m.alarmAt = wake
		m.alarm.Reset(time.Until(wake))
	}
	if m.core.HasChanges() {
		notify(m.changed)
	}
	effects := m.core.Effects()
	for _, effect := range effects {
		switch effect.(type) {
		case core.NewsFor, core.OrdersFor, core.ReportChanged:
			m.wake(effect)
		case core.NodeMoved:
			m.wake(AnyNodeMoved)
		}
	}
	return effects
}

func (m *Monitor) wake(topic core.Effect) {
	for waiter := range m.waiters[topic] {
		notify(waiter)
	}
}

func notify(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default: // it is awake already
	}
}

// Await runs ready now, and again after each effect among topics, until it
// returns true, limit has passed or ctx ends.
func (m *Monitor) Await(ctx context.Context, limit time.Duration, ready func(*core.Core) bool, topics ...core.Effect) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	woken := make(chan struct{}, 1)
	defer m.subscribe(woken, topics)()
	for {
		var done bool
		if m.Do(func(c *core.Core) { done = ready(c) }); done {
			return
		}
		select {
		case <-woken:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Monitor) subscribe(waiter chan struct{}, topics []core.Effect) (unsubscribe func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, topic := range topics {
		if m.waiters[topic] == nil {
			m.waiters[topic] = map[chan struct{}]bool{}
		}
		m.waiters[topic][waiter] = true
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, topic := range topics {
			if delete(m.waiters[topic], waiter); len(m.waiters[topic]) == 0 {
				delete(m.waiters, topic)
			}
		}
	}
}

// KeepTime meets the core's deadlines, and looks for silent nodes and masters, until ctx ends.
func (m *Monitor) KeepTime(ctx context.Context, interval time.Duration) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-m.alarm.C:
			m.Do(func(c *core.Core) {
				m.alarmAt = time.Time{}
				c.Tick()
			})
		case <-ticks:
			m.Do((*core.Core).Expire)
		case <-ctx.Done():
			return
		}
	}
}

// Call is Do for a method of the core that takes one argument and may refuse.
func Call[Arg, Result any](m *Monitor, method func(*core.Core, Arg) (Result, error), arg Arg) (result Result, err error) {
	m.Do(func(c *core.Core) { result, err = method(c, arg) })
	return result, err
}

// Get is Do for a method of the core that takes no argument.
func Get[Result any](m *Monitor, method func(*core.Core) Result) (result Result) {
	m.Do(func(c *core.Core) { result = method(c) })
	return result
}

// WaitLimit turns the milliseconds that a caller will wait into a limit for Await.
func WaitLimit(millis int64) time.Duration {
	return time.Duration(min(millis, longestWait.Milliseconds())) * time.Millisecond
}
