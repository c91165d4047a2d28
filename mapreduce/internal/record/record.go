// Package record is the form of a key and value between a map and a reducer.
//
// Both are bytes, and the byte order of keys is the order of records. A record
// is stored the same way in a sort buffer and in a run:
//
//	uvarint key size | uvarint value size | key | value
package record

import (
	"encoding/binary"
	"math/bits"
)

// MaxHeaderSize is the most that a record takes beyond its key and value.
const MaxHeaderSize = 2 * binary.MaxVarintLen32

// Source yields records in key order.
type Source interface {
	// Next returns the next record, which is valid until the following call.
	Next() (key, value []byte, ok bool)
	// Err tells, once Next has said no, whether records are missing.
	Err() error
}

// Append appends a record to dst.
func Append(dst, key, value []byte) []byte {
	if len(key)|len(value) < 0x80 {
		dst = append(dst, byte(len(key)), byte(len(value)))
	} else {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(value)))
	}
	return append(append(dst, key...), value...)
}

// Bounds returns where the key starts, the value starts, and the record ends,
// for the record at the start of b.
func Bounds(b []byte) (key, value, end int) {
	if keySize, valueSize := int(b[0]), int(b[1]); keySize|valueSize < 0x80 {
		return 2, 2 + keySize, 2 + keySize + valueSize
	}
	return longBounds(b)
}

func longBounds(b []byte) (key, value, end int) {
	keySize, n := binary.Uvarint(b)
	valueSize, m := binary.Uvarint(b[n:])
	return n + m, n + m + int(keySize), n + m + int(keySize+valueSize)
}

// PrefixSize is how many bytes of a key its Prefix holds.
const PrefixSize = 7

// Prefix is a key's first bytes, padded with zeros, above one byte for its size,
// capped at 8. Keys whose prefixes differ compare as those do, which spares
// most comparisons a visit to memory.
type Prefix uint64

// PrefixOf returns a key's prefix.
func PrefixOf(key []byte) Prefix {
	if len(key) > PrefixSize {
		return Prefix(binary.BigEndian.Uint64(key)&^0xff | (PrefixSize + 1))
	}
	return shortPrefix(key)
}

func shortPrefix(key []byte) Prefix {
	return Prefix(bits.ReverseBytes64(word(key)) | uint64(len(key)))
}

// word returns up to 8 bytes as a little-endian integer, without a loop.
func word(b []byte) uint64 {
	switch n := uint(len(b)); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4)&63)
	case n > 0:
		return uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)) | uint64(b[n-1])<<(8*(n-1))
	default:
		return 0
	}
}

// Whole reports whether the prefix is all of its key, so that keys that share it are equal.
func (p Prefix) Whole() bool { return byte(p) <= PrefixSize }
