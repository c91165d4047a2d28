package stored

import (
	"bytes"
	"io"
	"math"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/seqfile"
)

// sample has a field for each way in which package codec stores one.
type sample struct {
	Ints    []int64
	Large   uint64
	OK      bool
	Float   float32
	Complex complex128
	Text    string
	Bytes   []byte
	Fixed   [2]byte
	Array   [2]int16
	At      time.Time
	Address netip.Addr
	Map     map[string][]float64
	Next    *sample
}

var fullSample = sample{
	Ints: []int64{math.MinInt64, -121, -120, 0, 119, 120, math.MaxInt64}, Large: math.MaxUint64, OK: true, Float: -1.5, Complex: 1 - 2i,
	Text: "é\x00", Bytes: []byte{0, 0xff}, Fixed: [2]byte{1, 2}, Array: [2]int16{-300, 300},
	At: time.Unix(1_700_000_000, 5).In(time.FixedZone("", 3600)), Address: netip.MustParseAddr("10.0.0.1"),
	Map:  map[string][]float64{"a": {1.5}, "empty": {}, "nil": nil},
	Next: &sample{Bytes: []byte{1}},
}

// If this fails, users' files have become unreadable: the encoding changed and encodingVersion did not.
func TestVersion1IsStillRead(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.seq")
	require.NoError(t, err)
	file, err := seqfile.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	var got sample
	decode, err := Decoder(Kind{file.ValueClass, file.Metadata[ValueShape]}, &got)
	require.NoError(t, err)
	_, value, err := file.Next()
	require.NoError(t, err)
	require.NoError(t, decode(value))
	assert.Equal(t, fullSample, got)
	_, _, err = file.Next()
	assert.ErrorIs(t, err, io.EOF)
	assert.Equal(t, "bobbin.key.shape", KeyShape, "files hold this name too, though the sample has no key")
}

func TestACutValueIsAnError(t *testing.T) {
	kind, encode, err := Encoder[sample]()
	require.NoError(t, err)
	decode, err := Decoder(kind, new(sample))
	require.NoError(t, err)
	whole := encode(fullSample)
	for size := 4; size < len(whole); size++ {
		require.ErrorContains(t, decode(withLength(bytes.Clone(whole[:size]))), "is corrupt", "cut at %d", size)
	}
}
