// Package ids holds Hadoop's identifiers as comparable values.
//
// An application has attempts, and an attempt has containers. A MapReduce job
// is an application under another name: it has tasks, and a task has attempts.
// Every id prints as Hadoop prints it, and its Parse function accepts only that
// spelling, so a parsed id is safe to use as a path component.
package ids

import (
	"fmt"
	"strconv"
)

// Application identifies an application by the start time of the
// ResourceManager that accepted it, in milliseconds, and a sequence number.
type Application struct {
	ClusterTime int64
	Seq         int32
}

func (a Application) String() string { return "application_" + a.suffix() }

func (a Application) suffix() string { return string(a.appendTo(nil)[1:]) }

func (a Application) appendTo(text []byte) []byte {
	return appendField(appendField(text, a.ClusterTime, 1), int64(a.Seq), 4)
}

// appendField is Appendf with "_%0*d", which is too slow for jobs of many tasks.
func appendField(text []byte, n int64, width int) []byte {
	digits := strconv.AppendInt(make([]byte, 0, 20), n, 10)
	return append(append(text, "_000000"[:1+max(width-len(digits), 0)]...), digits...)
}

// Job returns the application's id as MapReduce spells it.
func (a Application) Job() Job { return Job(a) }

// AppAttempt identifies one run of an application's master. Seq starts at 1.
type AppAttempt struct {
	App Application
	Seq int32
}

func (a AppAttempt) String() string { return fmt.Sprintf("appattempt_%s_%06d", a.App.suffix(), a.Seq) }

// Container identifies a container. The low 40 bits of Number count an
// attempt's containers from 1; the bits above hold the ResourceManager's epoch.
type Container struct {
	Attempt AppAttempt
	Number  int64
}

const containerSeqBits = 40

// NewContainer returns the id of an attempt's seq-th container.
func NewContainer(attempt AppAttempt, epoch, seq int64) Container {
	return Container{attempt, epoch<<containerSeqBits | seq}
}

// Epoch is how often the ResourceManager had restarted when it granted the container.
func (c Container) Epoch() int64 { return c.Number >> containerSeqBits }

// Seq is the container's number within its attempt.
func (c Container) Seq() int64 { return c.Number & (1<<containerSeqBits - 1) }

func (c Container) String() string {
	epoch := ""
	if c.Epoch() > 0 {
		epoch = fmt.Sprintf("e%02d_", c.Epoch())
	}
	return fmt.Sprintf("container_%s%s_%02d_%06d", epoch, c.Attempt.App.suffix(), c.Attempt.Seq, c.Seq())
}

// Job identifies a MapReduce job.
type Job Application

func (j Job) String() string { return "job_" + j.App().suffix() }

// App returns the job's id as YARN spells it.
func (j Job) App() Application { return Application(j) }

// TaskType tells maps from reducers. Its value is the letter in a task's id.
type TaskType byte

// The two types of task.
const (
	Map    TaskType = 'm'
	Reduce TaskType = 'r'
)

func (t TaskType) String() string {
	if t == Map {
		return "map"
	}
	return "reduce"
}

// Task identifies a task. Index counts a job's tasks of one type from 0.
type Task struct {
	Job   Job
	Type  TaskType
	Index int32
}

func (t Task) String() string { return string(t.appendTo([]byte("task"))) }

func (t Task) appendTo(text []byte) []byte {
	return appendField(append(t.Job.App().appendTo(text), '_', byte(t.Type)), int64(t.Index), 6)
}

// TaskAttempt identifies one run of a task. Seq starts at 0.
type TaskAttempt struct {
	Task Task
	Seq  int32
}

func (a TaskAttempt) String() string {
	text := append(make([]byte, 0, 64), "attempt"...)
	return string(appendField(a.Task.appendTo(text), int64(a.Seq), 1))
}
