// Package sorter sorts records by partition and key, within a fixed piece of memory.
//
// Records never move. What is sorted is an entry per record, which holds the
// record's offset and a prefix of its key. The order of equal keys is not their
// order of arrival, but it is the same for the same input.
package sorter

import (
	"bytes"
	"sort"
	"unsafe"

	"github.com/bobbin/bobbin/mapreduce/internal/record"
)

// MaxMemory is the most memory that a Buffer may have, since offsets take 32 bits.
const MaxMemory = 2 << 30

type entry struct {
	prefix    record.Prefix
	offset    uint32
	partition uint32
}

const entrySize = int(unsafe.Sizeof(entry{}))

// Buffer collects records. They fill its memory from both ends, so that records
// of any size use all of it:
//
//	| records -> |   free   | as much again, to sort in | <- entries |
type Buffer struct {
	records []byte
	slots   []entry // the same memory
	count   int
	touched byte // keeps the compiler from dropping touch's loads
}

// New returns an empty Buffer. Its memory must be aligned as an allocation is.
func New(memory []byte) *Buffer {
	return &Buffer{
		records: memory[: 0 : len(memory)/entrySize*entrySize],
		slots:   unsafe.Slice((*entry)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/entrySize),
	}
}

// Len is the number of records.
func (b *Buffer) Len() int { return b.count }

// Size is the bytes that the records take.
func (b *Buffer) Size() int { return len(b.records) }

// Reset empties the buffer.
func (b *Buffer) Reset() { b.records, b.count = b.records[:0], 0 }

// Add copies a record in, or reports that there is no room.
func (b *Buffer) Add(partition int, key, value []byte) bool {
	offset := len(b.records)
	if offset+record.MaxHeaderSize+len(key)+len(value)+2*entrySize*(b.count+1) > cap(b.records) {
		return false
	}
	b.records = b.records[:len(record.Append(b.records, key, value))] // storing no pointer spares a write barrier
	b.count++
	b.slots[len(b.slots)-b.count] = entry{record.PrefixOf(key), uint32(offset), uint32(partition)}
	return true
}

// Sort returns the records of each partition, in order. They are valid until Reset.
func (b *Buffer) Sort(partitions int) []Sorted {
	entries, scratch := b.entries()
	next := make([]int, partitions+1)
	for i := range entries {
		next[entries[i].partition+1]++
	}
	sorted := make([]Sorted, partitions)
	for p := range sorted {
		next[p+1] += next[p]
		sorted[p] = b.reader(scratch[next[p]:next[p+1]])
	}
	for _, e := range entries {
		scratch[next[e.partition]] = e
		next[e.partition]++
	}
	for _, s := range sorted {
		b.sort(s.entries, entries, 0)
	}
	return sorted
}

// SortAndCut ignores the records' partitions. It sorts them all, and starts a
// new partition at each cut: a key equal to a cut goes after it.
func (b *Buffer) SortAndCut(cuts [][]byte) []Sorted {
	entries, scratch := b.entries()
	b.sort(entries, scratch, 0)
	sorted := make([]Sorted, 0, len(cuts)+1)
	for _, cut := range cuts {
		n := sort.Search(len(entries), func(i int) bool { return bytes.Compare(b.key(entries[i]), cut) >= 0 })
		sorted = append(sorted, b.reader(entries[:n]))
		entries = entries[n:]
	}
	return append(sorted, b.reader(entries))
}

func (b *Buffer) reader(entries []entry) Sorted {
	return Sorted{records: b.records, entries: entries, span: min(len(b.records)/max(b.count, 1)-1, maxSpan)}
}

func (b *Buffer) entries() (entries, scratch []entry) {
	both := b.slots[len(b.slots)-2*b.count:]
	return both[b.count:], both[:b.count]
}

func (b *Buffer) key(e entry) []byte {
	stored := b.records[e.offset:]
	key, value, _ := record.Bounds(stored)
	return stored[key:value]
}
