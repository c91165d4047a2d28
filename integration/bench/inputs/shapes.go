package inputs

import (
	"encoding/binary"
	"math/rand/v2"
)

const (
	lineSize = 100
	keySize  = 10
	// digits is in byte order, so keys sort as the numbers that they spell.
	digits   = "+/0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	keyCount = 1 << (6 * keySize)
)

// Random has lines of 100 bytes: a random key of ten, a tab, and a value that compresses about as TeraGen's does.
var Random = shape("random", lineSize, randomKey)

// Shapes are the inputs of a sort. Each differs in one way from the first, which is [Random].
var Shapes = []Kind{
	Random,
	shape("sorted", lineSize, func(b []byte, _ *rand.Rand, i, count int64) []byte { return appendKey(b, keyCount/count*i) }),
	shape("reversed", lineSize, func(b []byte, _ *rand.Rand, i, count int64) []byte { return appendKey(b, keyCount/count*(count-1-i)) }),
	shape("equal", lineSize, func(b []byte, _ *rand.Rand, _, _ int64) []byte { return appendKey(b, keyCount/3) }),
	shape("urls", lineSize, func(b []byte, r *rand.Rand, i, count int64) []byte {
		b = append(append(b, "https://www.example.com/catalogue/"...), pick(r, categories[:4])...)
		return randomKey(append(b, "/products/archive/2026/item?id="...), r, i, count)
	}),
	shape("skewed", lineSize, func(b []byte, r *rand.Rand, i, count int64) []byte {
		if r.IntN(2) == 0 {
			return appendKey(b, keyCount/3)
		}
		return randomKey(b, r, i, count)
	}),
	shape("large-values", 1_000_000, randomKey),
	{Name: "incompressible", sizePerLine: lineSize, lines: noise},
}

func shape(name string, size int, key func(b []byte, r *rand.Rand, i, count int64) []byte) Kind {
	return Kind{Name: name, sizePerLine: int64(size), lines: func(r *rand.Rand, count int64) appendLine {
		return func(b []byte, i int64) []byte {
			end := len(b) + size - 1
			for b = append(key(b, r, i, count), '\t'); len(b) < end; {
				b = appendValue(b, r, i)
			}
			return b[:end]
		}
	}}
}

func randomKey(b []byte, r *rand.Rand, _, _ int64) []byte { return appendKey(b, r.Int64N(keyCount)) }

func appendKey(b []byte, n int64) []byte {
	for i := range keySize {
		b = append(b, digits[n>>(6*(keySize-1-i))&63])
	}
	return b
}

// appendValue appends 88 bytes: the line's number, and random hex digits that each come four times.
func appendValue(b []byte, r *rand.Rand, i int64) []byte {
	b = appendKey(append(b, "0000000000000000000000"...), i)
	for n, bits := 0, r.Uint64(); n < 14; n, bits = n+1, bits>>4 {
		b = binary.BigEndian.AppendUint32(b, uint32("0123456789ABCDEF"[bits&15])*0x01010101)
	}
	return b
}

// noise makes keys and values of any bytes that do not end a key or a line.
func noise(r *rand.Rand, _ int64) appendLine {
	return func(b []byte, _ int64) []byte {
		start := len(b)
		for len(b) < start+lineSize {
			b = binary.BigEndian.AppendUint64(b, r.Uint64())
		}
		for i, c := range b[start:] {
			if c == '\t' || c == '\n' || c == '\r' {
				b[start+i] = ' '
			}
		}
		b[start+keySize] = '\t'
		return b[:start+lineSize-1]
	}
}
