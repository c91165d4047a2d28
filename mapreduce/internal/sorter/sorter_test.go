package sorter

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/mapreduce/internal/offheap"
)

// shapes are the kinds of key that radix sorts get wrong, or slow.
var shapes = map[string]func(r *rand.Rand, i int) string{
	"random": func(r *rand.Rand, _ int) string {
		return string(binary.BigEndian.AppendUint64([]byte{}, r.Uint64())) + "xy"
	},
	"sorted":   func(_ *rand.Rand, i int) string { return fmt.Sprintf("%010d", i) },
	"reversed": func(_ *rand.Rand, i int) string { return fmt.Sprintf("%010d", 1e9-i) },
	"equal":    func(*rand.Rand, int) string { return "the same key each time" },
	"urls": func(r *rand.Rand, _ int) string {
		return fmt.Sprintf("https://example.org/a/long/shared/path/%d/and/more/%d", r.IntN(20), r.IntN(1000))
	},
	"outliers": func(r *rand.Rand, _ int) string {
		if r.IntN(400) == 0 {
			return "what nearly all do not"
		}
		return fmt.Sprint("what nearly all keys begin with ", r.IntN(1e6))
	},
	"zeros":     func(r *rand.Rand, _ int) string { return strings.Repeat("\x00", r.IntN(20)) },
	"staircase": func(r *rand.Rand, _ int) string { return strings.Repeat("a", r.IntN(300)) + "\xff"[:r.IntN(2)] },
	"heavy":     func(r *rand.Rand, _ int) string { return strconv.Itoa(r.IntN(2) * r.IntN(1e9)) },
}

func drain(t *testing.T, s Sorted) (records []string) {
	for key, value, ok := s.Next(); ok; key, value, ok = s.Next() {
		require.Equal(t, key, value[:len(key)], "a value has left its key")
		records = append(records, string(key))
	}
	return records
}

func TestSortsEveryShapeOfKey(t *testing.T) {
	buffer := New(make([]byte, 16<<20))
	for name, shape := range shapes {
		for _, count := range []int{0, 1, 17, 500, 20_000} {
			t.Run(fmt.Sprint(name, count), func(t *testing.T) {
				const partitions = 3
				r := rand.New(rand.NewPCG(1, uint64(count)))
				fill := func() (want [partitions][]string) {
					buffer.Reset()
					for i := range count {
						key, p := shape(r, i), r.IntN(partitions)
						require.True(t, buffer.Add(p, []byte(key), []byte(key+"!")))
						want[p] = append(want[p], key)
					}
					return want
				}

				want := fill()
				for p, sorted := range buffer.Sort(partitions) {
					slices.Sort(want[p])
					require.Equal(t, want[p], drain(t, sorted))
				}

				want = fill()
				cut := shape(r, count/2)
				halves := buffer.SortAndCut([][]byte{[]byte(cut)})
				all := slices.Sorted(slices.Values(slices.Concat(want[:]...)))
				below, _ := slices.BinarySearch(all, cut)
				require.Equal(t, below, halves[0].Len())
				require.Equal(t, all, append(drain(t, halves[0]), drain(t, halves[1])...))
			})
		}
	}
}

func TestAFullBufferRefusesAndLosesNothing(t *testing.T) {
	buffer := New(make([]byte, 4096))
	var want []string
	for key := "9999"; buffer.Add(0, []byte(key), []byte(key)); key = strconv.Itoa(9999 - len(want)) {
		want = append(want, key)
	}
	assert.Greater(t, len(want), 90)
	slices.Sort(want)
	assert.Equal(t, want, drain(t, buffer.Sort(1)[0]))
}

func BenchmarkSort(b *testing.B) {
	const count = 1 << 20
	memory, err := offheap.Get(512 << 20)
	require.NoError(b, err)
	defer offheap.Put(memory)
	buffer, padding, out := New(memory), bytes.Repeat([]byte{'v'}, 100), make([]byte, 1<<10)
	for name, shape := range shapes {
		r, keys := rand.New(rand.NewPCG(1, 1)), make([][]byte, count)
		for i := range keys {
			keys[i] = []byte(shape(r, i))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				buffer.Reset()
				var size int64
				for _, key := range keys {
					value := padding[min(len(key), len(padding)):]
					buffer.Add(0, key, value)
					size += int64(len(key) + len(value))
				}
				sorted := buffer.SortAndCut(nil)[0]
				for range sorted.Len() {
					copy(out, sorted.NextStored())
				}
				b.SetBytes(size)
			}
		})
	}
}
