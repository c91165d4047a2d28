package thriftrpc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/bobbin/bobbin/internal/ports"
)

const (
	// replyTimeout is how long a client may take to read a reply.
	replyTimeout = time.Minute
	// closeGrace replaces it once the server is closing.
	closeGrace = time.Second
)

func init() {
	// Generated processors would poll the connection every 5 ms during each call. A link needs no polling.
	thrift.ServerConnectivityCheckInterval = 0
}

// ServerOptions says whom a [Server] admits.
type ServerOptions struct {
	// Keys returns the keys of an identity, best first, or none if there is no such identity. It is called
	// concurrently, for each connection and each call.
	Keys func(identity string) [][]byte
	// Refused, if not nil, is told of each connection that fails to authenticate, instead of the log.
	Refused func(from net.Addr, reason error)
	Log     *slog.Logger // nil discards
}

// Server serves one Thrift processor. For several services on one port, pass a [thrift.TMultiplexedProcessor] and
// set [ClientOptions.Service].
type Server struct {
	options   ServerOptions
	listener  net.Listener
	processor thrift.TProcessor
	open      context.Context
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// Serve takes over listener and serves it in the background until Close.
func Serve(listener net.Listener, processor thrift.TProcessor, options ServerOptions) *Server {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Refused == nil {
		options.Refused = ports.LogRefusals(options.Log)
	}
	s := &Server{options: options, listener: listener, processor: processor}
	s.open, s.stop = context.WithCancel(context.Background())
	ports.Announce(options.Log, listener.Addr(), slices.Collect(maps.Keys(processor.ProcessorMap())))
	s.running.Go(func() {
		ports.Accept(listener, options.Log, func(conn net.Conn, known func()) {
			s.running.Go(func() { s.greet(conn, known) })
		})
	})
	return s
}

// Addr is the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Close stops listening, ends the handlers' contexts and waits for them. Their replies are still sent.
func (s *Server) Close() error {
	s.stop()
	err := s.listener.Close()
	s.running.Wait()
	return err
}

type peerKey struct{}

type peer struct {
	identity string
	addr     net.Addr
}

// Identity returns, in a handler, the identity that the caller proved.
func Identity(ctx context.Context) string {
	p, _ := ctx.Value(peerKey{}).(peer)
	return p.identity
}

// RemoteAddr returns, in a handler, the caller's address.
func RemoteAddr(ctx context.Context) net.Addr {
	p, _ := ctx.Value(peerKey{}).(peer)
	return p.addr
}

// greet serves a connection if it authenticates.
func (s *Server) greet(conn net.Conn, known func()) {
	defer conn.Close()
	var identity string
	var key []byte
	var sealed seals
	err := handshake(s.open, conn, func() (err error) {
		identity, key, sealed, err = admit(conn, s.options.Keys)
		return err
	})
	known()
	switch {
	case err == nil:
		s.serve(conn, identity, key, sealed)
	case errors.Is(err, ErrAuthentication):
		s.options.Refused(conn.RemoteAddr(), err)
	default:
		s.options.Log.Debug("dropped a Thrift connection", "from", conn.RemoteAddr(), "err", err)
	}
}

// serve answers one connection's calls in turn, for as long as the identity has the key that it proved.
func (s *Server) serve(conn net.Conn, identity string, key []byte, sealed seals) {
	l := newLink(context.Background(), conn, sealed)
	defer l.close(nil)
	ctx, cancel := context.WithCancel(context.WithValue(l.alive, peerKey{}, peer{identity, conn.RemoteAddr()}))
	defer cancel()
	defer context.AfterFunc(s.open, func() {
		cancel()
		_ = conn.SetWriteDeadline(time.Now().Add(closeGrace))
	})()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(idleTimeout):
			return
		case request := <-l.frames:
			if !slices.ContainsFunc(s.options.Keys(identity), func(k []byte) bool { return bytes.Equal(k, key) }) {
				return
			}
			reply, err := s.process(ctx, request)
			if err != nil {
				s.options.Log.Error("a Thrift call failed", "identity", identity, "err", err)
				return
			}
			if conn.SetWriteDeadline(time.Now().Add(replyTimeout)) != nil || l.write(reply) != nil {
				return
			}
		}
	}
}

// process returns an error only when there is no reply to send; a handler's error travels in the reply.
func (s *Server) process(ctx context.Context, request []byte) (reply []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	var out bytes.Buffer
	_, failure := s.processor.Process(ctx, protocolOver(bytes.NewBuffer(request)), protocolOver(&out))
	if out.Len() == 0 {
		return nil, errors.Join(errors.New("no reply"), failure)
	}
	return out.Bytes(), checkSize(int64(out.Len()), MaxMessageSize)
}
