package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

// admissions is the line of claimants that may not run yet.
type admissions struct {
	unadmitted []*claimant
	// admissible says that one of them may have become so.
	admissible    bool
	runningByUser map[string]int
	// allMasters is the size of the admitted claimants' masters, in every queue.
	allMasters resource.Amount
}

// admit lets claimants run, by priority and then in order of arrival.
func (s *Scheduler) admit() {
	s.refresh()
	if !s.admissible {
		return
	}
	s.admissible = false
	slices.SortFunc(s.unadmitted, func(a, b *claimant) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.arrival, b.arrival))
	})
	s.unadmitted = slices.DeleteFunc(s.unadmitted, func(c *claimant) bool {
		if cause, _ := s.barrier(c); cause == "" {
			s.setAdmitted(c, true)
		}
		return c.admitted
	})
}

func (s *Scheduler) setAdmitted(c *claimant, admitted bool) {
	if c.admitted == admitted {
		return
	}
	n := -1
	if admitted {
		n = 1
	}
	c.admitted, s.changed = admitted, true
	size := c.masterSize.Times(int64(n))
	c.parent.masters, c.user.masters = c.parent.masters.Plus(size), c.user.masters.Plus(size)
	s.allMasters = s.allMasters.Plus(size)
	for q := c.parent; q != nil; q = q.parent {
		q.running += n
	}
	if s.runningByUser[c.user.name] += n; s.runningByUser[c.user.name] == 0 {
		delete(s.runningByUser, c.user.name)
	}
	c.noteActivity()
	c.repost()
}

// barrier returns what keeps a claimant from being admitted, if anything, and the queue whose limit that is.
func (s *Scheduler) barrier(c *claimant) (Cause, *queue) {
	leaf, u := c.parent, c.user
	for q := leaf; q != nil; q = q.parent {
		if q.running >= q.spec.MaxRunning.Value {
			return QueueRunningLimit, q
		}
	}
	if s.runningByUser[u.name] >= s.plan.UserMaxRunning(u.name).Value {
		return UserRunningLimit, leaf
	}
	if none := (resource.Amount{}); c.masterSize == none || s.allMasters == none { // an idle cluster always admits one
		return "", nil
	}
	if cause := s.mastersBarrier(leaf, u, c.masterSize); cause != "" {
		return cause, leaf
	}
	if limited := leaf.spec.MastersShare.Value >= 0; limited && s.allMasters.Plus(c.masterSize).MemoryMB > s.allMastersLimitMB() {
		return ClusterMastersShare, s.root
	}
	return "", nil
}

// mastersBarrier returns which share of a leaf has no room for one more master, if any. The user is nil if it has nothing there.
func (s *Scheduler) mastersBarrier(leaf *queue, u *user, size resource.Amount) Cause {
	switch none := (resource.Amount{}); {
	case size == none, leaf.masters == none: // an idle queue admits one, whatever its share
	case !leaf.masters.Plus(size).FitsIn(s.mastersLimit(leaf)):
		return MastersShare
	case u != nil && u.masters != none && !u.masters.Plus(size).FitsIn(s.userMastersLimit(leaf, u)):
		return UserMastersShare
	}
	return ""
}

// allMastersLimitMB keeps a quarter of the cluster for tasks. Without it the first
// masters of many queues could fill the cluster, and all wait for ever.
func (s *Scheduler) allMastersLimitMB() int64 { return s.cluster.capacity.MemoryMB * 3 / 4 }

// mastersLimit is the masters' share of what the queue deserves or, under Capacity, could have now.
func (s *Scheduler) mastersLimit(q *queue) resource.Amount {
	base := q.share
	if s.plan.Kind != queues.Fair || base.MemoryMB == 0 {
		base = base.Max(q.used.Plus(s.cluster.free).Portion().Min(q.maximum))
	}
	return s.forMasters(base, q)
}

func (s *Scheduler) userMastersLimit(q *queue, u *user) resource.Amount {
	limits := q.spec.Users
	if limits == nil || limits.Factor.Value < 0 {
		return resource.Unlimited
	}
	part := min(max(limits.Least.Value, 1/float64(len(q.users)))*limits.Weight(u.name), 1)
	return s.forMasters(q.guarantee.Times(part*limits.Factor.Value).Min(resource.Unlimited.Portion()), q)
}

// forMasters rounds up to the least container, as Hadoop does.
func (s *Scheduler) forMasters(base resource.Portion, q *queue) resource.Amount {
	if q.spec.MastersShare.Value < 0 {
		return resource.Unlimited
	}
	limit, step := base.Times(q.spec.MastersShare.Value).Rounded(), max(s.limits.Minimum.MemoryMB, 1)
	limit.MemoryMB = (limit.MemoryMB + step - 1) / step * step
	return limit
}

// CheckEntry returns why a user's new application cannot join the leaf at a path
// that the plan allows, or nil.
func (s *Scheduler) CheckEntry(path, userName string) error {
	if limit := s.plan.MaxApps; s.root.apps >= limit.Value {
		return fmt.Errorf("the cluster has %d applications, the most that %s allows", s.root.apps, limit.Setting)
	}
	return s.checkLeaf(path, userName)
}

func (s *Scheduler) checkLeaf(path, userName string) error {
	q, exists := s.nearestQueue(path)
	switch {
	case exists && q.spec.Parent:
		return fmt.Errorf("queue %s holds other queues, not applications", path)
	case !exists && !q.spec.Parent:
		return fmt.Errorf("queue %s holds applications, so %s cannot be made in it", q.path, path)
	case !exists:
		return nil
	}
	limit := q.spec.MaxApps
	if limit.Value < 0 {
		limit.Value = s.plan.MaxApps.Value
		if part := q.guarantee.ShareOf(q.total); part > 0 {
			limit.Value = max(int(float64(limit.Value)*part+epsilon), 1)
		}
	}
	if q.apps >= limit.Value {
		return fmt.Errorf("queue %s has %d applications, the most that %s allows", path, q.apps, limit.Setting)
	}
	if u, users := q.users[userName], q.spec.Users; u != nil && users != nil && users.Factor.Value >= 0 &&
		u.apps >= max(int(min(float64(limit.Value)*users.Least.Value*users.Factor.Value, queues.NoLimit)+epsilon), 1) {
		return fmt.Errorf("%s has %d applications in queue %s, the most that %s and %s allow one user", userName, u.apps, path, limit.Setting, users.Least.Setting)
	}
	return nil
}

// checkAdmitted returns why the leaf at a path would not have admitted a claimant that runs in another, or nil.
func (s *Scheduler) checkAdmitted(c *claimant, path string) error {
	if !c.admitted {
		return nil
	}
	leaf, exists := s.nearestQueue(path)
	for q := leaf; !c.within(q); q = q.parent {
		if limit := q.spec.MaxRunning; q.running >= limit.Value {
			return fmt.Errorf("queue %s runs %d applications, the most that %s allows", q.path, q.running, limit.Setting)
		}
	}
	if u := leaf.users[c.user.name]; exists {
		if cause := s.mastersBarrier(leaf, u, c.masterSize); cause != "" {
			return errors.New(Wait{Reason: s.whyNoMaster(cause, leaf, u)}.String())
		}
	}
	return nil
}

// nearestQueue returns the queue at a path, or else the last that exists on the way there.
func (s *Scheduler) nearestQueue(path string) (q *queue, exists bool) {
	q = s.root
	for _, name := range strings.Split(path, ".")[1:] {
		child := q.child(name)
		if child == nil {
			return q, false
		}
		q = child
	}
	return q, true
}
