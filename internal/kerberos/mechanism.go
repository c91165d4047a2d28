package kerberos

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"path"
	"strings"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// SASL's mechanism GSSAPI (RFC 4752) takes these steps:
//
//	client: its GSS-API token     server: its own
//	client: nothing               server: the levels that it offers, wrapped
//	client: its choice, wrapped   server: success
const (
	method        = "KERBEROS"
	mechanismName = "GSSAPI"
)

// termsOf returns a bit for each level, and then three bytes with the size of the buffer.
func termsOf(levels ...sasl.Level) []byte {
	var terms uint32
	for _, level := range levels {
		if terms |= 1 << (24 + level); level != sasl.Authentication {
			terms |= sasl.BufferSize
		}
	}
	return binary.BigEndian.AppendUint32(nil, terms)
}

// readTerms reads the peer's. A client may add a name to act as, which is ignored.
func (s *session) readTerms(wrapped []byte) (levels sasl.Levels, buffer int, err error) {
	terms, err := s.Unwrap(wrapped)
	if err != nil || len(terms) < 4 {
		return nil, 0, cmp.Or(err, errMalformed)
	}
	for level := sasl.Authentication; level <= sasl.Privacy; level++ {
		if terms[0]&(1<<level) != 0 {
			levels = append(levels, level)
		}
	}
	return levels, int(binary.BigEndian.Uint32(terms) & 0xFFFFFF), nil
}

// Mechanism returns the way to present the login to the server at an address. The server must be
// the principal that a key names, or must match the pattern under that key with ".pattern" added.
func (l *Login) Mechanism(principalKey, address string) sasl.Mechanism {
	host, _, _ := net.SplitHostPort(address)
	return mechanism{l, principalKey, host}
}

type mechanism struct {
	login     *Login
	key, host string
}

func (mechanism) Method() string { return method }

func (m mechanism) Start(ctx context.Context, offer sasl.Name, levels sasl.Levels) (sasl.ClientExchange, error) {
	_, p, err := m.login.identity()
	if err != nil {
		return nil, err
	}
	server, err := m.checkServer(ctx, p, offer)
	if err != nil {
		return nil, err
	}
	t, err := m.login.borrow(ctx, server)
	return &clientExchange{login: m.login, ticket: t, levels: levels}, err
}

// checkServer returns who the server says it is, if it may be. Otherwise any holder of any service's key could pose as it.
func (m mechanism) checkServer(ctx context.Context, p *profile, offer sasl.Name) (principal, error) {
	setting := func(key string) string {
		value, _ := m.login.conf.Lookup(key)
		return strings.TrimSpace(value)
	}
	configured, pattern := setting(m.key), setting(m.key+".pattern")
	claimed := p.serviceOn(offer.Protocol, offer.ServerID, configured) // a server does not say its realm
	if pattern != "" {
		if !matches(pattern, claimed.String()) {
			return claimed, fault(Refused, "correct the pattern or the address", "the server at %s is %s, which does not match %s.pattern, %q", m.host, claimed, m.key, pattern)
		}
		return claimed, nil
	}
	if configured == "" {
		return claimed, fault(BadConfiguration, "set it as the server has it", "the server at %s says that it is %s, and %s is not set", m.host, claimed, m.key)
	}
	for name := range serverPrincipals(ctx, configured, m.host) {
		if expected := parsePrincipal(name, claimed.realm); expected.name == claimed.name {
			return expected, nil
		}
	}
	return claimed, fault(Refused, "correct that or the address, or set "+m.key+".pattern", "the server at %s is %s, and %s says %s", m.host, claimed, m.key, ServerPrincipal(configured, m.host))
}

// serviceOn names a host's service. If [domain_realm] does not know the host, the realm is that of a like principal.
func (p *profile) serviceOn(service, host, like string) principal {
	return principal{strings.TrimSuffix(service+"/"+host, "/"), cmp.Or(p.realmOf(host), parsePrincipal(like, p.defaultRealm()).realm)}
}

// matches applies one of Hadoop's globs, which may have {one,another}, and to which a slash is any character.
func matches(pattern, name string) bool {
	if before, rest, ok := strings.Cut(pattern, "{"); ok {
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			if matches(before+choice+after, name) {
				return true
			}
		}
		return false
	}
	ok, _ := path.Match(strings.NewReplacer("/", "\x00", "[!", "[^").Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}

type clientExchange struct {
	login  *Login
	ticket ticket
	levels sasl.Levels

	// These are set by the steps, in turn.
	opening *opening
	session *session
	agreed  bool
	layer   sasl.Layer
}

func (e *clientExchange) Respond(challenge []byte) (response []byte, err error) {
	switch {
	case e.opening == nil:
		e.opening = new(opening)
		*e.opening, response, err = e.ticket.open()
		return response, err
	case e.session == nil:
		e.session, err = e.opening.complete(challenge)
		return []byte{}, err // not nil, since Java demands a token
	case e.agreed:
		return nil, errors.New("the server goes on after Kerberos has ended")
	}
	offered, buffer, err := e.session.readTerms(challenge)
	if err != nil {
		return nil, err
	}
	level, err := e.levels.Agree(offered)
	if err != nil {
		return nil, err
	}
	response = e.session.Wrap(nil, termsOf(level))
	e.agreed, e.layer = true, e.session.settle(level, buffer)
	return response, nil
}

func (e *clientExchange) Finish([]byte) (sasl.Layer, error) {
	if !e.agreed {
		return nil, errors.New("the server ended Kerberos before it had proved itself and agreed on protection")
	}
	e.login.giveBack(e.ticket)
	return e.layer, nil
}
