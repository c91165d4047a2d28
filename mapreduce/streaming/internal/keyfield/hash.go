package keyfield

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TextHash is the hash of Hadoop's Text, which its default partitioner uses.
func TextHash(key []byte) int32 { return hashBytes(1, key) }

// hashBytes continues Java's hash, 31h + b, over signed bytes.
func hashBytes(h int32, b []byte) int32 {
	if len(b) < 8 {
		for _, c := range b {
			h = h*31 + int32(int8(c))
		}
		return h
	}
	// The odd bytes come first, behind zeros, which add nothing. A loop over them would be mispredicted.
	odd := (len(b)-1)%8 + 1
	h = h*powers[odd] + hashEight(binary.LittleEndian.Uint64(b)<<(uint(64-8*odd)%64))
	for i := odd; i+8 <= len(b); i += 8 {
		h = h*powers[8] + hashEight(binary.LittleEndian.Uint64(b[i:i+8]))
	}
	return h
}

// powers are those of 31, as they overflow in Java.
var powers = func() (powers [9]int32) {
	powers[0] = 1
	for i := range 8 {
		powers[i+1] = powers[i] * 31
	}
	return powers
}()

// hashEight hashes a word's bytes: all four pairs by one multiplication, and both halves by another.
func hashEight(word uint64) int32 {
	const (
		evenBytes, evenPairs = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff
		fourth               = 31 * 31 * 31 * 31
		// A signed byte is 128 less than what flipping its high bit gives.
		flips, excess = 0x8080808080808080, 128 * (fourth*fourth - 1) / 30
	)
	word ^= flips
	pairs := word&evenBytes*31 + word>>8&evenBytes
	halves := pairs&evenPairs*(31*31) + pairs>>16&evenPairs
	return int32(halves*fourth + halves>>32 - excess)
}

// Hasher returns the hash of KeyFieldBasedPartitioner. It is not safe for concurrent use.
func (f *Fields) Hasher() func(key []byte) int32 {
	decoder := unicode.UTF8.NewDecoder()
	var repaired []byte
	return func(key []byte) (h int32) {
		if !utf8.Valid(key) { // Hadoop takes the key through a Java string
			repaired, _, _ = transform.Append(decoder, repaired[:0], key)
			key = repaired
		}
		if f.IsZero() {
			return stringHash(key)
		}
		for _, s := range f.specs {
			if start, end, present := f.locate(key, s); present && start < end {
				h = hashBytes(h, key[start:end])
			}
		}
		return h
	}
}

// stringHash is Java's hash of a string, which is over UTF-16.
func stringHash(key []byte) (h int32) {
	for _, r := range string(key) {
		if utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			h = h*31 + high
		}
		h = h*31 + r
	}
	return h
}
