package sasl

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"hash"
	"slices"
)

// cipherName is RC4 with 128 bits. RFC 2831 has nothing better: its others are DES and shorter keys.
const cipherName = "rc4"

// The directions, as the keys' derivation spells them.
const (
	toServer = "client-to-server"
	toClient = "server-to-client"
)

const (
	signatureSize = 10
	trailerSize   = 6
)

// digestLayer wraps a message thus, and at the level Privacy encrypts the first two parts:
//
//	message, 10 bytes of HMAC-MD5(number, message), 00 01, number
type digestLayer struct {
	level      Level
	maxMessage int
	out, in    flow
}

// flow is the state of one direction.
type flow struct {
	mac    hash.Hash
	stream *rc4.Cipher // nil at the level Integrity
	number uint32
}

func (d digest) layer(sending, receiving string, peerBuffer int) Layer {
	if d.level == Authentication {
		return nil
	}
	return &digestLayer{d.level, MaxMessage(peerBuffer), d.flow(sending), d.flow(receiving)}
}

func (d digest) flow(direction string) flow {
	key := d.sessionKey()
	f := flow{mac: hmac.New(md5.New, sum("%sDigest session key to %s signing key magic constant", key, direction))}
	if d.level == Privacy {
		f.stream, _ = rc4.NewCipher(sum("%sDigest H(A1) to %s sealing key magic constant", key, direction)) // The size is valid.
	}
	return f
}

// sign returns the next message's signature and trailer.
func (f *flow) sign(message []byte) []byte {
	number := binary.BigEndian.AppendUint32(nil, f.number)
	f.number++
	f.mac.Reset()
	f.mac.Write(number)
	f.mac.Write(message)
	return slices.Concat(f.mac.Sum(nil)[:signatureSize], []byte{0, 1}, number)
}

// crypt encrypts or decrypts a wrapped message in place.
func (f *flow) crypt(wrapped []byte) {
	if f.stream != nil {
		f.stream.XORKeyStream(wrapped, wrapped[:len(wrapped)-trailerSize])
	}
}

func (l *digestLayer) Level() Level    { return l.level }
func (l *digestLayer) MaxMessage() int { return l.maxMessage }

func (l *digestLayer) Wrap(dst, message []byte) []byte {
	wrapped := append(append(dst, message...), l.out.sign(message)...)
	l.out.crypt(wrapped[len(dst):])
	return wrapped
}

func (l *digestLayer) Unwrap(wrapped []byte) ([]byte, error) {
	if size := len(wrapped) - signatureSize - trailerSize; size >= 0 {
		l.in.crypt(wrapped)
		if hmac.Equal(wrapped[size:], l.in.sign(wrapped[:size])) {
			return wrapped[:size], nil
		}
	}
	return nil, errors.New("a protected message fails its signature")
}
