package datanode

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// encryptionMagic opens an encrypted connection, in place of the protocol's version.
var encryptionMagic = []byte{0xDE, 0xAD, 0xBE, 0xEF}

type handshakeStep = hdfspb.DataTransferEncryptorMessage

var stepSucceeded = hdfspb.DataTransferEncryptorMessage_SUCCESS

// encrypt proves the key to a DataNode, and returns the connection encrypted: with
// AES if the DataNode allows that, and else by SASL itself. If it fails it closes conn.
func encrypt(ctx context.Context, conn net.Conn, key *hdfspb.DataEncryptionKey, timeout time.Duration) (_ net.Conn, err error) {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	defer func() {
		if err != nil {
			conn.Close()
		}
	}()
	_ = conn.SetDeadline(time.Now().Add(timeout)) // It fails only if the rest will.
	encode, reader := base64.StdEncoding.EncodeToString, bufio.NewReader(conn)
	exchange := sasl.Digest(sasl.Name{Protocol: "hdfs", ServerID: "0"},
		fmt.Sprintf("%d %s %s", int32(key.GetKeyId()), key.GetBlockPoolId(), encode(key.GetNonce())), encode(key.GetEncryptionKey()), sasl.Levels{sasl.Privacy})
	step := func(prefix, payload []byte, ciphers ...*hdfspb.CipherOption) (*handshakeStep, error) {
		var reply handshakeStep
		err := ask(conn, reader, prefix, &handshakeStep{Status: &stepSucceeded, Payload: payload, CipherOption: ciphers}, &reply)
		if err == nil && reply.GetStatus() != stepSucceeded {
			err = errors.New(reply.GetMessage())
		}
		return &reply, err
	}

	challenge, err := step(encryptionMagic, nil)
	if err != nil {
		return nil, err
	}
	response, err := exchange.Respond(challenge.GetPayload())
	if err != nil {
		return nil, err
	}
	proof, err := step(nil, response, &hdfspb.CipherOption{Suite: hdfspb.CipherSuite_AES_CTR_NOPADDING.Enum()})
	if err != nil {
		return nil, err
	}
	layer, err := exchange.Finish(proof.GetPayload())
	if err != nil {
		return nil, err
	}
	if len(proof.GetCipherOption()) == 0 {
		return encryptedConn{conn, &unsealer{Layer: layer, source: reader}, &sealer{Layer: layer, sink: conn}}, nil
	}
	option := proof.GetCipherOption()[0]
	sending, sendingErr := counterMode(layer, option.GetInKey(), option.GetInIv())
	receiving, receivingErr := counterMode(layer, option.GetOutKey(), option.GetOutIv())
	return encryptedConn{conn, cipher.StreamReader{S: receiving, R: reader}, cipher.StreamWriter{S: sending, W: conn}},
		errors.Join(sendingErr, receivingErr)
}

func counterMode(seal sasl.Layer, sealedKey, iv []byte) (cipher.Stream, error) {
	key, err := seal.Unwrap(sealedKey)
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

type encryptedConn struct {
	net.Conn
	reader io.Reader
	writer io.Writer
}

func (c encryptedConn) Read(b []byte) (int, error)  { return c.reader.Read(b) }
func (c encryptedConn) Write(b []byte) (int, error) { return c.writer.Write(b) }

// Under SASL's own encryption each message follows its length.
const (
	lengthSize = 4
	maxSent    = 60 << 10 // Java's SASL takes 64 KiB
	maxSealed  = 16 << 20 // the limit on Hadoop's packets
)

type sealer struct {
	sasl.Layer
	sink  io.Writer
	frame []byte
}

func (s *sealer) Write(b []byte) (done int, err error) {
	for message := range slices.Chunk(b, maxSent) {
		s.frame = s.Wrap(append(s.frame[:0], make([]byte, lengthSize)...), message)
		binary.BigEndian.PutUint32(s.frame, uint32(len(s.frame)-lengthSize))
		if _, err := s.sink.Write(s.frame); err != nil {
			return done, err
		}
		done += len(message)
	}
	return done, nil
}

type unsealer struct {
	sasl.Layer
	source        io.Reader
	frame, unread []byte
}

func (u *unsealer) Read(b []byte) (n int, err error) {
	for len(u.unread) == 0 {
		var size uint32
		if err := binary.Read(u.source, binary.BigEndian, &size); err != nil {
			return 0, err
		}
		if size > maxSealed {
			return 0, fmt.Errorf("an encrypted message claims %d bytes, over the limit of %d", size, maxSealed)
		}
		u.frame = slices.Grow(u.frame[:0], int(size))[:size]
		if _, err := io.ReadFull(u.source, u.frame); err != nil {
			return 0, err
		}
		if u.unread, err = u.Unwrap(u.frame); err != nil {
			return 0, err
		}
	}
	n = copy(b, u.unread)
	u.unread = u.unread[n:]
	return n, nil
}
