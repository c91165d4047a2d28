package datanode

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

const (
	// socketBuffer takes a packet's header and checksums in one system call, and
	// lets the packet's data go straight to the caller's memory.
	socketBuffer = 4096
	// streamBuffer is for a long read. Taking many packets at once saves more, in
	// system calls and TCP's acknowledgements, than copying them costs.
	streamBuffer = 512 << 10
)

// socket is a connection to a DataNode, on which no read or write waits for
// ever. Time between calls does not count, so a stream may pause for long.
type socket struct {
	net.Conn
	address string
	timeout time.Duration
	untimed bool // reads may wait for ever: whoever needs their result keeps the time
	reader  *bufio.Reader
	readErr error // the first; for the goroutine that reads
}

// dial secures the connection by the exchange, unless that is nil.
func (c *Client) dial(ctx context.Context, address string, exchange sasl.ClientExchange) (*socket, error) {
	conn, err := (&net.Dialer{Timeout: c.opts.ConnectTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if exchange != nil {
		if conn, err = secure(ctx, conn, exchange, c.opts.IdleTimeout); err != nil {
			return nil, fmt.Errorf("SASL (dfs.data.transfer.protection): %w", err)
		}
	}
	s := &socket{Conn: conn, address: address, timeout: c.opts.IdleTimeout}
	s.reader = bufio.NewReaderSize(unbuffered{s}, socketBuffer)
	return s, nil
}

type unbuffered struct{ *socket }

func (s unbuffered) Read(b []byte) (int, error) {
	var deadline time.Time
	if !s.untimed {
		deadline = time.Now().Add(s.timeout)
	}
	_ = s.SetReadDeadline(deadline) // It fails only if Read will.
	n, err := s.Conn.Read(b)
	if errors.Is(err, io.EOF) {
		// The library would take this for the block's end, and dial again without limit.
		err = io.ErrUnexpectedEOF
	}
	if s.readErr == nil {
		s.readErr = err
	}
	return n, err
}

func (s *socket) Read(b []byte) (int, error) { return s.reader.Read(b) }

func (s *socket) Write(b []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(s.timeout)) // It fails only if Write will.
	return s.Conn.Write(b)
}

// SetDeadline ignores the library, which would clear our deadlines.
func (*socket) SetDeadline(time.Time) error { return nil }

const (
	// idleLife is under the four seconds for which a DataNode awaits another request.
	idleLife = 3 * time.Second
	maxIdle  = 16
)

// pool keeps sockets between reads, since a new one costs the DataNode a thread.
type pool struct {
	mu      sync.Mutex
	sockets []idleSocket
	closed  bool
}

type idleSocket struct {
	*socket
	expiry *time.Timer
}

func (p *pool) put(s *socket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		s.Close()
		return
	}
	if len(p.sockets) == maxIdle {
		p.sockets[0].expiry.Reset(0)
		p.sockets = p.sockets[1:]
	}
	p.sockets = append(p.sockets, idleSocket{s, time.AfterFunc(idleLife, func() { s.Close() })})
}

// take returns nil if no socket to address is idle.
func (p *pool) take(address string) *socket {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, idle := range slices.Backward(p.sockets) {
		if idle.address == address && idle.expiry.Stop() {
			p.sockets = slices.Delete(p.sockets, i, i+1)
			return idle.socket
		}
	}
	return nil
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.sockets {
		idle.expiry.Stop()
		idle.Close()
	}
	p.sockets, p.closed = nil, true
}

// ask sends a prefix and a request in one write, and reads the response.
func ask(w io.Writer, r *bufio.Reader, prefix []byte, request, response proto.Message) error {
	encoded, err := proto.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := w.Write(protowire.AppendBytes(slices.Clone(prefix), encoded)); err != nil {
		return err
	}
	return protodelim.UnmarshalFrom(r, response)
}
