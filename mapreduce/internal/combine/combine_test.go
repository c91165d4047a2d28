package combine

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func dirty(size int) []byte { return bytes.Repeat([]byte{0xdb}, size) }

// randomKey returns keys of many sizes, which differ only in trailing zeros or in their last digits.
func randomKey(r *rand.Rand, longest int) string {
	return strings.Repeat("k", r.IntN(longest-5)) + strconv.Itoa(r.IntN(1 + r.IntN(9000)))[r.IntN(2):] + strings.Repeat("\x00", r.IntN(3))
}

func TestCountsCountsEveryKey(t *testing.T) {
	for _, memory := range []int{100 << 10, 8 << 20} {
		r := rand.New(rand.NewPCG(1, 2))
		want, got := map[string]int{}, map[string]int{}
		report := func(key []byte, count int) { got[string(key)] += count }
		counts, drains := NewCounts(dirty(memory), report), 0
		require.False(t, counts.Add(make([]byte, maxCountedKey+1)))
		for i := range 50 * MaxCount {
			key := randomKey(r, maxCountedKey)
			if i%5 == 0 {
				key = "common"
			}
			if want[key]++; !counts.Add([]byte(key)) {
				require.True(t, counts.Full())
				counts.Drain(report)
				drains++
				require.True(t, counts.Add([]byte(key)))
			}
		}
		counts.Drain(report)
		assert.Equal(t, want, got)
		assert.Equal(t, memory < 1<<20, drains > 0, "only the small table should fill")
	}
}

func TestTableKeepsEveryValueUnderItsKeyAndInOrder(t *testing.T) {
	type all struct {
		count int
		text  string
	}
	for _, memory := range []int{256 << 10, 64 << 20} {
		r := rand.New(rand.NewPCG(1, 2))
		want, got := map[string]all{}, map[string]all{}
		take := func(key []byte, values Values) {
			got[string(key)] = all{got[string(key)].count + values.Count, got[string(key)].text + string(values.Bytes)}
		}
		table, drains := NewTable(dirty(memory), func(key []byte, values Values, room int) Values {
			kept := min(room, len(values.Bytes)) / 2
			take(key, Values{values.Count - 1, values.Bytes[:len(values.Bytes)-kept]})
			return Values{1, values.Bytes[len(values.Bytes)-kept:]}
		}), 0
		require.False(t, table.Add(make([]byte, maxKeySize+1), nil))
		require.False(t, table.Add(nil, make([]byte, maxValueSize+1)))
		for i := range 100_000 {
			key, value := randomKey(r, 10), strconv.Itoa(i)
			switch {
			case i < 3*maxValues:
				key, value = "empty values", ""
			case i/1000 == 50: // the largest entries, for several batches
				value = strings.Repeat("v", maxValueSize)
			case i/1000 == 60:
				key = randomKey(r, maxKeySize)
			}
			want[key] = all{want[key].count + 1, want[key].text + value}
			if !table.Add([]byte(key), []byte(value)) {
				require.True(t, table.Full())
				table.Drain(take)
				drains++
				require.True(t, table.Add([]byte(key), []byte(value)))
			}
		}
		table.Drain(take)
		assert.Equal(t, want, got)
		assert.Equal(t, memory < 1<<20, drains > 0, "only the small table should fill")
	}
}
