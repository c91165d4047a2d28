package datanode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
	"github.com/bobbin/bobbin/internal/writable"
)

// Demands is what a file system asks of a connection for a transfer.
type Demands struct {
	// Key is there under dfs.encrypt.data.transfer, which overrides the rest.
	Key *hdfspb.DataEncryptionKey
	// Levels are those that the client accepts, after proving its block token. With none there is no such proof.
	Levels sasl.Levels
}

// firstUnprivilegedPort is where SASL begins. As only root can listen below it, a DataNode there proves nothing more.
const firstUnprivilegedPort = 1024

// exchangeFor follows the rules by which a DataNode decides whether to expect SASL. It returns nil if not.
func (c *Client) exchangeFor(ctx context.Context, node *hdfspb.DatanodeInfo, block *hdfspb.LocatedBlock) (sasl.ClientExchange, error) {
	demands, err := c.opts.Demands(ctx)
	encode, server := base64.StdEncoding.EncodeToString, sasl.Name{Protocol: "hdfs", ServerID: "0"}
	switch key, token := demands.Key, block.GetBlockToken(); {
	case err != nil:
		return nil, err
	case key != nil:
		name := fmt.Sprintf("%d %s %s", int32(key.GetKeyId()), key.GetBlockPoolId(), encode(key.GetNonce()))
		return sasl.Digest(server, name, encode(key.GetEncryptionKey()), sasl.Levels{sasl.Privacy}), nil
	case len(demands.Levels) == 0 || node.GetId().GetXferPort() < firstUnprivilegedPort:
		return nil, nil
	default:
		return sasl.Digest(server, encode(token.GetIdentifier()), encode(token.GetPassword()), demands.Levels), nil
	}
}

// tokenMargin is half of the shortest life that a NameNode can give a block token.
const tokenMargin = 30 * time.Second

// TokenIsStale reports whether a block's token has expired, or is about to. A DataNode checks it as each transfer starts.
func TokenIsStale(block *hdfspb.LocatedBlock) bool {
	const protobufExpiry = 0x08 // Both of an identifier's formats begin with the expiry.
	identifier := block.GetBlockToken().GetIdentifier()
	expiry, err := writable.ReadVLong(bytes.NewReader(identifier))
	if expiry == protobufExpiry {
		millis, _ := binary.Uvarint(identifier[1:])
		expiry = int64(millis)
	}
	return err == nil && time.Until(time.UnixMilli(expiry)) < tokenMargin
}

// saslMagic opens a handshake, in place of the protocol's version.
var saslMagic = []byte{0xDE, 0xAD, 0xBE, 0xEF}

type handshakeStep = hdfspb.DataTransferEncryptorMessage

var stepSucceeded = hdfspb.DataTransferEncryptorMessage_SUCCESS

// secure goes through an exchange with a DataNode. It returns conn itself if that only authenticates; else
// conn encrypted with AES if the DataNode allows that; else conn under SASL's own layer. If it fails it closes conn.
func secure(ctx context.Context, conn net.Conn, exchange sasl.ClientExchange, timeout time.Duration) (_ net.Conn, err error) {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	defer func() {
		if err != nil {
			conn.Close()
		}
	}()
	_ = conn.SetDeadline(time.Now().Add(timeout)) // It fails only if the rest will.
	reader := bufio.NewReader(conn)               // It takes nothing past the handshake, as the client speaks next.
	step := func(prefix, payload []byte, ciphers ...*hdfspb.CipherOption) (*handshakeStep, error) {
		var reply handshakeStep
		err := ask(conn, reader, prefix, &handshakeStep{Status: &stepSucceeded, Payload: payload, CipherOption: ciphers}, &reply)
		if err == nil && reply.GetStatus() != stepSucceeded {
			err = errors.New(reply.GetMessage())
		}
		return &reply, err
	}

	challenge, err := step(saslMagic, nil)
	if err != nil {
		return nil, err
	}
	response, err := exchange.Respond(challenge.GetPayload())
	if err != nil {
		return nil, err
	}
	proof, err := step(nil, response, &hdfspb.CipherOption{Suite: hdfspb.CipherSuite_AES_CTR_NOPADDING.Enum()})
	if err != nil {
		return nil, err
	}
	layer, err := exchange.Finish(proof.GetPayload())
	switch {
	case err != nil || layer == nil:
		return conn, err
	case layer.Level() == sasl.Privacy && len(proof.GetCipherOption()) > 0:
		return underAES(conn, layer, proof.GetCipherOption()[0])
	default:
		return &wrappedConn{Conn: conn, layer: layer, source: reader}, nil
	}
}
