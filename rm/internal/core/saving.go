package core

import (
	"maps"
	"slices"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// saving is the changes on their way to the store, and what waits for them. Changes
// leave in numbered batches, so that all that happens during one write shares the next.
type saving struct {
	durable bool
	// taken is the last batch that Changes gave, and stored the last that is written.
	taken, stored int64

	// What the next batch will hold.
	historyChanged bool
	changedApps    map[ids.Application]*application
	changedNodes   map[scheduler.NodeID]bool
	otherChanges   []store.Record

	// unstored holds the batch for which anything that follows from an application must wait.
	unstored     map[ids.Application]int64
	heldLaunches []heldLaunch
	heldOrders   map[scheduler.NodeID]int64
	// consulted and owed are what answers since the last call of Owed depend on.
	consulted []ids.Application
	owed      int64
}

type heldLaunch struct {
	LaunchMaster
	after int64
}

// save stores an application, and holds back what follows from it until then.
func (c *Core) save(app *application) {
	if c.saveLater(app); c.durable {
		c.unstored[app.ID] = c.taken + 1
	}
}

// saveLater is for a change that a crash may undo.
func (c *Core) saveLater(app *application) {
	if c.durable {
		c.changedApps[app.ID] = app
	}
}

func (c *Core) saveNode(id scheduler.NodeID) {
	if c.durable {
		c.changedNodes[id] = true
	}
}

// consult notes that an answer may show an application's state.
func (c *Core) consult(id ids.Application) {
	if c.durable {
		c.consulted = append(c.consulted, id)
	}
}

// launchOnceStored keeps a master from running that the next term would not know of.
func (c *Core) launchOnceStored(launch LaunchMaster) {
	if c.durable {
		c.heldLaunches = append(c.heldLaunches, heldLaunch{launch, c.taken + 1})
	} else {
		c.emit(launch)
	}
}

// oweNextBatch makes the present answer wait for the changes so far, of which there must be some.
func (c *Core) oweNextBatch() {
	if c.durable {
		c.owed = c.taken + 1
	}
}

// Owed returns the batch that must be stored before the answers given since its last call are passed on, or 0.
func (c *Core) Owed() int64 {
	owed := c.owed
	for _, id := range c.consulted {
		owed = max(owed, c.unstored[id])
	}
	c.consulted, c.owed = c.consulted[:0], 0
	return owed
}

// Batch is changes to store. A crash may leave any first few of them stored.
type Batch struct {
	Number  int64
	Records []store.Record
}

// HasChanges reports whether Changes would return any.
func (c *Core) HasChanges() bool {
	return c.historyChanged || len(c.changedApps)+len(c.changedNodes)+len(c.otherChanges) > 0
}

// Changes hands over all that has changed since its last call.
func (c *Core) Changes() Batch {
	var records, goneNodes []store.Record // a node is stored for as long as any master on it is
	for _, id := range slices.SortedFunc(maps.Keys(c.changedNodes), scheduler.NodeID.Compare) {
		if n := c.nodes[id]; n != nil && n.state.active() {
			records = append(records, encode(nodePrefix+id.String(), n.record()))
		} else {
			goneNodes = append(goneNodes, store.Record{Key: nodePrefix + id.String()})
		}
	}
	records = append(records, c.otherChanges...) // so that no application is stored without its notes
	for _, app := range byArrival(c.changedApps) {
		records = c.appendApp(records, app)
	}
	if c.historyChanged { // an id counts as forgotten before its record goes
		records = slices.Insert(records, 0, encode(historyKey, c.history))
	}
	records = append(records, goneNodes...)
	clear(c.changedNodes)
	clear(c.changedApps)
	c.historyChanged, c.otherChanges = false, nil
	c.taken++
	return Batch{c.taken, records}
}

// appendApp stores the spec before an application's first record, and deletes it after the record of its end.
func (c *Core) appendApp(records []store.Record, app *application) []store.Record {
	appKey, specKey := appPrefix+app.ID.String(), specPrefix+app.ID.String()
	if len(app.MasterSpec) > 0 && !app.specStored {
		app.specStored, records = true, append(records, store.Record{Key: specKey, Value: app.MasterSpec})
	}
	if c.apps[app.ID] == app {
		records = append(records, encode(appKey, app.record()))
	} else {
		c.historyChanged, records = true, append(records, store.Record{Key: appKey})
	}
	if len(app.MasterSpec) == 0 && app.specStored {
		app.specStored, records = false, append(records, store.Record{Key: specKey})
	}
	return records
}

// Stored says that a batch is written, and lets go what waited for it.
func (c *Core) Stored(batch int64) {
	c.stored = batch
	maps.DeleteFunc(c.unstored, func(_ ids.Application, after int64) bool { return after <= batch })
	c.heldLaunches = slices.DeleteFunc(c.heldLaunches, func(held heldLaunch) bool {
		id := held.Container.ID.Attempt
		if app := c.live[id.App]; held.after <= batch && app != nil && app.current().id == id {
			c.emit(held.LaunchMaster)
		}
		return held.after <= batch
	})
	for _, id := range slices.SortedFunc(maps.Keys(c.heldOrders), scheduler.NodeID.Compare) {
		if c.emit(OrdersFor{id}); c.heldOrders[id] <= batch {
			delete(c.heldOrders, id)
		}
	}
}

// Keep sets a note: a small record that the caller wants stored, and that means nothing here. A nil value deletes it.
func (c *Core) Keep(kind, name string, value []byte) {
	c.setNote(kind, name, value)
	if c.durable {
		c.otherChanges = append(c.otherChanges, store.Record{Key: notePrefix + kind + "/" + name, Value: value})
	}
	c.oweNextBatch()
}

func (c *Core) setNote(kind, name string, value []byte) {
	if c.notes[kind] == nil {
		c.notes[kind] = map[string][]byte{}
	}
	if c.notes[kind][name] = value; value == nil {
		delete(c.notes[kind], name)
	}
}

// Kept returns the notes of a kind, by name.
func (c *Core) Kept(kind string) map[string][]byte {
	kept := map[string][]byte{}
	maps.Copy(kept, c.notes[kind])
	return kept
}
