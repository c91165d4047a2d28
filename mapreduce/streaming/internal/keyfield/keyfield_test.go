package keyfield

import (
	"bytes"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/bobbin/bobbin/internal/seeded"
)

func TestNumbersSortByValue(t *testing.T) {
	fields, err := Parse("-k1,1nr -k2", ",")
	require.NoError(t, err)
	number := rapid.StringMatching(`-?(0|[1-9][019]{0,2}|1{254,257})(\.[019]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		want := y.Cmp(x)
		if want == 0 {
			want = -1 // by the second field
		}
		require.Equal(t, want, bytes.Compare(fields.AppendOrder(nil, []byte(a+",a")), fields.AppendOrder(nil, []byte(b+",b"))))
	})
}

func TestTextHashIsJavas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, want := rapid.SliceOfN(rapid.Byte(), 6, 40).Draw(t, "key"), int32(1)
		for _, c := range key {
			want = 31*want + int32(int8(c))
		}
		require.Equal(t, want, TextHash(key))
	})
}

func TestOptionsThatAreRefused(t *testing.T) {
	for options := range strings.FieldsSeq("-k -kn -k1, -k1.0 -k1,2,3 -k1b -k99999999999") {
		_, err := Parse(options, "\t")
		assert.Error(t, err, options)
	}
}
