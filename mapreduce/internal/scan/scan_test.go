package scan

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBreaksAgreesWithALoop(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text, separator := make([]byte, r.IntN(Width+10)), byte(r.Uint32())
		want := uint64(1) << len(text)
		for i := range text {
			text[i] = []byte{separator, separator ^ 0x80, separator + 1, byte(r.IntN(16)), 0x80 | byte(r.IntN(16)), byte(r.Uint32())}[r.IntN(6)]
			if text[i] == separator || text[i] <= '\r' {
				want |= 1 << i
			}
		}
		require.Equal(t, want, Breaks(text, separator), "%q at %q", text, separator)
	}
}
