package mapreduce_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mr "github.com/bobbin/bobbin/mapreduce"
)

const taskCounters = "org.apache.hadoop.mapreduce.TaskCounter"

func emitWords(line []byte, out *mr.Out[string, int]) error {
	for word := range strings.FieldsSeq(string(line)) {
		out.Emit(word, 1)
	}
	return nil
}

func add[K any](key K, counts *mr.Values[int], out *mr.Out[K, int]) error {
	total := 0
	for n := range counts.All() {
		total += n
	}
	out.Emit(key, total)
	return nil
}

// randomText has a few common words, many rare ones and some long ones.
func randomText(r *rand.Rand, words int) (text string, counts map[string]int) {
	var b strings.Builder
	counts = map[string]int{}
	for range words {
		word := strings.Repeat("long-", r.IntN(5)/4*r.IntN(30)) + strconv.FormatUint(r.Uint64N(1<<(1+r.IntN(24))), 36)
		counts[word]++
		b.WriteString(word + string(" \n"[r.IntN(8)/7]))
	}
	return b.String(), counts
}

func TestSettingsDoNotChangeTheAnswer(t *testing.T) {
	const words = 100_000
	r := rand.New(rand.NewPCG(1, 1))
	text, counts := randomText(r, words)
	var want []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		want = append(want, fmt.Sprintf("%s\t%d\n", word, counts[word]))
	}
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var spills, spilledFetches int64
	for range 12 {
		settings := map[string]string{
			"mapreduce.job.maps":                  pick("1", "2", "40"),
			"mapreduce.job.reduces":               pick("1", "2", "7"),
			"mapreduce.map.memory.mb":             pick("3", "8", "1024"),
			"bobbin.shuffle.read-local":           pick("true", "false", "false"),
			"bobbin.shuffle.memory":               pick("0", "10k"),
			"mapreduce.map.output.compress":       pick("true", "true", "false"),
			"mapreduce.map.output.compress.codec": pick("lz4", "org.apache.hadoop.io.compress.GzipCodec"),
		}
		job, combined, ordered := mr.New("count", mr.Lines, emitWords, add), r.IntN(2) == 0, r.IntN(2) == 0
		if combined {
			job.Combine(add)
		}
		if ordered {
			job.TotalOrder()
		}
		about := fmt.Sprint(settings, " combined: ", combined, " ordered: ", ordered)
		outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{text}, Conf: settings})
		require.NoError(t, err, about)
		got := slices.Collect(strings.Lines(outcome.Text()))
		if !ordered {
			slices.Sort(got)
		}
		require.True(t, slices.Equal(want, got), about)
		assert.EqualValues(t, words, outcome.Counter(taskCounters, "MAP_OUTPUT_RECORDS"), about)
		assert.EqualValues(t, len(want), outcome.Counter(taskCounters, "REDUCE_INPUT_GROUPS"), about)
		assert.Equal(t, combined, outcome.Counter(taskCounters, "REDUCE_INPUT_RECORDS") < words, about)
		spills += outcome.Counter("Bobbin", "MAP_SPILLS")
		spilledFetches += outcome.Counter("Bobbin", "FETCH_SPILL_BYTES")
	}
	assert.Positive(t, spills)
	assert.Positive(t, spilledFetches)
}

func TestTotalOrderBalancesSortedInput(t *testing.T) {
	var text strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&text, "%06d\n", i)
	}
	outcome, err := mr.New("sort", mr.Lines, emitWords, add).TotalOrder().Reducers(4).Try(t.Context(), mr.Trial{Inputs: []string{text.String()}})
	require.NoError(t, err)
	require.Len(t, outcome.Files, 4)
	for name, contents := range outcome.Files {
		assert.InDelta(t, 10_000, strings.Count(contents, "\n"), 2500, name)
	}
}

type score struct {
	Points int `mr:"desc"`
	Player string
}

func TestValuesAndKeysCanBeSorted(t *testing.T) {
	parse := func(line []byte, out *mr.Out[string, score]) error {
		var game string
		var s score
		_, err := fmt.Sscan(string(line), &game, &s.Points, &s.Player)
		out.Emit(game, s)
		return err
	}
	topTwo := func(game string, scores *mr.Values[score], out *mr.Out[string, score]) error {
		n := 0
		for s := range scores.All() {
			if out.Emit(game, s); n == 1 {
				break
			}
			n++
		}
		return nil
	}
	job := mr.New("top", mr.Lines, parse, topTwo).SortValues(mr.Ascending).SortKeys(mr.Descending).Combine(topTwo)
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"go 9 b\ngo 10 z\ng -1 x\ngo 9 a\ngo 2 c\ngoo 1 y\n"}})
	require.NoError(t, err)
	assert.Equal(t, "goo\t1\ty\ngo\t10\tz\ngo\t9\ta\ng\t-1\tx\n", outcome.Text())
}

