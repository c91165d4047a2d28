package main

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
)

func openRecords(t *testing.T, file string, scale float64) *records {
	all := &records{scale: scale, latest: map[string]record{}}
	require.NoError(t, all.open(file))
	t.Cleanup(func() { all.file.Close() })
	return all
}

func TestMissesAndFailuresOutliveARunAndAreMarked(t *testing.T) {
	file := filepath.Join(t.TempDir(), "results")
	first := openRecords(t, file, 1)
	require.NoError(t, first.add("terasort", []result{
		result{Work: "fast", Ours: figure{Values: samples{9, 3, 1, 2}}}.atLeast(8, 8),
		result{Work: "slow"}.atLeast(7.9, 8),
		result{Work: "small"}.atMost(1, 1),
		result{Work: "large"}.atMost(1.01, 1),
	}, nil))
	require.NoError(t, first.add("join", nil, errors.New("it broke")))

	second := openRecords(t, file, 1)
	assert.True(t, second.finished("terasort"))
	assert.False(t, second.finished("join"))
	table := report(rows, second)
	assert.Contains(t, table, "| fast | 2.50 s (1.00–9.00; 4) |")
	assert.Regexp(t, `fast .* ≥ 8 \|\n\| slow .*missed.*\n\| small .* ≤ 1 \|\n\| large .*missed.*\n\| join: FAILED`, table)
	image := chart(second.results(rows, races))
	assert.NoError(t, xml.Unmarshal(image, new(any)))
	assert.Equal(t, 1, strings.Count(string(image), "short of"))
	assert.Contains(t, string(image), "join: FAILED")
}

func TestScaledResultsAreApartAndMarked(t *testing.T) {
	file := filepath.Join(t.TempDir(), "results")
	require.NoError(t, openRecords(t, file, 0.1).add("terasort", []result{{Work: "sorting"}}, nil))
	assert.False(t, openRecords(t, file, 1).finished("terasort"))
	assert.Contains(t, report(rows, openRecords(t, file, 0.1)), "sorting (scaled by 0.1)")
}

func TestWrongOutputIsCaught(t *testing.T) {
	cfg, err := conf.Load("")
	require.NoError(t, err)
	l := &lab{fs: hdfsclient.New(cfg, hdfsclient.Options{})}
	output := func(parts ...string) hdfsclient.Path {
		dir := t.TempDir()
		for i, part := range parts {
			require.NoError(t, os.WriteFile(filepath.Join(dir, "part-"+string(rune('0'+i))), []byte(part), 0o644))
		}
		return hdfsclient.LocalPath(dir)
	}
	sorted := l.agree(layout{key: beforeTab, total: true})
	assert.ErrorContains(t, sorted(t.Context(), output(""), ""), "empty")
	assert.NoError(t, sorted(t.Context(), output("a\t1\na\t2\nb\n"), ""))
	assert.NoError(t, sorted(t.Context(), output("a\t2\na\t1\n", "", "b\n"), ""))
	assert.ErrorContains(t, sorted(t.Context(), output("a\t1\nb\n"), ""), "sum up")
	assert.ErrorContains(t, sorted(t.Context(), output("a\t1\na\t3\nb\n"), ""), "sum up")
	assert.ErrorContains(t, sorted(t.Context(), output("a\t1\nb\na\t2\n"), ""), "record 3 is out of order")
	assert.ErrorContains(t, sorted(t.Context(), output("a\t1\nb\n", "a\t2\n"), ""), "starts before")
	assert.ErrorContains(t, l.agree(layout{recordSize: 2})(t.Context(), output("abc"), ""), "unexpected EOF")
}

func TestEveryLineOfHadoopsTuningIsPassed(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(tuning), "\n")[1:]
	for i := range lines {
		lines[i] = "-D" + lines[i]
	}
	assert.ElementsMatch(t, lines, parseSettings(tuning).Flags())
}

func TestAShuffleThatTookAShortCutIsCaught(t *testing.T) {
	const counters = "\t\tMap output bytes=100\n\t\tMap output materialized bytes="
	assert.NoError(t, checkDistant("terasort", counters+"40\n", 41))
	assert.ErrorContains(t, checkDistant("terasort", counters+"40\n", 39), "sent 39 bytes")
	assert.ErrorContains(t, checkDistant("terasort", counters+"102\n", 103), "not compressed")
	assert.ErrorContains(t, checkDistant("terasort", "", 41), "no counters")
}
