package sim

import (
	"math"
	"slices"
)

// attempt is a map that is running.
type attempt struct {
	slot   *slot
	task   int
	source int // the host that it reads from

	done, at, rate float64 // it had done so much at that time, and does so much more a second
	version        int     // changes when its end does
}

func (a *attempt) isRemote() bool { return a.source != a.slot.node }

func (a *attempt) doneBy(now float64) float64 { return min(1, a.done+a.rate*(now-a.at)) }

func (r *run) start(a *attempt) {
	r.attempts[a.task] = append(r.attempts[a.task], a)
	node := a.slot.node
	if a.source = r.sourceFor(a.task, node); !a.isRemote() {
		r.retime(a)
	} else {
		r.nonLocal++
		r.inbound[node] = append(r.inbound[node], a)
		r.outbound[a.source] = append(r.outbound[a.source], a)
		r.retimeNeighbors(a)
	}
	r.report(a, firstReport)
}

// A worker reports after firstReport seconds, then ever less often up to lastReport.
const firstReport, lastReport = 0.2, 1.0

func (r *run) report(a *attempt, interval float64) {
	r.after(interval, func() {
		if slices.Contains(r.attempts[a.task], a) {
			r.scheduler.Progress(timeAt(r.now), a.slot.worker, math.Pow(a.doneBy(r.now), r.bend[a.task]))
			r.assign()
			r.report(a, min(interval*1.5, lastReport))
		}
	})
}

// sourceFor picks a replica as the NameNode does: the nearest, by lot among equals.
func (r *run) sourceFor(task, node int) int {
	holders := r.holders[task]
	if slices.Contains(holders, node) {
		return node
	}
	if near := slices.DeleteFunc(slices.Clone(holders), func(h int) bool { return r.rackOf(h) != r.rackOf(node) }); len(near) > 0 {
		holders = near
	}
	return holders[r.random.IntN(len(holders))]
}

func (r *run) retimeNeighbors(a *attempt) {
	for _, other := range slices.Concat(r.inbound[a.slot.node], r.outbound[a.source]) {
		r.retime(other)
	}
}

// retime sets an attempt's rate from the links' present load, and its end.
func (r *run) retime(a *attempt) {
	node := a.slot.node
	seconds := r.cost[a.task] * r.slowness[node]
	if a.isRemote() {
		transfer := float64(r.splits[a.task].Size) / r.Link * float64(max(len(r.inbound[node]), len(r.outbound[a.source])))
		if r.rackOf(a.source) != r.rackOf(node) {
			transfer *= 2
		}
		seconds = max(seconds, transfer) + min(seconds, transfer)/10
	}
	if a.rate == 1/seconds {
		return
	}
	a.done, a.at, a.rate = a.doneBy(r.now), r.now, 1/seconds
	a.version++
	version := a.version
	r.after((1-a.done)*seconds, func() {
		if a.version == version {
			r.finish(a)
		}
	})
}

func (r *run) finish(winner *attempt) {
	var remoteBytes int64
	if winner.isRemote() {
		remoteBytes = r.splits[winner.task].Size
	}
	r.left--
	r.scheduler.Finished(timeAt(r.now), winner.slot.worker, remoteBytes)
	r.endAttempts(winner.task)
	r.assign()
}

// killTime is the seconds that a recalled attempt takes to stop.
const killTime = 0.02

func (r *run) recall(s *slot, task int) {
	if running := r.attempts[task]; len(running) == 1 && running[0].slot == s {
		r.endAttempts(task)
		r.scheduler.Retry(task)
		r.assign()
		r.allocateSoon()
	}
}

func (r *run) endAttempts(task int) {
	for _, a := range r.attempts[task] {
		r.scheduler.Stopped(timeAt(r.now), a.slot.worker)
		if node := a.slot.node; a.isRemote() {
			is := func(other *attempt) bool { return other == a }
			r.inbound[node] = slices.DeleteFunc(r.inbound[node], is)
			r.outbound[a.source] = slices.DeleteFunc(r.outbound[a.source], is)
			r.retimeNeighbors(a)
		}
		a.version++
	}
	r.attempts[task] = nil
}