func TestJoinGivesEachInputItsMapper(t *testing.T) {
	tagged := func(tag string) mr.Mapper[[]byte, string, []string] {
		return func(line []byte, out *mr.Out[string, []string]) error {
			out.Emit(string(line), []string{tag})
			return nil
		}
	}
	concat := func(key string, values *mr.Values[[]string], out *mr.Out[string, []string]) error {
		all := slices.Concat(slices.Collect(values.All())...)
		slices.Sort(all)
		out.Emit(key, all)
		return nil
	}
	job := mr.Join("join", concat, mr.From(mr.Lines, tagged("left")), mr.From(mr.FixedLength(1), tagged("right"))).Combine(concat)
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"a\nb\n", "bcb"}})
	require.NoError(t, err)
	assert.Equal(t, "a\t[\"left\"]\nb\t[\"left\",\"right\",\"right\"]\nc\t[\"right\"]\n", outcome.Text())

	_, err = job.Try(t.Context(), mr.Trial{Inputs: []string{"a\n"}})
	assert.ErrorContains(t, err, "the job reads 2 inputs, and was given 1")
}

func TestOwnCodecAndPartitioner(t *testing.T) {
	caseless := mr.Codec[string]{
		Append: func(dst []byte, s string) ([]byte, error) { return append(dst, strings.ToLower(s)...), nil },
		Decode: func(src []byte) (string, error) { return string(src), nil },
	}
	job := mr.New("count", mr.Lines, emitWords, add).KeyCodec(caseless).Reducers(2).Partition(func(word string, n int) int { return len(word) % n })
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"A a Bb bB b\n"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"part-r-00000": "bb\t2\n", "part-r-00001": "a\t2\nb\t1\n"}, outcome.Files)
}

func TestOwnValueCodecSetsTheOrderOfValues(t *testing.T) {
	decimal := mr.Codec[int]{
		Append: func(dst []byte, n int) ([]byte, error) { return strconv.AppendInt(dst, int64(n), 10), nil },
		Decode: func(src []byte) (int, error) { return strconv.Atoi(string(src)) },
	}
	job := mr.New("lengths", mr.Lines, func(line []byte, out *mr.Out[mr.None, int]) error {
		out.Emit(mr.None{}, len(line))
		return nil
	}, mr.Identity[mr.None, int]).ValueCodec(decimal).SortValues(mr.Ascending)
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"ab\nabcdefghij\na\n"}})
	require.NoError(t, err)
	assert.Equal(t, "1\n10\n2\n", outcome.Text())
}

var (
	exact  = mr.NewParam[int64]("exact", 0)
	labels = mr.NewParam("labels", []string{"default"})
	seen   = mr.PerTask(func(*mr.Task) (*int, error) { return new(int), nil })
	byDay  = mr.NewOutput("events", mr.TextOutput[string, mr.None])
)

func TestParamsHooksAndTaskState(t *testing.T) {
	cleanUps := 0
	job := mr.MapOnly("hooks", mr.Lines, func(_ []byte, out *mr.Out[string, int64]) error {
		*seen.Get(out.Task())++
		out.Task().Counter("mine", "lines").Add(1)
		return nil
	}).BeforeMap(func(out *mr.Out[string, int64]) error {
		out.Task().Defer(func() error { cleanUps++; return nil })
		out.Emit(strings.Join(labels.Get(out.Task()), "+"), exact.Get(out.Task()))
		return nil
	}).AfterMap(func(out *mr.Out[string, int64]) error {
		out.Emit("seen", int64(*seen.Get(out.Task())))
		return nil
	})
	try := func(params []mr.Setting, labels string) (*mr.Outcome, error) {
		settings := map[string]string{"mapreduce.job.maps": "1"}
		if labels != "" {
			settings["labels"] = labels
		}
		return job.Try(t.Context(), mr.Trial{Inputs: []string{"x\ny\n"}, Params: params, Conf: settings})
	}

	outcome, err := try([]mr.Setting{exact.Is(9007199254740993)}, "")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"part-m-00000": "default\t9007199254740993\nseen\t2\n"}, outcome.Files)
	assert.EqualValues(t, 2, outcome.Counter("mine", "lines"))
	assert.Positive(t, cleanUps)

	outcome, err = try(nil, `["a", "b"]`)
	require.NoError(t, err)
	assert.Contains(t, outcome.Text(), "a+b\t0\n")
	_, err = try(nil, "a,b")
	assert.ErrorContains(t, err, "it is not of type []string")
}

