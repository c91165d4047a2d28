// Package combine gathers a map's values by key, so that a combiner can shrink
// them before they are sorted.
//
// A Table holds the next few values of each key. Counts is smaller and faster,
// for the many jobs that emit one value over and over: it holds only how often.
// Either way the combiner gets several values at a time, which spreads the cost of a call.
//
// Both lie in memory that they are given, which may hold anything at first. Both
// take keys in batches, and load a batch's cache lines before they look at any:
// loads on which no branch depends wait for memory side by side, not in turn.
// The same keys, added in the same order, come out in the same order.
package combine

import "unsafe"

const (
	cacheLine = 64
	batchSize = 256
)

// as views memory as items that hold no pointers.
func as[T any](memory []byte) []T {
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), uintptr(len(memory))/unsafe.Sizeof(item))
}
