package sorter

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/bobbin/bobbin/mapreduce/internal/record"
)

const (
	// maxDigitBits keeps a pass's counts, and the lines that it writes to, in the cache.
	maxDigitBits = 11
	// fewEntries is the most that insertion sorts faster than another pass.
	fewEntries = 16
	// guessKeys is how many keys are compared to guess what all share. It must not exceed fewEntries.
	guessKeys = 16
)

// sort is a most-significant-digit radix sort. The entries' keys agree in their
// first depth bytes, and their prefixes are of the bytes after those.
func (b *Buffer) sort(entries, scratch []entry, depth int) {
	for len(entries) > fewEntries {
		var differing record.Prefix
		for i := range entries {
			differing |= entries[i].prefix ^ entries[0].prefix
		}
		switch {
		case differing != 0:
			entries = b.sortByDigit(entries, scratch, depth, bits.Len64(uint64(differing)))
		case entries[0].prefix.Whole():
			return
		default:
			depth = b.loadNextPrefixes(entries, depth+record.PrefixSize)
		}
	}
	b.insertionSort(entries, depth)
}

// sortByDigit deals the entries into buckets by the digit just below bit top,
// and sorts each bucket but the largest. It returns that one, so that the
// recursion is shallow whatever the keys are.
func (b *Buffer) sortByDigit(entries, scratch []entry, depth, top int) (largest []entry) {
	width := min(maxDigitBits, top, bits.Len(uint(len(entries))))
	shift, mask := uint(top-width)&63, record.Prefix(1<<width-1)&(1<<maxDigitBits-1)
	var counts [1 << maxDigitBits]uint32
	for i := range entries {
		counts[entries[i].prefix>>shift&mask]++
	}
	var start uint32
	for digit, count := range counts[:mask+1] {
		counts[digit] = start
		start += count
	}
	for _, e := range entries {
		next := &counts[e.prefix>>shift&mask]
		scratch[*next] = e
		*next++
	}
	copy(entries, scratch)

	// A stretch of small buckets is sorted in one go, which mispredicts less than one call each.
	var stretch, begin uint32
	for _, end := range counts[:mask+1] {
		if end-begin > fewEntries {
			b.insertionSort(entries[stretch:begin], depth)
			bucket := entries[begin:end]
			if len(bucket) > len(largest) {
				bucket, largest = largest, bucket
			}
			b.sort(bucket, scratch, depth)
			stretch = end
		}
		begin = end
	}
	b.insertionSort(entries[stretch:], depth)
	return largest
}

// loadNextPrefixes moves the entries' prefixes past depth, and past all further
// bytes that the keys share. It returns the new depth. Each visit to a key waits for
// memory, so a few keys give a guess, and only if that is wrong are all visited twice.
func (b *Buffer) loadNextPrefixes(entries []entry, depth int) int {
	shared := b.key(entries[0])[depth:]
	for i := len(entries) - 1; i > 0; i -= len(entries) / guessKeys {
		shared = shared[:commonPrefix(shared, b.key(entries[i])[depth:])]
	}
	for guess := -1; guess != len(shared); {
		guess = len(shared)
		for i := range entries {
			if i%touchBatch == 0 {
				b.touched = touch(b.records, entries[i:], depth+guess+record.PrefixSize)
			}
			rest := b.key(entries[i])[depth:]
			shared = shared[:commonPrefix(shared, rest)]
			entries[i].prefix = record.PrefixOf(rest[len(shared):])
		}
	}
	return depth + len(shared)
}

func commonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if differing := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); differing != 0 {
			return i + bits.TrailingZeros64(differing)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

func (b *Buffer) insertionSort(entries []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && e.prefix <= entries[j-1].prefix; j-- {
			if e.prefix == entries[j-1].prefix && (e.prefix.Whole() || bytes.Compare(b.key(e)[depth:], b.key(entries[j-1])[depth:]) >= 0) {
				break
			}
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
