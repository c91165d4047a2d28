package token

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sampleSecret(t *testing.T) Secret {
	text, err := os.ReadFile("testdata/secret-1")
	require.NoError(t, err)
	ring, err := parseKeyring(string(text))
	require.NoError(t, err)
	return fixed(ring)
}

// Users and running masters keep their tokens through an upgrade. The sample must never change.
func TestTheSampleTokensAreAccepted(t *testing.T) {
	secret := sampleSecret(t)
	held, err := ReadFile("testdata/tokens-1")
	require.NoError(t, err)

	user, err := Verify[User](secret, held.Tokens["user"])
	require.NoError(t, err)
	assert.Equal(t, User{Name: "ann", Issued: time.UnixMilli(1700000000001), Expires: time.UnixMilli(1700000600001), Serial: 9, KeyID: 1, Renewer: "oozie"}, user)
	master, err := Verify[AMRM](secret, held.Tokens["master"])
	require.NoError(t, err)
	assert.Equal(t, AMRM{attempt, 1}, master)
	node, err := Verify[NM](secret, held.Tokens["node"])
	require.NoError(t, err)
	assert.Equal(t, NM{attempt, "node:45454", "ann", 1}, node)
}
