// Package wordcount counts the words of a text.
package wordcount

import (
	mr "github.com/bobbin/bobbin/mapreduce"
)

// Job writes each word, a tab, and how often it occurs.
var Job = mr.New("wordcount", mr.Lines, words, sum).Combine(sum)

// The line is borrowed until words returns; Emit copies.
func words(line []byte, out *mr.Out[[]byte, int64]) error {
	for word := range mr.Words(line) {
		out.Emit(word, 1)
	}
	return nil
}

func sum(word []byte, counts *mr.Values[int64], out *mr.Out[[]byte, int64]) error {
	var total int64
	for n := range counts.All() {
		total += n
	}
	out.Emit(word, total)
	return nil
}
