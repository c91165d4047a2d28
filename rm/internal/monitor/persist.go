package monitor

import (
	"context"
	"errors"

	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/store"
)

var errStoreLost = errors.New("the store may have passed to another ResourceManager")

// Restore loads the core from a store, and claims an epoch there. It comes before any other use of the monitor.
func (m *Monitor) Restore(ctx context.Context, held store.Store) error {
	records, err := held.Load(ctx)
	if err != nil {
		return err
	}
	if err := m.core.Recover(records); err != nil {
		return err
	}
	m.store = held
	if len(records) > 0 {
		m.log.Info("recovered the stored state", "applications", len(m.core.Applications()), "nodes", len(m.core.Nodes()), "epoch", m.core.Epoch)
	}
	return m.writeChanges(ctx)
}

// Persist writes the core's changes as they come, until stop is closed or the store fails.
func (m *Monitor) Persist(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-m.changed:
			if err := m.writeChanges(ctx); err != nil {
				return err
			}
		case <-m.store.Lost():
			return errStoreLost
		case <-stop:
			return m.writeChanges(ctx)
		}
	}
}

func (m *Monitor) writeChanges(ctx context.Context) error {
	var batch core.Batch
	m.carryOut(m.step(func(c *core.Core) {
		if c.HasChanges() {
			batch = c.Changes()
		}
	}))
	if batch.Number == 0 {
		return nil
	}
	if err := m.store.Write(ctx, batch.Records); err != nil {
		return err
	}
	m.carryOut(m.step(func(c *core.Core) {
		c.Stored(batch.Number)
		m.stored = batch.Number
		m.progress.Broadcast()
	}))
	return nil
}

// AwaitStored returns when a batch is stored and the store is still ours, or else after Release.
func (m *Monitor) AwaitStored(batch int64) {
	if m.store == nil || batch == 0 && m.store.Held() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for !m.released && (m.stored < batch || !m.store.Held()) {
		m.progress.Wait()
	}
}

// Release lets go the callers that wait for the store. Nothing that they then say may leave the process.
func (m *Monitor) Release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.released = true
	m.progress.Broadcast()
}

// Keep stores a small record, and returns once it is stored. A nil value deletes it. kind has no slash.
func (m *Monitor) Keep(kind, name string, value []byte) {
	m.Do(func(c *core.Core) { c.Keep(kind, name, value) })
}

// Prepare is Do for the start of a term, when nothing would end a wait for a store that is no longer held.
func (m *Monitor) Prepare(f func(*core.Core)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f(m.core)
}

// Kept returns the records of a kind, by name, at the start of a term.
func (m *Monitor) Kept(kind string) (records map[string][]byte) {
	m.Prepare(func(c *core.Core) { records = c.Kept(kind) })
	return records
}
