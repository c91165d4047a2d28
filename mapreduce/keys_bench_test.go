package mapreduce

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/cputime"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
)

// BenchmarkKeys takes each kind of key through its encoding and back, and to text. Its bytes are those of the encoding.
func BenchmarkKeys(b *testing.B) {
	type place struct {
		Country string
		Day     time.Time
		Shop    int32
	}
	type ranked struct {
		Name   string `mr:"desc"`
		Points int    `mr:"desc"`
	}
	word := func(n int64) string { return strconv.FormatInt(n, 36) }
	benchmarkKey(b, "int", func(n int64) int64 { return n })
	benchmarkKey(b, "float", func(n int64) float64 { return float64(n) / 100 })
	benchmarkKey(b, "string", word)
	benchmarkKey(b, "bytes", func(n int64) []byte { return []byte(word(n)) })
	benchmarkKey(b, "time", func(n int64) time.Time { return time.Unix(n, 0).UTC() })
	benchmarkKey(b, "struct", func(n int64) place { return place{word(n), time.Unix(n, 0).UTC(), int32(n % 1000)} })
	benchmarkKey(b, "descending", func(n int64) ranked { return ranked{word(n), int(n)} })
	benchmarkKey(b, "array", func(n int64) [3]int64 { return [3]int64{n, n % 1000, -n} })
	benchmarkKey(b, "slice", func(n int64) []string { return []string{word(n), word(n / 7), word(n / 99)} })
	benchmarkKey(b, "pointer", func(n int64) *int64 { return &n })
	benchmarkKey(b, "marshaler", func(n int64) netip.Addr { return netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}) })
	benchmarkType(b, "map-value", codec.Use{}, func(n int64) map[string]int64 { return map[string]int64{word(n): n, "b": 2, "c": 3} })
}

func benchmarkKey[K any](b *testing.B, name string, keyOf func(int64) K) {
	benchmarkType(b, name, codec.Use{Ordered: true, Key: true, Last: true}, keyOf)
}

func benchmarkType[T any](b *testing.B, name string, use codec.Use, valueOf func(int64) T) {
	c, err := codec.For[T](use)
	require.NoError(b, err)
	appendText := codec.Text[T]("\t")
	for _, size := range sizes {
		random, values, encoded, bytes := rand.New(rand.NewPCG(1, 2)), make([]T, size.records), make([][]byte, size.records), 0
		for i := range values {
			values[i] = valueOf(random.Int64N(2e9))
			encoded[i] = c.Append(nil, values[i])
			bytes += len(encoded[i])
		}
		var buffer []byte
		measure := func(step string, work func(i int)) {
			b.Run(fmt.Sprintf("%s/%s/%s", name, step, size.name), func(b *testing.B) {
				cputime.Loop(b, bytes, func() {
					for i := range values {
						work(i)
					}
				})
			})
		}
		measure("write", func(i int) { buffer = c.Append(buffer[:0], values[i]) })
		measure("read", func(i int) { c.Read(encoded[i]) })
		measure("text", func(i int) { buffer = appendText(buffer[:0], values[i]) })
	}
}
