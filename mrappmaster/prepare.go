package mrappmaster

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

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
