package token

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

var attempt = ids.AppAttempt{App: ids.Application{ClusterTime: 1700000000000, Seq: 7}, Seq: 2}

func checkClaims[C decodable[C]](t *testing.T, claims C) {
	t.Helper()
	secret := NewSecret()
	issued := secret.Issue(claims)
	got, err := Verify[C](secret, FromProto(issued.Proto()))
	require.NoError(t, err)
	assert.Equal(t, claims, got)

	_, err = Verify[C](NewSecret(), issued)
	assert.ErrorContains(t, err, "that this cluster issued")
	for i := range issued.Identifier {
		issued.Identifier[i] ^= 1
		_, err = Verify[C](secret, issued)
		assert.Error(t, err, "byte %d is not signed", i)
		issued.Identifier[i] ^= 1
	}
}

func TestClaimsAreKeptAndSigned(t *testing.T) {
	early, late := time.UnixMilli(1700000000001), time.UnixMilli(1700000600001)
	checkClaims(t, AMRM{attempt, 1})
	checkClaims(t, NM{attempt, "[::1]:45454", "ann", 1})
	checkClaims(t, User{"ann", early, late, 9, 1, "oozie", "ann/admin@EXAMPLE.COM"})
	checkClaims(t, Container{ids.NewContainer(attempt, 1, 5), "node:45454", "ann", 1024, 2, 20, true, early, late, 1700000000000, 1})
}

func TestATokenOfOneKindIsUselessAsAnother(t *testing.T) {
	secret := NewSecret()
	identifier := secret.Issue(AMRM{Attempt: attempt}).Identifier
	_, err := Verify[AMRM](secret, Token{identifier, secret.source.current().signer().password(KindNM, identifier), KindAMRM, ""})
	assert.ErrorContains(t, err, "that this cluster issued")
}

func TestAPortAdmitsGenuineUnexpiredTokensThatPassItsCheck(t *testing.T) {
	secret := NewSecret()
	server := ipc.NewServer(ipc.ServerOptions{Auth: Accept(secret, func(u User) error {
		if u.Serial == 13 {
			return errors.New("revoked")
		}
		return nil
	})})
	yarnpb.GetQueueInfo.Handle(server, func(ctx context.Context, _ *yarnpb.GetQueueInfoRequest) (*yarnpb.GetQueueInfoResponse, error) {
		return nil, fmt.Errorf("served %s with serial %d", ipc.Caller(ctx).User, Caller[User](ctx).Serial)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server.Start(listener)
	defer server.Close()

	for want, presented := range map[string]Token{
		"served ann with serial 1": secret.Issue(User{Name: "ann", Serial: 1, Expires: time.Now().Add(time.Hour)}),
		"served bob with serial 2": secret.Issue(User{Name: "bob", Serial: 2}),
		"revoked":                  secret.Issue(User{Name: "ann", Serial: 13}),
		"token of ann expired":     secret.Issue(User{Name: "ann", Expires: time.Now().Add(-time.Second)}),
		"not issued by":            NewSecret().Issue(User{Name: "ann"}),
		"is not a " + KindUser:     secret.Issue(AMRM{Attempt: attempt}),
		"not a valid " + KindUser:  {Identifier: []byte{0xff}},
	} {
		client := ipc.NewClient(ipc.ClientOptions{Address: listener.Addr().String(), Auth: presented.Auth()})
		_, err := yarnpb.GetQueueInfo.Call(t.Context(), client, &yarnpb.GetQueueInfoRequest{})
		assert.ErrorContains(t, err, want)
		require.NoError(t, client.Close())
	}
}

func TestUserServiceListsEachFormOfEachAddress(t *testing.T) {
	service := UserService("LocalHost:8032", "127.0.0.2:8032")
	for _, form := range []string{"localhost:8032", "127.0.0.1:8032", "127.0.0.2:8032"} {
		assert.Contains(t, service, form)
	}
}

func TestPrintingShowsNoSecret(t *testing.T) {
	secret := keyring{}.with(key{bytes: [keySize]byte{201, 202}})
	password := []byte{201, 202}
	holder := struct {
		Secret      Secret
		Token       Token
		Credentials Credentials
	}{secret, Token{Password: password}, Credentials{Secrets: map[string][]byte{"key": password}}}
	assert.NotContains(t, fmt.Sprintf("%v %+v", holder, secret), "201 202")
	var logged strings.Builder
	slog.New(slog.NewJSONHandler(&logged, nil)).Info("", "a", holder.Secret, "b", holder.Token, "c", holder.Credentials)
	assert.NotContains(t, logged.String(), base64.StdEncoding.EncodeToString(password))
}
