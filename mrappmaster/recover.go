package mrappmaster

import (
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// recallPatience is how long a journal that cannot be read is waited for, as when its DataNodes restart.
const recallPatience = 10 * time.Second

// recall reads what earlier masters did. If it cannot, their work is done again.
func (m *master) recall() *core.Past {
	past, err := backoff.Retry(m.planning, func() (*core.Past, error) {
		past := &core.Past{}
		for event, err := range m.journal.Earlier(m.planning) {
			if err == nil {
				err = past.Add(event)
			}
			if errors.Is(err, journal.ErrDamaged) {
				return nil, backoff.Permanent(err)
			} else if err != nil {
				return nil, err
			}
		}
		return past, nil
	}, backoff.WithMaxElapsedTime(recallPatience))
	if err != nil {
		m.Log.Warn("the job starts again from the beginning", "because", err)
		return &core.Past{}
	}
	return past
}

// resume takes over the files of earlier masters' tasks, and goes on with their plan.
func (m *master) resume(past *core.Past) {
	missing, err := m.Committer.ResumeJob(m.ctx, past.Kept())
	if err != nil {
		m.handle(core.Prepared{Err: because("taking over the job's output", err)})
		return
	}
	select {
	case <-m.cluster: // the core now knows which nodes there are
	case <-m.ctx.Done():
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.plan = past.Plan()
	m.apply(core.Recovered{Past: past, Missing: missing})
	maps, reduces := m.job.Progress()
	m.Log.Info("kept the tasks that earlier masters had finished", "maps", maps.Done, "reducers", reduces.Done)
}
