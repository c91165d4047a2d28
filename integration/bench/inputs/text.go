package inputs

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"time"
)

// words is a million distinct words of three to nine letters.
var words = sync.OnceValue(func() []string {
	const distinct = 1_000_000
	r, seen := rand.New(rand.NewPCG(1, 2)), make(map[string]bool, distinct)
	var all []string
	for len(all) < distinct {
		word := make([]byte, 3+r.IntN(7))
		for i := range word {
			word[i] = byte('a' + r.IntN(26))
		}
		if text := string(word); !seen[text] {
			seen[text] = true
			all = append(all, text)
		}
	}
	return all
})

// Text has twelve words to a line, Zipf-distributed over a million.
var Text = Kind{Name: "text", sizePerLine: 84, lines: func(r *rand.Rand, _ int64) appendLine {
	all := words()
	zipf := rand.NewZipf(r, 1.0001, 1, uint64(len(all)-1))
	return func(b []byte, _ int64) []byte {
		for range 12 {
			b = append(append(b, all[zipf.Uint64()]...), ' ')
		}
		return b[:len(b)-1]
	}
}}

// Visits has a user and a time on each line: about 50 for each user, in one day and in no order.
var Visits = Kind{Name: "visits", sizePerLine: 31, lines: func(r *rand.Rand, count int64) appendLine {
	return func(b []byte, _ int64) []byte {
		b = strconv.AppendInt(append(b, "user"...), r.Int64N(count/50+1), 10)
		return firstDay.Add(time.Duration(r.IntN(24*60*60))*time.Second).AppendFormat(append(b, ' '), time.RFC3339)
	}
}}

// Links has a page on each line, and then up to 16 that it links to. Early pages get the most links.
var Links = Kind{Name: "links", sizePerLine: 92, lines: func(r *rand.Rand, count int64) appendLine {
	return func(b []byte, i int64) []byte {
		b = strconv.AppendInt(append(b, "page"...), i, 10)
		for range r.IntN(17) {
			b = strconv.AppendInt(append(b, " page"...), r.Int64N(1+r.Int64N(count)), 10)
		}
		return b
	}
}}
