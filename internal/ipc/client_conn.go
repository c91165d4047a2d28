package ipc

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// pingInterval is how often a connection with calls in flight shows that it is
// alive. One that goes unused for a whole interval is closed.
const pingInterval = 30 * time.Second

var errIdle = errors.New("the connection was idle")

// clientConn is one connection of a Client, with a reading and a writing goroutine.
type clientConn struct {
	socket   net.Conn
	reader   *bufio.Reader
	simple   bool       // the client has only claimed a name
	layer    sasl.Layer // nil unless frames are wrapped
	outbox   chan []byte
	broken   context.Context
	breakOff context.CancelCauseFunc
	loops    sync.WaitGroup

	mu      sync.Mutex
	pending map[int32]chan answer
	used    bool // since the last ping was due
}

func newClientConn(socket net.Conn) *clientConn {
	c := &clientConn{
		socket: socket, reader: bufio.NewReader(socket),
		outbox: make(chan []byte), pending: map[int32]chan answer{},
	}
	c.broken, c.breakOff = context.WithCancelCause(context.Background())
	return c
}

func (c *clientConn) start() {
	c.used = true
	c.loops.Go(func() { c.fail(c.readLoop()) })
	c.loops.Go(func() { c.fail(c.writeLoop()) })
}

// fail ends the connection. The first cause is the one that its calls report.
func (c *clientConn) fail(cause error) {
	c.breakOff(cause)
	_ = c.socket.Close()
}

// use reports whether the connection is alive, and if so keeps it from closing as idle.
func (c *clientConn) use() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = true
	return c.broken.Err() == nil
}

func (c *clientConn) roundTrip(ctx context.Context, id int32, request []byte) (result []byte, sent bool, err error) {
	answered := make(chan answer, 1)
	c.mu.Lock()
	c.pending[id] = answered
	c.mu.Unlock()
	defer c.take(id)

	for outbox := c.outbox; ; outbox, sent = nil, true {
		select {
		case outbox <- request:
		case a := <-answered:
			return a.result, true, a.err
		case <-ctx.Done():
			return nil, sent, ctx.Err()
		case <-c.broken.Done():
			if len(answered) == 0 { // an answer that came before the end still counts
				return nil, sent, context.Cause(c.broken)
			}
		}
	}
}

// take removes a call from those in flight. It returns nil for one that has been given up.
func (c *clientConn) take(id int32) chan answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.pending[id]
	delete(c.pending, id)
	return answered
}

func (c *clientConn) readLoop() error {
	for {
		a, err := readAnswer(c.reader, maxFrame)
		if err != nil {
			return err
		}
		if answered := c.take(a.callID); answered != nil {
			answered <- a
		}
	}
}

func (c *clientConn) writeLoop() error {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for {
		var request []byte
		select {
		case request = <-c.outbox:
		case <-ticker.C:
			if !c.keepAlive() {
				continue
			}
			request = controlFrame(pingCallID)
		case <-c.broken.Done():
			return nil
		}
		if err := c.write(request); err != nil {
			// A server that refuses us says why before it closes, and the reader will find that.
			_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
			<-c.broken.Done()
			return err
		}
	}
}

func (c *clientConn) write(frames []byte) error {
	_, err := c.socket.Write(wrap(c.layer, frames, saslRequest))
	return err
}

// keepAlive reports whether a ping is due, and ends a connection that nobody uses.
func (c *clientConn) keepAlive() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.used && len(c.pending) == 0 {
		c.breakOff(errIdle)
	}
	c.used = false
	return len(c.pending) > 0
}
