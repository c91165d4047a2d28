package mrappmaster

import (
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
)

// handle gives events to the core and carries out its effects.
func (m *master) handle(events ...core.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.apply(events...)
}

// apply is handle for a caller that holds the mutex.
func (m *master) apply(events ...core.Event) {
	if m.ctx.Err() != nil || m.summary != nil {
		return
	}
	failures := len(m.job.Failures())
	for _, effect := range m.job.Handle(m.now(), events...) {
		m.carryOut(effect)
	}
	if len(m.job.Failures()) > failures {
		close(m.newFailure)
		m.newFailure = make(chan struct{})
	}
	if wake := m.job.Wake(); !wake.Equal(m.wake) {
		m.wake = wake
		m.timer.Reset(wake.Sub(m.now()))
	}
}

func (m *master) carryOut(effect core.Effect) {
	switch e := effect.(type) {
	case core.Ask:
		m.ask(e)
	case core.Blacklist:
		m.Log.Warn("the job's blacklist has changed", "hosts", e.Hosts)
		m.rm.Blacklist(e.Hosts...)
	case core.Launch:
		box := m.workers[e.Container]
		m.background(func() { m.launch(box, e.Shuffle) })
	case core.Release:
		m.workers[e.Container].close()
		delete(m.workers, e.Container)
		m.rm.Release(e.Container)
	case core.Start:
		m.start(e)
	case core.Stop:
		m.workers[e.Container].put(letter{order: &taskapi.Order{Stop: new(e.Attempt.String())}})
	case core.Tell:
		m.workers[e.Container].put(letter{outputs: e.Outputs})
	case core.CommitTask:
		m.background(func() { m.commitTask(e.Attempt) })
	case core.AbortTask:
		m.background(func() { m.abortTask(e.Attempt) })
	case core.CommitJob:
		m.background(func() { m.commitJob(e.Summary) })
	case core.AbortJob:
		m.background(func() { m.abortJob(e.Summary) })
	case core.Record:
		if ended := e.Event.AttemptEnded; ended != nil && ended.Failure != nil {
			m.Log.Warn("an attempt failed", "attempt", ended.Attempt, "host", ended.Failure.Host, "cause", ended.Failure.Message)
		}
		m.journal.Append(e.Event)
	case core.Finish:
		m.summary = &e.Summary
		close(m.ended)
	}
}
