// Package scan finds where text breaks into lines, words and cells.
//
// A loop over the bytes would mispredict a branch at the end of each word. So
// breaks are found many bytes at a time, and visited as the bits of a mask.
package scan

import (
	"bytes"
	"encoding/binary"
)

// Width is how many bytes a mask covers.
const Width = 64

// Breaks returns a mask of the first Width bytes of text. Bit i is set if
// text[i] is the separator or a control character up to CR, or if i is len(text).
func Breaks(text []byte, separator byte) (mask uint64) {
	separators := ones * uint64(separator)
	if len(text) >= Width {
		b := (*[Width]byte)(text)
		return breaksIn(b[0:], separators) | breaksIn(b[8:], separators)<<8 |
			breaksIn(b[16:], separators)<<16 | breaksIn(b[24:], separators)<<24 |
			breaksIn(b[32:], separators)<<32 | breaksIn(b[40:], separators)<<40 |
			breaksIn(b[48:], separators)<<48 | breaksIn(b[56:], separators)<<56
	}
	end := uint64(1) << len(text)
	if len(text) < 8 {
		var padded [8]byte
		copy(padded[:], text)
		return breaksIn(padded[:], separators)&(end-1) | end
	}
	last := len(text) - 8
	for i := 0; i < last; i += 8 {
		mask |= breaksIn(text[i:], separators) << (i % Width)
	}
	return mask | breaksIn(text[last:], separators)<<(last%Width) | end
}

const (
	ones  = 0x0101010101010101
	lows  = 0x7f * ones
	highs = 0x80 * ones
)

// breaksIn is Breaks for eight bytes. Each sum sets the high bit of a byte that
// is no break, and carries no further. The product gathers the high bits.
func breaksIn(text []byte, separators uint64) uint64 {
	word := binary.LittleEndian.Uint64(text)
	differing := word ^ separators
	others := (word&lows + (0x7f-'\r')*ones | word) & (differing&lows + lows | differing)
	return highs &^ others * 0x0002040810204081 >> 56
}

// Index returns where the first c at or after from is, or len(text).
func Index(text []byte, from int, c byte) int {
	if from < len(text) {
		if i := bytes.IndexByte(text[from:], c); i >= 0 {
			return from + i
		}
	}
	return len(text)
}

// LineEnds finds the endings of lines: LF, CRLF and CR.
type LineEnds struct {
	text []byte
	// Each is sought only once it has been passed, so text with no CR pays nothing for them.
	lf, cr int
}

// LineEndsFrom returns the endings in text from an index on.
func LineEndsFrom(text []byte, from int) LineEnds {
	return LineEnds{text, Index(text, from, '\n'), Index(text, from, '\r')}
}

// Next returns where the next line ends, and where the one after it starts.
// When no ending is left, those are len(text) and one more.
func (l *LineEnds) Next() (end, next int) {
	end = min(l.lf, l.cr)
	next = end + 1
	if end == l.cr {
		if l.lf == next && next < len(l.text) {
			next++
		}
		l.cr = Index(l.text, next, '\r')
	}
	if l.lf < next {
		l.lf = Index(l.text, next, '\n')
	}
	return end, next
}
