package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

// A round of recalls looks at the whole tree, so rounds are spaced by its size.
// On a small cluster that is a millisecond or two.
const (
	pausePerClaimant  = 500 * time.Microsecond
	pausePerContainer = 5 * time.Microsecond
)

// recalls is the state that lasts from one round of recalls to the next.
type recalls struct {
	// changed says that anything has, since the last round.
	changed bool
	// rested is the earliest time for the next round, and deadline the latest, if there is one.
	rested, deadline time.Time
	cooperating      int
	// resized says that a queue may have been left above its maximum.
	resized bool
	// era counts the changes that recalls have not caused: claimants that come or go, and containers that end unasked.
	era int64
	// owing holds the claimants with recalled grants.
	owing []*claimant
}

// Cooperate notes that an attempt's master hands containers back without losing work.
// Others are asked only for what is about to be killed, since they may kill a task at once.
func (s *Scheduler) Cooperate(id ids.AppAttempt) {
	if c := s.claimants[id]; !c.cooperative {
		c.cooperative, s.changed = true, true
		s.cooperating++
	}
}

// Recalls returns the numbers of an attempt's grants that it is asked for, and of those that it will lose.
func (s *Scheduler) Recalls(id ids.AppAttempt) (asked, doomed []int64) {
	for g, deadline := range s.claimants[id].recalled {
		if deadline.IsZero() {
			asked = append(asked, g.Number)
		} else {
			doomed = append(doomed, g.Number)
		}
	}
	slices.Sort(asked)
	slices.Sort(doomed)
	return asked, doomed
}

func (s *Scheduler) nextRound() time.Time {
	contended := len(s.root.wanted) > 0 && len(s.claimants) > 1 && (s.cooperating > 0 || s.plan.Preemption.Enabled)
	excessive := s.resized && s.cooperating > 0
	switch {
	case !contended && !excessive && len(s.owing) == 0:
		return time.Time{}
	case s.changed:
		return Earliest(cmp.Or(s.rested, s.now), s.deadline)
	}
	return s.deadline
}

// Reclaim follows Schedule. It returns the attempts whose Recalls have changed,
// and the grants whose deadline has come, which the caller must end.
func (s *Scheduler) Reclaim() (changed []ids.AppAttempt, overdue []*Grant) {
	if due := s.nextRound(); due.IsZero() || s.now.Before(due) {
		return nil, nil
	}
	s.changed, s.resized, s.deadline = false, false, time.Time{}
	s.rested = s.now.Add(time.Duration(len(s.claimants))*pausePerClaimant + time.Duration(s.root.containers)*pausePerContainer)

	recalled := map[*claimant]map[*Grant]time.Time{}
	before := s.owing
	s.owing = nil
	for _, v := range s.runRound() {
		g, c := v.grant, v.grant.claimant
		var deadline time.Time
		if v.forced {
			if deadline = cmp.Or(c.recalled[g], s.now.Add(s.plan.Preemption.Grace)); s.now.Before(deadline) {
				s.deadline = Earliest(s.deadline, deadline)
			} else {
				overdue = append(overdue, g)
			}
		}
		if recalled[c] == nil {
			recalled[c], s.owing = map[*Grant]time.Time{}, append(s.owing, c)
		}
		recalled[c][g] = deadline
	}
	for _, c := range slices.Concat(before, s.owing) {
		if !maps.Equal(c.recalled, recalled[c]) {
			changed = append(changed, c.id)
		}
		c.recalled = recalled[c]
	}
	return changed, overdue
}

// watchStarvation keeps the times since which claimants have lacked room, and
// reports whether any container may be killed.
func (s *Scheduler) watchStarvation() bool {
	p := s.plan.Preemption
	if !p.Enabled {
		return false
	}
	watch := func(since *time.Time, lacking bool, timeout time.Duration) {
		if !lacking || timeout == queues.Never {
			*since = time.Time{}
			return
		}
		*since = cmp.Or(*since, s.now)
		if starves := since.Add(timeout); starves.After(s.now) {
			s.deadline = Earliest(s.deadline, starves)
		}
	}
	for _, c := range s.claimants {
		if c.active {
			rule := c.parent.spec.Starvation
			watch(&c.belowGuarantee, c.lacksGuarantee(), rule.BelowGuarantee)
			watch(&c.belowShare, c.lacksShare(), rule.BelowShare)
		}
	}
	return s.root.used.Portion().ShareOf(s.root.total) > p.MinUtilization
}

func (c *claimant) lacksGuarantee() bool {
	q := c.parent
	return q.guarantee != resource.Portion{} && q.used.Portion().ShareOf(q.guarantee) < 1-epsilon
}

func (c *claimant) lacksShare() bool {
	q := c.parent
	return c.used.Portion().ShareOf(q.share.Times(1/float64(q.running))) < q.spec.Starvation.Threshold-epsilon
}

// starves reports whether the claimant has lacked room for too long, and still does.
func (c *claimant) starves(now time.Time) bool {
	rule := c.parent.spec.Starvation
	past := func(since time.Time, timeout time.Duration) bool { return !since.IsZero() && now.Sub(since) >= timeout }
	return past(c.belowGuarantee, rule.BelowGuarantee) && c.lacksGuarantee() || past(c.belowShare, rule.BelowShare) && c.lacksShare()
}
