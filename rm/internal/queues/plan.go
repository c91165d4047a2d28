// Package queues reads the files of Hadoop's Capacity and Fair schedulers into
// one form, the [Plan], which the scheduler carries out.
//
// A plan is a tree of queues, and rules that place a submission in one. A queue
// is declared, or is created on demand by the queue above it. Its path joins the
// names from "root" with dots. Applications run in leaves.
//
// A plan never changes once it has been read, and is whole: a file with any fault
// gives an error and no plan. Each limit carries the name of its setting, so that
// whoever waits because of it can be told what to change.
package queues

import (
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

// Kind is one of Hadoop's schedulers, by the name of its class.
type Kind string

// The schedulers.
const (
	Capacity Kind = "CapacityScheduler"
	Fair     Kind = "FairScheduler"
	FIFO     Kind = "FifoScheduler"
)

// Plan is how a cluster is to be shared.
type Plan struct {
	Kind Kind
	Root *Queue
	// MaxApps bounds the applications that have not ended.
	MaxApps Limit[int]
	// UserMaxRunning bounds a user's running applications in all queues together.
	UserMaxRunning func(user string) Limit[int]
	// HostWait is how long an ask waits for its hosts, and RackWait how much longer for its racks.
	HostWait, RackWait time.Duration
	Preemption         Preemption
	// UsesGroups says that placement or an access control list needs users' groups.
	UsesGroups bool
	// Ignored names the settings in the file that have no effect.
	Ignored []string

	checksAccess bool
	place        func(Submission) (path string, err error)
}

// Preemption says when containers are killed for the sake of an application that starves.
type Preemption struct {
	Enabled bool
	// WithinQueue allows it between applications of one queue.
	WithinQueue bool
	// Grace is the time from the warning to the kill.
	Grace time.Duration
	// Tolerance is the fraction by which a queue may safely exceed its share.
	Tolerance float64
	// MinUtilization is the share of the cluster that must be in use.
	MinUtilization float64
}

// Limit is a value and the setting that changes it.
type Limit[T any] struct {
	Value   T
	Setting string
}

const (
	// Never is a timeout that does not pass.
	Never = time.Duration(math.MaxInt64)
	// NoLimit is a count that is not reached.
	NoLimit = math.MaxInt32
)

// Order is how a queue chooses among its members. Among applications, a higher priority always goes first.
type Order string

// The orders.
const (
	// ByArrival serves the oldest.
	ByArrival Order = "fifo"
	// ByMemory serves those below their guarantee, and then the one with least memory for its weight.
	ByMemory Order = "fair"
	// ByDominantShare is ByMemory for whichever resource a member has more of.
	ByDominantShare Order = "drf"
	// ByUtilization serves the queue that uses least of its guarantee.
	ByUtilization Order = "utilization"
)

// Queue is the settings of one queue.
type Queue struct {
	Name     string
	Children []*Queue
	// Parent says that it holds queues, though there may be none yet.
	Parent bool
	// Created says that it is not declared, and lasts only while it is in use.
	Created bool
	Stopped Limit[bool]
	Order   Order

	// Guarantee is Capacity's capacity, of the parent's, and Fair's minResources.
	Guarantee Size
	// Weight divides among siblings what their guarantees leave (Capacity), or all of the parent's share (Fair).
	Weight float64
	// Priority ranks it among siblings that are on the same side of their guarantees.
	Priority int32
	// Maximum is of the parent's maximum (Capacity), or of the cluster (Fair).
	Maximum      Limit[Size]
	MaxContainer Limit[resource.Amount]

	// MastersShare is the part of the queue that masters may hold. A negative one is no limit.
	MastersShare Limit[float64]
	// Users is nil if one user may have the whole queue.
	Users *UserLimits
	// Applications beyond MaxRunning wait, and those beyond MaxApps are refused.
	// A negative MaxApps is the queue's guaranteed part of the plan's.
	MaxRunning, MaxApps Limit[int]
	DefaultPriority     int32

	// Submit and Administer hold for the queues below, too.
	Submit, Administer Limit[access.List]
	Starvation         Starvation
	// Protected says that its containers are never killed for another's sake.
	Protected bool

	// ranksByPriority says that its children have a Priority.
	ranksByPriority bool
	// create returns the settings of a child that is not declared, or nil if there may be none.
	create func(name string, parent bool) *Queue
}

// UserLimits divide a leaf among its users.
type UserLimits struct {
	// Least is the part of the queue that a user may hold however many others wait.
	Least Limit[float64]
	// Factor is the multiple of the queue's guarantee that a user may hold. A negative one is no limit.
	Factor  Limit[float64]
	Weights map[string]float64
}

// Weight multiplies a user's limit.
func (l *UserLimits) Weight(user string) float64 {
	if weight, ok := l.Weights[user]; ok {
		return weight
	}
	return 1
}

// Starvation says when an application's want justifies preemption.
type Starvation struct {
	// BelowGuarantee is how long its queue may stay below its guarantee.
	BelowGuarantee time.Duration
	// BelowShare is how long it may hold less than Threshold times its share.
	BelowShare time.Duration
	Threshold  float64
}

// Size is a fixed amount plus fractions of some whole.
type Size struct {
	Fixed, Fractions resource.Portion
	// MemoryOnly says that vcores go with the fixed memory, in the whole's proportion.
	MemoryOnly bool
}

func fraction(f float64) Size { return Size{Fractions: resource.Portion{MemoryMB: f, VCores: f}} }

// Of returns the size as a part of whole.
func (s Size) Of(whole resource.Portion) resource.Portion {
	if s.MemoryOnly {
		s.Fractions.VCores = s.Fixed.Over(whole).MemoryMB
	}
	return s.Fixed.Plus(resource.Portion{MemoryMB: s.Fractions.MemoryMB * whole.MemoryMB, VCores: s.Fractions.VCores * whole.VCores})
}

// newQueue returns a queue with no limits.
func newQueue(name string) *Queue {
	return &Queue{
		Name: name, Order: ByArrival,
		Maximum:      Limit[Size]{Value: fraction(1)},
		MaxContainer: Limit[resource.Amount]{Value: resource.Unlimited},
		MastersShare: Limit[float64]{Value: -1},
		MaxRunning:   Limit[int]{Value: NoLimit},
		MaxApps:      Limit[int]{Value: NoLimit},
		Starvation:   Starvation{BelowGuarantee: Never, BelowShare: Never},
	}
}

// Log says that the plan is in force, and what in its file has no effect.
func (p *Plan) Log(log *slog.Logger) {
	log.Info("queues loaded", "scheduler", p.Kind, "preemption", p.Preemption.Enabled)
	if len(p.Ignored) > 0 {
		log.Warn("these scheduler settings have no effect", "settings", strings.Join(p.Ignored, ", "))
	}
}
