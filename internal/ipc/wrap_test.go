package ipc

import (
	"bytes"
	"context"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// tap lets a test see and change what a client sends.
type tap struct {
	net.Conn
	change func([]byte) []byte
}

func (t tap) Write(data []byte) (int, error) {
	_, err := t.Conn.Write(t.change(data))
	return len(data), err
}

func (r *rig) tapped(t *testing.T, levels sasl.Levels, change func([]byte) []byte) *Client {
	options := asAnn("password")
	options.Policy.Protection = levels
	options.Dial = func(context.Context, string, string) (net.Conn, error) { return tap{r.connect(), change}, nil }
	return r.client(t, options)
}

func TestTheClientsFirstLevelThatTheServerOffersIsUsed(t *testing.T) {
	r := newRig(t, ServerOptions{Protection: sasl.Levels{sasl.Integrity, sasl.Privacy}})
	order := strings.Repeat("secret", sasl.BufferSize)
	for levels, hidden := range map[[2]sasl.Level]bool{{sasl.Authentication, sasl.Privacy}: true, {sasl.Integrity, sasl.Privacy}: false} {
		var seen atomic.Bool
		result, err := tell(t.Context(), r.tapped(t, levels[:], func(data []byte) []byte {
			seen.CompareAndSwap(false, bytes.Contains(data, []byte("secret")))
			return data
		}), order)
		require.NoError(t, err)
		assert.Equal(t, order, result)
		assert.Equal(t, hidden, !seen.Load(), levels)
	}
	_, err := tell(t.Context(), r.client(t, asAnn("password")), "who")
	assert.EqualError(t, err, `cannot authenticate: the server offers the protection "integrity,privacy", and the client takes only "authentication"; set hadoop.rpc.protection as the server has it`)
}

func TestAChangedCallEndsAProtectedConnection(t *testing.T) {
	for _, level := range []sasl.Level{sasl.Integrity, sasl.Privacy} {
		r := newRig(t, ServerOptions{Protection: sasl.Levels{level}})
		var first []byte
		for name, change := range map[string]func([]byte) []byte{
			"flipped":   func(data []byte) []byte { data[len(data)-20] ^= 1; return data },
			"repeated":  func([]byte) []byte { return first },
			"unwrapped": func([]byte) []byte { return askWho },
		} {
			var armed atomic.Bool
			c := r.tapped(t, sasl.Levels{level}, func(data []byte) []byte {
				if armed.Load() {
					return change(data)
				}
				first = slices.Clone(data)
				return data
			})
			_, err := tell(t.Context(), c, "who")
			require.NoError(t, err)
			armed.Store(true)
			_, err = tell(t.Context(), c, "who")
			assert.Error(t, err, "%v, %s", level, name)
		}
	}
}

// unknownMethod is a credential that the rig does not take.
type unknownMethod struct{ sasl.Mechanism }

func (unknownMethod) Method() string { return "KERBEROS" }

func TestAClientFallsBackOnlyIfItMay(t *testing.T) {
	r := newRig(t, ServerOptions{TrustClaimedUser: true})
	options := ClientOptions{User: "bob", Auth: []sasl.Mechanism{unknownMethod{}}}
	_, err := tell(t.Context(), r.client(t, options), "who")
	assert.ErrorContains(t, err, "does not take KERBEROS, and ipc.client.fallback-to-simple-auth-allowed is false")

	options.Policy.FallBack = true
	c := r.client(t, options)
	who, err := tell(t.Context(), c, "who")
	require.NoError(t, err)
	assert.Equal(t, "bob", who)
	assert.True(t, c.FellBack())

	options.Auth = append(options.Auth, asAnn("password").Auth...)
	c = r.client(t, options)
	who, err = tell(t.Context(), c, "who")
	require.NoError(t, err)
	assert.Equal(t, "ann", who)
	assert.False(t, c.FellBack())
}
