// Package historytest makes up journals, of jobs that would take too long or too many machines to run.
package historytest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Submitted is when every story's job was submitted. Its other times are in seconds from then.
var Submitted = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// At converts a story's time.
func At(seconds float64) time.Time {
	return Submitted.Add(time.Duration(seconds * float64(time.Second)))
}

// Story is the events of one job, in any order.
type Story struct {
	ID     ids.Job
	Events []journal.Event
	tries  map[ids.Task]int32
}

// Begin returns the story of a job whose master has planned it at once.
func Begin(id ids.Job, user string, at float64, maps, reducers int) *Story {
	s := &Story{ID: id, tries: map[ids.Task]int32{}}
	plan := &task.Plan{Reducers: reducers}
	for i := range maps {
		plan.Splits = append(plan.Splits, task.Split{Label: fmt.Sprintf("hdfs://nn/in/part-%05d:0+134217728", i)})
	}
	s.Add(at, journal.Event{MasterStarted: &journal.MasterStarted{
		Container: s.Container(0), Host: "node0", Name: "story", Queue: "default", User: user, Submitted: Submitted,
	}})
	s.Add(at, journal.Event{Planned: plan})
	return s
}

// Container returns the id of a worker's container.
func (s *Story) Container(worker int) ids.Container {
	return ids.Container{Attempt: ids.AppAttempt{App: s.ID.App(), Seq: 1}, Number: int64(worker + 1)}
}

// Add adds an event.
func (s *Story) Add(at float64, event journal.Event) {
	event.Time = At(at)
	s.Events = append(s.Events, event)
}

// Run is an attempt. Each host has four workers.
type Run struct {
	Worker            int
	From, Fetched, To float64 // with To 0 it has not ended
	Locality          journal.Locality
	Backup, Swapped   bool
	Failure           string // it succeeds unless there is one
	Counters          map[counters.Name]int64
	HeavyKeys         []task.HeavyKey
}

// Run adds a task's next attempt.
func (s *Story) Run(kind ids.TaskType, index int, r Run) ids.TaskAttempt {
	t := ids.Task{Job: s.ID, Type: kind, Index: int32(index)}
	id, host := ids.TaskAttempt{Task: t, Seq: s.tries[t]}, fmt.Sprintf("node%d", r.Worker/4)
	s.tries[t]++
	s.Add(r.From, journal.Event{AttemptStarted: &journal.AttemptStarted{
		Attempt: id, Container: s.Container(r.Worker + 1), Host: host, Locality: r.Locality, Backup: r.Backup, Swapped: r.Swapped,
	}})
	ended := &journal.AttemptEnded{Attempt: id, State: journal.Succeeded, Counters: counters.Values{}, HeavyKeys: r.HeavyKeys}
	for name, value := range r.Counters {
		ended.Counters.Add(name, value)
	}
	if r.Fetched > 0 {
		ended.Fetched = At(r.Fetched)
	}
	if r.Failure != "" {
		ended.State, ended.Failure = journal.Failed, &journal.Failure{Attempt: id, Host: host, Message: r.Failure}
	}
	if r.To > 0 {
		s.Add(r.To, journal.Event{AttemptEnded: ended})
	}
	return id
}

// Finish ends the job.
func (s *Story) Finish(at float64, state journal.State) {
	s.Add(at, journal.Event{Finished: &journal.Summary{Job: s.ID, State: state, Times: journal.Times{Finished: At(at)}}})
}

// Write replaces the journal in a directory on the local disk.
func (s *Story) Write(dir string) error {
	slices.SortStableFunc(s.Events, func(a, b journal.Event) int { return a.Time.Compare(b.Time) })
	text := bytes.NewBufferString(fmt.Sprintf("{\"Version\":%d}\n", journal.Version))
	for _, event := range s.Events {
		if err := event.Encode(text); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "journal-1-1.jsonl"), text.Bytes(), 0o600)
}
