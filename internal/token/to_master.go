package token

import (
	"crypto/hmac"
	"crypto/sha1"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

// kindToMaster is the kind of token that a Java master demands of its clients under Kerberos.
const kindToMaster = "YARN_CLIENT_TOKEN"

// ClientKey returns the key with which an attempt's master checks its clients' tokens. It is the same for as long as the master runs.
func (s Secret) ClientKey(attempt ids.AppAttempt) []byte {
	return s.Lasting(kindToMaster + " " + attempt.String())
}

// IssueToMaster returns a user's token for an attempt's master. That checks it, so it is signed as Hadoop signs.
func (s Secret) IssueToMaster(attempt ids.AppAttempt, user string) Token {
	identifier, _ := proto.Marshal(&yarnpb.ClientToAMTokenIdentifier{AppAttemptId: yarnpb.FromAttempt(attempt), ClientName: &user}) // no field is required
	mac := hmac.New(sha1.New, s.ClientKey(attempt))
	mac.Write(identifier)
	return Token{Identifier: identifier, Password: mac.Sum(nil), Kind: kindToMaster}
}
