package thriftrpc

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
)

// sealSize is what encryption adds to a message.
const sealSize = 16

// The roles from which the directions' keys are made.
const (
	toServer = "to the server"
	toClient = "to the client"
)

// seals encrypt the messages of one connection, which carry jobs' keys and users' tokens.
type seals struct{ out, in *seal }

// seal is one direction's AES-GCM. A message's number is its nonce, so none can be dropped, repeated or moved.
type seal struct {
	cipher cipher.AEAD
	nonce  [12]byte
}

func newSeals(key []byte, sending, receiving string, hello, challenge []byte) seals {
	of := func(direction string) *seal {
		block, _ := aes.NewCipher(proof(key, direction, hello, challenge)) // its size is valid
		gcm, _ := cipher.NewGCM(block)
		return &seal{cipher: gcm}
	}
	return seals{of(sending), of(receiving)}
}

func (s *seal) nextNonce() []byte {
	binary.BigEndian.PutUint64(s.nonce[:], binary.BigEndian.Uint64(s.nonce[:])+1)
	return s.nonce[:]
}

// close encrypts in place, if there is room.
func (s *seal) close(message []byte) []byte {
	return s.cipher.Seal(message[:0], s.nextNonce(), message, nil)
}

// open decrypts in place.
func (s *seal) open(frame []byte) ([]byte, error) {
	return s.cipher.Open(frame[:0], s.nextNonce(), frame, nil)
}
