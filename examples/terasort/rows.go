package terasort

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// A row is a random key, and a value that holds its number:
//
//	key | 00 11 | number, 32 hex digits | 88 99 AA BB | 12 random hex digits, each 4 times | CC DD EE FF
const (
	// RowSize is the size of a row in bytes.
	RowSize = 100
	keySize = 10
)

// uint128 is an integer modulo 2^128.
type uint128 struct{ High, Low uint64 }

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	return uint128{a.High + b.High + carry, low}
}

func (a uint128) times(b uint128) uint128 {
	high, low := bits.Mul64(a.Low, b.Low)
	return uint128{high + a.High*b.Low + a.Low*b.High, low}
}

// The Sort Benchmark's random numbers: x(0) = 0, and x(n+1) = multiplier·x(n) + increment.
var (
	multiplier = uint128{0x2360ed051fc65da4, 0x4385df649fccf645}
	increment  = uint128{0x4a696d4772617952, 0x4950202020202001}
)

// random returns x(n), by composing steps of 1, 2, 4 and so on.
func random(n int64) uint128 {
	var x uint128
	for a, c := multiplier, increment; n > 0; a, c, n = a.times(a), a.times(c).plus(c), n/2 {
		if n%2 == 1 {
			x = a.times(x).plus(c)
		}
	}
	return x
}

// makeRows yields the rows of a range, each valid until the next.
func makeRows(r rowRange) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// They are made in batches, since a processor is slow to read what it has just written in smaller pieces.
		batch := make([][RowSize]byte, 64)
		for number, x := r.First, random(r.First); number < r.End; {
			batch = batch[:min(int64(len(batch)), r.End-number)]
			for i := range batch {
				x = multiplier.times(x).plus(increment)
				fillRow(&batch[i], uint64(number), x)
				number++
			}
			for i := range batch {
				if !yield(batch[i][:]) {
					return
				}
			}
		}
	}
}

func fillRow(row *[RowSize]byte, number uint64, x uint128) {
	const hexDigits = "0123456789ABCDEF"
	binary.BigEndian.PutUint64(row[0:], x.High)
	binary.BigEndian.PutUint16(row[8:], uint16(x.Low>>48))
	copy(row[10:], "\x00\x1100000000000000000000000000000000\x88\x99\xaa\xbb")
	for i := 43; number > 0; i, number = i-1, number>>4 {
		row[i] = hexDigits[number&15]
	}
	for i, digits := 92, x.Low; i >= 48; i, digits = i-4, digits>>4 {
		binary.LittleEndian.PutUint32(row[i:], uint32(hexDigits[digits&15])*0x01010101)
	}
	copy(row[96:], "\xcc\xdd\xee\xff")
}
