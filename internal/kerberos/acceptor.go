package kerberos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// Acceptor checks the tickets that clients present to a daemon. It is a [sasl.Offer], and is safe for concurrent use.
type Acceptor struct {
	self              principal
	keytab, webKeytab string
	profile           *profile
	rules             rules
	seen              replayCache
}

// Acceptor returns the acceptor of a login from a keytab. It needs no KDC.
func (l *Login) Acceptor() (*Acceptor, error) {
	who, p, err := l.identity()
	if err != nil {
		return nil, err
	}
	r, err := readRules(l.conf, p.defaultRealm())
	return &Acceptor{self: who, keytab: l.keytab, webKeytab: WebKeytab(l.conf), profile: p, rules: r}, err
}

// admit checks a client's first token against the keys in a keytab, of the principals that are meant to get it.
func (a *Acceptor) admit(token []byte, keytab string, isMeant func(principal) bool) (arrival, sasl.Identity, error) {
	var request messages.APReq
	if message, ok := unframeToken(openingPrefix, token); !ok || parse(request.Unmarshal, message) != nil {
		return arrival{}, sasl.Identity{}, errors.New("the client did not present a Kerberos ticket")
	}
	server := principalOf(request.Ticket.SName.NameString, request.Ticket.Realm)
	if !isMeant(server) {
		return arrival{}, sasl.Identity{}, fmt.Errorf("the ticket is for %.200q, which this port is not", server)
	}
	came, err := a.check(request, keytab, server)
	if err != nil {
		return came, sasl.Identity{}, err
	}
	user, err := a.rules.user(came.client)
	return came, sasl.Identity{User: user, Principal: came.client.String(), Check: func() error {
		if time.Since(came.end) > a.profile.clockSkew() { // A client that has a newer ticket presents it when it connects again.
			return ipc.Errorf(ipc.Retriable, "the ticket of %s expired at %s", came.client, came.end.Format(time.RFC3339))
		}
		return nil
	}}, err
}

func (a *Acceptor) check(request messages.APReq, keytab string, server principal) (arrival, error) {
	// Until the ticket opens the caller may be anyone, so it is not told what the keytab holds.
	var content messages.EncTicketPart
	keys, _ := keysOf(keytab, server)
	if open(request.Ticket.EncPart, keyusage.KDC_REP_TICKET, content.Unmarshal, keys...) != nil {
		return arrival{}, fault(BadKeytab, "run kinit again, and if that does not help, `bobbin doctor` on the server",
			"the server has no AES key that opens the ticket for %.200q (%s, version %d)", server, cipherName(request.Ticket.EncPart.EType), request.Ticket.EncPart.KVNO)
	}
	came := arrival{client: principalOf(content.CName.NameString, content.CRealm), end: content.EndTime, key: content.Key}
	if err := checkSessionKey(came.key); err != nil {
		return came, err
	}
	proof := &came.authenticator
	if open(request.EncryptedAuthenticator, keyusage.AP_REQ_AUTHENTICATOR, proof.Unmarshal, came.key) != nil || principalOf(proof.CName.NameString, proof.CRealm) != came.client {
		return came, errors.New("the client did not prove that the ticket is its own")
	}
	switch skew := a.profile.clockSkew(); {
	case time.Since(proof.CTime).Abs() > skew:
		return came, skewed(came.client, "the client's clock and the server's", time.Since(proof.CTime))
	case time.Since(came.end) > skew:
		return came, fault(ExpiredTicket, runKinit, "the ticket of %s expired at %s", came.client, came.end.Format(time.RFC3339))
	case time.Until(content.StartTime) > skew || len(content.Flags.Bytes) == 0 || types.IsFlagSet(&content.Flags, flags.Invalid):
		return came, fault(Refused, runKinit, "the ticket of %s is not valid yet", came.client)
	default:
		return came, a.seen.add(came.client, request.EncryptedAuthenticator.Cipher, 2*skew)
	}
}

// Start implements [sasl.Offer].
func (a *Acceptor) Start(levels sasl.Levels) (sasl.Name, []byte, sasl.ServerExchange) {
	service, host, _ := strings.Cut(a.self.name, "/")
	return sasl.Name{Method: method, Mechanism: mechanismName, Protocol: service, ServerID: host}, nil, &serverExchange{acceptor: a, levels: levels.OrDefault()}
}

type serverExchange struct {
	acceptor *Acceptor
	levels   sasl.Levels

	// These are set by the steps, in turn.
	caller  sasl.Identity
	session *session
	offered bool
	layer   sasl.Layer
}

func (e *serverExchange) Layer() sasl.Layer { return e.layer }

func (e *serverExchange) Verify(response []byte) (reply []byte, caller *sasl.Identity, err error) {
	switch a := e.acceptor; {
	case e.session == nil:
		var came arrival
		if came, e.caller, err = a.admit(response, a.keytab, func(server principal) bool { return server == a.self }); err == nil {
			e.session, reply, err = came.answer()
		}
		return reply, nil, err
	case !e.offered:
		e.offered = true
		return e.session.Wrap(nil, termsOf(e.levels...)), nil, nil
	}
	chosen, buffer, err := e.session.readTerms(response)
	if err != nil {
		return nil, nil, err
	}
	if len(chosen) != 1 || !slices.Contains(e.levels, chosen[0]) {
		return nil, nil, sasl.MismatchError{Client: chosen, Server: e.levels}
	}
	e.layer = e.session.settle(chosen[0], buffer)
	return nil, &e.caller, nil
}
