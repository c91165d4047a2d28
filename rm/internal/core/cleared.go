package core

import (
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
)

// IsLive reports whether an application has not ended, or a crash could still undo its end.
func (c *Core) IsLive(id ids.Application) bool { return c.live[id] != nil || c.unstored[id] > 0 }

// IsCleared reports whether an application has ended, and each of its nodes has since said that it has done with it.
func (c *Core) IsCleared(id ids.Application) bool {
	app := c.apps[id]
	if app == nil || c.IsLive(id) || c.awaitedNodes > 0 { // one that has yet to register may be among them
		return false
	}
	for nodeID := range app.nodes {
		n := c.nodes[nodeID]
		if n == nil || !n.state.active() || !n.lastHeard.After(app.finished) || slices.Contains(n.status.Applications, id) {
			return false
		}
	}
	return true
}

// LastUncleared returns the latest heartbeat of the nodes whose last word is that they have not done with an
// application, or zero. It asks every node, since the application may have been forgotten.
func (c *Core) LastUncleared(id ids.Application) (last time.Time) {
	for _, n := range c.nodes {
		if n.lastHeard.After(last) && slices.Contains(n.status.Applications, id) {
			last = n.lastHeard
		}
	}
	return last
}
