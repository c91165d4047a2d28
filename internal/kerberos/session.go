package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// A wrapped message (RFC 4121, section 4.2) is a header and a body:
//
//	header:    05 04, flags, FF, extra (2 bytes), rotation (2), number (8)
//	signed:    message, checksum(message, header with no extra or rotation); extra is the checksum's size
//	encrypted: encrypt(message, extra bytes of filler, header with no rotation)
//
// The sender may rotate the body to the right.
const (
	headerSize = 16

	fromServer = 1
	encrypted  = 2
	serversKey = 4
)

// session is one end of a connection. It is a [sasl.Layer], at first of the level Integrity.
type session struct {
	cipher     etype.EType
	key        []byte
	level      sasl.Level
	maxMessage int
	out, in    flow
}

// flow is the state of one direction.
type flow struct {
	flags  byte
	number uint64
}

func newSession(key types.EncryptionKey, out, in flow) (*session, error) {
	if err := checkSessionKey(key); err != nil {
		return nil, err
	}
	cipher, err := crypto.GetEtype(key.KeyType)
	if err == nil { // so that Wrap cannot fail
		_, _, err = cipher.EncryptMessage(key.KeyValue, nil, out.usage())
	}
	return &session{cipher: cipher, key: key.KeyValue, level: sasl.Integrity, out: out, in: in}, err
}

// settle returns the session as the layer of the level that was agreed.
func (s *session) settle(level sasl.Level, peerBuffer int) sasl.Layer {
	if level == sasl.Authentication {
		return nil
	}
	s.level, s.maxMessage = level, sasl.MaxMessage(peerBuffer)
	if level == sasl.Privacy {
		s.out.flags |= encrypted
		s.in.flags |= encrypted
	}
	return s
}

func (f *flow) usage() uint32 {
	if f.flags&fromServer != 0 {
		return keyusage.GSSAPI_ACCEPTOR_SEAL
	}
	return keyusage.GSSAPI_INITIATOR_SEAL
}

// nextHeader has no extra and no rotation.
func (f *flow) nextHeader() []byte {
	f.number++
	return binary.BigEndian.AppendUint64([]byte{5, 4, f.flags, 0xFF, 0, 0, 0, 0}, f.number-1)
}

func (s *session) Level() sasl.Level { return s.level }
func (s *session) MaxMessage() int   { return s.maxMessage }

func (s *session) Wrap(dst, message []byte) []byte {
	header := s.out.nextHeader()
	covered := slices.Concat(message, header)
	if s.level == sasl.Privacy {
		_, body, _ := s.cipher.EncryptMessage(s.key, covered, s.out.usage()) // newSession has tried the key
		return append(append(dst, header...), body...)
	}
	sum, _ := s.cipher.GetChecksumHash(s.key, covered, s.out.usage())
	binary.BigEndian.PutUint16(header[4:], uint16(len(sum)))
	return append(append(append(dst, header...), message...), sum...)
}

var errForged = errors.New("a protected message fails its signature, or is out of order")

func (s *session) Unwrap(wrapped []byte) ([]byte, error) {
	header, sumSize := s.in.nextHeader(), s.cipher.GetHMACBitLength()/8
	if len(wrapped) < headerSize+sumSize || !bytes.Equal(wrapped[:4], header[:4]) || !bytes.Equal(wrapped[8:headerSize], header[8:]) {
		return nil, errForged
	}
	extra, body := int(binary.BigEndian.Uint16(wrapped[4:])), wrapped[headerSize:]
	if rotation := int(binary.BigEndian.Uint16(wrapped[6:])) % len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	if s.level != sasl.Privacy {
		message, sum := body[:len(body)-sumSize], body[len(body)-sumSize:]
		if extra != sumSize || !s.cipher.VerifyChecksum(s.key, slices.Concat(message, header), sum, s.in.usage()) {
			return nil, errForged
		}
		return message, nil
	}
	copy(header[4:6], wrapped[4:6])
	plain, err := s.cipher.DecryptMessage(s.key, body, s.in.usage())
	if plain, ok := bytes.CutSuffix(plain, header); err == nil && ok && extra <= len(plain) {
		return plain[:len(plain)-extra], nil
	}
	return nil, errForged
}
