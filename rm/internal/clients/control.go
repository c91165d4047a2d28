package clients

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

// The calls by which an application's owner steps in while it runs.

// signalTimeout is how long a node has to take a signal.
const signalTimeout = 30 * time.Second

func (s *service) failAttempt(ctx context.Context, c guard.Caller, r *yarnpb.FailApplicationAttemptRequest) (*yarnpb.FailApplicationAttemptResponse, error) {
	id := r.GetApplicationAttemptId().Value()
	return &yarnpb.FailApplicationAttemptResponse{}, s.guard.Change(ctx, c, "fail an attempt of", id.App, func() (err error) {
		s.state.Do(func(state *core.Core) { err = state.FailAttempt(id, "it was failed by "+c.User) })
		return err
	}, "attempt", id.String())
}

// signal passes the call on to the container's node, as the container's master would make it.
func (s *service) signal(ctx context.Context, c guard.Caller, r *yarnpb.SignalContainerRequest) (*yarnpb.SignalContainerResponse, error) {
	id := r.GetContainerId().Value()
	return &yarnpb.SignalContainerResponse{}, s.guard.Change(ctx, c, "signal a container of", id.Attempt.App, func() error {
		k, err := monitor.Call(s.state, (*core.Core).Container, id)
		if err != nil {
			return err
		}
		node := s.guard.Issuer.Dial(k)
		defer node.Close()
		ctx, cancel := context.WithTimeout(ctx, signalTimeout)
		defer cancel()
		if _, err := yarnpb.SignalOnNode.Call(ctx, node, r); err != nil {
			return ipc.Errorf(ipc.Failure, "signalling %v on %v: %v", id, k.Node, err) // the node's class is not for the client to act on
		}
		return nil
	}, "container", id.String(), "signal", r.GetCommand().String())
}

func (s *service) setLifetime(ctx context.Context, c guard.Caller, r *yarnpb.UpdateApplicationTimeoutsRequest) (*yarnpb.UpdateApplicationTimeoutsResponse, error) {
	id, timeouts := r.GetApplicationId().Value(), r.GetApplicationTimeouts()
	return &yarnpb.UpdateApplicationTimeoutsResponse{ApplicationTimeouts: timeouts}, s.guard.Change(ctx, c, "set the lifetime of", id, func() error {
		if len(timeouts) != 1 {
			return errors.New("the call must give one timeout, the lifetime")
		}
		at, err := time.Parse(messages.ExpiryLayout, timeouts[0].GetExpireTime())
		if err != nil {
			return fmt.Errorf("the end of the lifetime: %w", err)
		}
		s.state.Do(func(state *core.Core) { err = state.SetExpiry(id, at) })
		return err
	})
}
