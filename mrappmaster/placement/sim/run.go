package sim

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"time"

	"github.com/bobbin/bobbin/mrappmaster/placement"
)

// scheduler is the part of a placement.Placer that a job without faults uses.
type scheduler interface {
	AddNode(now time.Time, node placement.Node)
	AddWorker(now time.Time, id placement.WorkerID, on placement.Node)
	Ready(now time.Time, id placement.WorkerID)
	RemoveWorker(now time.Time, id placement.WorkerID)
	Progress(now time.Time, id placement.WorkerID, score float64)
	Finished(now time.Time, id placement.WorkerID, remoteBytes int64)
	Stopped(now time.Time, id placement.WorkerID)
	Retry(task int, avoid ...string)
	Assign(now time.Time) ([]placement.Decision, time.Time)
	Demand() placement.Demand
}

var epoch = time.Unix(1, 0)

func timeAt(seconds float64) time.Time {
	return epoch.Add(time.Duration(math.Round(seconds * float64(time.Second))))
}

type event struct {
	at float64
	do func()
}

type agenda []event

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)        { *a = append(*a, x.(event)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// outcome is how one job went.
type outcome struct {
	seconds  float64
	nonLocal int // attempts, even if they were killed
}

// run is one job in one world.
type run struct {
	*world
	scheduler scheduler
	random    *rand.Rand
	now       float64
	agenda    agenda
	wake      time.Time // the earliest that is on the agenda

	cluster
	inbound, outbound [][]*attempt // remote reads, by host
	attempts          [][]*attempt // running, by task
	left              int
	nonLocal          int
}

func (w *world) run(s scheduler) outcome {
	r := &run{
		world: w, scheduler: s, random: rand.New(rand.NewPCG(w.seed, 3)), left: w.Maps,
		inbound: make([][]*attempt, w.Nodes), outbound: make([][]*attempt, w.hosts()),
		attempts: make([][]*attempt, w.Maps),
	}
	r.openCluster()
	for r.left > 0 {
		e := heap.Pop(&r.agenda).(event)
		r.now = e.at
		e.do()
	}
	return outcome{r.now, r.nonLocal}
}

func (r *run) after(seconds float64, do func()) { heap.Push(&r.agenda, event{r.now + seconds, do}) }

// assign is the master's turn after an event.
func (r *run) assign() {
	now := timeAt(r.now)
	decisions, wake := r.scheduler.Assign(now)
	for _, d := range decisions {
		switch slot := r.workers[d.Worker]; d.Action {
		case placement.Run:
			r.start(&attempt{slot: slot, task: d.Task, at: r.now})
		case placement.Release:
			r.release(slot)
		case placement.Recall:
			r.after(killTime, func() { r.recall(slot, d.Task) })
		}
	}
	if !wake.IsZero() && (!r.wake.After(now) || wake.Before(r.wake)) {
		r.wake = wake
		r.after(wake.Sub(now).Seconds(), func() {
			r.assign()
			r.allocateSoon()
		})
	}
}
