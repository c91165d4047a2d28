package sorter

import "github.com/bobbin/bobbin/mapreduce/internal/record"

// Sorted reads one partition's records in order. It is a record.Source.
type Sorted struct {
	records []byte
	entries []entry
	span    int // of a usual record
	next    int
	touched byte // keeps the compiler from dropping touch's loads
}

// Len is the number of records.
func (s *Sorted) Len() int { return len(s.entries) }

// NextStored returns the next record in its stored form, or nil.
func (s *Sorted) NextStored() []byte {
	if s.next == len(s.entries) {
		return nil
	}
	if s.next%touchBatch == 0 {
		s.touched = touch(s.records, s.entries[s.next:], s.span)
	}
	stored := s.records[s.entries[s.next].offset:]
	s.next++
	_, _, end := record.Bounds(stored)
	return stored[:end]
}

// Next implements record.Source.
func (s *Sorted) Next() (key, value []byte, ok bool) {
	stored := s.NextStored()
	if stored == nil {
		return nil, nil, false
	}
	k, v, end := record.Bounds(stored)
	return stored[k:v:v], stored[v:end:end], true // a combiner may append to them
}

// Err implements record.Source.
func (s *Sorted) Err() error { return nil }

const (
	touchBatch = 64
	// maxSpan is two cache lines. The processor sees for itself that a longer record is being read.
	maxSpan = 128
)

// touch brings the next records into the cache, from the first byte of each to
// the one at span. They lie at random places, and loads that depend on nothing
// wait for memory side by side, not in turn.
func touch(records []byte, next []entry, span int) (sum byte) {
	for _, e := range next[:min(touchBatch, len(next))] {
		first := int(e.offset)
		last := min(first+span, len(records)-1)
		sum += records[first] + records[(first+last)/2] + records[last]
	}
	return sum
}
