package ipc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

// authError is the client's own refusal of a server, or its lack of credentials. Trying again would not help.
type authError struct{ cause error }

func (e authError) Error() string { return "cannot authenticate: " + e.cause.Error() }
func (e authError) Unwrap() error { return e.cause }

// mechanismError says whether a mechanism's failure will last.
func mechanismError(err error) error {
	if errors.Is(err, sasl.ErrTryAgain) {
		return err
	}
	if _, ok := errors.AsType[sasl.MismatchError](err); ok {
		err = fmt.Errorf("%w; set %s as the server has it", err, keyProtection.Name)
	}
	return authError{err}
}

// handshake sends everything that precedes the first call.
func (c *clientConn) handshake(ctx context.Context, options ClientOptions) error {
	var opening []byte
	if c.simple = len(options.Auth) == 0; c.simple {
		opening = preamble(authSimple)
	} else if err := c.negotiate(ctx, options); err != nil {
		return err
	}
	user := options.ProxyFor
	if c.simple {
		user = cmp.Or(user, options.User)
	}
	context := &hadooppb.IpcConnectionContext{Protocol: &options.Protocol}
	if c.simple || user != "" {
		context.UserInfo = &hadooppb.UserInformation{EffectiveUser: &user}
	}
	return c.write(append(opening, controlFrame(contextCallID, mustMarshal(context))...))
}

func preamble(auth byte) []byte { return append([]byte(magic), version, 0, auth) }

// negotiate takes the first of the server's offers for which the client has a mechanism.
func (c *clientConn) negotiate(ctx context.Context, options ClientOptions) error {
	reply, err := c.saslStep(preamble(authSASL), &hadooppb.RpcSasl{State: hadooppb.RpcSasl_NEGOTIATE.Enum()})
	if err != nil {
		return err
	}
	var methods []string
	for _, offer := range reply.GetAuths() {
		for _, mechanism := range options.Auth {
			if mechanism.Method() == offer.GetMethod() {
				return c.authenticate(ctx, mechanism, offer, options.Policy.Protection)
			}
		}
		methods = append(methods, offer.GetMethod())
	}

	simple := slices.Index(methods, simpleMethod)
	switch {
	case simple < 0 && methods != nil:
		return authError{fmt.Errorf("the server offers only %v", methods)}
	case !options.Policy.FallBack:
		return authError{fmt.Errorf("the server at %s does not take %s, and %s is false", options.Address, options.Auth[0].Method(), keyFallBack.Name)}
	case simple >= 0: // one that takes nothing else has not waited to be told
		err = c.write(saslRequest(mustMarshal(taking(reply.GetAuths()[simple]))))
	}
	c.simple = true
	return err
}

// taking returns the step that takes an offer.
func taking(offer *hadooppb.SaslAuth) *hadooppb.RpcSasl {
	offer.Challenge = nil // the server looks for its own offer, less the challenge
	return &hadooppb.RpcSasl{State: hadooppb.RpcSasl_INITIATE.Enum(), Auths: []*hadooppb.SaslAuth{offer}}
}

func (c *clientConn) authenticate(ctx context.Context, mechanism sasl.Mechanism, offer *hadooppb.SaslAuth, levels sasl.Levels) error {
	name := sasl.Name{Method: offer.GetMethod(), Mechanism: offer.GetMechanism(), Protocol: offer.GetProtocol(), ServerID: offer.GetServerId()}
	exchange, err := mechanism.Start(ctx, name, levels)
	if err != nil {
		return mechanismError(err)
	}
	challenge := offer.GetChallenge()
	for step := taking(offer); ; step = (&hadooppb.RpcSasl{State: hadooppb.RpcSasl_RESPONSE.Enum()}) {
		if step.Token, err = exchange.Respond(challenge); err != nil {
			return mechanismError(err)
		}
		reply, err := c.saslStep(nil, step)
		if err != nil {
			return err
		}
		if challenge = reply.GetToken(); reply.GetState() != hadooppb.RpcSasl_CHALLENGE {
			break
		}
	}
	if c.layer, err = exchange.Finish(challenge); err != nil {
		return mechanismError(err)
	}
	if raw := c.reader; c.layer != nil {
		// Java wraps an answer whole, whatever buffer it was told of.
		c.reader = bufio.NewReader(&unwrapper{layer: c.layer, next: func() (*hadooppb.RpcSasl, error) { return readStep(raw, maxFrame+wrapSlack) }})
	}
	return nil
}

func saslRequest(step []byte) []byte { return controlFrame(saslCallID, step) }

// saslStep sends a step behind the prefix, and returns the server's.
func (c *clientConn) saslStep(prefix []byte, step *hadooppb.RpcSasl) (*hadooppb.RpcSasl, error) {
	if err := c.write(append(prefix, saslRequest(mustMarshal(step))...)); err != nil {
		return nil, err
	}
	return readStep(c.reader, maxHandshakeFrame)
}

// readStep reads a server's step.
func readStep(r io.Reader, limit uint32) (*hadooppb.RpcSasl, error) {
	a, err := readAnswer(r, limit)
	if err = cmp.Or(err, a.err); err != nil {
		return nil, err
	}
	var step hadooppb.RpcSasl
	return &step, proto.Unmarshal(a.result, &step)
}
