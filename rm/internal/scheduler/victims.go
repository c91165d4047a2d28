package scheduler

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bobbin/bobbin/rm/internal/resource"
)

// outranks reports whether to would get the next container rather than from, once that held less.
func outranks(to, from *account, less resource.Amount) bool {
	q := from.parent
	if holder, ok := from.owner.(*claimant); ok && holder.user != to.owner.(*claimant).user && q.overLimit(holder.user, less) {
		return true
	}
	return to.rank.beats(q.rankOf(from, less))
}

// due reports whether a victim's room belongs with the other side and, if it is to be killed, has only been lent.
func (r *round) due(v victim) bool {
	if !outranks(v.to, v.from, v.grant.Size) {
		return false
	}
	for q := v.grant.claimant.parent; v.forced && q != v.from.parent; q = q.parent {
		if q.share.MemoryMB > 0 && q.used.Portion().ShareOf(q.share) <= 1+r.plan.Preemption.Tolerance+epsilon {
			return false
		}
	}
	return true
}

// candidates yields victims for an ask: from the farthest relatives first, and among siblings from the worst-ranked.
func (r *round) candidates(c *claimant, a *ask, t terms) iter.Seq[victim] {
	// Only room from below a limit that holds the claimant back can help it.
	top, ownUser := cmp.Or(c.capping(a.size), r.root), c.parent.overLimit(c.user, resource.Amount{})
	sides := []*account{&c.account}
	for q := c.parent; q != top && !ownUser; q = q.parent {
		sides = append(sides, &q.account)
	}
	if t != handBack && !r.plan.Preemption.WithinQueue {
		sides = sides[1:]
	}
	return func(yield func(victim) bool) {
		more := true
		for _, to := range slices.Backward(sides) {
			rival := func(from *account) bool {
				return from != to && (!ownUser || from.owner.(*claimant).user == c.user) && outranks(to, from, resource.Amount{})
			}
			for _, from := range r.worstFirst(to.parent, rival) {
				r.offer(from, t, func(g *Grant) bool {
					v := victim{g, from, to, t != handBack}
					if !outranks(to, from, g.Size) {
						return false
					}
					more = !r.due(v) || yield(v)
					return more
				})
				if !more {
					return
				}
			}
		}
	}
}

func (r *round) worstFirst(q *queue, wanted func(*account) bool) (members []*account) {
	for a := range q.members() {
		if r.effort--; a.used.MemoryMB > 0 && wanted(a) {
			members = append(members, a)
		}
	}
	slices.SortFunc(members, func(a, b *account) int { return byRank(b, a) })
	return members
}

// offer visits the grants at and below a member that the terms allow, until visit returns false.
func (r *round) offer(from *account, t terms, visit func(*Grant) bool) (more bool) {
	if q, ok := from.owner.(*queue); ok {
		return !slices.ContainsFunc(r.worstFirst(q, func(*account) bool { return true }), func(a *account) bool { return !r.offer(a, t, visit) })
	}
	c := from.owner.(*claimant)
	if t == handBack && !c.cooperative || t != handBack && c.parent.spec.Protected || r.spares(c) {
		return true
	}
	for i, g := range r.cheapestFirst(c) {
		if r.effort--; r.effort < 0 {
			return false
		}
		if !r.taken[g] && (!g.Master || t == killMasters && i == 0) && !visit(g) {
			return false
		}
	}
	return true
}

// cheapestFirst orders a claimant's remaining grants by what their loss costs: those
// already recalled, the least urgent, the newest, and last of all the master.
func (r *round) cheapestFirst(c *claimant) []*Grant {
	grants, ok := r.offers[c]
	if !ok {
		cost := func(g *Grant) int {
			if g.Master {
				return 2
			}
			if _, recalled := c.recalled[g]; recalled {
				return 0
			}
			return 1
		}
		grants = slices.SortedFunc(slices.Values(c.grants), func(a, b *Grant) int {
			return cmp.Or(cost(a)-cost(b), cmp.Compare(b.Key.Priority, a.Key.Priority), cmp.Compare(b.Number, a.Number))
		})
	}
	for len(grants) > 0 && r.taken[grants[0]] {
		grants = grants[1:]
	}
	r.offers[c] = grants
	return grants
}
