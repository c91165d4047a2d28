package thriftrpc

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	dialTimeout  = 10 * time.Second
	maxIdleLinks = 4
)

// ClientOptions says whom a [Client] calls, and as whom.
type ClientOptions struct {
	Addr     string // host:port
	Identity string
	Key      []byte
	// Keys replaces Key where keys change. It is asked for each new connection, and the server must have one of them.
	Keys    func() [][]byte
	Service string // the name registered with the server's thrift.TMultiplexedProcessor, if it has one
}

// Client is a [thrift.TClient] that is safe for concurrent calls. The generated clients that wrap it are not, for
// they record each reply's metadata: make one for each goroutine or call, which costs nothing.
//
// It connects when needed, also after a failure, but never repeats a call.
type Client struct {
	opts ClientOptions
	open context.Context
	stop context.CancelCauseFunc

	mu   sync.Mutex
	idle []idleLink
}

type idleLink struct {
	*link
	since time.Time
}

// NewClient returns a client that has not yet connected.
func NewClient(opts ClientOptions) *Client {
	if opts.Keys == nil {
		opts.Keys = func() [][]byte { return [][]byte{opts.Key} }
	}
	c := &Client{opts: opts}
	c.open, c.stop = context.WithCancelCause(context.Background())
	return c
}

// Close fails the calls in flight, and all later ones, with [net.ErrClosed].
func (c *Client) Close() error {
	c.stop(net.ErrClosed)
	return nil
}

// Call implements [thrift.TClient]. An error that the handler returned, unless the IDL declares it, arrives as a
// [thrift.TApplicationException].
func (c *Client) Call(ctx context.Context, method string, args, result thrift.TStruct) (thrift.ResponseMeta, error) {
	if err := c.call(ctx, method, args, result); err != nil {
		return thrift.ResponseMeta{}, fmt.Errorf("%s at %s: %w", method, c.opts.Addr, err)
	}
	return thrift.ResponseMeta{}, nil
}

func (c *Client) call(ctx context.Context, method string, args, result thrift.TStruct) error {
	const sequence = 1 // a link has one call in flight
	var (
		codec   thrift.TStandardClient
		request bytes.Buffer
	)
	out := protocolOver(&request)
	if c.opts.Service != "" {
		out = thrift.NewTMultiplexedProtocol(out, c.opts.Service)
	}
	if err := codec.Send(ctx, out, sequence, method, args); err != nil {
		return err
	}
	if err := checkSize(int64(request.Len()), MaxMessageSize); err != nil {
		return err
	}
	reply, err := c.roundTrip(ctx, request.Bytes())
	if err != nil {
		return err
	}
	return codec.Recv(ctx, protocolOver(bytes.NewBuffer(reply)), sequence, method, result)
}

func (c *Client) roundTrip(ctx context.Context, request []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l, err := c.take(ctx)
	if err != nil {
		return nil, err
	}
	// Closing the link is how the server learns that the caller has given up.
	keep := context.AfterFunc(ctx, func() { l.close(ctx.Err()) })
	if err := l.write(request); err != nil {
		l.close(err)
	}
	select {
	case reply := <-l.frames:
		if keep() {
			c.put(l)
		}
		return reply, nil
	case <-l.alive.Done():
		keep()
		return nil, context.Cause(l.alive)
	}
}

func (c *Client) take(ctx context.Context) (*link, error) {
	if err := context.Cause(c.open); err != nil {
		return nil, err
	}
	if l := c.takeIdle(); l != nil {
		return l, nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.open, func() { cancel(net.ErrClosed) })()
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", c.opts.Addr)
	if err != nil {
		return nil, err
	}
	var s seals
	err = handshake(ctx, conn, func() (err error) {
		s, err = introduce(conn, c.opts.Identity, c.opts.Keys())
		return err
	})
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return newLink(c.open, conn, s), nil
}

func (c *Client) takeIdle() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.idle) > 0 {
		last := c.idle[len(c.idle)-1]
		c.idle = c.idle[:len(c.idle)-1]
		// The margin keeps a call from crossing the server's closing of an idle connection.
		if last.alive.Err() == nil && time.Since(last.since) < idleTimeout/2 {
			return last.link
		}
		last.close(nil)
	}
	return nil
}

func (c *Client) put(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == maxIdleLinks {
		l.close(nil)
		return
	}
	c.idle = append(c.idle, idleLink{l, time.Now()})
}
