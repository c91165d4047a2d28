package sim

import (
	"slices"
	"time"

	"github.com/bobbin/bobbin/mrappmaster/placement"
)

// delay is delay scheduling (Zaharia et al., EuroSys 2010). A job passes up
// slots with no local task. Once it has done so for wait it takes rack-local
// tasks, and after as long again any. Each launch starts the count anew,
// from its own locality.
type delay struct {
	*world
	wait time.Duration
	// trades makes it give back the slots that it passes up, and refuse such
	// grants, as in a shared cluster. Otherwise it keeps them idle.
	trades bool

	level   placement.Locality // of the last launch
	skipped time.Time          // since when it has passed up slots, if it has

	onHost, inRack [][]int // tasks, taken ones included
	all            []int
	taken          []bool
	waiting        int
	waitingOn      []int // by host

	nodeIndex map[string]int
	nodeOf    map[placement.WorkerID]int
	starting  int
	fresh     []placement.WorkerID
	passed    []placement.WorkerID // idle, and with no local task
}

func newDelay(w *world, wait time.Duration, trades bool) *delay {
	d := &delay{
		world: w, wait: wait, trades: trades, waiting: w.Maps, taken: make([]bool, w.Maps),
		onHost: make([][]int, w.hosts()), inRack: make([][]int, w.Racks), waitingOn: make([]int, w.hosts()),
		nodeIndex: map[string]int{}, nodeOf: map[placement.WorkerID]int{},
	}
	for task, holders := range w.holders {
		d.all = append(d.all, task)
		for _, h := range holders {
			d.waitingOn[h]++
			d.onHost[h] = append(d.onHost[h], task)
			d.inRack[w.rackOf(h)] = append(d.inRack[w.rackOf(h)], task)
		}
	}
	return d
}

func (d *delay) AddNode(_ time.Time, node placement.Node) { d.nodeIndex[node.ID] = len(d.nodeIndex) }

func (d *delay) AddWorker(_ time.Time, id placement.WorkerID, on placement.Node) {
	d.nodeOf[id] = d.nodeIndex[on.ID]
	d.starting++
}

func (d *delay) Ready(_ time.Time, id placement.WorkerID) {
	d.starting--
	d.fresh = append(d.fresh, id)
}

func (d *delay) Finished(_ time.Time, id placement.WorkerID, _ int64) { d.fresh = append(d.fresh, id) }
func (*delay) RemoveWorker(time.Time, placement.WorkerID)             {}
func (*delay) Progress(time.Time, placement.WorkerID, float64)        {}
func (*delay) Retry(int, ...string)                                   {}
func (*delay) Stopped(time.Time, placement.WorkerID)                  {}

// allowed is the farthest locality at which the job may launch now.
func (d *delay) allowed(now time.Time) placement.Locality {
	level := d.level
	for at := d.skipped.Add(d.wait); !d.skipped.IsZero() && level < placement.OffRack && !now.Before(at); at = at.Add(d.wait) {
		level++
	}
	return level
}

func (d *delay) skip(now time.Time) {
	if d.skipped.IsZero() {
		d.skipped = now
	}
}

// farthestGrant is how far the ResourceManager may stray from the hosts asked for.
func (d *delay) farthestGrant(now time.Time) placement.Locality {
	if !d.trades {
		return placement.OffRack
	}
	d.skip(now)
	return d.allowed(now)
}

func (d *delay) Assign(now time.Time) (decisions []placement.Decision, wake time.Time) {
	launch := func(id placement.WorkerID, farthest placement.Locality) bool {
		node := d.nodeOf[id]
		for level, tasks := range []*[]int{&d.onHost[node], &d.inRack[d.rackOf(node)], &d.all}[:farthest+1] {
			for len(*tasks) > 0 && d.taken[(*tasks)[0]] {
				*tasks = (*tasks)[1:]
			}
			if len(*tasks) > 0 {
				d.take((*tasks)[0], placement.Locality(level))
				decisions = append(decisions, placement.Decision{Worker: id, Task: (*tasks)[0], Locality: d.level})
				return true
			}
		}
		return false
	}
	for _, id := range d.fresh {
		if !launch(id, d.allowed(now)) {
			d.passed = append(d.passed, id)
		}
	}
	d.fresh = d.fresh[:0]
	if len(d.passed) > 0 {
		d.skip(now)
		if farthest := d.allowed(now); farthest > placement.NodeLocal {
			d.passed = slices.DeleteFunc(d.passed, func(id placement.WorkerID) bool { return launch(id, farthest) })
		}
	}
	if len(d.passed) > 0 {
		d.skip(now)
	}
	if d.trades || d.waiting == 0 {
		for _, id := range d.passed {
			decisions = append(decisions, placement.Decision{Worker: id, Action: placement.Release})
		}
		d.passed = nil
	}
	if level := d.allowed(now); d.waiting > 0 && !d.skipped.IsZero() && level < placement.OffRack {
		wake = d.skipped.Add(d.wait * time.Duration(level-d.level+1))
	}
	return decisions, wake
}

func (d *delay) take(task int, level placement.Locality) {
	d.taken[task], d.level, d.skipped = true, level, time.Time{}
	d.waiting--
	for _, h := range d.holders[task] {
		d.waitingOn[h]--
	}
}

func (d *delay) Demand() placement.Demand {
	demand := placement.Demand{Total: max(0, d.waiting-d.starting-len(d.passed)), Hosts: map[string]int{}, Racks: map[string]int{}}
	for i, node := range d.nodes {
		if demand.Total > 0 && d.waitingOn[i] > 0 {
			demand.Hosts[node.Host] = d.waitingOn[i]
			demand.Racks[node.Rack] += d.waitingOn[i]
		}
	}
	return demand
}
