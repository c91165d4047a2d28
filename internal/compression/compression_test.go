package compression

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/cputime"
)

func compress(t testing.TB, c *Codec, data []byte) []byte {
	var stored bytes.Buffer
	require.NoError(t, c.Compress(&stored, data))
	return stored.Bytes()
}

func decompress(c *Codec, stored []byte) (string, error) {
	var raw bytes.Buffer
	err := c.Decompress(&raw, stored, 1<<30)
	return raw.String(), err
}

func logLines(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "10.0.%d.%d GET /item/%d 200 %d\n", random.IntN(4), random.IntN(256), random.IntN(5000), random.IntN(99999))
	}
	return text[:size]
}

func forEachCodec(t *testing.T, test func(*testing.T, *Codec)) {
	for _, c := range All {
		t.Run(c.Name, func(t *testing.T) { test(t, c) })
	}
}

func TestJoinedStreamsAreAllRead(t *testing.T) {
	forEachCodec(t, func(t *testing.T, c *Codec) {
		var stored, want []byte
		for _, size := range []int{0, 1, 0, chunkSize, chunkSize + 1} {
			raw := logLines(size)
			stored, want = append(stored, compress(t, c, raw)...), append(want, raw...)
		}
		got, err := decompress(c, stored)
		require.NoError(t, err)
		assert.True(t, string(want) == got) //nolint:testifylint // too long to print

		got, err = decompress(c, nil)
		require.NoError(t, err)
		assert.Empty(t, got)
	})
}

func TestEveryTruncationWithinAStreamIsAnError(t *testing.T) {
	forEachCodec(t, func(t *testing.T, c *Codec) {
		first := compress(t, c, logLines(60))
		stored := slices.Concat(first, first)
		for size := 1; size < len(stored); size++ {
			if _, err := decompress(c, stored[:size]); size != len(first) {
				require.ErrorContains(t, err, c.Name, "%d of %d bytes", size, len(stored))
				require.NotErrorIs(t, err, io.EOF)
			}
		}
		_, err := decompress(c, []byte("plain text, wrongly named\n"))
		assert.Error(t, err)
	})
}

func TestDecompressionStopsAtItsLimit(t *testing.T) {
	var raw bytes.Buffer
	stored := compress(t, Gzip, make([]byte, 1000))
	require.NoError(t, Gzip.Decompress(&raw, stored, 1000))
	assert.ErrorContains(t, Gzip.Decompress(&raw, stored, 999), "limit of 999 bytes")
}

func TestChoosingACodec(t *testing.T) {
	for name, want := range map[string]*Codec{"a.txt": nil, "gz": nil, "a.GZ": Gzip, "a.csv.Bz2": Bzip2, "a.zstd": Zstd, "a.deflate": Deflate} {
		got, err := ForFile(name)
		require.NoError(t, err)
		assert.Same(t, want, got, name)
	}
	for _, name := range []string{"a.lzo", "a.XZ", "a.zip", "a.Z"} {
		_, err := ForFile(name)
		assert.ErrorContains(t, err, "cannot be read", name)
	}
	for _, c := range All {
		for _, name := range []string{c.Name, c.Class} {
			got, err := Named(name)
			require.NoError(t, err)
			assert.Same(t, c, got)
		}
	}
	_, err := Named("com.hadoop.compression.lzo.LzopCodec")
	assert.ErrorContains(t, err, "LzopCodec")
}

// blocksFrom returns the blocks from an offset on, and where each starts.
func blocksFrom(stored []byte, from int) (blocks []string, offsets []int64, err error) {
	r := NewBzip2Blocks(bytes.NewReader(stored[from:]), int64(from))
	for {
		block, offset, err := r.Next()
		if errors.Is(err, io.EOF) {
			return blocks, offsets, nil
		} else if err != nil {
			return nil, nil, err
		}
		blocks, offsets = append(blocks, string(block)), append(offsets, offset)
	}
}

