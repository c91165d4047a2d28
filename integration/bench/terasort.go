package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/bobbin/bobbin/examples/terasort"
	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
)

var sortedRows = layout{recordSize: terasort.RowSize, key: func(row []byte) []byte { return row[:10] }, total: true}

func (l *lab) teraRows(size float64) string { return fmt.Sprint(l.scaled(size / terasort.RowSize)) }

// outputOf returns an input that one of Bobbin's commands writes. Its last argument is left out.
func (l *lab) outputOf(ctx context.Context, name string, settings hadoop.Settings, command string, args ...string) (hdfsclient.Path, error) {
	p := l.path(onHDFS, name)
	return p, l.keep(ctx, p, func() error {
		_, err := l.bobbin.Run(ctx, slices.Concat([]string{command}, settings.Flags(), args, []string{p.Path()})...)
		return err
	})
}

func teraGen(size float64) workload {
	return func(_ context.Context, l *lab) (job, error) {
		return job{program: "teragen", args: []string{l.teraRows(size), out}, size: l.scaled(size), check: l.agree(layout{recordSize: terasort.RowSize})}, nil
	}
}

// teraInput is two files, as Hadoop's TeraGen makes. More would deny tuned Hadoop its large splits.
func (l *lab) teraInput(ctx context.Context, size float64) (hdfsclient.Path, error) {
	return l.outputOf(ctx, "rows-"+l.teraRows(size), hadoop.Settings{"mapreduce.job.maps": "2"}, "teragen", l.teraRows(size))
}

func teraSort(size float64) workload {
	return workload(func(ctx context.Context, l *lab) (job, error) {
		input, err := l.teraInput(ctx, size)
		return job{program: "terasort", inputs: []hdfsclient.Path{input}, size: l.scaled(size), distant: true}, err
	}).sorting(sortedRows)
}

func teraValidate(size float64) workload {
	return func(ctx context.Context, l *lab) (job, error) {
		unsorted, err := l.teraInput(ctx, size)
		if err != nil {
			return job{}, err
		}
		// Hadoop starts a map for each file, so two suit it best.
		input, err := l.outputOf(ctx, "sorted-"+unsorted.Base(), hadoop.Settings{"mapreduce.job.reduces": "2"}, "terasort", unsorted.Path())
		return job{program: "teravalidate", inputs: []hdfsclient.Path{input}, size: l.scaled(size), check: l.agree(layout{})}, err
	}
}
