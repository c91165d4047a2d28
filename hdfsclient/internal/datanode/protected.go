package datanode

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// aesConn encrypts each direction with AES-CTR. It adds no framing, and as in Hadoop, no signature.
type aesConn struct {
	net.Conn
	sending, receiving cipher.Stream
	encrypted          []byte // The caller's bytes stay as they are, since a packet may be sent again.
}

func underAES(conn net.Conn, layer sasl.Layer, option *hdfspb.CipherOption) (net.Conn, error) {
	sending, sendingErr := counterMode(layer, option.GetInKey(), option.GetInIv())
	receiving, receivingErr := counterMode(layer, option.GetOutKey(), option.GetOutIv())
	return &aesConn{Conn: conn, sending: sending, receiving: receiving}, errors.Join(sendingErr, receivingErr)
}

func counterMode(layer sasl.Layer, wrappedKey, iv []byte) (cipher.Stream, error) {
	key, err := layer.Unwrap(wrappedKey)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if len(iv) != aes.BlockSize {
		return nil, fmt.Errorf("the DataNode's AES counter has %d bytes", len(iv))
	}
	return cipher.NewCTR(block, iv), nil
}

func (c *aesConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.receiving.XORKeyStream(b[:n], b[:n])
	return n, err
}

func (c *aesConn) Write(b []byte) (int, error) {
	c.encrypted = slices.Grow(c.encrypted[:0], len(b))[:len(b)]
	c.sending.XORKeyStream(c.encrypted, b)
	return c.Conn.Write(c.encrypted)
}

const (
	lengthSize = 4
	maxWrapped = 16 << 20 // the limit on Hadoop's packets
)

// wrappedConn is under SASL's own layer, whose messages each follow their length.
type wrappedConn struct {
	net.Conn
	layer sasl.Layer

	sent []byte

	source           io.Reader
	received, unread []byte
}

func (c *wrappedConn) Write(b []byte) (int, error) {
	c.sent = c.sent[:0]
	for message := range slices.Chunk(b, c.layer.MaxMessage()) {
		start := len(c.sent)
		c.sent = c.layer.Wrap(append(c.sent, make([]byte, lengthSize)...), message)
		binary.BigEndian.PutUint32(c.sent[start:], uint32(len(c.sent)-start-lengthSize))
	}
	if _, err := c.Conn.Write(c.sent); err != nil {
		return 0, err
	}
	return len(b), nil
}

func (c *wrappedConn) Read(b []byte) (n int, err error) {
	for len(c.unread) == 0 {
		var size uint32
		if err := binary.Read(c.source, binary.BigEndian, &size); err != nil {
			return 0, err
		}
		if size > maxWrapped {
			return 0, fmt.Errorf("a protected message claims %d bytes, over the limit of %d", size, maxWrapped)
		}
		c.received = slices.Grow(c.received[:0], int(size))[:size]
		if _, err := io.ReadFull(c.source, c.received); err != nil {
			return 0, err
		}
		if c.unread, err = c.layer.Unwrap(c.received); err != nil {
			return 0, err
		}
	}
	n = copy(b, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
