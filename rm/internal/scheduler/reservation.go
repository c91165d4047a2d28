package scheduler

import (
	"slices"
	"time"

	"github.com/bobbin/bobbin/rm/internal/resource"
)

const (
	// firstPatience is how long an ask's first reservation stands. The containers on
	// the node may be waiting for the very room that it keeps idle, so it must lapse;
	// they may also just be slow, so each next one stands twice as long.
	firstPatience = 30 * time.Second
	// A tenth of the nodes may be reserved, but at least one and at most maxReservations.
	maxReservations = 64
	// maxPassed bounds the members that one descent considers for a reservation.
	maxPassed = 8
)

// reservation keeps all that comes free on a node for one container of an ask.
// It has no node for as long as the ask waits only for room under a maximum.
type reservation struct {
	match
	until time.Time
	// earmark is what it also keeps of the maximums of leaf and the queues above, if they are what the ask waits for.
	earmark, booked resource.Amount
	leaf            *queue
}

// book enters the earmark in the queues' accounts, or takes it out. It may be repeated.
func (r *reservation) book(wanted bool) {
	var size resource.Amount
	if wanted {
		size = r.earmark
	}
	if change := size.Minus(r.booked); change != (resource.Amount{}) {
		r.booked = size
		r.leaf.post(func(a *account) { a.earmarked = a.earmarked.Plus(change) })
	}
}

func (s *Scheduler) bookEarmarks(wanted bool) {
	for _, r := range s.reservations {
		r.book(wanted)
	}
}

func (s *Scheduler) mayReserve() bool {
	return s.reservedNodes < min(max(len(s.cluster.nodes)/10, 1), maxReservations)
}

func (s *Scheduler) passOver(a *account) {
	if len(s.passed) < maxPassed {
		s.passed = append(s.passed, a)
	}
}

// reserveInstead makes a reservation, if granting a match would put a better-ranked ask further from being served.
func (s *Scheduler) reserveInstead(m match) bool {
	return len(s.passed) > 0 && (s.reserveNode(m) || s.reserveMaximum(m))
}

// reserveNode keeps a match's node for an ask that does not fit there yet.
func (s *Scheduler) reserveNode(m match) bool {
	n := m.node
	free, left, most := n.free(), n.free().Minus(m.ask.size), n.Capacity.Minus(n.masters)
	harmed := func(size resource.Amount) bool {
		return !size.FitsIn(free) && size.FitsIn(most) && size.Beyond(left) != size.Beyond(free)
	}
	return s.mayReserve() && anyAsk(s.passed, harmed, func(c *claimant, a *ask) bool {
		return c.accepts(a, n) && c.mayHave(a.size) && s.reserve(match{c, a, n}) != nil
	})
}

// reserveMaximum keeps the room under a maximum that a match would take, for an ask that does not fit there yet.
func (s *Scheduler) reserveMaximum(m match) bool {
	room := m.claimant.parent.roomWithinMaximums()
	harmed := func(size resource.Amount) bool { return !size.FitsIn(room) && s.cluster.sizes.has(size.FitsIn) }
	return len(s.reservations)-s.reservedNodes < maxReservations && anyAsk(s.passed, harmed, func(c *claimant, a *ask) bool {
		q := c.capping(a.size)
		if q == nil || !m.claimant.within(q) || !q.couldHold(a) || c.parent.overLimit(c.user, resource.Amount{}) {
			return false
		}
		r := s.reserve(match{claimant: c, ask: a})
		if r != nil {
			r.earmark = a.size
		}
		return r != nil
	})
}

// couldHold reports whether the queue's maximum has room for one of an ask's containers beside the masters, which will not end soon.
func (q *queue) couldHold(a *ask) bool {
	var held resource.Amount
	if !a.master { // or else it is among them
		held = a.size
	}
	q.walk(func(below *queue) { held = held.Plus(below.masters) })
	return held.FitsIn(q.ceiling)
}

// anyAsk tries the members' asks that are of a harmed size and have no reservation, by rank, until try returns true.
func anyAsk(members []*account, harmed func(resource.Amount) bool, try func(*claimant, *ask) bool) bool {
	return slices.ContainsFunc(members, func(member *account) bool {
		if !member.wanted.has(harmed) {
			return false
		}
		if q, ok := member.owner.(*queue); ok {
			return anyAsk(q.waiting, harmed, try)
		}
		c := member.owner.(*claimant)
		return slices.ContainsFunc(c.open, func(a *ask) bool { return a.reserved == 0 && harmed(a.size) && try(c, a) })
	})
}

// reserve refuses an ask whose reservation has just lapsed, so that others get their turn.
func (s *Scheduler) reserve(m match) *reservation {
	if m.ask.lapses > 0 && !s.now.After(m.ask.lapsed) {
		return nil
	}
	r := &reservation{match: match{claimant: m.claimant, ask: m.ask}, until: s.now.Add(firstPatience << min(m.ask.lapses, 16)), leaf: m.claimant.parent}
	m.ask.reserved++
	s.reservations = append(s.reservations, r)
	s.holdNode(r, m.node)
	return r
}

// holdNode gives a reservation its node, unless that is nil.
func (s *Scheduler) holdNode(r *reservation, n *node) {
	if r.node = n; n != nil {
		s.reservedNodes++
		s.cluster.update(n, func() { n.reservation = r })
	}
}

// nodeToClear returns the freest node that may be reserved for an ask. It is nil if some node has room, since the loop then decides by rank.
func (s *Scheduler) nodeToClear(c *claimant, a *ask) *node {
	if !s.mayReserve() || s.cluster.place(a, c, anyNode) != nil {
		return nil
	}
	return s.cluster.all.freest(resource.Amount{}, func(n *node) bool { return c.couldUse(a, n) })
}

// redeemReservations grants those that now fit, and drops those that no longer make sense.
func (s *Scheduler) redeemReservations(grants []*Grant) []*Grant {
	s.bookEarmarks(false) // each gives way to the older ones alone, or two could wait for each other
	s.reservations = slices.DeleteFunc(s.reservations, func(r *reservation) bool {
		c, a := r.claimant, r.ask
		valid := a.reserved <= a.total() && c.parent == r.leaf
		if valid && r.node == nil && c.mayHave(a.size) {
			s.holdNode(r, s.nodeToClear(c, a))
			valid = r.node != nil
		}
		n := r.node
		valid = valid && (n == nil || c.couldUse(a, n))
		fits := n != nil && a.size.FitsIn(n.free())
		switch {
		case valid && fits && c.mayHave(a.size):
			grants, a.lapses = append(grants, s.grant(r.match)), 0
		case !valid, fits && r.earmark == resource.Amount{}:
		case s.now.Before(r.until):
			r.book(true)
			return false
		default:
			a.lapses, a.lapsed = a.lapses+1, s.now
		}
		s.unreserve(r)
		return true
	})
	return grants
}

// cancelReservation drops an ask's oldest reservation, during a round.
func (s *Scheduler) cancelReservation(a *ask) {
	i := slices.IndexFunc(s.reservations, func(r *reservation) bool { return r.ask == a })
	s.unreserve(s.reservations[i])
	s.reservations = slices.Delete(s.reservations, i, i+1)
	s.retry = s.now // the node's room is open again
}

func (s *Scheduler) unreserve(r *reservation) {
	r.book(false)
	r.ask.reserved--
	if r.node != nil {
		s.reservedNodes--
		s.cluster.update(r.node, func() { r.node.reservation = nil })
	}
}
