package thriftrpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/bobbin/bobbin/internal/ports"
)

// MaxMessageSize bounds one encoded request or reply.
const MaxMessageSize = 64 << 20

// maxContainerSize bounds the elements of one list, set or map.
const maxContainerSize = 4 << 20

// idleTimeout is how long a server keeps a connection on which no call is running.
const idleTimeout = 2 * time.Minute

// protocolOver reads from and appends to buf. Because a buffer knows how much of it is left, Thrift refuses a
// container that claims more elements than the message could hold before it allocates them.
func protocolOver(buf *bytes.Buffer) thrift.TProtocol {
	return thrift.NewTBinaryProtocolConf(&thrift.TMemoryBuffer{Buffer: buf},
		&thrift.TConfiguration{MaxMessageSize: MaxMessageSize, MaxContainerSize: maxContainerSize})
}

// writeFrame sends a big-endian length and the payload in one system call.
func writeFrame(w io.Writer, payload []byte) error {
	frame := net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(len(payload))), payload}
	_, err := frame.WriteTo(w)
	return err
}

func readFrame(r io.Reader, limit int) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if err := checkSize(int64(size), limit); err != nil {
		return nil, err
	}
	return ports.ReadClaimed(r, int(size))
}

func checkSize(size int64, limit int) error {
	if size > int64(limit) {
		return fmt.Errorf("a message of %d bytes exceeds the limit of %d", size, limit)
	}
	return nil
}

// A link is an authenticated connection. It is always being read, so that either end notices at once when it
// breaks, whether it is idle or in a call.
type link struct {
	conn   net.Conn
	seals  seals
	frames chan []byte
	alive  context.Context // ends when the connection does, with the reason as its cause
	close  context.CancelCauseFunc
}

// newLink takes over conn and closes it when ctx ends.
func newLink(ctx context.Context, conn net.Conn, s seals) *link {
	l := &link{conn: conn, seals: s, frames: make(chan []byte)}
	l.alive, l.close = context.WithCancelCause(ctx)
	context.AfterFunc(l.alive, func() { _ = conn.Close() })
	go l.read()
	return l
}

// write sends a message, which it overwrites.
func (l *link) write(message []byte) error { return writeFrame(l.conn, l.seals.out.close(message)) }

func (l *link) read() {
	r := bufio.NewReader(l.conn)
	for {
		frame, err := readFrame(r, MaxMessageSize+sealSize)
		if err == nil {
			frame, err = l.seals.in.open(frame)
		}
		if err != nil {
			l.close(fmt.Errorf("connection lost: %w", err))
			return
		}
		select {
		case l.frames <- frame:
		case <-l.alive.Done():
			return
		}
	}
}
