package scheduler

import (
	"fmt"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

// Cause is a kind of reason for waiting. Programs may rely on its text.
type Cause string

// The causes.
const (
	NoNodes             Cause = "no-nodes"
	TooLarge            Cause = "too-large"
	QueueRunningLimit   Cause = "queue-running-limit"
	UserRunningLimit    Cause = "user-running-limit"
	MastersShare        Cause = "masters-share"
	UserMastersShare    Cause = "user-masters-share"
	ClusterMastersShare Cause = "cluster-masters-share"
	QueueMaximum        Cause = "queue-maximum"
	UserLimit           Cause = "user-limit"
	NoRoom              Cause = "no-room"
	Locality            Cause = "locality"
)

// Reason says why something waits.
type Reason struct {
	Cause Cause
	// Detail has the numbers, and Setting is the one to change, if any would help.
	Detail, Setting string
	// Node is the one that the reason is about, if any.
	Node NodeID
}

// Wait is an ask that has not been served, and why.
type Wait struct {
	Count  int64
	Size   resource.Amount
	Master bool
	Reason
}

func (w Wait) String() string {
	why := w.Detail
	if w.Setting != "" {
		why += "; see " + w.Setting
	}
	switch {
	case w.Count == 0:
		return why
	case w.Master:
		return fmt.Sprintf("the master (%v) is waiting: %s", w.Size, why)
	case w.Count == 1:
		return fmt.Sprintf("1 container of %v is waiting: %s", w.Size, why)
	default:
		return fmt.Sprintf("%d containers of %v are waiting: %s", w.Count, w.Size, why)
	}
}

// Waits explains an attempt's open asks after Schedule, most urgent first. Asks
// of one size with one reason are counted together.
func (s *Scheduler) Waits(id ids.AppAttempt) []Wait {
	c := s.claimants[id]
	if c == nil {
		return nil
	}
	var waits []Wait
	position := map[Wait]int{}
	for _, a := range c.open {
		kind := Wait{Size: a.size, Master: a.master, Reason: s.reason(c, a)}
		if _, ok := position[kind]; !ok {
			position[kind] = len(waits)
			waits = append(waits, kind)
		}
		waits[position[kind]].Count += a.total()
	}
	return waits
}

func because(cause Cause, setting, format string, args ...any) Reason {
	return Reason{Cause: cause, Setting: setting, Detail: fmt.Sprintf(format, args...)}
}

func (s *Scheduler) reason(c *claimant, a *ask) Reason {
	if err := s.checkSize(c.parent.spec, c.master, a.size); err != nil {
		return because(TooLarge, "", "%v", err)
	}
	leaf, u := c.parent, c.user
	switch q := c.capping(a.size); {
	case len(s.cluster.nodes) == 0:
		return because(NoNodes, "", "no NodeManager has registered")
	case len(s.cluster.hosts) == 0:
		return because(NoNodes, "", "no node takes containers")
	case !c.admitted:
		return s.whyUnadmitted(c)
	case q != nil:
		for q.parent != nil && q.spec.Maximum.Value.Of(q.parent.maximum) == q.parent.maximum { // the limit is from above
			q = q.parent
		}
		r := because(QueueMaximum, q.spec.Maximum.Setting, "queue %s holds %v, and its maximum is %v", q.path, q.used, q.maximum.Rounded())
		if q.earmarked != (resource.Amount{}) {
			r.Detail += fmt.Sprintf(", with %v reserved", q.earmarked)
		}
		return r
	case leaf.overLimit(u, resource.Amount{}):
		share, setting := leaf.userLimit(u)
		return because(UserLimit, setting, "%s holds %v in queue %s, over the user limit of %v", u.name, u.used, leaf.path, leaf.total.Times(share).Rounded())
	}
	return s.whyUnplaced(c, a)
}

func (s *Scheduler) whyUnadmitted(c *claimant) Reason {
	u := c.user
	cause, q := s.barrier(c)
	switch cause {
	case QueueRunningLimit:
		return because(cause, q.spec.MaxRunning.Setting, "queue %s runs %d of the %d applications that it may", q.path, q.running, q.spec.MaxRunning.Value)
	case UserRunningLimit:
		limit := s.plan.UserMaxRunning(u.name)
		return because(cause, limit.Setting, "%s runs %d of the %d applications that one user may", u.name, s.runningByUser[u.name], limit.Value)
	case ClusterMastersShare:
		return because(cause, "", "other masters hold %d MB, and all together may hold %d MB, three quarters of the cluster", s.allMasters.MemoryMB, s.allMastersLimitMB())
	}
	return s.whyNoMaster(cause, c.parent, u)
}

func (s *Scheduler) whyNoMaster(cause Cause, q *queue, u *user) Reason {
	if cause == UserMastersShare {
		return because(cause, q.spec.MastersShare.Setting, "other masters of %s in queue %s hold %v, and one user's share is %v", u.name, q.path, u.masters, s.userMastersLimit(q, u))
	}
	return because(MastersShare, q.spec.MastersShare.Setting, "other masters in queue %s hold %v, and the masters' share is %v", q.path, q.masters, s.mastersLimit(q))
}

func (s *Scheduler) whyUnplaced(c *claimant, a *ask) Reason {
	cluster := s.cluster
	switch {
	case cluster.place(a, c, anyNode) != nil:
		return because(Locality, "", "it waits up to %v for room on the hosts or racks that it prefers", s.plan.HostWait+s.plan.RackWait)
	case cluster.all.hasRoom(a.size):
		return because(Locality, "", "the nodes with room are blacklisted by the application, or are not among those that it insists on")
	}
	r := because(NoRoom, "", "no node has that much free; in all, %v are free of %v", cluster.free, cluster.capacity)
	for _, held := range s.reservations {
		if n := held.node; n != nil && (held.ask == a || r.Node == (NodeID{}) && a.size.FitsIn(n.free())) {
			r = because(NoRoom, "", "no open node has that much free; %v, with %v free, is reserved for %v of %v", n.ID, n.free(), held.ask.size, held.claimant.id.App)
			r.Node = n.ID
		}
	}
	return r
}
