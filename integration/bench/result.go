package main

import (
	"slices"

	"github.com/dustin/go-humanize"
)

// A result is a line of a table.
type result struct {
	Work         string
	Ours, Theirs figure  `json:",omitzero"`
	Ratio        float64 `json:",omitzero"`
	// The ratio should be no less than AtLeast, and no more than AtMost, whichever is set.
	AtLeast, AtMost float64 `json:",omitzero"`
}

// A figure is what was measured of one entry, with a sample from each run.
type figure struct {
	Name   string
	Unit   unit `json:",omitzero"`
	Values samples
	// These are of timed runs, as in usage.
	CPU, Foreign, Memory samples `json:",omitzero"`
}

func (f figure) median() float64 { return f.Values.median() }

type samples []float64

func (s samples) median() float64 {
	if len(s) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

type unit string

const (
	seconds   unit = ""
	bytesHeld unit = "bytes"
	perSecond unit = "/s"
	dataRate  unit = "MB/s"
)

func (u unit) format(value float64) string {
	switch {
	case u == bytesHeld:
		return humanize.IBytes(uint64(value))
	case u == seconds && value < 0.1:
		return threeDigits(1000*value) + " ms"
	case u == seconds:
		return threeDigits(value) + " s"
	}
	return threeDigits(value) + " " + string(u)
}

func threeDigits(value float64) string {
	switch {
	case value >= 100:
		return humanize.FormatFloat("#,###.", value)
	case value >= 10:
		return humanize.FormatFloat("#.#", value)
	}
	return humanize.FormatFloat("#.##", value)
}

// alone is the line of an entry that has no target.
func alone(work string, e *entry) result { return result{Work: work, Ours: e.figure} }

func compare(work string, ours, theirs *entry) result {
	return result{Work: work, Ours: ours.figure, Theirs: theirs.figure}
}

// growthLimit is how many times as long a unit of work may take in a large input as in a small one.
const growthLimit = 1.5

// growth is the line of an entry that has so many times the work of a small one.
func growth(work string, small, large *entry, times float64) result {
	return compare(work, large, small).atMost(large.median()/times/small.median(), growthLimit)
}

func (r result) atLeast(ratio, target float64) result {
	r.Ratio, r.AtLeast = ratio, target
	return r
}

func (r result) atMost(ratio, limit float64) result {
	r.Ratio, r.AtMost = ratio, limit
	return r
}

func (r result) missed() bool { return r.Ratio < r.AtLeast || r.AtMost > 0 && r.Ratio > r.AtMost }
