package merge

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/mapreduce/internal/record"
	"github.com/bobbin/bobbin/shuffle"
)

// deal spreads sorted keys over so many runs, at random. Each key's value is a function of it.
func deal(t testing.TB, keys []string, count int, value func(key string) string) []shuffle.Run {
	r, dealt := rand.New(rand.NewPCG(1, 2)), make([][]string, count)
	for _, key := range keys {
		run := r.IntN(count)
		dealt[run] = append(dealt[run], key)
	}
	var segment bytes.Buffer
	w := shuffle.NewWriter(&segment, shuffle.LZ4)
	for _, run := range dealt {
		for _, key := range run {
			w.Append(record.Append(nil, []byte(key), []byte(value(key))))
		}
		w.EndRun()
	}
	require.NoError(t, w.Flush())
	size := w.Cut()
	runs, err := shuffle.NewStore(make([]byte, size.Stored), "").Add(&segment, size.Stored, size.Raw)
	require.NoError(t, err)
	return runs
}

func TestMergesAnyNumberOfRuns(t *testing.T) {
	r, keys := rand.New(rand.NewPCG(3, 4)), make([]string, 5000)
	for i := range keys { // short, long, repeated, and alike beyond their prefixes
		keys[i] = strings.Repeat("\xff", r.IntN(3)*r.IntN(10)) + fmt.Sprint(r.IntN(300))[1:]
	}
	slices.Sort(keys)
	value := func(key string) string { return strings.Repeat(key, len(key)*len(key)) }
	for _, count := range []int{1, 2, 3, 16, 100} {
		m := New(deal(t, keys, count, value))
		var merged []string
		for k, v, ok := m.Next(); ok; k, v, ok = m.Next() {
			require.Equal(t, value(string(k)), string(v))
			merged = append(merged, string(k))
		}
		require.NoError(t, m.Err())
		require.Equal(t, keys, merged)
		require.InDelta(t, 1, m.Score(), 0)
	}
}

func BenchmarkMerge(b *testing.B) {
	keys, padding, out := make([]string, 1<<20), strings.Repeat("v", 80), make([]byte, 100)
	for i := range keys {
		keys[i] = fmt.Sprintf("%07d...", i)
	}
	for _, count := range []int{8, 32, 160, 800} {
		b.Run(fmt.Sprint(count, " runs"), func(b *testing.B) {
			runs := deal(b, keys, count, func(key string) string { return key + padding })
			b.SetBytes(int64(100 * len(keys)))
			for b.Loop() {
				m := New(runs)
				for _, value, ok := m.Next(); ok; _, value, ok = m.Next() {
					copy(out, value)
				}
			}
		})
	}
}
