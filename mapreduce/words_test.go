package mapreduce_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	mr "github.com/bobbin/bobbin/mapreduce"
)

func TestWordsAgreesWithFieldsFunc(t *testing.T) {
	const alphabet = " \t\n\f\r\v\x00\xa0\x85aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text, first := make([]byte, r.IntN(200)), r.IntN(6)
		for i := range text {
			text[i] = alphabet[first+r.IntN(len(alphabet)-first)]
		}
		want := slices.Collect(bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(alphabet[:5], r) }))
		require.Equal(t, want, slices.Collect(mr.Words(text)), "%q", text)
	}
}
