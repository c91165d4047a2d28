package sasl

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Tokens are presented by DIGEST-MD5 (RFC 2831), with the identifier as the
// user name. It proves to each side that the other knows the token's password.
var tokenName = Name{Method: "TOKEN", Mechanism: "DIGEST-MD5", ServerID: "default"}

const (
	realm      = "default"
	nonceCount = "00000001"
)

// qops are the levels as RFC 2831 names them.
var qops = map[Level]string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}

// digest is what both sides hash. A token's name and password are in base64.
type digest struct {
	username, password, realm, nonce, cnonce, uri string
	level                                         Level
}

func (d digest) clientProof() string { return d.hash("AUTHENTICATE") }
func (d digest) serverProof() string { return d.hash("") }

func sum(format string, args ...any) []byte {
	hash := md5.Sum(fmt.Appendf(nil, format, args...))
	return hash[:]
}

func (d digest) sessionKey() []byte {
	return sum("%s:%s:%s", sum("%s:%s:%s", d.username, d.realm, d.password), d.nonce, d.cnonce)
}

func (d digest) hash(verb string) string {
	a2 := verb + ":" + d.uri
	if d.level != Authentication {
		a2 += ":" + strings.Repeat("0", 32)
	}
	return fmt.Sprintf("%x", sum("%x:%s:%s:%s:%s:%x", d.sessionKey(), d.nonce, nonceCount, d.cnonce, qops[d.level], sum("%s", a2)))
}

func (n Name) uri() string { return n.Protocol + "/" + n.ServerID }

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Token returns the mechanism that presents a token.
func Token(identifier, password []byte) Mechanism {
	encode := base64.StdEncoding.EncodeToString
	return tokenMechanism{encode(identifier), encode(password)}
}

type tokenMechanism struct{ username, password string }

func (tokenMechanism) Method() string { return tokenName.Method }

func (m tokenMechanism) Start(_ context.Context, offer Name, levels Levels) (ClientExchange, error) {
	return Digest(offer, m.username, m.password, levels), nil
}

// Digest begins a client's side of DIGEST-MD5 with the server that offer names.
func Digest(offer Name, username, password string, levels Levels) ClientExchange {
	return &digestClient{digest: digest{username: username, password: password, cnonce: rand.Text(), uri: offer.uri()}, levels: levels}
}

type digestClient struct {
	digest
	levels     Levels
	peerBuffer int
}

func (c *digestClient) Respond(challenge []byte) ([]byte, error) {
	fields, err := parseDirectives(challenge)
	if err != nil {
		return nil, err
	}
	if c.level, err = c.levels.Agree(fields.levels()); err != nil {
		return nil, err
	}
	c.realm, c.nonce, c.peerBuffer = fields["realm"], fields["nonce"], fields.buffer()
	if c.nonce == "" {
		return nil, errors.New("the server's challenge has no nonce")
	}
	response := fmt.Appendf(nil, "charset=utf-8,username=%s,realm=%s,nonce=%s,nc=%s,cnonce=%s,digest-uri=%s,response=%s,qop=%s",
		quote(c.username), quote(c.realm), quote(c.nonce), nonceCount, quote(c.cnonce), quote(c.uri), c.clientProof(), qops[c.level])
	if c.level != Privacy {
		return response, nil
	}
	if !slices.Contains(fields.list("cipher"), cipherName) {
		return nil, fmt.Errorf("the server offers the SASL ciphers %q, and only %s is supported", fields["cipher"], cipherName)
	}
	return append(response, ",cipher="+quote(cipherName)...), nil
}

func (c *digestClient) Finish(proof []byte) (Layer, error) {
	fields, err := parseDirectives(proof)
	if err != nil || c.nonce == "" || !equal(fields["rspauth"], c.serverProof()) {
		return nil, errors.New("the server did not prove that it knows the token")
	}
	return c.layer(toServer, toClient, c.peerBuffer), nil
}

// Tokens is the offer to accept tokens.
type Tokens struct {
	// Password returns the password that goes with an identifier, which anyone may have made up.
	Password func(identifier []byte) ([]byte, error)
	// Admit is called once the caller has proved the password. It may still refuse.
	Admit func(identifier []byte) (Identity, error)
}

// Start implements Offer.
func (t Tokens) Start(levels Levels) (Name, []byte, ServerExchange) {
	server := &digestServer{tokens: t, levels: levels, nonce: rand.Text()}
	var offered []string
	for _, level := range levels.OrDefault() {
		offered = append(offered, qops[level])
	}
	challenge := fmt.Appendf(nil, `realm=%s,nonce=%s,qop=%s,charset=utf-8,algorithm=md5-sess`, quote(realm), quote(server.nonce), quote(strings.Join(offered, ",")))
	if slices.Contains(levels, Privacy) {
		challenge = append(challenge, ",cipher="+quote(cipherName)...)
	}
	return tokenName, challenge, server
}

type digestServer struct {
	tokens Tokens
	levels Levels
	nonce  string
	layer  Layer
}

func (s *digestServer) Layer() Layer { return s.layer }

func (s *digestServer) Verify(response []byte) ([]byte, *Identity, error) {
	fields, err := parseDirectives(response)
	if err != nil {
		return nil, nil, err
	}
	level, err := fields.levels().Agree(s.levels.OrDefault())
	if err != nil {
		return nil, nil, err
	}
	identifier, err := base64.StdEncoding.DecodeString(fields["username"])
	if err != nil {
		return nil, nil, fmt.Errorf("the token's identifier: %w", err)
	}
	password, err := s.tokens.Password(identifier)
	if err != nil {
		return nil, nil, err
	}
	// Hashing our own nonce, realm and URI refuses a response made for any others.
	d := digest{
		username: fields["username"], password: base64.StdEncoding.EncodeToString(password),
		realm: realm, nonce: s.nonce, cnonce: fields["cnonce"], uri: tokenName.uri(), level: level,
	}
	if !equal(fields["response"], d.clientProof()) {
		return nil, nil, errors.New("the token was not issued by this cluster for this port")
	}
	caller, err := s.tokens.Admit(identifier)
	if err != nil {
		return nil, nil, err
	}
	s.layer = d.layer(toClient, toServer, fields.buffer())
	return []byte("rspauth=" + d.serverProof()), &caller, nil
}
