// Package sasl holds the mechanisms with which Hadoop IPC authenticates a connection.
//
// A server lists its offers, the client takes the first that it has a mechanism
// for, and the two exchange opaque steps until the server knows the caller's
// identity. They also agree on a [Level], and above the lowest one each gets a
// [Layer] for what follows. The package does no I/O: package ipc carries the steps.
//
// Tokens are here. Kerberos is in package kerberos.
package sasl

import (
	"context"
	"errors"
)

// ErrTryAgain is in the chain of a mechanism's error if the cause may pass.
var ErrTryAgain = errors.New("try again")

// Name is what a server advertises of one way to authenticate.
type Name struct {
	Method    string // Hadoop's name, such as TOKEN
	Mechanism string // SASL's name, such as DIGEST-MD5
	Protocol  string
	ServerID  string
}

// Mechanism is a client's way to prove who it is.
type Mechanism interface {
	// Method is the Name.Method of the offers that it can take.
	Method() string
	// Start begins one connection's exchange, which will end at one of the levels.
	Start(ctx context.Context, offer Name, levels Levels) (ClientExchange, error)
}

// ClientExchange is a client's side of one exchange.
type ClientExchange interface {
	// Respond answers a challenge. The first is the offer's, and may be empty.
	Respond(challenge []byte) ([]byte, error)
	// Finish checks the proof that comes with the server's word of success. The layer is nil at the level Authentication.
	Finish(proof []byte) (Layer, error)
}

// Offer is a server's way to learn who is calling.
type Offer interface {
	// Start begins one connection's exchange, which will end at one of the levels, and returns what to advertise.
	Start(levels Levels) (name Name, challenge []byte, exchange ServerExchange)
}

// ServerExchange is a server's side of one exchange.
type ServerExchange interface {
	// Verify takes a response. It returns the next challenge and no identity,
	// or the server's own proof and the caller's identity.
	Verify(response []byte) (reply []byte, caller *Identity, err error)
	// Layer may be called once Verify has returned an identity. It is nil at the level Authentication.
	Layer() Layer
}

// Identity is who is at the other end of a connection.
type Identity struct {
	User      string
	Principal string // the caller's name in Kerberos, if that is how it came
	Claims    any    // what the caller's token says; nil without one
	// Check, if not nil, says why the proof holds no longer. It must not block.
	Check func() error
}

// Holds returns nil while the identity's calls are to be accepted.
func (i Identity) Holds() error {
	if i.Check == nil {
		return nil
	}
	return i.Check()
}
