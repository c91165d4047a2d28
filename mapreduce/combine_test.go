package mapreduce_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mr "github.com/bobbin/bobbin/mapreduce"
)

// The small buffer fills and drains the tables, and the large one does not.
var sortBuffers = []string{"2", "100"}

func TestValuesMayStartToDifferAtAnyRecord(t *testing.T) {
	const records = 30_000
	parse := func(line []byte, out *mr.Out[string, int]) error {
		key, value, _ := strings.Cut(string(line), " ")
		n, err := strconv.Atoi(value)
		out.Emit(key, n)
		return err
	}
	for i, same := range []int{1, 25_000, records} {
		r := rand.New(rand.NewPCG(1, 1))
		var text, want strings.Builder
		sums := map[string]int{}
		for record := range records {
			key, value := []string{"common", "common", "a-key-too-long-to-be-counted", strconv.Itoa(r.IntN(1e5))}[r.IntN(4)], 7
			if record >= same {
				value = r.IntN(9)
			}
			sums[key] += value
			fmt.Fprintln(&text, key, value)
		}
		for _, key := range slices.Sorted(maps.Keys(sums)) {
			fmt.Fprintf(&want, "%s\t%d\n", key, sums[key])
		}
		trial := inOneMap(text.String())
		trial.Conf["mapreduce.task.io.sort.mb"] = sortBuffers[i%2]
		outcome, err := mr.New("sum", mr.Lines, parse, add).Combine(add).Try(t.Context(), trial)
		require.NoError(t, err)
		require.True(t, want.String() == outcome.Text(), "with %d equal values first", same) //nolint:testifylint // too long to print
		assert.EqualValues(t, records, outcome.Counter(taskCounters, "COMBINE_INPUT_RECORDS"))
		assert.InDelta(t, len(sums), outcome.Counter(taskCounters, "REDUCE_INPUT_RECORDS"), float64(len(sums)/10))
	}
}

func TestValuesThatGrowOrAreLargeAreCombinedToo(t *testing.T) {
	repeat := func(line []byte, out *mr.Out[int, []byte]) error {
		out.Emit(len(line), line)
		return nil
	}
	concat := func(key int, values *mr.Values[[]byte], out *mr.Out[int, []byte]) error {
		var all []byte
		for value := range values.All() {
			all = append(all, value...)
		}
		out.Emit(key, all)
		return nil
	}
	large := strings.Repeat("l", 1000)
	for _, buffer := range sortBuffers {
		trial := inOneMap(strings.Repeat("s\n"+large+"\n", 200))
		trial.Conf["mapreduce.task.io.sort.mb"] = buffer
		outcome, err := mr.New("concat", mr.Lines, repeat, concat).Combine(concat).Try(t.Context(), trial)
		require.NoError(t, err)
		assert.Equal(t, "1\t"+strings.Repeat("s", 200)+"\n1000\t"+strings.Repeat(large, 200)+"\n", outcome.Text())
		assert.EqualValues(t, 2, outcome.Counter(taskCounters, "REDUCE_INPUT_RECORDS"))
	}
}
