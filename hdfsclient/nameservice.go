package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc"
)

const (
	nameNodeProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

	// firstContactPatience is how long NameNodes that have never answered are
	// tried again. Their address is more likely wrong than they are restarting.
	firstContactPatience = time.Second
	// quietWait is how long a call waits before it says why.
	quietWait = 3 * time.Second
)

// nameService calls whichever of a file system's NameNodes is active.
type nameService struct {
	name      string
	nameNodes []nameNode
	active    atomic.Int32
	known     atomic.Bool // it has answered, or the caller vouches for it

	connectTimeout, retryTimeout time.Duration
}

type nameNode struct {
	address string
	*ipc.Client
}

func newNameService(c *conf.Config, service serviceName, dial dialer, patient bool) *nameService {
	s := &nameService{name: service.authority, connectTimeout: timeout(keyConnectTimeout, c), retryTimeout: timeout(keyRetryTimeout, c)}
	s.known.Store(patient)
	for _, address := range service.addresses {
		s.nameNodes = append(s.nameNodes, nameNode{address, ipc.NewClient(dial(address))})
	}
	return s
}

// fellBack reports whether the active NameNode has taken a claimed name in place of the client's credentials.
func (s *nameService) fellBack() bool { return s.nameNodes[s.active.Load()].FellBack() }

func (s *nameService) close() {
	for _, n := range s.nameNodes {
		n.Close()
	}
}

// retry repeats try until it succeeds or fails permanently. The first waits are
// tiny, because the NameNode often lags a DataNode by under a millisecond.
func (s *nameService) retry(ctx context.Context, try func() error) error {
	start, warned := time.Now(), false
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(&backoff.ExponentialBackOff{
			InitialInterval: 500 * time.Microsecond, Multiplier: 1.5, RandomizationFactor: 0.2, MaxInterval: time.Second,
		}),
		backoff.WithMaxElapsedTime(s.retryTimeout),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if !warned && time.Since(start) > quietWait {
				warned = true
				slog.Warn("waiting for HDFS", "at", s.name, "up-to", s.retryTimeout, "because", err)
			}
		}))
	return err
}

// call calls a method until a NameNode decides it. Every try carries the same
// call id, by which NameNodes answer a repeat from memory: a rename whose reply
// was lost neither happens twice nor seems to have failed.
func (s *nameService) call(ctx context.Context, method string, request, response proto.Message) error {
	ctx = ipc.SameCall(ctx)
	start := time.Now()
	return s.retry(ctx, func() error {
		var refusals []string
		first := int(s.active.Load())
		for i := range s.nameNodes {
			index := (first + i) % len(s.nameNodes)
			err := s.callOne(ctx, s.nameNodes[index], method, request, response)
			if isElsewhere(err) {
				refusals = append(refusals, err.Error())
				continue
			}
			s.active.Store(int32(index))
			if isTransient(err) {
				return err
			}
			return backoff.Permanent(translate(err))
		}
		err := errors.New("no active NameNode: " + strings.Join(refusals, "; "))
		if !s.known.Load() && time.Since(start) > firstContactPatience {
			return backoff.Permanent(err)
		}
		return err
	})
}

func (s *nameService) callOne(ctx context.Context, n nameNode, method string, request, response proto.Message) error {
	limited := ctx
	if !s.known.Load() {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, s.connectTimeout)
		defer cancel()
	}
	err := n.Call(limited, method, request, response)
	if _, answered := errors.AsType[*ipc.RemoteError](err); answered || err == nil {
		s.known.Store(true)
	} else if limited.Err() != nil && ctx.Err() == nil {
		err = &ipc.ConnError{Address: n.address, Sent: true, Err: fmt.Errorf("timed out after %v", s.connectTimeout)}
	} else if !s.known.Load() && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)) {
		// Hadoop 1.2 does not answer a newer client at all.
		err = fmt.Errorf("%w; a NameNode of Hadoop 1 hangs up like this, and its protocol is not supported", err)
	}
	if ipc.HasClass(err, ipc.Standby) {
		return fmt.Errorf("%s: %w", n.address, err)
	}
	return err
}

// isElsewhere reports whether another NameNode might take the call.
func isElsewhere(err error) bool {
	_, unanswered := errors.AsType[*ipc.ConnError](err)
	return unanswered && !errors.Is(err, ipc.ErrOldServer) || ipc.HasClass(err, ipc.Standby)
}

// isTransient reports whether the same NameNode might take the call later.
func isTransient(err error) bool {
	return ipc.HasClass(err, ipc.Retriable) ||
		ipc.HasClass(err, "org.apache.hadoop.hdfs.server.namenode.SafeModeException") ||
		ipc.HasClass(err, "org.apache.hadoop.hdfs.server.namenode.NotReplicatedYetException")
}
