package scheduler

import (
	"slices"

	"github.com/bobbin/bobbin/rm/internal/resource"
)

// round chooses the grants to recall. It serves the waiting asks in the loop's
// order, each from grants whose room the loop would give it. As it goes it shifts
// the accounts as if that had happened, and at the end it shifts them back.
type round struct {
	*Scheduler
	mayKill bool
	// effort is how many more members and grants it may look at.
	effort int

	victims []victim
	taken   map[*Grant]bool
	// promised counts the containers found for each ask, and spare what that adds to each node's room.
	promised map[*ask]int64
	spare    map[*node]resource.Amount
	last     *node
	shifts   []shift
	// hopeless holds the kinds of ask for which nothing more can be found.
	hopeless map[askKind]bool
	offers   map[*claimant][]*Grant
}

type askKind struct {
	user   *user
	size   resource.Amount
	forced bool
}

// victim is a grant, and the two siblings in the tree between which its room would move.
type victim struct {
	grant    *Grant
	from, to *account
	forced   bool
}

// terms are the ways of getting room, in the order in which they are tried.
type terms int

const (
	killTasks terms = iota
	killMasters
	handBack
)

// shift turns n containers that a claimant wants into ones that it holds.
type shift struct {
	claimant *claimant
	size     resource.Amount
	n        int64
	// wakes counts its user as active, which lowers the other users' limits.
	wakes int
}

func (s *Scheduler) runRound() []victim {
	r := &round{
		Scheduler: s, mayKill: s.watchStarvation(), effort: 50_000 + 50*len(s.claimants),
		taken: map[*Grant]bool{}, promised: map[*ask]int64{}, spare: map[*node]resource.Amount{},
		hopeless: map[askKind]bool{}, offers: map[*claimant][]*Grant{},
	}
	s.root.walk(func(q *queue) {
		if q.parked {
			q.repost()
		}
	})
	s.bookEarmarks(false) // the round finds their room afresh
	var skipped []*claimant
	for r.effort > 0 && s.root.ready() {
		c := s.root.first()
		if !slices.ContainsFunc(c.open, func(a *ask) bool { return r.serve(c, a) }) {
			c.skipped, skipped = true, append(skipped, c)
			c.repost()
			for _, held := range s.reservations { // the loop would keep its room from those that follow
				if held.claimant == c && r.promised[held.ask] == 0 {
					held.book(true)
				}
			}
		}
	}
	r.shed(s.root)
	r.shiftBackTo(0)
	s.bookEarmarks(true)
	for _, c := range skipped {
		c.skipped = false
		c.repost()
	}
	return r.victims
}

// shed asks for what queues hold above their maximums, as after a move or a new plan.
// Containers that are reused would otherwise keep them there.
func (r *round) shed(q *queue) {
	for _, child := range q.children {
		r.shed(child)
	}
	if q.used.FitsIn(q.ceiling) {
		return
	}
	r.offer(&q.account, handBack, func(g *Grant) bool {
		r.shift(shift{claimant: g.claimant, size: g.Size, n: -1})
		r.taken[g], r.victims = true, append(r.victims, victim{grant: g})
		return !q.used.FitsIn(q.ceiling)
	})
}

// first returns the best-ranked claimant of a queue that is ready.
func (q *queue) first() *claimant {
	if child, ok := q.waiting[0].owner.(*queue); ok {
		return child.first()
	}
	return q.waiting[0].owner.(*claimant)
}

func (r *round) shift(s shift) {
	r.shifts = append(r.shifts, s)
	s.apply()
}

func (r *round) shiftBackTo(mark int) {
	for _, s := range r.shifts[mark:] {
		s.n, s.wakes = -s.n, -s.wakes
		s.apply()
	}
	r.shifts = r.shifts[:mark]
}

func (s shift) apply() {
	size, u := s.size.Times(s.n), s.claimant.user
	u.used, u.tasks, u.active = u.used.Plus(size), u.tasks+s.n, u.active+s.wakes
	s.claimant.post(func(a *account) { a.used, a.pending = a.used.Plus(size), a.pending.Minus(size) })
}