// withFalseMark is text whose table of used bytes, in a bzip2 block, spells a mark.
func withFalseMark(mark uint64) []byte {
	var text []byte
	for i := range markBits {
		if mark>>(markBits-1-i)&1 == 1 {
			text = append(text, byte(64+i))
		}
	}
	return text
}

func TestBzip2BlocksAreFoundFromEveryOffset(t *testing.T) {
	want := []string{"first\n", string(withFalseMark(blockMark)), string(withFalseMark(trailerMark)), "last\n"}
	stored := compress(t, Bzip2, nil)
	for _, text := range want {
		stored = append(stored, compress(t, Bzip2, []byte(text))...)
	}
	scan := NewBzip2Blocks(bytes.NewReader(stored), 0)
	require.ErrorIs(t, scan.findMarks(100), io.EOF)
	require.Len(t, scan.marks, 1+2*len(want)+2, "two marks are false")

	all, offsets, err := blocksFrom(stored, 0)
	require.NoError(t, err)
	require.Equal(t, want, all)
	for from := range stored {
		got, _, err := blocksFrom(stored, from)
		require.NoError(t, err)
		first, _ := slices.BinarySearch(offsets, int64(from))
		require.Equal(t, want[first:], append([]string{}, got...), "from %d", from)
	}
}

func TestBzip2BlocksThatStartWithinAByte(t *testing.T) {
	var stored bytes.Buffer
	w, err := bzip2.NewWriter(&stored, &bzip2.WriterConfig{Level: 1})
	require.NoError(t, err)
	text := logLines(750_000)
	_, err = w.Write(text)
	require.NoError(t, errors.Join(err, w.Close()))

	blocks, offsets, err := blocksFrom(stored.Bytes(), 0)
	require.NoError(t, err)
	require.Len(t, blocks, 8)
	require.True(t, string(text) == strings.Join(blocks, "")) //nolint:testifylint // too long to print
	for from, count := range map[int64]int{offsets[6]: 2, offsets[6] + 1: 1} {
		got, _, err := blocksFrom(stored.Bytes(), int(from))
		require.NoError(t, err)
		assert.Len(t, got, count)
	}
}

func TestBzip2BlocksReportDamage(t *testing.T) {
	one := compress(t, Bzip2, []byte("one\n"))
	stored := slices.Concat(one, one)
	for size := 1; size < len(stored); size++ {
		if _, _, err := blocksFrom(stored[:size], 0); size != len(one) {
			require.Error(t, err, "%d of %d bytes", size, len(stored))
		}
	}
	for i := range stored {
		damaged := slices.Clone(stored)
		damaged[i] ^= 0x10
		if got, _, err := blocksFrom(damaged, 0); err == nil {
			require.Equal(t, []string{"one\n", "one\n"}, got, "byte %d", i)
		}
	}
}

// BenchmarkCodecs takes one text in small and in large pieces. If a small piece were repeated, the processor would learn its every branch.
func BenchmarkCodecs(b *testing.B) {
	text := logLines(4 << 20)
	for _, size := range []struct {
		name  string
		bytes int
	}{{"small", 4 << 10}, {"large", len(text)}} {
		raw := slices.Collect(slices.Chunk(text, size.bytes))
		for _, c := range All {
			var stored [][]byte
			for _, piece := range raw {
				stored = append(stored, compress(b, c, piece))
			}
			var out bytes.Buffer
			measure := func(name string, work func(piece int) error) {
				b.Run(c.Name+"/"+name+"/"+size.name, func(b *testing.B) {
					piece := 0
					cputime.Loop(b, size.bytes, func() {
						require.NoError(b, work(piece))
						piece = (piece + 1) % len(raw)
					})
				})
			}
			measure("write", func(piece int) error { return c.Compress(&out, raw[piece]) })
			measure("read", func(piece int) error { return c.Decompress(&out, stored[piece], 1<<30) })
			if c == Bzip2 {
				measure("blocks", func(piece int) error {
					_, _, err := blocksFrom(stored[piece], 0)
					return err
				})
			}
		}
	}
}
