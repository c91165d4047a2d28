package core

import (
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// maxFailuresShown bounds the failures that are kept for clients. The journal has them all.
const maxFailuresShown = 1000

// Progress returns how far the maps and the reducers have come.
func (j *Job) Progress() (maps, reduces task.Phase) { return j.progress(j.maps), j.progress(j.reduces) }

func (j *Job) progress(p *phase) task.Phase {
	phase := task.Phase{Total: len(p.tasks), Done: p.done(), Running: p.count[taskRunning] + p.count[taskSettling], Waiting: p.count[taskWaiting]}
	if !j.doomed() {
		phase.Done += p.count[taskKilled] // reruns that proved needless
	}
	best := map[*taskRecord]float64{}
	for _, w := range j.crew.workers {
		if a := w.slot(p.kind).attempt; a != nil && a.state == attemptRunning {
			best[a.task] = max(best[a.task], a.score)
		}
	}
	work := float64(phase.Done + p.count[taskSettling])
	for _, score := range best {
		work += score
	}
	if phase.Total > 0 {
		phase.Score = work / float64(phase.Total)
	}
	return phase
}

// Failures returns the attempts' failures so far, oldest first. Later calls only add to the list.
func (j *Job) Failures() []journal.Failure { return j.failures }

func (j *Job) summarize() journal.Summary {
	summary := j.summary
	summary.Times.Finished = j.now
	summary.Counters = counters.Values{}
	summary.Counters.Merge(j.summary.Counters)
	if swaps := j.maps.placer.Swaps(); swaps > 0 {
		summary.Counters.Add(counters.Swaps, int64(swaps))
	}
	totals := make([]int64, len(j.names.list))
	for _, p := range j.phases() {
		for i := range p.tasks {
			for number, value := range p.tasks[i].counters.all {
				totals[number] += value
			}
		}
	}
	for i, name := range j.names.list {
		summary.Counters.Add(name, totals[i])
	}
	return summary
}
