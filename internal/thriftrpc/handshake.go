package thriftrpc

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// The handshake is four frames:
//
//	client: greeting, nonce, identity
//	server: nonce
//	client: HMAC-SHA256(key, "client", both frames above), for each of its keys
//	server: HMAC-SHA256(key, "server", both frames above) for a key that both have, or nothing if it refuses
//
// The key of each direction is such an HMAC too, with a role of its own.
const (
	greeting          = "bobbin-thrift/2\n"
	nonceSize         = 32
	maxHandshakeFrame = 4 << 10
	handshakeTimeout  = 10 * time.Second
)

// ErrAuthentication means that the two ends do not share a key for the client's identity. Retrying will not help.
var ErrAuthentication = errors.New("authentication failed")

var errHandshakeTimeout = fmt.Errorf("no handshake within %v", handshakeTimeout)

func newNonce() []byte {
	nonce := make([]byte, nonceSize)
	rand.Read(nonce)
	return nonce
}

func proof(key []byte, role string, hello, challenge []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(slices.Concat([]byte(role), hello, challenge))
	return mac.Sum(nil)
}

func exchange(conn io.ReadWriter, payload []byte) ([]byte, error) {
	if err := writeFrame(conn, payload); err != nil {
		return nil, err
	}
	return readFrame(conn, maxHandshakeFrame)
}

// introduce is the client's side of the handshake.
func introduce(conn io.ReadWriter, identity string, keys [][]byte) (seals, error) {
	hello := slices.Concat([]byte(greeting), newNonce(), []byte(identity))
	challenge, err := exchange(conn, hello)
	if err != nil {
		return seals{}, fmt.Errorf("no Bobbin Thrift service answered: %w", err)
	}
	if len(challenge) != nonceSize {
		return seals{}, errors.New("the answer is not that of a Bobbin Thrift service")
	}
	var proofs []byte
	for _, key := range keys {
		proofs = append(proofs, proof(key, "client", hello, challenge)...)
	}
	answer, err := exchange(conn, proofs)
	switch {
	case err != nil:
		return seals{}, fmt.Errorf("handshake: %w", err)
	case len(answer) == 0:
		return seals{}, fmt.Errorf("%w: the server does not accept the key of %q", ErrAuthentication, identity)
	}
	for _, key := range keys {
		if hmac.Equal(answer, proof(key, "server", hello, challenge)) {
			return newSeals(key, toServer, toClient, hello, challenge), nil
		}
	}
	return seals{}, fmt.Errorf("%w: the server does not know the key of %q", ErrAuthentication, identity)
}

// admit is the server's side. It returns the key that the client has proved.
// A client cannot tell an unknown identity from a wrong key.
func admit(conn io.ReadWriter, keys func(identity string) [][]byte) (identity string, key []byte, _ seals, err error) {
	hello, err := readFrame(conn, maxHandshakeFrame)
	if err != nil {
		return "", nil, seals{}, err
	}
	rest, ok := bytes.CutPrefix(hello, []byte(greeting))
	if !ok || len(rest) < nonceSize {
		return "", nil, seals{}, errors.New("not a Bobbin Thrift client of this version")
	}
	identity = string(rest[nonceSize:])
	challenge := newNonce()
	proofs, err := exchange(conn, challenge)
	if err != nil {
		return "", nil, seals{}, err
	}
	for _, key := range keys(identity) {
		want := proof(key, "client", hello, challenge)
		for given := range slices.Chunk(proofs, sha256.Size) {
			if len(key) > 0 && hmac.Equal(given, want) {
				return identity, key, newSeals(key, toClient, toServer, hello, challenge), writeFrame(conn, proof(key, "server", hello, challenge))
			}
		}
	}
	return "", nil, seals{}, errors.Join(fmt.Errorf("%w for %.200q", ErrAuthentication, identity), writeFrame(conn, nil))
}

// handshake runs one side of the handshake, and closes conn if that takes too long or ctx ends first.
func handshake(ctx context.Context, conn io.Closer, side func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, handshakeTimeout, errHandshakeTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := side()
	if !keep() {
		return context.Cause(ctx)
	}
	return err
}
