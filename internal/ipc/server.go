package ipc

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/ports"
)

// What a peer may cost a server, beside what package ports allows strangers.
const (
	handshakeTimeout = 10 * time.Second
	// idleTimeout is longer than the minute after which a waiting Java client pings.
	idleTimeout  = 150 * time.Second
	writeTimeout = 30 * time.Second
	// maxRequest is several times the asks of a job on 5,000 nodes.
	maxRequest = 16 << 20
	// maxConnections is of one user.
	maxConnections = 4096
	// One user's calls in flight share a budget. Each costs its size plus callCost.
	callBudget = 256 << 20
	callCost   = 64 << 10
)

// ServerOptions says whom a Server admits.
type ServerOptions struct {
	Auth []sasl.Offer
	// Protection is the levels that each offer comes with.
	Protection sasl.Levels
	// TrustClaimedUser also admits, with no proof, whoever claims a user name.
	TrustClaimedUser bool
	// Refusal tells a caller with no token how to get one.
	Refusal string
	// Refused, if not nil, is told of each connection that is turned away, instead of the log.
	Refused func(from net.Addr, reason error)
	Log     *slog.Logger // nil discards
}

type handler func(ctx context.Context, argument []byte) ([]byte, error)

// Server serves the methods whose Handle has been called with it.
type Server struct {
	options  ServerOptions
	handlers map[MethodName]handler
	closed   context.Context
	close    context.CancelFunc
	running  sync.WaitGroup

	mu       sync.Mutex
	accounts map[string]*account // by user
}

// NewServer returns a server with no methods.
func NewServer(options ServerOptions) *Server {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Refusal = cmp.Or(options.Refusal, "this port needs a token")
	if options.Refused == nil {
		options.Refused = ports.LogRefusals(options.Log)
	}
	s := &Server{options: options, handlers: map[MethodName]handler{}, accounts: map[string]*account{}}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Start serves the listener's connections in the background. Close closes the listener.
func (s *Server) Start(listener net.Listener) {
	var methods []string
	for method := range s.handlers {
		methods = append(methods, method.Name)
	}
	ports.Announce(s.options.Log, listener.Addr(), methods)
	s.running.Go(func() {
		<-s.closed.Done()
		_ = listener.Close()
	})
	s.running.Go(func() {
		ports.Accept(listener, s.options.Log, func(socket net.Conn, known func()) {
			s.running.Go(func() { s.serve(socket, known) })
		})
	})
}

// Close ends every connection and waits for the handlers to return.
func (s *Server) Close() error {
	s.close()
	s.running.Wait()
	return nil
}

// account is what one user's connections share.
type account struct {
	connections int
	budget      *semaphore.Weighted
}

// join counts a connection of the user until leave is called.
func (s *Server) join(user string) (budget *semaphore.Weighted, leave func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accounts[user]
	if a == nil {
		a = &account{budget: semaphore.NewWeighted(callBudget)}
		s.accounts[user] = a
	}
	if a.connections == maxConnections {
		return nil, nil, unauthorized(Retriable, "%s has %d connections to this port, which is the limit", user, maxConnections)
	}
	a.connections++
	return a.budget, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if a.connections--; a.connections == 0 {
			delete(s.accounts, user)
		}
	}, nil
}

// Peer is who made a call, and from where.
type Peer struct {
	sasl.Identity
	Address net.Addr
}

type peerKey struct{}

// Caller returns who made the call that a handler's context belongs to.
func Caller(ctx context.Context) Peer {
	peer, _ := ctx.Value(peerKey{}).(Peer)
	return peer
}
