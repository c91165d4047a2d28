package streaming

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// attempt is one run of a map or a reducer.
type attempt struct {
	*task.Attempt
	*spec
	ctx  context.Context
	env  program.Env
	dirs program.Dirs

	part *split.Part // that a map is reading, or read last
	// idle means that a reducer has no input. What its script prints and reports is discarded.
	idle    bool
	workDir string // made for the first script
	tallies []*tally

	reported      sync.Map // the names of the counters that scripts have reported
	reportedCount atomic.Int64
}

func (a *attempt) engine() engine.Attempt {
	return engine.Attempt{Attempt: a.Attempt, Conf: a.env.Conf, LocalDirs: a.dirs.Local}
}

func (a *attempt) budget() engine.Budget { return engine.NewBudget(a.env.Conf, a.MemoryMB) }

func (a *attempt) close() {
	for _, t := range a.tallies {
		t.publish()
	}
	if a.workDir != "" {
		_ = os.RemoveAll(a.workDir) // the node removes what is left when the job ends
	}
}

// describe adds to a failure the input that was being handled.
func (a *attempt) describe(err error) *task.Failure {
	var input string
	if a.ID.Task.Type == ids.Reduce {
		input = fmt.Sprintf("partition %d of the maps' output", a.ID.Task.Index)
	} else if a.part != nil {
		input = fmt.Sprintf("%s, bytes %d to %d", a.part.Path, a.part.Start, a.part.End)
	}
	failure := task.FailureOf(err)
	failure.Input = cmp.Or(failure.Input, input)
	return failure
}

// permanent is an error that another attempt would meet too.
func permanent(format string, args ...any) error {
	return &task.Failure{Message: fmt.Sprintf(format, args...), Permanent: true}
}

// tally counts records for one goroutine, which cannot afford an atomic addition for each.
type tally struct {
	_            cpu.CacheLinePad
	n, published int64
	cell         *atomic.Int64
	attempt      *attempt
	score        func() float64 // if not nil, how far the attempt has come
	_            cpu.CacheLinePad
}

// tallyBatch is how many records pass between two looks at the rest of the world.
const tallyBatch = 256

func (a *attempt) tally(name counters.Name) *tally {
	t := &tally{cell: a.Counters.Cell(name), attempt: a}
	a.tallies = append(a.tallies, t)
	return t
}

// add counts a record. It fails once the attempt has been killed.
func (t *tally) add() error {
	if t.n++; t.n%tallyBatch != 0 {
		return nil
	}
	return t.attend()
}

func (t *tally) attend() error {
	t.publish()
	if t.score != nil && t.n%(16*tallyBatch) == 0 { // a merge's score visits every run
		t.attempt.Progress.SetScore(t.score())
	}
	return t.attempt.ctx.Err()
}

func (t *tally) publish() {
	t.cell.Add(t.n - t.published)
	t.published = t.n
}
