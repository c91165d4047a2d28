package inputs

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func text(t *testing.T, k Kind, size int64) string {
	var b strings.Builder
	require.NoError(t, k.Write(&b, size))
	return b.String()
}

func TestAKindAndASizeDecideTheFile(t *testing.T) {
	const size = 5_000_000 // two chunks
	for _, k := range Kinds {
		file := text(t, k, size)
		assert.Zero(t, strings.Compare(file, text(t, k, size)), k.Name)
		assert.EqualValues(t, k.Lines(size), strings.Count(strings.TrimPrefix(file, k.header), "\n"), k.Name)
		if k.Name != Customers.Name {
			assert.InEpsilon(t, size, len(file), 0.1, k.Name)
		}
	}
}

func TestShapesAreAsNamed(t *testing.T) {
	keys := map[string][]string{}
	for _, k := range Shapes {
		for line := range strings.Lines(text(t, k, 100_000)) {
			key, _, _ := strings.Cut(line, "\t")
			keys[k.Name] = append(keys[k.Name], key)
		}
	}
	distinct := func(name string) int { return len(slices.Compact(slices.Sorted(slices.Values(keys[name])))) }
	assert.False(t, slices.IsSorted(keys["random"]))
	assert.True(t, slices.IsSorted(keys["sorted"]))
	slices.Reverse(keys["reversed"])
	assert.Equal(t, keys["sorted"], keys["reversed"])
	assert.Equal(t, 1000, distinct("sorted"))
	assert.Equal(t, 1, distinct("equal"))
	assert.InDelta(t, 500, distinct("skewed"), 50)
}

func TestTablesAreCSV(t *testing.T) {
	for _, k := range []Kind{Customers, Orders} {
		rows, err := csv.NewReader(bytes.NewBufferString(text(t, k, 100_000))).ReadAll()
		require.NoError(t, err)
		assert.Len(t, rows, int(1+k.Lines(100_000)))
	}
}
