package ipc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

const (
	defaultTimeout = time.Minute
	dialTimeout    = 5 * time.Second
)

// ClientOptions says whom a Client calls, and as whom.
type ClientOptions struct {
	Address  string
	Protocol string           // the Java interface, which is also that of Call's methods
	User     string           // the name to claim when Auth is empty
	Auth     []sasl.Mechanism // if there are any, the server must accept one: the first that it offers
	Policy   Policy           // of a connection that uses Auth
	ProxyFor string           // whom a client with Kerberos calls for, if the server lets it
	Timeout  time.Duration    // the limit on each call, connecting included; a minute if zero

	// Dial replaces TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Client calls one server over one connection, which it opens when a call needs
// it, and opens again after a failure. It is safe for concurrent use.
type Client struct {
	options ClientOptions
	closed  context.Context
	close   context.CancelFunc
	conn    chan *clientConn // holds the connection, or nil; empty while someone dials
	simple  atomic.Bool      // whether the last connection only claimed a name
}

// NewClient returns a client. It does no I/O.
func NewClient(options ClientOptions) *Client {
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	c := &Client{options: options, conn: make(chan *clientConn, 1)}
	c.closed, c.close = context.WithCancel(context.Background())
	c.conn <- nil
	return c
}

// Close ends the calls in flight, and all later ones, with ErrClosed.
func (c *Client) Close() error {
	c.close()
	if conn := <-c.conn; conn != nil {
		conn.fail(ErrClosed)
		conn.loops.Wait()
	}
	c.conn <- nil
	return nil
}

// FellBack reports whether the server took none of the client's credentials when they last connected. See [Policy.FallBack].
func (c *Client) FellBack() bool { return len(c.options.Auth) > 0 && c.simple.Load() }

// Call calls a method of the client's protocol.
func (c *Client) Call(ctx context.Context, method string, request, response proto.Message) error {
	return c.call(ctx, c.options.Protocol, method, request, response)
}

// CallRaw is Call for an argument and a result that stay encoded.
func (c *Client) CallRaw(ctx context.Context, method string, request []byte) ([]byte, error) {
	return c.callRaw(ctx, c.options.Protocol, method, request)
}

func (c *Client) call(ctx context.Context, protocol, method string, request, response proto.Message) error {
	argument, err := proto.Marshal(request)
	if err != nil {
		return fmt.Errorf("encoding the argument of %s: %w", method, err)
	}
	result, err := c.callRaw(ctx, protocol, method, argument)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(result, response); err != nil {
		return fmt.Errorf("decoding the result of %s from %s: %w", method, c.options.Address, err)
	}
	return nil
}

func (c *Client) callRaw(ctx context.Context, protocol, method string, argument []byte) ([]byte, error) {
	id, retries := identify(ctx)
	request := callFrame(id, retries, mustMarshal(&hadooppb.RequestHeader{
		MethodName: &method, DeclaringClassProtocolName: &protocol, ClientProtocolVersion: new(uint64(1)),
	}), argument)
	if len(request) > maxFrame {
		return nil, fmt.Errorf("the argument of %s is %d bytes, over the limit of %d", method, len(argument), maxFrame)
	}

	limited, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	var result []byte
	var sent bool
	conn, err := c.connect(limited)
	if err == nil {
		result, sent, err = conn.roundTrip(limited, id, request)
	}
	if err == nil {
		return result, nil
	}

	_, answered := errors.AsType[*RemoteError](err)
	_, refused := errors.AsType[authError](err)
	switch {
	case answered || refused:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.closed.Err() != nil:
		return nil, ErrClosed
	case limited.Err() != nil:
		err = fmt.Errorf("%w after %v", os.ErrDeadlineExceeded, c.options.Timeout)
		if conn != nil {
			conn.fail(err) // the peer may be gone, so the next call dials
		}
	case errors.Is(err, io.EOF):
		err = fmt.Errorf("the server closed the connection (%w)", err)
	}
	return nil, &ConnError{Address: c.options.Address, Sent: sent, Err: err}
}

// connect returns the live connection, and opens one if there is none.
func (c *Client) connect(ctx context.Context) (*clientConn, error) {
	var conn *clientConn
	select {
	case conn = <-c.conn:
		defer func() { c.conn <- conn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.closed.Err() != nil {
		return nil, ErrClosed
	}
	if conn != nil && conn.use() {
		return conn, nil
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.closed, cancel)()
	socket, err := c.options.Dial(ctx, "tcp", c.options.Address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			return nil, op.Err // ConnError has the address
		}
		return nil, err
	}
	fresh := newClientConn(socket)
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = fresh.handshake(ctx, c.options)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		fresh.fail(err)
		return nil, err
	}
	c.simple.Store(fresh.simple)
	fresh.start()
	conn = fresh
	return conn, nil
}
