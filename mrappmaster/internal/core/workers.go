package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// maxLaunchFailures is how many workers in a row may fail to start, on hosts
// that are not blacklisted, before the job gives up.
const maxLaunchFailures = 7

// crew is a job's workers.
type crew struct {
	workers map[ids.Container]*worker
	touched []*worker // those that may have to be offered a reducer or let go

	launchFailures    int // since a worker last became ready
	lastLaunchFailure string
}

type worker struct {
	container ids.Container
	id        placement.WorkerID
	node      *node
	granted   time.Time

	ready    bool
	reduces  bool // it is large enough for a reducer
	offered  bool // the reducers' placer may use it
	recalled bool

	mapSlot, reduceSlot slot
}

type slot struct {
	attempt  *attempt
	enlisted bool // the phase's placer knows the worker
	spare    bool // and has no use for it
}

func (s *slot) unused() bool { return s.attempt == nil && (s.spare || !s.enlisted) }

func (w *worker) slot(kind ids.TaskType) *slot {
	if kind == ids.Map {
		return &w.mapSlot
	}
	return &w.reduceSlot
}

// sorted lists the workers in an order that does not vary from run to run.
func (c *crew) sorted() []*worker {
	return slices.SortedFunc(maps.Values(c.workers), func(a, b *worker) int { return cmp.Compare(a.id, b.id) })
}

func (j *Job) touch(w *worker) { j.crew.touched = append(j.crew.touched, w) }

func (j *Job) touchAll() { j.crew.touched = append(j.crew.touched, j.crew.sorted()...) }

func (e Granted) apply(j *Job) {
	if j.crew.workers[e.Container] != nil {
		return
	}
	n, wanted := j.nodeOf(e.Node), &j.asks.sent[e.Pool].Total
	j.asks.stale, j.asks.resend[e.Pool] = true, true
	if *wanted == 0 || !n.usable() {
		j.emit(Release{e.Container})
		return
	}
	*wanted--
	w := &worker{
		container: e.Container, id: placement.WorkerID(e.Container.Number), node: n, granted: j.now,
		reduces: e.Pool == ReducePool || !j.settings.TwoPools,
	}
	j.crew.workers[w.container] = w
	j.sites.employ(n, w, +1)
	j.enlist(w)
	j.emit(Launch{w.container, j.state == jobPreparing || len(j.reduces.tasks) > 0})
}

// enlist tells the placers of a worker.
func (j *Job) enlist(w *worker) {
	w.mapSlot.enlisted = !w.recalled
	w.reduceSlot.enlisted = !w.recalled && w.reduces && len(j.reduces.tasks) > 0
	for _, p := range j.phases() {
		if w.slot(p.kind).enlisted {
			p.placer.AddWorker(j.now, w.id, w.node.Node)
		}
	}
}

// enlistAll tells new placers of the nodes and workers that came before the plan.
func (j *Job) enlistAll() {
	for _, id := range slices.Sorted(maps.Keys(j.sites.nodes)) {
		j.advertise(j.sites.nodes[id])
	}
	for _, w := range j.crew.sorted() {
		j.enlist(w)
		if w.ready {
			j.maps.placer.Ready(j.now, w.id)
		}
	}
	j.touchAll()
	j.asks.stale = true
}

// delist keeps a phase's placer from using a worker again.
func (j *Job) delist(p *phase, w *worker) {
	p.placer.RemoveWorker(j.now, w.id)
	w.slot(p.kind).enlisted = false
	j.asks.stale = true
}

func (e WorkerReady) apply(j *Job) {
	w := j.crew.workers[e.Container]
	if w == nil || w.ready {
		return
	}
	w.ready = true
	if e.Shuffle != "" {
		w.node.shuffle = e.Shuffle
	}
	if j.crew.launchFailures > 0 {
		j.crew.launchFailures, j.asks.stale = 0, true
	}
	j.maps.placer.Ready(j.now, w.id)
	j.touch(w)
}

// vacate frees the slot of an attempt that has just stopped running.
func (j *Job) vacate(a *attempt) {
	w, p := a.worker, a.task.phase
	w.slot(p.kind).attempt, a.worker, a.complaints, a.stacks = nil, nil, nil, ""
	j.summary.Counters.Add(p.millis, j.now.Sub(a.started).Milliseconds())
	if a.state == attemptSucceeded || a.state == attemptCommitting {
		p.placer.Finished(j.now, w.id, a.counters.Get(counters.RemoteReadBytes))
	} else {
		p.placer.Stopped(j.now, w.id)
	}
	if a.task.state == taskWaiting {
		j.requeue(a.task) // the placer would not while this attempt ran
	}
	if w.recalled {
		j.delist(p, w)
	}
	j.touch(w)
}

func (e Recalled) apply(j *Job) {
	w := j.crew.workers[e.Container]
	if w == nil || w.recalled {
		return
	}
	w.recalled = true
	for _, p := range j.phases() {
		if w.slot(p.kind).attempt == nil {
			j.delist(p, w)
		}
	}
	j.touch(w)
}

// dismiss gives a worker's container back, and kills whatever it runs.
func (j *Job) dismiss(w *worker, reason string) {
	delete(j.crew.workers, w.container)
	j.sites.employ(w.node, w, -1)
	if w.offered {
		w.node.offered--
	}
	j.emit(Release{w.container})
	for _, p := range j.phases() {
		if a := w.slot(p.kind).attempt; a != nil {
			j.kill(a, attemptVanished, reason)
		}
		j.delist(p, w)
	}
}

// failRunning fails an attempt whose Runner has not returned, so its worker has to go.
func (j *Job) failRunning(a *attempt, failure task.Failure) {
	w := a.worker
	j.fail(a, attemptErred, failure)
	j.dismiss(w, fmt.Sprintf("it shared a worker with %s, which failed", a.id))
}

func (e WorkerGone) apply(j *Job) {
	w := j.crew.workers[e.Container]
	switch {
	case w == nil:
	case e.Crashed && !w.ready:
		j.failLaunch(w, e.Cause)
	case e.Crashed && w.suspect() != nil:
		j.failRunning(w.suspect(), task.Failure{Message: e.Cause})
	default:
		j.dismiss(w, e.Cause)
	}
}

// suspect returns the attempt to blame for a crash. A reducer runs the user's code only once it has fetched.
func (w *worker) suspect() *attempt {
	mapper, reducer := w.mapSlot.attempt, w.reduceSlot.attempt
	if mapper == nil || reducer != nil && !reducer.fetched.IsZero() {
		return reducer
	}
	return mapper
}

func (j *Job) failLaunch(w *worker, cause string) {
	j.dismiss(w, cause)
	if w.node.usable() {
		j.crew.launchFailures++
		j.blameHost(w.node.host)
	}
	j.crew.lastLaunchFailure = fmt.Sprintf("%s on %s: %s", w.container, w.node.Host, cause)
}

// checkLaunches fails a job that needs workers and cannot start any.
func (j *Job) checkLaunches() {
	if c := &j.crew; c.launchFailures >= maxLaunchFailures && len(c.workers) == 0 {
		j.doom(journal.Failed, fmt.Sprintf("%d workers in a row failed to start; the last was %s", c.launchFailures, c.lastLaunchFailure), nil)
	}
}
