// Package inputs makes the benchmark's input files. A kind and a size decide every byte.
package inputs

import (
	"io"
	"math/rand/v2"
	"runtime"
	"sync"
)

// A Kind is a sort of file, made of lines.
type Kind struct {
	Name   string
	header string
	// sizePerLine is how much of the size asked for makes one line: its mean length, as a rule.
	sizePerLine int64
	// lines returns what makes each line of a file with so many.
	lines func(r *rand.Rand, count int64) appendLine
}

// appendLine appends the i-th line, without its end.
type appendLine = func(b []byte, i int64) []byte

// Kinds lists them all.
var Kinds = append([]Kind{Text, Customers, Orders, Visits, Links}, Shapes...)

// Lines is how many lines a file of that size has, beside any header.
func (k Kind) Lines(size int64) int64 { return max(size/k.sizePerLine, 1) }

// Write writes a file of about size bytes.
func (k Kind) Write(w io.Writer, size int64) error {
	const chunkSize = 4 << 20
	count, perChunk := k.Lines(size), k.Lines(chunkSize)
	// Each chunk has a seed of its own, so that the cores can share them.
	chunks := make([][]byte, runtime.NumCPU())
	_, err := io.WriteString(w, k.header)
	for next := int64(0); next < count && err == nil; {
		var makers sync.WaitGroup
		for c := range chunks {
			first, end := next, min(next+perChunk, count)
			next = end
			makers.Go(func() {
				b, line := chunks[c][:0], k.lines(rand.New(rand.NewPCG(uint64(first), uint64(count))), count)
				for i := first; i < end; i++ {
					b = append(line(b, i), '\n')
				}
				chunks[c] = b
			})
		}
		makers.Wait()
		for c := 0; c < len(chunks) && err == nil; c++ {
			_, err = w.Write(chunks[c])
		}
	}
	return err
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }
