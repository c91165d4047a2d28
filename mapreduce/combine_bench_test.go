package mapreduce

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/cputime"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
)

// BenchmarkCombine runs whole jobs over 8 million words, Zipf-distributed over a million.
func BenchmarkCombine(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.0001, 1, 1e6)
	var text []byte
	for i := range 8 << 20 {
		text = append(strconv.AppendUint(text, zipf.Uint64()*7919, 36), " \n"[i%12/11])
	}
	trial := Trial{Inputs: []string{string(text)}, Conf: map[string]string{"mapreduce.job.maps": "1"}}
	sum := func(key []byte, values *Values[int], out *Out[[]byte, int]) error {
		total := 0
		for n := range values.All() {
			total += n
		}
		out.Emit(key, total)
		return nil
	}
	measure := func(name string, mapper Mapper[[]byte, []byte, int]) {
		job := program.Of(New(name, Lines, mapper, sum).Combine(sum).Output(NoOutput))
		b.Run(name, func(b *testing.B) {
			cputime.Loop(b, len(text), func() {
				_, err := trial.run(b.Context(), job)
				require.NoError(b, err)
			})
		})
	}
	measure("counts", func(line []byte, out *Out[[]byte, int]) error {
		for word := range Words(line) {
			out.Emit(word, 1)
		}
		return nil
	})
	measure("sums", func(line []byte, out *Out[[]byte, int]) error {
		for word := range Words(line) {
			out.Emit(word, len(line))
		}
		return nil
	})
	var long []byte
	measure("long-keys", func(line []byte, out *Out[[]byte, int]) error {
		for word := range Words(line) {
			long = append(append(long[:0], "https://example.com/wiki/"...), word...)
			out.Emit(long, 1)
		}
		return nil
	})
}
