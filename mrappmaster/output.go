package mrappmaster

import (
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// maxChores is how many task commits and aborts may be in flight, to spare the NameNode.
const maxChores = 32

// prepare takes the job over, sets up its output and plans it. The first master
// has nothing to learn from earlier ones, so it does all three at once.
func (m *master) prepare() {
	var steps errgroup.Group
	takeOver := func() (err error) {
		m.legacy, err = m.journal.TakeOver(m.ctx)
		return err
	}
	if m.container.Attempt.Seq == 1 {
		steps.Go(takeOver)
	} else if err := takeOver(); err != nil {
		m.giveUp(err)
		return
	} else if m.legacy.Decided != nil {
		m.handle(core.Inherited{Summary: *m.legacy.Decided})
		return
	} else if past := m.recall(); past.Planned() {
		m.resume(past)
		return
	}
	var plan task.Plan
	steps.Go(func() error {
		// Before that a kill cannot reach this master, which would leave what it had made.
		select {
		case <-m.registered:
			return because("setting up the job's output", m.Committer.SetupJob(m.ctx))
		case <-m.ctx.Done():
			return m.ctx.Err()
		}
	})
	steps.Go(func() (err error) {
		select {
		case cluster := <-m.cluster:
			plan, err = m.Planner(m.planning, cluster)
		case <-m.planning.Done():
			err = m.planning.Err()
		}
		return because("planning the job", err)
	})
	err := steps.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.plan = plan
	m.apply(core.Prepared{Plan: plan, Err: err})
}

func because(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}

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
