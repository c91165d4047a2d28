package mrappmaster

import (
	"errors"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// maxChores is how many task commits and aborts may be in flight, to spare the NameNode.
const maxChores = 32

func (m *master) commitTask(attempt ids.TaskAttempt) {
	m.chores <- struct{}{}
	defer func() { <-m.chores }()
	if err := m.Committer.CommitTask(m.ctx, attempt); !m.replaced(err) {
		m.handle(core.TaskCommitted{Attempt: attempt, Err: err})
	}
}

func (m *master) abortTask(attempt ids.TaskAttempt) {
	m.chores <- struct{}{}
	defer func() { <-m.chores }()
	m.handle(core.TaskAborted{Attempt: attempt, Err: m.Committer.AbortTask(m.ctx, attempt)})
}

func (m *master) commitJob(summary journal.Summary) {
	var err error
	switch {
	case m.legacy.Finished:
	case m.legacy.Decided != nil:
		err = m.Committer.ResumeCommit(m.ctx)
	default:
		if err := m.journal.Decide(m.ctx, summary); err != nil {
			// The decision may or may not stand. The next master can tell.
			m.giveUp(because("beginning the job's commit", err))
			return
		}
		err = m.Committer.CommitJob(m.ctx)
	}
	if !m.replaced(err) {
		m.handle(core.JobCommitted{Err: err})
	}
}

// abortJob goes ahead without the journal if need be, for a full or broken file
// system may be the very cause that the user has to hear of.
func (m *master) abortJob(summary journal.Summary) {
	if m.legacy.Finished {
		m.handle(core.JobAborted{})
		return
	}
	if err := m.journal.Decide(m.ctx, summary); errors.Is(err, journal.ErrFenced) {
		m.giveUp(err)
		return
	} else if err != nil {
		m.unbound = true
		m.Log.Error("the journal does not record the job's abort", "error", err)
	}
	if err := m.Committer.AbortJob(m.ctx); !m.replaced(err) {
		m.handle(core.JobAborted{Err: err})
	}
}

// replaced reports whether the committer's error comes of a later master's taking over. If so, this one gives up.
func (m *master) replaced(err error) bool {
	if err == nil || !m.journal.Fenced(m.ctx) {
		return false
	}
	m.giveUp(journal.ErrFenced)
	return true
}