// serve finds room for one more of an ask's containers.
func (r *round) serve(c *claimant, a *ask) bool {
	if r.promised[a] == a.total() {
		return false
	}
	r.effort -= 10
	if c.mayHave(a.size) {
		if r.cluster.place(a, c, anyNode) != nil { // it waits for a nearer node
			return false
		}
		if n := r.last; n != nil && r.suits(c, a, n) && a.size.FitsIn(n.free().Plus(r.spare[n])) {
			return r.take(match{c, a, n}, nil)
		}
	}
	kind := askKind{c.user, a.size, r.mayKill && c.starves(r.now)}
	if r.hopeless[kind] || !r.cluster.sizes.has(a.size.FitsIn) {
		return false
	}
	if kind.forced && (r.clear(c, a, killTasks) || r.clear(c, a, killMasters)) || r.cooperating > 0 && r.clear(c, a, handBack) {
		return true
	}
	r.hopeless[kind] = len(c.blacklist) == 0 && !a.anywhere[Anywhere].strict
	return false
}

func (r *round) suits(c *claimant, a *ask, n *node) bool {
	return c.accepts(a, n) && (n.reservation == nil || n.reservation.ask == a)
}

// clear takes victims on the first node where they add up to one of the ask's containers.
func (r *round) clear(c *claimant, a *ask, t terms) bool {
	picked, freed := map[*node][]victim{}, map[*node]resource.Amount{}
	for v := range r.candidates(c, a, t) {
		n := v.grant.node
		if !r.suits(c, a, n) {
			continue
		}
		picked[n], freed[n] = append(picked[n], v), freed[n].Plus(v.grant.Size)
		if a.size.FitsIn(n.free().Plus(r.spare[n]).Plus(freed[n])) && r.take(match{c, a, n}, picked[n]) {
			return true
		}
	}
	return false
}

// take moves the victims' room to an ask, if each is still due once the others have gone.
func (r *round) take(m match, victims []victim) bool {
	c, a, n := m.claimant, m.ask, m.node
	// Victims end one by one, and their holders must not get the room back meanwhile.
	mustReserve, capped := len(victims) > 1 && n.reservation == nil, c.capping(a.size) != nil
	if mustReserve && !victims[0].forced && !r.mayReserve() && a.reserved < a.total() {
		return false
	}
	mark, spare := len(r.shifts), r.spare[n].Minus(a.size)
	undue := slices.ContainsFunc(victims, func(v victim) bool {
		r.shift(shift{claimant: v.grant.claimant, wakes: 1}) // it will ask for the container again
		due := r.due(v)
		r.shift(shift{claimant: v.grant.claimant, size: v.grant.Size, n: -1})
		spare = spare.Plus(v.grant.Size)
		r.effort -= 10
		return !due
	})
	allowed := !undue && c.mayHave(a.size)
	r.shift(shift{claimant: c, size: a.size, n: 1})
	// The container that crosses a user's limit is not taken from a neighbour, who would be owed one in turn.
	fromNeighbour := slices.ContainsFunc(victims, func(v victim) bool { return v.to == &c.account && v.grant.claimant.user != c.user })
	if !allowed || fromNeighbour && c.user.tasks > 1 && c.parent.overLimit(c.user, resource.Amount{}) {
		r.shiftBackTo(mark)
		return false
	}
	r.promised[a]++
	r.spare[n], r.last, r.victims = spare, n, append(r.victims, victims...)
	for _, v := range victims {
		r.taken[v.grant] = true
	}
	if mustReserve {
		nodeless := slices.ContainsFunc(r.reservations, func(held *reservation) bool { return held.ask == a && held.node == nil })
		if nodeless || a.reserved == a.total() {
			r.cancelReservation(a)
		}
		r.reserve(m)
	}
	if held := n.reservation; held != nil && capped {
		held.earmark = a.size
	}
	return true
}
