package client

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/failover"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

var maxOutage = conf.Duration("yarn.resourcemanager.connect.max-wait.ms", 2*time.Minute, time.Millisecond,
	"How long a master, or a client that has reached the ResourceManager before, waits for it to come back.")

const (
	rmTimeout = 10 * time.Second
	// maxWait is how long Bobbin's ResourceManager may hold a call that waits for a change.
	maxWait = rmTimeout / 2
)

// link is the way to one port of the active ResourceManager.
type link struct {
	failover.Ring[*ipc.Client]
	maxOutage time.Duration
	// patient is set once the address is known to be right. Until then, a failure is reported at once.
	patient atomic.Bool
}

func newLink(cfg *Config, addresses []string, optionsFor func(address string) ipc.ClientOptions) *link {
	l := &link{maxOutage: maxOutage.Get(cfg)}
	for _, address := range addresses {
		options := optionsFor(address)
		options.Address, options.Timeout, options.Policy = address, rmTimeout, ipc.PolicyOf(cfg)
		l.Members = append(l.Members, ipc.NewClient(options))
	}
	l.patient.Store(len(addresses) > 1) // during a failover none answers
	return l
}

// Close ends the calls in flight.
func (l *link) Close() (err error) {
	for _, rm := range l.Members {
		err = errors.Join(err, rm.Close())
	}
	return err
}

// call calls the ResourceManager, and repeats the same request while it is out.
func call[Request, Response proto.Message](ctx context.Context, l *link, method ipc.Method[Request, Response], request Request) (Response, error) {
	response, err := retry(ctx, l.maxOutage,
		func(err error) bool { return l.patient.Load() && isOutage(err) },
		func() (response Response, err error) {
			err = l.Try(func(rm *ipc.Client) (err error) {
				response, err = method.Call(ctx, rm, request)
				return err
			}, isOutage)
			return response, err
		})
	if err != nil {
		return response, fmt.Errorf("ResourceManager: %w", err)
	}
	l.patient.Store(true)
	return response, nil
}

func isOutage(err error) bool {
	_, unanswered := errors.AsType[*ipc.ConnError](err)
	return unanswered || ipc.HasClass(err, ipc.Retriable) || ipc.HasClass(err, ipc.Standby)
}

func retry[T any](ctx context.Context, limit time.Duration, passing func(error) bool, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if err != nil && !passing(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(failover.Pauses()), backoff.WithMaxElapsedTime(limit))
}

// errNotYet is a server's word that it is still at work on a request.
var errNotYet = errors.New("the ResourceManager has not confirmed it")

// untilConfirmed repeats a request that Apache YARN carries out in the background.
func (l *link) untilConfirmed(ctx context.Context, try func() (confirmed bool, err error)) error {
	_, err := retry(ctx, l.maxOutage, func(err error) bool { return errors.Is(err, errNotYet) }, func() (bool, error) {
		confirmed, err := try()
		if err == nil && !confirmed {
			err = errNotYet
		}
		return confirmed, err
	})
	return err
}

// IsNotFound reports whether err says that the ResourceManager knows no such application.
func IsNotFound(err error) bool { return ipc.HasClass(err, yarnpb.ApplicationNotFound) }

// rollingToken presents the newest of a series of tokens. An open connection keeps the one it began with.
type rollingToken struct {
	current atomic.Pointer[sasl.Mechanism]
}

func newRollingToken(first Token) *rollingToken {
	r := &rollingToken{}
	r.set(first)
	return r
}

func (r *rollingToken) set(t Token) { r.current.Store(new(sasl.Token(t.Identifier, t.Password))) }

func (r *rollingToken) Method() string { return (*r.current.Load()).Method() }

func (r *rollingToken) Start(ctx context.Context, offer sasl.Name, levels sasl.Levels) (sasl.ClientExchange, error) {
	return (*r.current.Load()).Start(ctx, offer, levels)
}
