package streaming

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/bobbin/bobbin/internal/seqfile"
)

// aggregator is one of the functions of `-reducer aggregate`.
type aggregator interface {
	reset()
	add(value []byte) error
	// appendReport appends the final result.
	appendReport(dst []byte) []byte
}

// itemized is an aggregator whose result, unlike the others', cannot be added to another.
type itemized interface {
	// items lists values that stand for all that were added.
	items() []string
}

func longSums() folder {
	sum := newLongSum()
	var text []byte
	return folder{
		begin: func([]byte) (aggregator, error) {
			sum.reset()
			return sum, nil
		},
		end: func(key []byte, result aggregator, out emit) error {
			text = result.appendReport(text[:0])
			return out(key, text)
		},
	}
}

func combineAggregates() folder {
	var text []byte
	return folder{begin: aggregators(), end: func(key []byte, result aggregator, out emit) error {
		list, ok := result.(itemized)
		if !ok {
			text = result.appendReport(text[:0])
			return out(key, text)
		}
		for _, item := range list.items() {
			text = append(text[:0], item...)
			if err := out(key, text); err != nil {
				return err
			}
		}
		return nil
	}}
}

func reportAggregates() folder {
	var text []byte
	return folder{begin: aggregators(), end: func(key []byte, result aggregator, out emit) error {
		text = result.appendReport(text[:0])
		return out(key[bytes.IndexByte(key, ':')+1:], text)
	}}
}

var errNoFunction = errors.New("a key is FUNCTION:ID, and the functions are LongValueSum, LongValueMax, LongValueMin, " +
	"DoubleValueSum, StringValueMax, StringValueMin, UniqValueCount and ValueHistogram")

// aggregators returns the function that finds the aggregator that a key names, and resets it.
func aggregators() func(key []byte) (aggregator, error) {
	all := []struct {
		name string
		aggregator
	}{
		{"LongValueSum", newLongSum()},
		{"LongValueMax", &longFold{start: math.MinInt64, fold: func(a, b int64) int64 { return max(a, b) }}},
		{"LongValueMin", &longFold{start: math.MaxInt64, fold: func(a, b int64) int64 { return min(a, b) }}},
		{"DoubleValueSum", new(doubleSum)},
		{"StringValueMax", &extreme{sign: 1}},
		{"StringValueMin", &extreme{sign: -1}},
		{"UniqValueCount", new(distinct)},
		{"ValueHistogram", new(histogram)},
	}
	return func(key []byte) (aggregator, error) {
		name, _, ok := bytes.Cut(key, []byte(":"))
		for _, function := range all {
			if ok && bytes.EqualFold(name, []byte(function.name)) {
				function.reset()
				return function.aggregator, nil
			}
		}
		return nil, errNoFunction
	}
}

type longFold struct {
	start, n int64
	fold     func(a, b int64) int64
}

func newLongSum() *longFold { return &longFold{fold: func(a, b int64) int64 { return a + b }} }

func (l *longFold) reset() { l.n = l.start }

func (l *longFold) add(value []byte) error {
	n, err := parseLong(value)
	l.n = l.fold(l.n, n)
	return err
}

func (l *longFold) appendReport(dst []byte) []byte { return strconv.AppendInt(dst, l.n, 10) }

func parseLong(text []byte) (int64, error) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, errors.New("is not a 64-bit integer")
	}
	return n, nil
}

type doubleSum float64

func (d *doubleSum) reset() { *d = 0 }

func (d *doubleSum) add(value []byte) error {
	f, err := strconv.ParseFloat(string(bytes.TrimSpace(value)), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return errors.New("is not a number")
	}
	*d += doubleSum(f)
	return nil
}

func (d *doubleSum) appendReport(dst []byte) []byte {
	return seqfile.AppendJavaFloat(dst, float64(*d), 64)
}

// extreme keeps the greatest string, or with a sign of -1 the least.
type extreme struct {
	sign int
	best []byte
	any  bool
}

func (e *extreme) reset() { e.any = false }

func (e *extreme) add(value []byte) error {
	if !e.any || compareAsUTF16(value, e.best) == e.sign {
		e.best, e.any = append(e.best[:0], value...), true
	}
	return nil
}

func (e *extreme) appendReport(dst []byte) []byte { return append(dst, e.best...) }

// compareAsUTF16 orders text as Java does, where U+E000 to U+FFFF come after all other characters.
func compareAsUTF16(a, b []byte) int {
	rank := func(c byte) int {
		if c == 0xee || c == 0xef { // they start those characters
			return int(c) + 0x100
		}
		return int(c)
	}
	return slices.CompareFunc(a, b, func(x, y byte) int { return cmp.Compare(rank(x), rank(y)) })
}

type distinct struct{ seen map[string]bool }

func (d *distinct) reset() { d.seen = map[string]bool{} }

func (d *distinct) add(value []byte) error {
	if !d.seen[string(value)] { // unlike an assignment, this copies no value
		d.seen[string(value)] = true
	}
	return nil
}

func (d *distinct) items() []string { return slices.Sorted(maps.Keys(d.seen)) }

func (d *distinct) appendReport(dst []byte) []byte {
	return strconv.AppendInt(dst, int64(len(d.seen)), 10)
}

// histogram counts values. One may bring its own count, after a tab.
type histogram struct{ counts map[string]*int64 }

func (h *histogram) reset() { h.counts = map[string]*int64{} }

func (h *histogram) add(value []byte) (err error) {
	n := int64(1)
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		if n, err = parseLong(value[tab+1:]); err != nil {
			return errors.New("has no count after its last tab")
		}
		value = value[:tab]
	}
	if count := h.counts[string(value)]; count != nil {
		*count += n
	} else {
		h.counts[string(value)] = new(n)
	}
	return nil
}

func (h *histogram) items() []string {
	items := slices.Sorted(maps.Keys(h.counts))
	for i, value := range items {
		items[i] += "\t" + strconv.FormatInt(*h.counts[value], 10)
	}
	return items
}

// appendReport gives the number of distinct values, and their counts' least, median, greatest, mean and deviation.
func (h *histogram) appendReport(dst []byte) []byte {
	var counts []int64
	var total int64
	for _, count := range h.counts {
		counts, total = append(counts, *count), total+*count
	}
	slices.Sort(counts)
	n := len(counts)
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		off := float64(count) - mean
		squares += float64(off * off) // the conversion rounds, where a processor might fuse the two steps
	}
	for _, number := range []int64{int64(n), counts[0], counts[n/2], counts[n-1]} {
		dst = append(strconv.AppendInt(dst, number, 10), '\t')
	}
	dst = append(seqfile.AppendJavaFloat(dst, mean, 64), '\t')
	return seqfile.AppendJavaFloat(dst, math.Sqrt(squares/float64(n)), 64)
}
