package ipc

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type text = *wrapperspb.StringValue

// obey is the test server's one method. Its argument says what to do.
var obey = Method[text, text]{MethodName{"test.Protocol", "obey"}}

// rig is a server on in-memory connections, so that tests can run on synctest's clock.
type rig struct {
	server   *Server
	accepts  chan net.Conn
	closed   chan struct{}
	release  chan struct{} // ends the calls that wait
	waiting  atomic.Int32
	dials    atomic.Int32
	lastConn net.Conn
}

func newRig(t *testing.T, options ServerOptions) *rig {
	r := &rig{accepts: make(chan net.Conn), closed: make(chan struct{}), release: make(chan struct{})}
	options.Refusal = "ask for a token"
	options.Auth = []sasl.Offer{sasl.Tokens{
		Password: func([]byte) ([]byte, error) { return []byte("password"), nil },
		Admit: func(identifier []byte) (sasl.Identity, error) {
			expires := time.Now().Add(time.Hour)
			return sasl.Identity{User: string(identifier), Check: func() error {
				if time.Now().After(expires) {
					return errors.New("the token has expired")
				}
				return nil
			}}, nil
		},
	}}
	r.server = NewServer(options)
	obey.Handle(r.server, r.obey)
	r.server.Start(r)
	t.Cleanup(func() { _ = r.server.Close() })
	return r
}

func (r *rig) obey(ctx context.Context, order text) (text, error) {
	switch order.GetValue() {
	case "who":
		return wrapperspb.String(Caller(ctx).User), nil
	case "fail":
		return nil, errors.New("as told")
	case "stand by":
		return nil, Errorf(Standby, "not active\n\tat Frame.one")
	case "panic":
		panic("as told")
	case "wait":
		r.waiting.Add(1)
		defer r.waiting.Add(-1)
		select {
		case <-r.release:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return order, nil
}

func (r *rig) Accept() (net.Conn, error) {
	select {
	case conn := <-r.accepts:
		return conn, nil
	case <-r.closed:
		return nil, net.ErrClosed
	}
}

func (r *rig) Close() error   { close(r.closed); return nil }
func (r *rig) Addr() net.Addr { return nil }

func (r *rig) connect() net.Conn {
	near, far := net.Pipe()
	r.accepts <- far
	r.dials.Add(1)
	r.lastConn = far
	return near
}

func (r *rig) client(t *testing.T, options ClientOptions) *Client {
	options.Address, options.Protocol = "rig:1", obey.Protocol
	if options.Dial == nil {
		options.Dial = func(context.Context, string, string) (net.Conn, error) { return r.connect(), nil }
	}
	c := NewClient(options)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func asAnn(password string) ClientOptions {
	return ClientOptions{Auth: []sasl.Mechanism{sasl.Token([]byte("ann"), []byte(password))}, Timeout: 24 * time.Hour}
}

func tell(ctx context.Context, c *Client, order string) (string, error) {
	result, err := obey.Call(ctx, c, wrapperspb.String(order))
	return result.GetValue(), err
}

func tellLater(ctx context.Context, c *Client, order string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := tell(ctx, c, order)
		done <- err
	}()
	return done
}
