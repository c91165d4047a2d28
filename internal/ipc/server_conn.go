package ipc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

const drainTimeout = 2 * time.Second

// serverConn is one connection of a Server.
type serverConn struct {
	*Server
	socket  net.Conn
	reader  *bufio.Reader
	writing sync.Mutex
	layer   sasl.Layer          // nil unless frames are wrapped
	budget  *semaphore.Weighted // the caller's, once that is known
}

func (s *Server) serve(socket net.Conn, known func()) {
	ctx, hangUp := context.WithCancel(s.closed)
	defer hangUp()
	defer known()
	context.AfterFunc(ctx, func() { _ = socket.Close() })

	c := &serverConn{Server: s, socket: socket, reader: bufio.NewReader(socket)}
	_ = socket.SetReadDeadline(time.Now().Add(handshakeTimeout))
	caller, err := c.handshake()
	if err == nil {
		known()
		err = c.serveCalls(ctx, Peer{caller, socket.RemoteAddr()})
	}
	if refusal, ok := errors.AsType[*RemoteError](err); ok {
		s.options.Refused(socket.RemoteAddr(), cmp.Or(refusal.cause, err))
		c.sendLast(errorFrame(connectionCallID, refusal))
	}
}

// send writes a frame. If that fails it closes the socket, which ends the reading too.
func (c *serverConn) send(data []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := c.socket.Write(wrap(c.layer, data, saslAnswer)); err != nil {
		_ = c.socket.Close()
	}
}

// sendLast sends and then lets the peer hang up first. Closing with unread
// input would reset the connection, and Java retries a reset for minutes.
func (c *serverConn) sendLast(data []byte) {
	c.send(data)
	_ = c.socket.SetReadDeadline(time.Now().Add(drainTimeout))
	_, _ = io.Copy(io.Discard, c.socket)
}

func (c *serverConn) serveCalls(ctx context.Context, peer Peer) error {
	budget, leave, err := c.join(peer.User)
	if err != nil {
		return err
	}
	defer leave()
	c.budget = budget
	ctx, cancel := context.WithCancel(context.WithValue(ctx, peerKey{}, peer))
	defer cancel()
	for {
		_ = c.socket.SetReadDeadline(time.Now().Add(idleTimeout))
		if err := c.serveNext(ctx, peer); err != nil {
			return err
		}
	}
}

// serveNext reads a frame and starts its call. Of one that the budget cannot
// pay for, it keeps only enough to know which call to refuse.
func (c *serverConn) serveNext(ctx context.Context, peer Peer) error {
	size, err := readRequestSize(c.reader, maxRequest)
	if err != nil {
		return err
	}
	kept, cost := size, int64(size)+callCost
	if !c.budget.TryAcquire(cost) {
		kept, cost = min(size, maxRequestHeader), 0
	}
	defer func() { c.budget.Release(cost) }()
	id, request, err := readRequestBody(c.reader, kept)
	if err == nil {
		_, err = c.reader.Discard(int(size - kept))
	}
	switch {
	case err != nil || id == pingCallID:
		return err
	case id < 0:
		return malformed(fmt.Errorf("unexpected call id %d", id))
	}
	if err := peer.Holds(); err != nil {
		return c.unproven(err)
	}
	if cost == 0 {
		c.send(errorFrame(id, remoteErrorf(hadooppb.RpcErrorCode_ERROR_RPC_SERVER, Retriable, "%s has too many calls in flight on this port", peer.User)))
		return nil
	}
	handedOver := cost
	cost = 0
	c.running.Go(func() {
		defer c.budget.Release(handedOver)
		c.answer(ctx, id, request)
	})
	return nil
}

// readWrapped reads a step of wrapped bytes. Java wraps a large call whole, so the caller's budget pays for such a step while it arrives.
func (c *serverConn) readWrapped(raw io.Reader) (*hadooppb.RpcSasl, error) {
	size, err := readRequestSize(raw, maxRequest+wrapSlack)
	if err != nil {
		return nil, err
	}
	if size > sasl.BufferSize+wrapSlack {
		if c.budget == nil || !c.budget.TryAcquire(int64(size)) {
			return nil, unauthorized(Retriable, "there is no room for a message of %d bytes now", size)
		}
		defer c.budget.Release(int64(size))
	}
	var step hadooppb.RpcSasl
	return &step, readMessage(raw, size, saslCallID, &step)
}

func (c *serverConn) answer(ctx context.Context, id int32, request frame) {
	result, err := c.run(ctx, request)
	if ctx.Err() != nil {
		return // a handler cut short by the server's end must not look like a lasting failure
	}
	if err == nil {
		c.send(successFrame(id, result))
		return
	}
	failure := remoteErrorf(hadooppb.RpcErrorCode_ERROR_APPLICATION, Failure, "%v", err)
	if chosen, ok := errors.AsType[*RemoteError](err); ok {
		failure.Class, failure.code = chosen.Class, max(chosen.code, failure.code)
	}
	c.send(errorFrame(id, failure))
}

func (c *serverConn) run(ctx context.Context, request frame) (result []byte, err error) {
	var header hadooppb.RequestHeader
	if err := request.decode(&header); err != nil {
		return nil, err
	}
	method := MethodName{header.GetDeclaringClassProtocolName(), header.GetMethodName()}
	serve := c.handlers[method]
	if serve == nil {
		// Java would fail over and retry on Hadoop's own class for this, which is an IOException.
		return nil, remoteErrorf(hadooppb.RpcErrorCode_ERROR_NO_SUCH_METHOD, Failure,
			"Bobbin does not serve %s of %s on this port", method.Name, method.Protocol)
	}
	argument, err := request.next()
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			c.options.Log.Error("a handler panicked", "method", method.Name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error in %s: see the server's log", method.Name)
		}
	}()
	return serve(ctx, argument)
}
