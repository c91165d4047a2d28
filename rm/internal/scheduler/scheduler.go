package scheduler

import (
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

// Scheduler shares nodes among claimants.
type Scheduler struct {
	limits    Limits
	plan      *queues.Plan
	cluster   *cluster
	root      *queue
	claimants map[ids.AppAttempt]*claimant
	// now is the time of the latest Schedule.
	now time.Time

	// stale says that the queues' sizes must be worked out again.
	stale bool
	// queuesMade numbers the queues.
	queuesMade int64
	// passed and limited are what the current descent found no room for, and may park.
	passed  []*account
	limited []*queue
	// retry is when an ask may next find a node, as by settling for a farther one.
	retry time.Time

	admissions
	reservations  []*reservation
	reservedNodes int
	recalls
}

// New returns a scheduler with no nodes.
func New(limits Limits, plan *queues.Plan) *Scheduler {
	s := &Scheduler{limits: limits, plan: plan, cluster: newCluster(), claimants: map[ids.AppAttempt]*claimant{}}
	s.runningByUser = map[string]int{}
	s.root = s.newQueue(nil, plan.Root)
	s.adopt(s.root, plan.Root)
	s.refresh()
	return s
}

// Grant is room for one container.
type Grant struct {
	Attempt ids.AppAttempt
	// Number is that of its container's id: the epoch, and a count of the attempt's grants from 1.
	Number int64
	Key    Key
	Node   NodeID
	Size   resource.Amount
	// Master says that the grant answers AskForMaster.
	Master bool

	claimant *claimant
	// slot is its position in the claimant's grants.
	slot int
	node *node
	// answered holds the rows whose counts the grant lowered.
	answered []Request
}

// Schedule makes every grant that is possible now.
func (s *Scheduler) Schedule(now time.Time) []*Grant {
	s.now, s.retry = now, time.Time{}
	s.admit()
	var grants []*Grant
	for {
		grants = s.redeemReservations(grants)
		s.passed, s.limited = s.passed[:0], s.limited[:0]
		found, ok := s.root.match(s, resource.Unlimited)
		for _, q := range s.limited {
			q.park()
		}
		if !ok {
			return grants
		}
		if !s.reserveInstead(found) {
			grants = append(grants, s.grant(found))
		}
	}
}

// Wake is when Schedule and Reclaim may have work though nothing else has happened, or zero.
func (s *Scheduler) Wake() time.Time {
	wake := Earliest(s.retry, s.nextRound())
	for _, r := range s.reservations {
		wake = Earliest(wake, r.until)
	}
	return wake
}

// Earliest returns the earlier of two times, of which zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// match is an ask and a node that can serve it.
type match struct {
	claimant *claimant
	ask      *ask
	node     *node
}

func (s *Scheduler) grant(m match) *Grant {
	c, a := m.claimant, m.ask
	c.granted++
	g := &Grant{
		Attempt: c.id, Number: c.granted, Key: a.key, Node: m.node.ID, Size: a.size, Master: a.master,
		claimant: c, slot: len(c.grants), node: m.node,
	}
	c.grants = append(c.grants, g)
	if g.Master {
		c.master = g
	}
	if a.hosts[m.node.ID.Host].count > 0 { // its hosts have room now and then, so it is worth waiting again
		a.since = s.now
	}
	g.answered = a.answer(m.node)
	c.file(a)
	s.book(g, 1, 1)
	return g
}

// Release gives a grant's room back. It may follow the removal of the grant's
// node or attempt.
func (s *Scheduler) Release(g *Grant) {
	c := g.claimant
	last := len(c.grants) - 1
	c.grants[g.slot], c.grants[last].slot = c.grants[last], g.slot
	c.grants[last], c.grants = nil, c.grants[:last]
	s.book(g, -1, 0)
	s.noteRelease(g)
	s.tidy(c.parent, c.user)
}

// Revoke releases a grant of which the attempt was never told, and asks again
// on its behalf.
func (s *Scheduler) Revoke(g *Grant) {
	s.Release(g)
	if s.claimants[g.Attempt] == nil {
		return
	}
	a := g.claimant.ask(g.Key)
	s.edit(g.claimant, a, func() {
		for _, row := range g.answered {
			row.Count = a.rows(row.Place)[row.Place].count + 1
			a.set(row)
		}
	})
}

// book adds n times the grant to every account that it belongs in, where it answers so many wants.
func (s *Scheduler) book(g *Grant, n, answers int64) {
	size, u := g.Size.Times(n), g.claimant.user
	s.changed = true
	s.cluster.update(g.node, func() {
		g.node.used = g.node.used.Plus(size)
		if g.Master {
			g.node.masters = g.node.masters.Plus(size)
		}
	})
	u.used, u.containers = u.used.Plus(size), u.containers+n
	if !g.Master {
		u.tasks += n
	}
	g.claimant.post(func(a *account) {
		a.used, a.containers = a.used.Plus(size), a.containers+n
		a.want(g.Size, -answers)
	})
}

// Headroom is what the attempt could be granted now: the free room on the open
// nodes that it has not blacklisted, within the limits of its queues and its user.
func (s *Scheduler) Headroom(id ids.AppAttempt) resource.Amount {
	c := s.claimants[id]
	if !c.admitted {
		return resource.Amount{}
	}
	room := s.cluster.free
	for place := range c.blacklist {
		for n := range s.cluster.at(place) {
			if n.indexed && (isRack(place) || !c.blacklist[n.Rack]) { // count no node twice
				room = room.Minus(n.free())
			}
		}
	}
	return room.Min(c.parent.roomWithinMaximums()).Min(c.parent.roomFor(c.user))
}
