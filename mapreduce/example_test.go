package mapreduce_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strconv"

	mr "github.com/bobbin/bobbin/mapreduce"
)

// try runs a job on inputs in memory. A program would call mr.Main(job) instead.
func try[K, V, OutK, OutV any](job *mr.Definition[K, V, OutK, OutV], params []mr.Setting, inputs ...string) *mr.Outcome {
	outcome, err := job.Try(context.Background(), mr.Trial{Inputs: inputs, Params: params})
	if err != nil {
		log.Fatal(err)
	}
	return outcome
}

func Example() {
	words := func(line []byte, out *mr.Out[[]byte, int64]) error {
		for word := range mr.Words(line) {
			out.Emit(word, 1)
		}
		return nil
	}
	sum := func(word []byte, counts *mr.Values[int64], out *mr.Out[[]byte, int64]) error {
		var total int64
		for n := range counts.All() {
			total += n
		}
		out.Emit(word, total)
		return nil
	}
	job := mr.New("wordcount", mr.Lines, words, sum).Combine(sum)

	fmt.Print(try(job, nil, "to be or\nnot to be\n").Text())
	// Output:
	// be	2
	// not	1
	// or	1
	// to	2
}

func ExampleDefinition_SortValues() {
	type reading struct {
		Degrees float64 `mr:"desc"`
		Day     string
	}
	parse := func(line []byte, out *mr.Out[string, reading]) error {
		var town string
		var r reading
		if _, err := fmt.Sscan(string(line), &town, &r.Day, &r.Degrees); err != nil {
			return err
		}
		out.Emit(town, r)
		return nil
	}
	hottest := func(town string, readings *mr.Values[reading], out *mr.Out[string, reading]) error {
		for r := range readings.All() {
			out.Emit(town, r)
			break
		}
		return nil
	}
	job := mr.New("hottest", mr.Lines, parse, hottest).SortValues(mr.Ascending)

	fmt.Print(try(job, nil, "Oslo Mon -3\nOslo Tue 4.5\nLima Mon 22\nOslo Wed 1\n").Text())
	// Output:
	// Lima	22	Mon
	// Oslo	4.5	Tue
}

func ExampleDefinition_TotalOrder() {
	parse := func(line []byte, out *mr.Out[int, mr.None]) error {
		n, err := strconv.Atoi(string(line))
		out.Emit(n, mr.None{})
		return err
	}
	job := mr.New("sort", mr.Lines, parse, mr.Identity[int, mr.None]).SortKeys(mr.Descending).TotalOrder().Reducers(2)

	files := try(job, nil, "9\n-1\n100\n20\n").Files
	fmt.Printf("%q %q\n", files["part-r-00000"], files["part-r-00001"])
	// Output: "100\n20\n" "9\n-1\n"
}

func ExampleNewParam() {
	shortest := mr.NewParam("shortest", 1) // in a program, a package-level variable
	job := mr.MapOnly("filter", mr.Lines, func(line []byte, out *mr.Out[[]byte, mr.None]) error {
		if len(line) >= shortest.Get(out.Task()) {
			out.Emit(line, mr.None{})
		} else {
			out.Task().Counter("filter", "dropped").Add(1)
		}
		return nil
	})

	outcome := try(job, []mr.Setting{shortest.Is(3)}, "a\nlong\nbc\n")
	fmt.Print(outcome.Text(), outcome.Counter("filter", "dropped"), " dropped")
	// Output:
	// long
	// 2 dropped
}

func ExampleNewOutput() {
	events := mr.NewOutput("events", mr.TextOutput[[]byte, mr.None]) // in a program, a package-level variable
	byDay := func(line []byte, out *mr.Out[string, []byte]) error {
		day, event, _ := bytes.Cut(line, []byte(" "))
		out.Emit(string(day), event)
		return nil
	}
	file := func(day string, values *mr.Values[[]byte], out *mr.Out[mr.None, mr.None]) error {
		for event := range values.All() {
			events.To(out.Task(), "day="+day).Emit(event, mr.None{})
		}
		return nil
	}
	job := mr.New("partition", mr.Lines, byDay, file).Output(mr.NoOutput)

	fmt.Println(slices.Sorted(maps.Keys(try(job, nil, "mon start\ntue stop\n").Files)))
	// Output: [day=mon/events-r-00000 day=tue/events-r-00000]
}

func ExampleGenerator() {
	thousands := mr.Generator[int, int]{
		Plan: func(*mr.Task, int) ([]int, error) { return []int{1000, 2000}, nil },
		Read: func(_ *mr.Task, first int, each func(int) error) error {
			for n := first; n < first+1000; n++ {
				if err := each(n); err != nil {
					return err
				}
			}
			return nil
		},
	}
	job := mr.MapOnly("multiples", thousands, func(n int, out *mr.Out[int, mr.None]) error {
		if n%777 == 0 {
			out.Emit(n, mr.None{})
		}
		return nil
	})

	fmt.Print(try(job, nil).Text())
	// Output:
	// 1554
	// 2331
}
