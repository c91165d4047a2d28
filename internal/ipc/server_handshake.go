package ipc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

const httpAnswer = "HTTP/1.1 404 Not Found\r\nContent-Type: text/plain\r\nConnection: close\r\nContent-Length: 38\r\n\r\n" +
	"This is a Hadoop IPC port, not HTTP.\r\n"

func unauthorized(class, format string, args ...any) error {
	return remoteErrorf(hadooppb.RpcErrorCode_FATAL_UNAUTHORIZED, class, format, args...)
}

// unproven refuses a caller whose proof does not hold, and says how to get one that does.
func (c *serverConn) unproven(cause error) error {
	class := InvalidToken
	if HasClass(cause, Retriable) {
		class = Retriable
	}
	refusal := remoteErrorf(hadooppb.RpcErrorCode_FATAL_UNAUTHORIZED, class, "%v; %s", cause, c.options.Refusal)
	refusal.cause = cause
	return refusal
}

// handshake reads everything that precedes the first call. A RemoteError is for the client to see.
func (c *serverConn) handshake() (sasl.Identity, error) {
	auth, err := c.readPreamble()
	if err != nil {
		return sasl.Identity{}, err
	}
	var proven *sasl.Identity
	if auth == authSASL {
		if proven, err = c.authenticate(); err != nil {
			return sasl.Identity{}, err
		}
	}
	if proven == nil && !c.options.TrustClaimedUser {
		refusal := remoteErrorf(hadooppb.RpcErrorCode_FATAL_UNAUTHORIZED, AccessControl, "%s", c.options.Refusal)
		refusal.cause = errors.New("no token")
		return sasl.Identity{}, refusal
	}
	var context hadooppb.IpcConnectionContext
	if err := c.expect(contextCallID, &context); err != nil {
		return sasl.Identity{}, err
	}
	switch user := context.GetUserInfo().GetEffectiveUser(); {
	case proven == nil && user == "":
		return sasl.Identity{}, unauthorized(AccessControl, "the client gave no user name")
	case proven == nil:
		return sasl.Identity{User: user}, nil
	case proven.Principal != "" && !slices.Contains([]string{"", proven.Principal, proven.User}, user):
		return sasl.Identity{}, unauthorized(AccessControl, "%s may not call for %.80q: this server has no proxy users", proven.Principal, user)
	}
	return *proven, nil
}

func (c *serverConn) readPreamble() (auth byte, err error) {
	var opening [len(magic) + 3]byte
	if _, err := io.ReadFull(c.reader, opening[:]); err != nil {
		return 0, err
	}
	switch start, clientVersion := string(opening[:len(magic)]), opening[len(magic)]; {
	case start == "GET ":
		c.sendLast([]byte(httpAnswer))
		return 0, errors.New("an HTTP request")
	case start != magic:
		return 0, malformed(errors.New("the client does not speak Hadoop IPC"))
	case clientVersion != version:
		return 0, remoteErrorf(hadooppb.RpcErrorCode_FATAL_VERSION_MISMATCH, versionMismatch,
			"this server speaks IPC version %d, and the client version %d", version, clientVersion)
	}
	return opening[len(opening)-1], nil
}

// expect reads the handshake's next message.
func (c *serverConn) expect(callID int32, message proto.Message) error {
	size, err := readRequestSize(c.reader, maxHandshakeFrame)
	if err != nil {
		return err
	}
	return readMessage(c.reader, size, callID, message)
}

// readMessage reads the body of a client's frame that is not a call.
func readMessage(r io.Reader, size uint32, callID int32, message proto.Message) error {
	id, request, err := readRequestBody(r, size)
	if err != nil {
		return err
	}
	if id != callID {
		return malformed(fmt.Errorf("call id %d came where %d was due", id, callID))
	}
	if err := request.decode(message); err != nil {
		return malformed(err)
	}
	return nil
}

func (c *serverConn) expectStep(state hadooppb.RpcSasl_SaslState) (*hadooppb.RpcSasl, error) {
	var step hadooppb.RpcSasl
	if err := c.expect(saslCallID, &step); err != nil {
		return nil, err
	}
	if step.GetState() != state {
		return nil, malformed(fmt.Errorf("SASL step %v came where %v was due", step.GetState(), state))
	}
	return &step, nil
}

func (c *serverConn) sendStep(state hadooppb.RpcSasl_SaslState, token []byte, offers ...*hadooppb.SaslAuth) {
	c.send(saslAnswer(mustMarshal(&hadooppb.RpcSasl{State: &state, Token: token, Auths: offers})))
}

func saslAnswer(step []byte) []byte { return successFrame(saslCallID, step) }

// authenticate runs the SASL exchange. It returns nil if the client would rather claim a name.
func (c *serverConn) authenticate() (*sasl.Identity, error) {
	if _, err := c.expectStep(hadooppb.RpcSasl_NEGOTIATE); err != nil {
		return nil, err
	}
	exchanges := c.sendOffers()
	step, err := c.expectStep(hadooppb.RpcSasl_INITIATE)
	if err != nil {
		return nil, err
	}
	if len(step.GetAuths()) != 1 {
		return nil, malformed(errors.New("the client must choose one way to authenticate"))
	}
	exchange := exchanges[step.GetAuths()[0].GetMethod()]
	for exchange != nil {
		reply, caller, err := exchange.Verify(step.GetToken())
		if err == nil && caller != nil {
			err = caller.Holds()
		}
		if err != nil {
			return nil, c.unproven(err)
		}
		if caller != nil {
			c.sendStep(hadooppb.RpcSasl_SUCCESS, reply)
			c.protect(exchange.Layer())
			return caller, nil
		}
		c.sendStep(hadooppb.RpcSasl_CHALLENGE, reply)
		if step, err = c.expectStep(hadooppb.RpcSasl_RESPONSE); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// protect puts all that follows under the layer, if there is one.
func (c *serverConn) protect(layer sasl.Layer) {
	if raw := c.reader; layer != nil {
		c.layer = layer
		c.reader = bufio.NewReader(&unwrapper{layer: layer, next: func() (*hadooppb.RpcSasl, error) { return c.readWrapped(raw) }})
	}
}

// sendOffers advertises the server's offers, and returns their exchanges by method.
func (c *serverConn) sendOffers() map[string]sasl.ServerExchange {
	exchanges := map[string]sasl.ServerExchange{}
	var offers []*hadooppb.SaslAuth
	for _, offer := range c.options.Auth {
		name, challenge, exchange := offer.Start(c.options.Protection)
		exchanges[name.Method] = exchange
		offers = append(offers, &hadooppb.SaslAuth{
			Method: &name.Method, Mechanism: &name.Mechanism, Protocol: &name.Protocol, ServerId: &name.ServerID, Challenge: challenge,
		})
	}
	// SIMPLE is offered even if it will be refused. A Java client that can take
	// no offer retries for 15 minutes, while one that is refused shows the reason.
	offers = append(offers, &hadooppb.SaslAuth{Method: new(simpleMethod), Mechanism: new("")})
	c.sendStep(hadooppb.RpcSasl_NEGOTIATE, nil, offers...)
	return exchanges
}
