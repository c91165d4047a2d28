package kerberos

import (
	"encoding/binary"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

var someKey = types.EncryptionKey{KeyType: etypeID.AES256_CTS_HMAC_SHA1_96, KeyValue: make([]byte, 32)}

func sessions(t testing.TB, level sasl.Level) (client, server sasl.Layer) {
	near, err := newSession(someKey, flow{0, 7}, flow{fromServer, 7})
	require.NoError(t, err)
	far, err := newSession(someKey, flow{fromServer, 7}, flow{0, 7})
	require.NoError(t, err)
	return near.settle(level, 0), far.settle(level, 0)
}

func TestAWrappedMessageHoldsOnlyAsItWasSent(t *testing.T) {
	for _, level := range []sasl.Level{sasl.Integrity, sasl.Privacy} {
		client, server := sessions(t, level)
		wrapped := client.Wrap(nil, []byte("a secret"))
		assert.LessOrEqual(t, len(wrapped), len("a secret")+sasl.MaxOverhead)
		for i := range wrapped {
			changed := slices.Clone(wrapped)
			changed[i] ^= 1
			for _, bad := range [][]byte{changed, wrapped[:i]} {
				_, fresh := sessions(t, level)
				_, err := fresh.Unwrap(bad)
				assert.Error(t, err, "%v, byte %d", level, i)
			}
		}
		_, err := client.Unwrap(wrapped)
		assert.Error(t, err, "sent back")

		// Windows rotates the body.
		cut := len(wrapped) - 12
		rotated := slices.Concat(wrapped[:headerSize], wrapped[cut:], wrapped[headerSize:cut])
		binary.BigEndian.PutUint16(rotated[6:], 12)
		message, err := server.Unwrap(rotated)
		require.NoError(t, err)
		assert.Equal(t, "a secret", string(message))
		_, err = server.Unwrap(wrapped)
		assert.Error(t, err, "sent again")
	}
}

func TestAProofIsRememberedForAsLongAsItWouldPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen replayCache
		add := func(proof string) error { return seen.add(principal{"ada", "A"}, []byte(proof), time.Minute) }
		require.NoError(t, add("first"))
		time.Sleep(59 * time.Second)
		require.NoError(t, add("second"))
		time.Sleep(59 * time.Second)
		assert.ErrorContains(t, add("second"), "has been used before")
		time.Sleep(61 * time.Second)
		assert.NoError(t, add("second"))
	})
}

func TestAPartWithASeparatorIsNoUser(t *testing.T) {
	r, err := readRules(conf.New(), "A")
	require.NoError(t, err)
	for _, part := range []string{"hdfs/host", "hdfs@B"} {
		_, err = r.user(principalOf([]string{part}, "A"))
		assert.ErrorContains(t, err, "is no user")
	}
}

func BenchmarkWrapAndUnwrap(b *testing.B) {
	client, server := sessions(b, sasl.Privacy)
	message := make([]byte, 200)
	for b.Loop() {
		if _, err := server.Unwrap(client.Wrap(nil, message)); err != nil {
			b.Fatal(err)
		}
	}
}
