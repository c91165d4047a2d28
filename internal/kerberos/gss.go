package kerberos

import (
	"bytes"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// GSS-API (RFC 4121) opens a session with two tokens. The client's presents a ticket, and the
// server's proves that it could open that. Each is the mechanism's id, two bytes and a message.
const (
	kerberosID    = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02" // 1.2.840.113554.1.2.2
	openingPrefix = kerberosID + "\x01\x00"
	answerPrefix  = kerberosID + "\x02\x00"
)

func frameToken(prefix string, message []byte) ([]byte, error) {
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: append([]byte(prefix), message...)})
}

func unframeToken(prefix string, token []byte) (message []byte, ok bool) {
	var frame asn1.RawValue
	if _, err := asn1.Unmarshal(token, &frame); err != nil {
		return nil, false
	}
	return bytes.CutPrefix(frame.Bytes, []byte(prefix))
}

// opening is a client's side of a session that the server has not answered yet.
type opening struct {
	ticket        ticket
	authenticator types.Authenticator
}

// open returns a client's first token.
func (t ticket) open() (opening, []byte, error) {
	// In place of a checksum: no channel binding, and a request for mutual proof, order, signing and encryption.
	const bindingSize, wishes = 16, 2 | 4 | 8 | 16 | 32
	sum := append(binary.LittleEndian.AppendUint32(nil, bindingSize), make([]byte, bindingSize)...)
	o := opening{t, t.authenticator(types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: binary.LittleEndian.AppendUint32(sum, wishes)})}
	o.authenticator.SubKey = keyLike(t.key)
	request, err := t.present(o.authenticator, flags.APOptionMutualRequired)
	if err != nil {
		return o, nil, err
	}
	token, err := frameToken(openingPrefix, request)
	return o, token, err
}

func keyLike(model types.EncryptionKey) types.EncryptionKey {
	return types.EncryptionKey{KeyType: model.KeyType, KeyValue: randomBytes(len(model.KeyValue))}
}

// complete checks the server's token.
func (o opening) complete(token []byte) (*session, error) {
	var answer messages.APRep
	var part messages.EncAPRepPart
	message, ok := unframeToken(answerPrefix, token)
	if !ok || parse(answer.Unmarshal, message) != nil || open(answer.EncPart, keyusage.AP_REP_ENCPART, part.Unmarshal, o.ticket.key) != nil ||
		!part.CTime.Equal(o.authenticator.CTime) || part.Cusec != o.authenticator.Cusec {
		return nil, fmt.Errorf("the server did not prove that it is %s", o.ticket.server)
	}
	key, common := o.authenticator.SubKey, byte(0)
	if part.Subkey.KeyValue != nil {
		key, common = part.Subkey, serversKey
	}
	return newSession(key, flow{common, uint64(o.authenticator.SeqNumber)}, flow{common | fromServer, uint64(uint32(part.SequenceNumber))})
}

// arrival is a server's side of a session that it has not answered yet.
type arrival struct {
	client        principal
	end           time.Time
	key           types.EncryptionKey
	authenticator types.Authenticator
}

// answer returns the server's token. The session gets a key of the server's choosing, so no recording of it can be played again.
func (a arrival) answer() (*session, []byte, error) {
	part := messages.EncAPRepPart{
		CTime: a.authenticator.CTime.UTC(), Cusec: a.authenticator.Cusec, Subkey: keyLike(a.key), SequenceNumber: int64(randomNumber()) + 1,
	}
	plain, err := marshalMessage(part, asnAppTag.EncAPRepPart)
	if err != nil {
		return nil, nil, err
	}
	sealed, err := crypto.GetEncryptedData(plain, a.key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, nil, err
	}
	message, err := marshalMessage(messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: sealed}, asnAppTag.APREP)
	token, frameErr := frameToken(answerPrefix, message)
	s, sessionErr := newSession(part.Subkey, flow{serversKey | fromServer, uint64(part.SequenceNumber)}, flow{serversKey, uint64(uint32(a.authenticator.SeqNumber))})
	return s, token, errors.Join(err, frameErr, sessionErr)
}

func marshalMessage(message any, tag int) ([]byte, error) {
	return asn1.MarshalWithParams(message, fmt.Sprintf("application,explicit,tag:%d", tag))
}

func checkSessionKey(key types.EncryptionKey) error {
	if !slices.Contains(aes, key.KeyType) {
		return fault(UnsupportedCipher, "let the client use AES", "the session's key is for %s", cipherName(key.KeyType))
	}
	return nil
}
