package scheduler

import (
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

type claimant struct {
	account
	id   ids.AppAttempt
	user *user
	asks map[Key]*ask
	// open holds the asks with a positive total, most urgent first.
	open      []*ask
	blacklist map[string]bool
	// active says that it is admitted and has open asks.
	admitted, active bool

	// granted is the Number of its latest grant.
	granted int64
	grants  []*Grant
	// master is the grant that its master runs in, if there is one.
	master     *Grant
	masterSize resource.Amount

	cooperative bool
	// recalled holds its recalled grants, each with its deadline or zero.
	recalled map[*Grant]time.Time
	churn    churn
	// belowGuarantee and belowShare are since when it has been so, or zero.
	belowGuarantee, belowShare time.Time
	// skipped says that the current round of recalls is done with it.
	skipped bool
}

// Entry is an attempt's place in line.
type Entry struct {
	User string
	// Queue is a path that has passed CheckEntry.
	Queue string
	// A higher Priority goes first, and then a lower Arrival.
	Priority int32
	Arrival  int64
	// Epoch goes into the numbers of its grants.
	Epoch int64
}

// Add enters an attempt. An application has one attempt here at a time.
func (s *Scheduler) Add(id ids.AppAttempt, e Entry) {
	c := &claimant{id: id, asks: map[Key]*ask{}, blacklist: map[string]bool{}, granted: ids.NewContainer(id, e.Epoch, 0).Number}
	c.account = account{owner: c, priority: e.Priority, arrival: e.Arrival, weight: 1}
	s.claimants[id], s.unadmitted = c, append(s.unadmitted, c)
	s.join(c, s.leaf(e.Queue), e.User)
}

func (s *Scheduler) join(c *claimant, leaf *queue, userName string) {
	c.parent, c.user = leaf, leaf.user(userName)
	leaf.claimants = append(leaf.claimants, c)
	s.count(c, 1)
	c.repost()
}

func (s *Scheduler) leave(c *claimant) {
	s.setAdmitted(c, false)
	c.parent.claimants = slices.DeleteFunc(c.parent.claimants, func(other *claimant) bool { return other == c })
	s.count(c, -1)
}

func (s *Scheduler) count(c *claimant, n int) {
	wasInUse := c.parent.apps > 0
	s.era++
	c.user.apps += n
	for q := c.parent; q != nil; q = q.parent {
		q.apps += n
	}
	s.admissible, s.stale = true, s.stale || wasInUse != (c.parent.apps > 0)
}

// Remove cancels an attempt's asks, if it is still here. Its grants stay booked
// until they are released.
func (s *Scheduler) Remove(id ids.AppAttempt) {
	c := s.claimants[id]
	if c == nil {
		return
	}
	for _, a := range slices.Backward(slices.Clone(c.open)) {
		s.edit(c, a, func() { clear(a.anywhere) })
	}
	if !c.admitted {
		s.unadmitted = slices.DeleteFunc(s.unadmitted, func(other *claimant) bool { return other == c })
	}
	if c.cooperative {
		s.cooperating--
	}
	s.leave(c)
	s.tidy(c.parent, c.user)
	delete(s.claimants, id)
}

// Move takes an attempt and its grants to the leaf at a path that the plan allows.
func (s *Scheduler) Move(id ids.AppAttempt, path string) error {
	c := s.claimants[id]
	from, u, admitted := c.parent, c.user, c.admitted
	if from.path == path {
		return nil
	}
	if err := s.checkLeaf(path, u.name); err != nil {
		return err
	}
	if err := s.checkAdmitted(c, path); err != nil {
		return err
	}
	s.leave(c)
	c.carry(-1)
	s.tidy(from, u)
	s.join(c, s.leaf(path), u.name)
	c.carry(1)
	s.setAdmitted(c, admitted)
	s.changed, s.resized = true, true
	return nil
}

// carry adds n times the claimant's account to those of its user and its queues.
func (c *claimant) carry(n int64) {
	used, u := c.used.Times(n), c.user
	u.used, u.containers = u.used.Plus(used), u.containers+n*c.containers
	for _, g := range c.grants {
		if !g.Master {
			u.tasks += n
		}
	}
	c.parent.evenShare = unknownShare
	c.parent.post(func(a *account) {
		a.used, a.containers = a.used.Plus(used), a.containers+n*c.containers
		for _, w := range c.wanted {
			a.want(w.size, n*w.count)
		}
	})
}

// SetPriority changes an attempt's place in line.
func (s *Scheduler) SetPriority(id ids.AppAttempt, priority int32) {
	c := s.claimants[id]
	c.priority, s.admissible, s.changed = priority, true, true
	c.repost()
}

func (c *claimant) within(q *queue) bool {
	for above := c.parent; above != nil; above = above.parent {
		if above == q {
			return true
		}
	}
	return false
}

// Ask replaces rows of an attempt's asks. The requests must have passed Check.
func (s *Scheduler) Ask(id ids.AppAttempt, requests []Request) {
	c := s.claimants[id]
	for _, r := range requests {
		r.Size = r.Size.Max(s.limits.Minimum)
		a := c.ask(r.Key)
		s.edit(c, a, func() { a.set(r) })
	}
}

// AskForMaster follows Add at once, and asks for the attempt's first container
// with requests of one key. It goes to a shunned node only if no other has room.
func (s *Scheduler) AskForMaster(id ids.AppAttempt, requests []Request, shunned []NodeID) {
	s.Ask(id, requests)
	c := s.claimants[id]
	a := c.ask(requests[0].Key)
	a.master, a.shunned, c.masterSize = true, shunned, a.size
}

// Blacklist changes the set of hosts and racks on which an attempt gets nothing.
func (s *Scheduler) Blacklist(id ids.AppAttempt, add, remove []string) {
	c := s.claimants[id]
	for _, place := range add {
		c.blacklist[place], s.changed = true, true
	}
	for _, place := range remove {
		delete(c.blacklist, place)
		s.changed = true
	}
}

// ask returns the ask with this key, or a new one that file will keep.
func (c *claimant) ask(key Key) *ask {
	if a := c.asks[key]; a != nil {
		return a
	}
	return newAsk(key)
}

// edit changes an ask, and brings the claimant's lists and the accounts in line.
func (s *Scheduler) edit(c *claimant, a *ask, change func()) {
	oldSize, oldTotal := a.size, a.total()
	change()
	c.file(a)
	s.changed = true
	if total := a.total(); a.size != oldSize || total != oldTotal {
		c.post(func(acct *account) {
			acct.want(a.size, total)
			acct.want(oldSize, -oldTotal)
		})
	}
}

// file puts an ask that has changed in the lists where it now belongs.
func (c *claimant) file(a *ask) {
	if a.spent() {
		delete(c.asks, a.key)
	} else {
		c.asks[a.key] = a
	}
	i, wasOpen := slices.BinarySearchFunc(c.open, a.key, func(a *ask, key Key) int { return a.key.compare(key) })
	switch total := a.total(); {
	case total > 0 && !wasOpen:
		c.open = slices.Insert(c.open, i, a)
	case total == 0 && wasOpen:
		c.open, a.since = slices.Delete(c.open, i, i+1), time.Time{}
	}
	c.noteActivity()
}

func (c *claimant) noteActivity() {
	switch active := c.admitted && len(c.open) > 0; {
	case active && !c.active:
		c.active, c.user.active = true, c.user.active+1
	case !active && c.active:
		c.active, c.user.active = false, c.user.active-1
		c.belowGuarantee, c.belowShare = time.Time{}, time.Time{}
	}
}

func (c *claimant) ready() bool { return c.active && !c.skipped }

func (c *claimant) match(s *Scheduler, room resource.Amount) (match, bool) {
	for _, a := range c.open {
		if !a.size.FitsIn(room) {
			continue
		}
		if n := s.cluster.place(a, c, s.reach(a)); n != nil {
			return match{c, a, n}, true
		}
	}
	s.passOver(&c.account)
	return match{}, false
}

// capping returns the lowest queue whose maximum leaves no room for size, or nil.
func (c *claimant) capping(size resource.Amount) *queue {
	q := c.parent
	for q != nil && size.FitsIn(q.room()) {
		q = q.parent
	}
	return q
}

// mayHave reports whether the limits allow the claimant one more container.
func (c *claimant) mayHave(size resource.Amount) bool {
	return c.admitted && c.capping(size) == nil && !c.parent.overLimit(c.user, resource.Amount{})
}

// accepts reports whether the claimant would take one of an ask's containers on n, given room.
func (c *claimant) accepts(a *ask, n *node) bool {
	rack := a.racks[n.Rack]
	return n.Usable && !c.shuns(n) && (a.hosts[n.ID.Host].count > 0 || !rack.strict && (rack.count > 0 || !a.anywhere[Anywhere].strict))
}

// couldUse reports whether one of an ask's containers would go on n, once all there but the masters had ended.
func (c *claimant) couldUse(a *ask, n *node) bool {
	return c.accepts(a, n) && a.size.FitsIn(n.Capacity.Minus(n.masters))
}

func (c *claimant) shuns(n *node) bool {
	return len(c.blacklist) > 0 && (c.blacklist[n.ID.Host] || c.blacklist[n.Rack])
}
