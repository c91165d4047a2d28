package sasl

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDigestMatchesTheExampleInRFC2831(t *testing.T) {
	d := digest{
		username: "chris", password: "secret", realm: "elwood.innosoft.com",
		nonce: "OA6MG9tEQGm2hh", cnonce: "OA6MHXh6VqTrRk", uri: "imap/elwood.innosoft.com",
	}
	assert.Equal(t, "d388dad90d4bbd760a152321f2143af7", d.clientProof())
	assert.Equal(t, "ea40f60335c427b5527b84dbabcdfffd", d.serverProof())
}

var anyIdentifier = Tokens{
	Password: func([]byte) ([]byte, error) { return []byte("right"), nil },
	Admit: func(identifier []byte) (Identity, error) {
		if string(identifier) == "revoked" {
			return Identity{}, errors.New("it is revoked")
		}
		return Identity{User: string(identifier)}, nil
	},
}

func start(t *testing.T, offer Name, identifier, password string, levels Levels) ClientExchange {
	client, err := Token([]byte(identifier), []byte(password)).Start(t.Context(), offer, levels)
	require.NoError(t, err)
	return client
}

func respond(t *testing.T, identifier, password string) (ClientExchange, ServerExchange, []byte) {
	t.Helper()
	name, challenge, server := anyIdentifier.Start(nil)
	client := start(t, name, identifier, password, nil)
	response, err := client.Respond(challenge)
	require.NoError(t, err)
	return client, server, response
}

func TestEachSideProvesThePassword(t *testing.T) {
	client, server, response := respond(t, "ann", "right")
	proof, caller, err := server.Verify(response)
	require.NoError(t, err)
	assert.Equal(t, "ann", caller.User)
	layer, err := client.Finish(proof)
	assert.NoError(t, err)
	assert.Nil(t, layer)
	for _, wrong := range []string{"", "rspauth=" + strings.Repeat("0", 32)} {
		_, err = client.Finish([]byte(wrong))
		assert.Error(t, err)
	}

	_, _, other := anyIdentifier.Start(nil)
	_, _, err = other.Verify(response)
	assert.Error(t, err, "a response is good for one challenge")
}

func TestOnlyAGenuineTokenLearnsWhyItIsRefused(t *testing.T) {
	for password, want := range map[string]string{"right": "it is revoked", "wrong": "not issued by this cluster"} {
		_, server, response := respond(t, "revoked", password)
		_, caller, err := server.Verify(response)
		assert.Nil(t, caller)
		assert.ErrorContains(t, err, want)
	}
}

func TestAServerRefusesALevelThatItDidNotOffer(t *testing.T) {
	name, challenge, server := anyIdentifier.Start(Levels{Privacy})
	response, err := start(t, name, "ann", "right", nil).Respond(bytes.Replace(challenge, []byte("auth-conf"), []byte("auth"), 1))
	require.NoError(t, err)
	_, _, err = server.Verify(response)
	assert.Equal(t, MismatchError{Client: Levels{Authentication}, Server: Levels{Privacy}}, err)
}

func TestLevelsAsPeopleWriteThem(t *testing.T) {
	levels, err := parseLevels(" Privacy,\n authentication ")
	require.NoError(t, err)
	assert.Equal(t, Levels{Privacy, Authentication}, levels)
	_, err = parseLevels("auth-conf")
	assert.EqualError(t, err, "want one or more of authentication, integrity, privacy")
}

func TestDirectives(t *testing.T) {
	fields, err := parseDirectives([]byte(` Realm = "a,\"b\\" ,, qop=auth,empty=""`))
	require.NoError(t, err)
	assert.Equal(t, directives{"realm": `a,"b\`, "qop": "auth", "empty": ""}, fields)
	for _, bad := range []string{`a`, `a="b`, `a="b"c`, `=b`, "a=" + strings.Repeat("b", maxDigestMessage)} {
		_, err := parseDirectives([]byte(bad))
		assert.Error(t, err, bad)
	}
}

func FuzzDigestMessages(f *testing.F) {
	f.Add([]byte(`realm="default",nonce="n\"",qop="auth",charset=utf-8,algorithm=md5-sess`))
	f.Add([]byte(`username="YW5u",nonce="n",nc=00000001,cnonce="c",digest-uri="/default",response=00,qop=auth`))
	f.Fuzz(func(t *testing.T, message []byte) {
		name, _, server := anyIdentifier.Start(nil)
		_, caller, err := server.Verify(message)
		require.Error(t, err)
		require.Nil(t, caller)

		response, err := start(t, name, "ann", "right", nil).Respond(message)
		if err == nil && len(response) <= maxDigestMessage {
			challenge, _ := parseDirectives(message)
			echoed, err := parseDirectives(response)
			require.NoError(t, err)
			require.Equal(t, challenge["nonce"], echoed["nonce"])
		}
	})
}
