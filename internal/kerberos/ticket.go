package kerberos

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// maxRealms bounds the path of trust from a client's realm to a server's.
const maxRealms = 8

// ticket lets a client prove itself to a server, which alone can open it. Both then know the key.
type ticket struct {
	client, server principal
	sealed         messages.Ticket
	key            types.EncryptionKey
	start, end     time.Time
}

// isFresh reports whether a fifth of its life is left.
func (t ticket) isFresh() bool { return time.Until(t.end) > t.end.Sub(t.start)/5 }

// randomNumber has 30 bits, since some peers read more as negative.
func randomNumber() uint32 { return binary.BigEndian.Uint32(randomBytes(4)) >> 2 }

func randomBytes(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func newRequest(kind int, server principal, ciphers []int32) messages.KDCReqFields {
	return messages.KDCReqFields{PVNO: iana.PVNO, MsgType: kind, ReqBody: messages.KDCReqBody{
		KDCOptions: types.NewKrbFlags(), Realm: server.realm, SName: server.wire(), Nonce: int(randomNumber()), EType: ciphers,
		Till: time.Unix(0, 0).UTC(), // as long as the KDC allows
	}}
}

// ask returns a KDC's reply, or its refusal as a messages.KRBError.
func (p *profile) ask(ctx context.Context, client principal, realm string, marshal func() ([]byte, error), unmarshal func([]byte) error) error {
	request, err := marshal()
	if err != nil {
		return err
	}
	reply, err := p.send(ctx, client, realm, request)
	if err != nil {
		return err
	}
	var refusal messages.KRBError
	if parse(refusal.Unmarshal, reply) == nil {
		return refusal
	}
	if parse(unmarshal, reply) != nil {
		return fault(Refused, "correct the KDC's address in "+p.files, "the answer that %s got from the KDC of %s is malformed", client, realm)
	}
	return nil
}

// received returns the ticket in a KDC's reply to a request.
func received(client principal, request messages.KDCReqFields, reply messages.KDCRepFields, usage uint32, keys ...types.EncryptionKey) (ticket, error) {
	var part messages.EncKDCRepPart
	if err := open(reply.EncPart, usage, part.Unmarshal, keys...); err != nil {
		return ticket{}, err
	}
	if part.Nonce != request.ReqBody.Nonce {
		return ticket{}, fault(Refused, "try again", "the KDC's answer to %s is for another request", client)
	}
	return ticket{client, principalOf(part.SName.NameString, part.SRealm), reply.Ticket, part.Key, time.Now(), part.EndTime}, nil
}

// logIn gets a ticket-granting ticket with a principal's own keys.
func (p *profile) logIn(ctx context.Context, who principal, keys []types.EncryptionKey) (ticket, error) {
	// The KDC answers under the first for which it has the client's key. Any may serve for the session.
	var held, others []int32
	for _, cipher := range aes {
		if slices.ContainsFunc(keys, func(key types.EncryptionKey) bool { return key.KeyType == cipher }) {
			held = append(held, cipher)
		} else {
			others = append(others, cipher)
		}
	}
	granter := ticketGranter(who.realm, who.realm)
	request := messages.ASReq{KDCReqFields: newRequest(msgtype.KRB_AS_REQ, granter, append(held, others...))}
	request.ReqBody.CName = who.wire()
	var reply messages.ASRep
	err := p.ask(ctx, who, who.realm, request.Marshal, reply.Unmarshal)
	if refusal, ok := errors.AsType[messages.KRBError](err); ok && refusal.ErrorCode == errorcode.KDC_ERR_PREAUTH_REQUIRED {
		if request.PAData, err = encryptedTime(wantedKey(refusal, keys)); err == nil {
			err = p.ask(ctx, who, who.realm, request.Marshal, reply.Unmarshal)
		}
	}
	if refusal, ok := errors.AsType[messages.KRBError](err); ok {
		return ticket{}, p.explain(refusal, who, granter)
	} else if err != nil {
		return ticket{}, err
	}
	t, err := received(who, request.KDCReqFields, reply.KDCRepFields, keyusage.AS_REP_ENCPART, keys...)
	if errors.Is(err, errWrongKey) {
		err = staleKeytab(who)
	}
	return t, err
}

// wantedKey returns the newest key of the cipher that a KDC names when it asks for proof.
func wantedKey(refusal messages.KRBError, keys []types.EncryptionKey) types.EncryptionKey {
	var hints types.PADataSequence
	var wanted types.ETypeInfo2
	_ = parse(hints.Unmarshal, refusal.EData) // with no hint, any key may do
	for _, hint := range hints {
		if hint.PADataType == patype.PA_ETYPE_INFO2 {
			_ = parse(wanted.Unmarshal, hint.PADataValue)
		}
	}
	return keys[max(0, slices.IndexFunc(keys, func(key types.EncryptionKey) bool { return len(wanted) > 0 && key.KeyType == wanted[0].EType }))]
}

// encryptedTime proves to a KDC that the client has its key.
func encryptedTime(key types.EncryptionKey) (types.PADataSequence, error) {
	now, err := types.GetPAEncTSEncAsnMarshalled()
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(now, key, keyusage.AS_REQ_PA_ENC_TIMESTAMP, 0)
	if err != nil {
		return nil, err
	}
	proof, err := sealed.Marshal()
	return types.PADataSequence{{PADataType: patype.PA_ENC_TIMESTAMP, PADataValue: proof}}, err
}

// ticketFor gets a ticket for a server with a ticket-granting one, by way of the realms between the two.
func (p *profile) ticketFor(ctx context.Context, granting ticket, server principal) (t ticket, err error) {
	for range maxRealms {
		realm, wanted := strings.TrimPrefix(granting.server.name, "krbtgt/"), server
		if realm != server.realm {
			wanted = ticketGranter(server.realm, realm)
		}
		if t, err = p.grant(ctx, granting, wanted); err != nil || t.server == server {
			return t, err
		}
		if granting = t; !strings.HasPrefix(t.server.name, "krbtgt/") {
			break
		}
	}
	return ticket{}, fault(Refused, "see the KDC's log", "%s asked for a ticket for %s, and got one for %s", t.client, server, t.server)
}

// grant asks the KDC of the server's realm.
func (p *profile) grant(ctx context.Context, granting ticket, server principal) (ticket, error) {
	ciphers, err := p.ciphers()
	if err != nil {
		return ticket{}, err
	}
	request := messages.TGSReq{KDCReqFields: newRequest(msgtype.KRB_TGS_REQ, server, ciphers)}
	if request.PAData, err = granting.vouchFor(request.ReqBody); err != nil {
		return ticket{}, err
	}
	var reply messages.TGSRep
	err = p.ask(ctx, granting.client, server.realm, request.Marshal, reply.Unmarshal)
	if refusal, ok := errors.AsType[messages.KRBError](err); ok {
		return ticket{}, p.explain(refusal, granting.client, server)
	} else if err != nil {
		return ticket{}, err
	}
	return received(granting.client, request.KDCReqFields, reply.KDCRepFields, keyusage.TGS_REP_ENCPART_SESSION_KEY, granting.key)
}

// vouchFor presents a ticket-granting ticket, for one request alone.
func (t ticket) vouchFor(request messages.KDCReqBody) (types.PADataSequence, error) {
	body, bodyErr := request.Marshal()
	cipher, err := crypto.GetEtype(t.key.KeyType)
	if err = errors.Join(bodyErr, err); err != nil {
		return nil, err
	}
	sum, err := cipher.GetChecksumHash(t.key.KeyValue, body, keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR_CHKSUM)
	if err != nil {
		return nil, err
	}
	proof, err := t.present(t.authenticator(types.Checksum{CksumType: cipher.GetHashID(), Checksum: sum}))
	return types.PADataSequence{{PADataType: patype.PA_TGS_REQ, PADataValue: proof}}, err
}

// authenticator says who presents a ticket, and when.
func (t ticket) authenticator(sum types.Checksum) types.Authenticator {
	now := time.Now().UTC()
	return types.Authenticator{
		AVNO: iana.PVNO, CRealm: t.client.realm, CName: t.client.wire(), Cksum: sum,
		CTime: now.Truncate(time.Second), Cusec: now.Nanosecond() / 1000, SeqNumber: int64(randomNumber()),
	}
}

// present returns the message that carries a ticket and its authenticator.
func (t ticket) present(authenticator types.Authenticator, options ...int) ([]byte, error) {
	request, err := messages.NewAPReq(t.sealed, t.key, authenticator)
	if err != nil {
		return nil, err
	}
	types.SetFlags(&request.APOptions, options)
	return request.Marshal()
}
