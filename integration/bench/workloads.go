package main

import (
	"context"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bench/inputs"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// A workload makes its input, unless the lab has it already, and returns the job to run on it.
type workload func(context.Context, *lab) (job, error)

// A job is work that every contender does alike.
type job struct {
	program string // one of Bobbin's commands, such as "terasort", or a package, such as "examples/join"
	place   place
	inputs  []hdfsclient.Path
	size    int64 // of its data
	// args, if set, are in place of the inputs and then the output. The words in and out stand for the first input and the output.
	args        []string
	ourSettings hadoop.Settings // for Bobbin alone
	// distant has every contender compress its shuffle, and Bobbin use the shuffle service, as they would between machines.
	distant bool
	check   check
}

const in, out = "IN", "OUT"

// arguments suits both Bobbin's command line and that of Hadoop's examples.
func (j job) arguments(settings hadoop.Settings, output string) []string {
	args := slices.Concat([]string{j.program}, settings.Flags())
	if j.args == nil {
		for _, input := range j.inputs {
			args = append(args, input.Path())
		}
		return append(args, output)
	}
	for _, arg := range j.args {
		switch arg {
		case in:
			arg = j.inputs[0].Path()
		case out:
			arg = output
		}
		args = append(args, arg)
	}
	return args
}

// over is the workload that runs j over one generated file of each kind. All its outputs must agree.
func (j job) over(size float64, output layout, kinds ...inputs.Kind) workload {
	return func(ctx context.Context, l *lab) (job, error) {
		j := j
		j.size, j.check = l.scaled(size), l.agree(output)
		for _, kind := range kinds {
			input, err := l.input(ctx, kind, size, j.place)
			if err != nil {
				return job{}, err
			}
			j.inputs = append(j.inputs, input)
		}
		return j, nil
	}
}

// sorting is the workload whose output must have the records of its input, in order.
func (w workload) sorting(sorted layout) workload {
	return func(ctx context.Context, l *lab) (job, error) {
		j, err := w(ctx, l)
		if err != nil {
			return job{}, err
		}
		want, err := l.digest(ctx, j.inputs[0], layout{recordSize: sorted.recordSize})
		j.check = l.expect(sorted, &want)
		return j, err
	}
}

func wordCount(size float64, where place) workload {
	return job{program: "wordcount", place: where}.over(size, layout{}, inputs.Text)
}

func streamingCat(size float64) workload {
	args := []string{"-input", in, "-output", out, "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "2"}
	return job{program: "streaming", args: args}.over(size, layout{key: beforeTab}, inputs.Text)
}

func join(size float64) workload {
	return job{program: "examples/join"}.over(size, layout{header: true}, inputs.Customers, inputs.Orders)
}

func groupBy(size float64) workload {
	return job{program: "examples/groupby"}.over(size, layout{header: true}, inputs.Orders)
}

func sortLines(size float64, where place) workload {
	sorted := layout{key: slices.Clip[[]byte], total: true}
	return job{program: "examples/sort", place: where}.over(size, sorted, inputs.Random).sorting(sorted)
}

func tenLines(ctx context.Context, l *lab) (job, error) {
	input := l.path(onHDFS, "ten-lines")
	var want digest
	for _, line := range []string{"be\t20", "not\t10", "or\t10", "to\t20"} {
		want.add([]byte(line))
	}
	return job{program: "wordcount", inputs: []hdfsclient.Path{input}, check: l.expect(layout{}, &want)}, l.keep(ctx, input, func() error {
		return l.fs.WriteFile(ctx, input, []byte(strings.Repeat("to be or not to be\n", 10)), hdfsclient.CreateOptions{})
	})
}
