package scheduler

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

type queue struct {
	account
	spec  *queues.Queue
	order queues.Order
	path  string
	// A queue has children or claimants, which are its members.
	children  []*queue
	claimants []*claimant
	// waiting holds the members that are ready, by rank.
	waiting []*account
	// apps counts the claimants at and below it, and running those that are admitted.
	apps, running int

	sizes
	userBook
}

func (s *Scheduler) newQueue(parent *queue, spec *queues.Queue) *queue {
	s.queuesMade++
	s.stale = true
	q := &queue{spec: spec, order: spec.Order, path: spec.Name, userBook: userBook{users: map[string]*user{}}}
	q.account = account{parent: parent, owner: q, arrival: s.queuesMade}
	if parent != nil {
		q.path = parent.path + "." + spec.Name
	}
	return q
}

func (q *queue) members() iter.Seq[*account] {
	return func(yield func(*account) bool) {
		for _, child := range q.children {
			if !yield(&child.account) {
				return
			}
		}
		for _, c := range q.claimants {
			if !yield(&c.account) {
				return
			}
		}
	}
}

// walk visits q and the queues below it, parents first.
func (q *queue) walk(visit func(*queue)) {
	visit(q)
	for _, child := range q.children {
		child.walk(visit)
	}
}

func (q *queue) child(name string) *queue {
	if i := slices.IndexFunc(q.children, func(child *queue) bool { return child.spec.Name == name }); i >= 0 {
		return q.children[i]
	}
	return nil
}

func (q *queue) idle() bool { return q.apps == 0 && q.containers == 0 }

// room is what the queue's own maximum leaves.
func (q *queue) room() resource.Amount { return q.ceiling.Beyond(q.used.Plus(q.earmarked)) }

// roomWithinMaximums is what its own maximum and those above it leave.
func (q *queue) roomWithinMaximums() resource.Amount {
	if q.parent == nil {
		return q.room()
	}
	return q.room().Min(q.parent.roomWithinMaximums())
}

func (q *queue) ready() bool { return len(q.waiting) > 0 }

func (q *queue) match(s *Scheduler, room resource.Amount) (match, bool) {
	own := q.room()
	if !q.wanted.has(func(size resource.Amount) bool { return size.FitsIn(own) }) {
		s.limited = append(s.limited, q)
		return match{}, false
	}
	room = room.Min(own)
	if !q.wanted.has(func(size resource.Amount) bool { return size.FitsIn(room) && s.cluster.all.hasRoom(size) }) {
		s.passOver(&q.account)
		return match{}, false
	}
	limited := true
	for _, a := range q.waiting {
		if c, ok := a.owner.(*claimant); ok && q.overLimit(c.user, resource.Amount{}) {
			continue
		}
		limited = false
		if found, ok := a.owner.match(s, room); ok {
			return found, true
		}
	}
	if limited {
		s.limited = append(s.limited, q)
	}
	return match{}, false
}

// park takes the queue out of the loop, and with it each queue above that has no other member waiting.
func (q *queue) park() {
	for q.parked = true; q.parent != nil; q = q.parent {
		q.relist()
	}
}

// leaf returns the leaf at a path that has passed CheckEntry, and creates it if need be.
func (s *Scheduler) leaf(path string) *queue {
	q, names := s.root, strings.Split(path, ".")[1:]
	for i, name := range names {
		child := q.child(name)
		if child == nil {
			child = s.newQueue(q, q.spec.Child(name, i+1 < len(names)))
			q.children = append(q.children, child)
		}
		q = child
	}
	return q
}

// Plan returns the plan in force.
func (s *Scheduler) Plan() *queues.Plan { return s.plan }

// SetPlan changes the plan, or nothing if an application would be left with no queue.
func (s *Scheduler) SetPlan(plan *queues.Plan) error {
	var faults []error
	s.root.walk(func(q *queue) {
		if _, err := plan.Lineage(q.path); len(q.claimants) > 0 && err != nil {
			faults = append(faults, fmt.Errorf("%s has applications, %v among them, so it must remain a leaf queue until they have ended or moved", q.path, q.claimants[0].id.App))
		}
	})
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	s.plan, s.stale = plan, true
	s.adopt(s.root, plan.Root)
	return nil
}

// adopt gives a subtree new settings. Accounts stay with the queues that keep their paths.
func (s *Scheduler) adopt(q *queue, spec *queues.Queue) {
	old := map[string]*queue{}
	for _, child := range q.children {
		old[child.spec.Name] = child
	}
	specs := slices.Clone(spec.Children)
	for _, child := range q.children {
		if created := spec.Child(child.spec.Name, child.spec.Parent); created != nil && created.Created {
			specs = append(specs, created)
		}
	}
	q.spec, q.order, q.children = spec, spec.Order, nil
	for _, childSpec := range specs {
		child := old[childSpec.Name]
		if child == nil {
			child = s.newQueue(q, childSpec)
		}
		s.adopt(child, childSpec)
		q.children = append(q.children, child)
	}
}

// QueueInfo describes a queue and those below it.
type QueueInfo struct {
	Path string
	*queues.Queue
	// Share is the guarantee under Capacity, and the present fair share under Fair.
	Guaranteed, Share, Ceiling resource.Portion
	Used, Pending, Reserved    resource.Amount

	Containers, PendingContainers, ReservedContainers int64
	Below                                             []QueueInfo
}

// Subtree lists a queue and all below it, parents first.
func (q QueueInfo) Subtree() []QueueInfo {
	all := []QueueInfo{q}
	for _, child := range q.Below {
		all = append(all, child.Subtree()...)
	}
	return all
}

// Capacity is the size of the usable nodes together.
func (s *Scheduler) Capacity() resource.Amount { return s.cluster.capacity }

// Queues describes the tree of queues from its root, after Schedule.
func (s *Scheduler) Queues() QueueInfo { return s.describe(s.root) }

func (s *Scheduler) describe(q *queue) QueueInfo {
	info := QueueInfo{
		Path: q.path, Queue: q.spec, Guaranteed: q.guarantee, Share: q.share, Ceiling: q.maximum,
		Used: q.used, Pending: q.pending, Containers: q.containers,
	}
	for _, w := range q.wanted {
		info.PendingContainers += w.count
	}
	for _, r := range s.reservations {
		if r.claimant.within(q) {
			info.Reserved, info.ReservedContainers = info.Reserved.Plus(r.ask.size), info.ReservedContainers+1
		}
	}
	for _, child := range q.children {
		info.Below = append(info.Below, s.describe(child))
	}
	return info
}
