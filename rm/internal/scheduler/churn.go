package scheduler

import "time"

// With mixed sizes, the orders of two levels of queues can disagree in a circle, so that
// room is always owed to another. A claimant that gives up room in vain is left alone
// for a while, and each next time for twice as long.
const (
	maxInVain = 3
	respite   = 30 * time.Second
)

// churn is what has come of a claimant's handing back in one era.
type churn struct {
	era int64
	// last and fewest are how many containers it was left with.
	last, fewest int64
	// inVain counts the times that it was left with no fewer than the time before.
	inVain      int
	sparedUntil time.Time
}

// noteRelease follows the release of a grant.
func (s *Scheduler) noteRelease(g *Grant) {
	c := g.claimant
	_, handedBack := c.recalled[g]
	delete(c.recalled, g)
	switch h := &c.churn; {
	case !handedBack:
		s.era++
	case h.era != s.era, c.containers < h.fewest:
		*h = churn{era: s.era, fewest: c.containers}
	case c.containers >= h.last:
		if h.inVain++; h.inVain >= maxInVain {
			h.sparedUntil = s.now.Add(respite << min(h.inVain-maxInVain, 16))
		}
	}
	c.churn.last = c.containers
}

// spares reports whether a claimant is to keep all its containers now, and if so sees that a round follows its respite.
func (r *round) spares(c *claimant) bool {
	if c.churn.era != r.era || !r.now.Before(c.churn.sparedUntil) {
		return false
	}
	r.deadline = Earliest(r.deadline, c.churn.sparedUntil)
	return true
}
