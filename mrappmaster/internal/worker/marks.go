package worker

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// markLogs says whose the worker's output is from now on. A reducer beside a
// map is only fetching, so the output is then the map's. w.mu must be held.
func (w *worker) markLogs() {
	if r := cmp.Or(w.running[ids.Map], w.running[ids.Reduce]); r != nil {
		w.mark(r.name)
	}
}

func (w *worker) mark(owner string) {
	if owner == w.marked {
		return
	}
	w.marked = owner
	for _, log := range w.logs {
		_, _ = log.Write(logs.Mark(owner)) // a full log disk must not fail a task
	}
}

// logFailure ends an attempt's section of the last log with its error. w.mu must be held.
func (w *worker) logFailure(r *run, err error) {
	if len(w.logs) == 0 {
		return
	}
	w.mark(r.name)
	failure := task.FailureOf(err)
	text := logs.FailureLine(r.name, strings.TrimSuffix(failure.Message, failure.Excerpt))
	if failure.Stack != "" {
		text += fmt.Sprintln(failure.Stack)
	}
	_, _ = io.WriteString(w.logs[len(w.logs)-1], text)
}