func TestNamedOutputsStayInsideTheOutput(t *testing.T) {
	job := mr.MapOnly("days", mr.Lines, func(line []byte, out *mr.Out[string, string]) error {
		byDay.To(out.Task(), string(line)).Emit(string(line), mr.None{})
		return nil
	}).Output(mr.LazyOutput(mr.TextOutput[string, string]))
	oneMap := map[string]string{"mapreduce.job.maps": "1"}
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"day=1\n../up\n\nday=1\n_x\n"}, Conf: oneMap})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"day=1/events-m-00000": "day=1\nday=1\n", "%2E.%2Fup/events-m-00000": "../up\n", "%/events-m-00000": "\n", "%5Fx/events-m-00000": "_x\n",
	}, outcome.Files)

	var many strings.Builder
	for i := range 300 {
		fmt.Fprintln(&many, i%150)
	}
	outcome, err = job.Try(t.Context(), mr.Trial{Inputs: []string{many.String()}, Conf: oneMap})
	require.NoError(t, err)
	assert.Equal(t, "7\n7\n", outcome.Files["7/events-m-00000"]+outcome.Files["7/events-m-00000-1"])
}

func TestTryCatchesKeptBytes(t *testing.T) {
	lines := func(line []byte, out *mr.Out[mr.None, []byte]) error {
		out.Emit(mr.None{}, line)
		return nil
	}
	longest := func(keep func([]byte) []byte) mr.Reducer[mr.None, []byte, mr.None, []byte] {
		return func(_ mr.None, values *mr.Values[[]byte], out *mr.Out[mr.None, []byte]) error {
			var best []byte
			for value := range values.All() {
				if len(value) > len(best) {
					best = keep(value)
				}
			}
			out.Emit(mr.None{}, best)
			return nil
		}
	}
	trial := mr.Trial{Inputs: []string{"a\nlongest\nbb\n"}, Conf: map[string]string{"mapreduce.job.maps": "1"}}
	outcome, err := mr.New("cloned", mr.Lines, lines, longest(bytes.Clone)).Try(t.Context(), trial)
	require.NoError(t, err)
	assert.Equal(t, "longest\n", outcome.Text())
	_, err = mr.New("kept", mr.Lines, lines, longest(func(b []byte) []byte { return b })).Try(t.Context(), trial)
	require.ErrorIs(t, err, mr.ErrKeptBorrowedBytes)

	previous := mr.PerTask(func(*mr.Task) (*[]byte, error) { return new([]byte), nil })
	_, err = mr.MapOnly("pairs", mr.Lines, func(line []byte, out *mr.Out[[]byte, []byte]) error {
		out.Emit(*previous.Get(out.Task()), line)
		*previous.Get(out.Task()) = line
		return nil
	}).Try(t.Context(), trial)
	require.ErrorIs(t, err, mr.ErrKeptBorrowedBytes)
}

func TestMistakesAreNamed(t *testing.T) {
	type tryer interface {
		Try(context.Context, mr.Trial) (*mr.Outcome, error)
	}
	counting := func() *mr.Definition[string, int, string, int] { return mr.New("count", mr.Lines, emitWords, add) }
	for want, job := range map[string]tryer{
		"ranged over twice": mr.New("twice", mr.Lines, emitWords, func(k string, values *mr.Values[int], out *mr.Out[string, int]) error {
			return cmp.Or(add(k, values, out), add(k, values, out))
		}),
		`too many\ninput: key "b"`: mr.New("fails", mr.Lines, emitWords, func(k string, _ *mr.Values[int], _ *mr.Out[string, int]) error {
			return map[string]error{"b": errors.New("too many")}[k]
		}),
		`panic: runtime error: index out of range.*\ninput: .*input-0 at offset 4\n(?s:.*)records_test.go`: mr.MapOnly("panics", mr.Lines,
			func(line []byte, out *mr.Out[byte, int]) error {
				out.Emit(line[2], 0)
				return nil
			}),
		`given key "a" and emitted key "other"`: counting().Combine(func(_ string, values *mr.Values[int], out *mr.Out[string, int]) error {
			return add("other", values, out)
		}),
		"the partitioner chose reducer -1 of 1": counting().Partition(func(string, int) int { return -1 }),
		`the maps' values: type chan int: chan int cannot be encoded`: mr.New("chan", mr.Lines,
			func([]byte, *mr.Out[int, chan int]) error { return nil }, mr.Identity[int, chan int]),
		"at offset 5 the file ends with a partial record: 1 bytes of 5": mr.New("partial", mr.FixedLength(5), emitWords, add),
	} {
		_, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"a a\nb\n"}})
		require.Error(t, err, want)
		assert.Regexp(t, want, err.Error())
	}
}
