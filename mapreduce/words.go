package mapreduce

import (
	"iter"
	"math/bits"

	"github.com/bobbin/bobbin/mapreduce/internal/scan"
)

// Words yields the words of a text, several times as fast as bytes.FieldsSeq. As in Java's
// StringTokenizer, only spaces, tabs, form feeds and line breaks separate them.
func Words(text []byte) iter.Seq[[]byte] {
	const separators uint64 = 1<<' ' | 1<<'\t' | 1<<'\f' | 1<<'\n' | 1<<'\r'
	return func(yield func([]byte) bool) {
		start := 0
		for base := 0; base <= len(text); base += scan.Width {
			for breaks := scan.Breaks(text[base:], ' '); breaks != 0; breaks &= breaks - 1 {
				end := base + bits.TrailingZeros64(breaks)
				if end < len(text) && separators>>(text[end]%64)&1 == 0 {
					continue
				}
				if end > start && !yield(text[start:end:end]) {
					return
				}
				start = end + 1
			}
		}
	}
}
