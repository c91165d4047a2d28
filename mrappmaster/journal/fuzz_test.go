package journal

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSegment expects ErrDamaged, or else a segment that can also be read when it is cut short.
func FuzzSegment(f *testing.F) {
	sample, err := os.ReadFile("testdata/v2/journal-1-1.jsonl")
	require.NoError(f, err)
	for line := range bytes.Lines(sample) {
		f.Add(append([]byte(`{"Version":2}`), line...), uint16(40))
	}
	f.Fuzz(func(t *testing.T, segment []byte, cut uint16) {
		count := 0
		err := decode(bytes.NewReader(segment), func(entry) bool {
			count++
			return true
		})
		if err != nil {
			require.ErrorIs(t, err, ErrDamaged)
			return
		}
		// Its master may have died at any byte.
		require.NoError(t, decode(bytes.NewReader(segment[:int(cut)%(len(segment)+1)]), func(entry) bool {
			count--
			return true
		}))
		require.GreaterOrEqual(t, count, 0)
	})
}
