package mrappmaster

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const (
	// progressEvery is how long a client's watch is held while nothing but progress happens.
	progressEvery = 100 * time.Millisecond
	// maxFailuresSent keeps a report, stacks and all, well within a Thrift message.
	maxFailuresSent = 20
)

var errNotOwner = errors.New("only the job's owner may call this")

// jobService is the master as the job's owner sees it.
type jobService struct{ m *master }

func (s jobService) Watch(ctx context.Context, failuresSeen int32) (*jobapi.Report, error) {
	if thriftrpc.Identity(ctx) != jobapi.Identity {
		return nil, errNotOwner
	}
	m, seen := s.m, max(int(failuresSeen), 0)
	m.mu.Lock()
	upToDate, newFailure := len(m.job.Failures()) <= seen, m.newFailure
	m.mu.Unlock()
	if upToDate {
		select {
		case <-m.settled:
		case <-newFailure:
		case <-time.After(progressEvery):
		case <-ctx.Done():
		}
	}

	m.mu.Lock()
	maps, reduces := m.job.Progress()
	failures := m.job.Failures()
	m.mu.Unlock()
	report := &jobapi.Report{Maps: phaseOf(maps), Reduces: phaseOf(reduces)}
	for i := seen; i < min(len(failures), seen+maxFailuresSent); i++ {
		failure, err := json.Marshal(failures[i])
		if err != nil {
			return nil, err
		}
		report.Failures = append(report.Failures, failure)
	}
	var err error
	select {
	case <-m.settled:
		report.Summary, err = json.Marshal(m.summary)
	default:
	}
	return report, err
}

func phaseOf(p task.Phase) *jobapi.Phase {
	return &jobapi.Phase{Total: int32(p.Total), Done: int32(p.Done), Running: int32(p.Running), Waiting: int32(p.Waiting), Score: p.Score}
}

func (s jobService) Kill(ctx context.Context) error { return s.KillFor(ctx, "its owner") }

func (s jobService) KillFor(ctx context.Context, user string) error {
	if thriftrpc.Identity(ctx) != jobapi.Identity {
		return errNotOwner
	}
	s.m.handle(core.Kill{Reason: "the job was killed by " + user})
	s.m.stopPlanning()
	return nil
}

func (s jobService) Running(ctx context.Context) ([]byte, error) {
	if thriftrpc.Identity(ctx) != jobapi.Identity {
		return nil, errNotOwner
	}
	s.m.mu.Lock()
	running := s.m.job.Running()
	s.m.mu.Unlock()
	return json.Marshal(running)
}

func (s jobService) EndAttempt(ctx context.Context, attempt string, fail bool) (bool, error) {
	if thriftrpc.Identity(ctx) != jobapi.Identity {
		return false, errNotOwner
	}
	id, err := ids.ParseTaskAttempt(attempt)
	if err != nil {
		return false, err
	}
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	runs := s.m.job.Runs(id)
	s.m.apply(core.EndAttempt{Attempt: id, Fail: fail})
	return runs, nil
}
