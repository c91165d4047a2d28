package token

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/writable"
)

func TestReadDelegation(t *testing.T) {
	identifier := []byte("\x00\x0fada@EXAMPLE.COM\x04yarn\x00")
	identifier = writable.AppendVLong(writable.AppendVLong(identifier, 1_700_000_000_000), 1_700_604_800_000)
	claims, err := ReadDelegation(Token{Identifier: append(identifier, 7, 2)})
	require.NoError(t, err)
	assert.Equal(t, Delegation{"ada@EXAMPLE.COM", "yarn", time.UnixMilli(1_700_604_800_000)}, claims)
	for size := range identifier {
		_, err := ReadDelegation(Token{Identifier: identifier[:size]})
		assert.ErrorContains(t, err, "malformed")
	}
}

func TestWithHDFSTokensTakesNothingElse(t *testing.T) {
	mine, theirs := Token{Password: []byte("mine"), Kind: KindHDFS, Service: "a"}, Token{Kind: KindHDFS, Service: "b"}
	own := Credentials{Tokens: map[string]Token{"alias": mine}, Secrets: map[string][]byte{"worker": {1}}}
	joined := own.WithHDFSTokens(Credentials{
		Tokens:  map[string]Token{"": {Kind: KindAMRM}, "a": {Kind: KindHDFS, Service: "a"}, "b": theirs},
		Secrets: map[string][]byte{"master": {2}},
	})
	assert.Equal(t, Credentials{map[string]Token{"alias": mine, "b": theirs}, own.Secrets}, joined)
	assert.Len(t, own.Tokens, 1)
}
