package core

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// Recover starts a term from a store's records, of which a new store has none. It follows New and
// SetHosts. Nobody may be served until the first batch is stored, as that claims the epoch.
func (c *Core) Recover(records []store.Record) error {
	c.saving = saving{
		durable: true, historyChanged: true,
		changedApps: map[ids.Application]*application{}, changedNodes: map[scheduler.NodeID]bool{},
		unstored: map[ids.Application]int64{}, heldOrders: map[scheduler.NodeID]int64{},
	}
	values := map[string][]byte{}
	for _, r := range records {
		values[r.Key] = r.Value
	}
	if err := c.recoverHistory(values); err != nil {
		return err
	}
	var nodes []nodeRecord
	var specKeys []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var err error
		switch prefix, rest := splitKey(key); prefix {
		case historyKey:
		case appPrefix:
			err = c.recoverApp(rest, values)
		case specPrefix:
			specKeys = append(specKeys, key)
		case nodePrefix:
			nodes = append(nodes, nodeRecord{})
			err = json.Unmarshal(values[key], &nodes[len(nodes)-1])
		case notePrefix:
			kind, name, _ := strings.Cut(rest, "/")
			c.setNote(kind, name, values[key])
		default:
			err = errors.New("no such record is known")
		}
		if err != nil {
			return fmt.Errorf("the stored record %s is damaged: %w", key, err)
		}
	}
	for _, key := range specKeys { // a crash may have left one with no application
		if id, _ := ids.ParseApplication(strings.TrimPrefix(key, specPrefix)); c.live[id] == nil {
			c.otherChanges = append(c.otherChanges, store.Record{Key: key})
		}
	}
	c.resume(nodes)
	for _, app := range c.live {
		c.nextExpiry = scheduler.Earliest(c.nextExpiry, app.Expires)
	}
	return nil
}

func splitKey(key string) (prefix, rest string) {
	if i := strings.IndexByte(key, '/'); i >= 0 {
		return key[:i+1], key[i+1:]
	}
	return key, ""
}

func (c *Core) recoverHistory(values map[string][]byte) error {
	c.Version = FormatVersion
	if len(values) == 0 {
		return nil
	}
	var format struct{ Version int }
	if json.Unmarshal(values[historyKey], &format) == nil && format.Version > FormatVersion {
		return fmt.Errorf("the stored state has format %d, and this Bobbin reads format %d: run the newer one that wrote it", format.Version, FormatVersion)
	}
	now := c.ClusterTime()
	if err := json.Unmarshal(values[historyKey], &c.history); err != nil {
		return fmt.Errorf("the stored record %s is missing or damaged: %w", historyKey, err)
	}
	c.Epoch++
	c.history.ClusterTime = max(c.history.ClusterTime+1, now)
	return nil
}

func (c *Core) recoverApp(id string, values map[string][]byte) error {
	var r appRecord
	if err := json.Unmarshal(values[appPrefix+id], &r); err != nil {
		return err
	}
	if len(r.Attempts) == 0 {
		return errors.New("it has no attempt")
	}
	app := r.application()
	c.apps[app.ID], c.arrivals = app, max(c.arrivals, app.arrival)
	switch a := app.current(); {
	case app.state == AppFinished, app.state == AppFailed, app.state == AppKilled:
		c.ended = append(c.ended, app.ID)
		return nil
	case app.state != AppAccepted && app.state != AppRunning && app.state != AppFinishing:
		return fmt.Errorf("%q is not a state", app.state)
	case !app.Unmanaged && (len(app.MasterAsk) == 0 || a.master == nil && a.state != AttemptScheduled):
		return errors.New("it lacks its master")
	case a.master != nil && values[nodePrefix+a.master.Node.String()] == nil:
		return errors.New("its master's node is not stored")
	}
	spec := values[specPrefix+id]
	app.MasterSpec, app.specStored = spec, spec != nil
	c.live[app.ID] = app
	return nil
}

// resume puts nodes and applications back to work.
func (c *Core) resume(nodes []nodeRecord) {
	slices.SortFunc(c.ended, func(a, b ids.Application) int {
		return cmp.Or(c.apps[a].finished.Compare(c.apps[b].finished), compareApps(a, b))
	})
	c.trimEnded()
	for _, r := range nodes {
		c.awaitNode(r)
	}
	for _, app := range byArrival(c.live) {
		c.resumeApp(app)
	}
	for _, n := range byID(c.nodes) { // the host files may have changed
		if verdict := c.lists.Judge(n.names()); verdict == nil && n.state == NodeDecommissioning {
			c.moveNode(n, NodeRunning, "is admitted again")
		} else if verdict != nil {
			if n.exclusion = verdict.Reason; n.state != NodeDecommissioning {
				c.removeNode(n, NodeDecommissioned, "was decommissioned")
			}
		}
	}
	c.schedule()
}

// awaitNode enters a stored node, which gets no containers until it has registered.
func (c *Core) awaitNode(r nodeRecord) {
	n := c.addNode(r.NodeInfo)
	n.awaited, n.lastHeard, n.status.Healthy, n.drainSince, n.drainBy = true, c.now(), true, r.DrainSince, r.DrainBy
	c.awaitedNodes++
	c.markAbsent(n, c.config.RejoinWait)
	state := NodeRunning
	if !r.DrainSince.IsZero() {
		state = NodeDecommissioning
	}
	c.moveNode(n, state, "is stored, and has yet to register")
	delete(c.changedNodes, n.ID)
}

func (c *Core) resumeApp(app *application) {
	a := app.current()
	if _, err := c.Plan().Lineage(app.Queue); err != nil {
		if a.state == AttemptFinishing {
			c.moveAttempt(a, expired, "")
		}
		c.moveApp(app, killRequested, fmt.Sprintf("the ResourceManager restarted without its queue: %v", err))
		return
	}
	a.lastHeard = c.now()
	c.enqueue(a)
	if a.state == AttemptScheduled {
		c.scheduler.AskForMaster(a.id, app.MasterAsk, app.shunnedNodes())
		return
	}
	if a.master != nil {
		c.adopt(a, c.nodes[a.master.Node], a.master.Container)
	}
	if a.state == AttemptFinishing {
		c.scheduler.Remove(a.id)
		return
	}
	// As in Hadoop, the master is told that it has not registered, and then repeats its asks.
	app.state, a.state, a.Registration = AppAccepted, AttemptLaunched, Registration{}
	a.legacy = &legacy{fates: map[ids.Container]fate{}}
}
