package combine

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// words is a short key, little-endian and padded with zeros. It is loaded, hashed
// and compared with no branch on its size, which would be mispredicted for most keys.
type words struct{ low, high uint64 }

const (
	wordsSize = 16
	// smallestPage is a size that every system's pages are a multiple of.
	smallestPage = 4096
)

// masks keep the first n bytes.
var masks = func() (masks [wordsSize]words) {
	for n := range masks {
		masks[n] = words{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// widen returns a short key, followed by any bytes. Reading past the key cannot
// fault within its page, and otherwise it is copied to spare. Callers need the
// directives go:nocheckptr and go:norace.
//
//go:nocheckptr
func widen(key []byte, spare *[wordsSize]byte) *[wordsSize]byte {
	b := unsafe.Pointer(unsafe.SliceData(key))
	if len(key) == 0 || uintptr(b)%smallestPage > smallestPage-wordsSize {
		copy(spare[:], key)
		return spare
	}
	return (*[wordsSize]byte)(b)
}

// wordsOf returns the first size bytes of b, which must be fewer than all.
//
//go:norace
func wordsOf(b *[wordsSize]byte, size int) words {
	mask := &masks[uint(size)%wordsSize]
	return words{binary.LittleEndian.Uint64(b[:8]) & mask.low, binary.LittleEndian.Uint64(b[8:]) & mask.high}
}

func (w words) hash() uint32 {
	high, low := bits.Mul64(w.low^0xa0761d6478bd642f, w.high^0xe7037ed1a0b428db)
	return uint32((high ^ low) * 0x9e3779b97f4a7c15 >> 32)
}

// homeOf is the slot, of so many, at which the search for a key starts.
func homeOf(hash uint32, slots int) uint32 { return uint32(uint64(hash) * uint64(slots) >> 32) }
