package core

import (
	"slices"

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
