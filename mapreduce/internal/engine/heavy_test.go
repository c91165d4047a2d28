package engine

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "github.com/bobbin/bobbin/internal/seeded"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

func asItIs(key []byte) []byte { return key }

func TestHeavyKeysAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var progress task.Progress
		var want []task.HeavyKey
		var records int64
		heavy := NewHeavyKeys(&progress, asItIs)
		for i, size := range rapid.SliceOf(rapid.Int64Range(1, 20)).Draw(t, "sizes") {
			key := strconv.Itoa(i)
			heavy.Amid([]byte(key), records+size/2)
			records += size
			heavy.End([]byte(key), records)
			if size > 1 {
				want = append(want, task.HeavyKey{Key: key, Records: size})
			}
		}
		slices.SortStableFunc(want, func(a, b task.HeavyKey) int { return int(b.Records - a.Records) })
		assert.Equal(t, want[:min(len(want), keptKeys)], progress.HeavyKeys())
	})
}

func TestKeyThatHasNotEndedIsReported(t *testing.T) {
	var progress task.Progress
	heavy := NewHeavyKeys(&progress, asItIs)
	heavy.End([]byte("a"), 3)
	heavy.Amid([]byte("b"), 103)
	assert.Equal(t, []task.HeavyKey{{Key: "b", Records: 100}, {Key: "a", Records: 3}}, progress.HeavyKeys())
}

func TestLegibleKeys(t *testing.T) {
	for key, want := range map[string]string{
		"naïve word": "naïve word", "": `""`, " a": `" a"`, "a\x1b[2J": `"a\x1b[2J"`, "\xff": `"\xff"`,
		"x" + strings.Repeat("é", 100): "x" + strings.Repeat("é", 59) + "…",
	} {
		assert.Equal(t, want, legible([]byte(key)))
	}
}

// BenchmarkHeavyKeys measures what a reducer pays for each key.
func BenchmarkHeavyKeys(b *testing.B) {
	heavy, key := NewHeavyKeys(new(task.Progress), asItIs), []byte("a key")
	var records int64
	for i := range int64(b.N) {
		records += 1 + i&7
		heavy.End(key, records)
	}
}
