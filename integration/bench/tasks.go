package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bench/inputs"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// manyTasks is the row in which a job's time, and that of describing it, should grow no faster than its tasks.
func manyTasks(ctx context.Context, l *lab) ([]result, error) {
	const times = 10
	var entries [2][]*entry
	for i, share := range []float64{1.0 / times, 1} {
		for _, enter := range []func(context.Context, float64) ([]*entry, error){l.manySegments, l.manySplits, l.manyFiles, l.manyMaps} {
			more, err := enter(ctx, share)
			if err != nil {
				return nil, err
			}
			entries[i] = append(entries[i], more...)
		}
	}
	return l.growths(ctx, "many tasks", entries[0], entries[1], times)
}

const splitSizeKey = "mapreduce.input.fileinputformat.split.maxsize"

func (l *lab) manySegments(ctx context.Context, share float64) ([]*entry, error) {
	const maps, reducers, splitSize = 2000, 200, 10_000
	j, err := wordCount(share*maps*splitSize, onHDFS)(ctx, l)
	j.ourSettings = hadoop.Settings{splitSizeKey: fmt.Sprint(splitSize), "mapreduce.job.reduces": fmt.Sprint(reducers)}
	return []*entry{l.enter(defaultBobbin, j).named(fmt.Sprintf("%s maps by %d reducers", humanize.Commaf(share*maps), reducers))}, err
}

func (l *lab) manySplits(ctx context.Context, share float64) ([]*entry, error) {
	const splits, splitSize = 100_000, 200
	input, err := l.input(ctx, inputs.Text, share*splits*splitSize, onHDFS)
	plan := command{fmt.Sprintf("wordcount --dry-run -D %s=%d %s unwritten", splitSizeKey, splitSize, input.Path()), input.Base()}
	return []*entry{plan.enter("`--dry-run` of "+humanize.Commaf(share*splits)+" splits", l.scaled(share*splits)*9/10, l.bobbin.CLI)}, err
}

func (l *lab) manyFiles(_ context.Context, share float64) ([]*entry, error) {
	files := l.scaled(share * 1000)
	j := job{program: "teragen", args: []string{fmt.Sprint(10 * files), out}, ourSettings: hadoop.Settings{"mapreduce.job.maps": fmt.Sprint(files)}}
	j.check = func(ctx context.Context, output hdfsclient.Path, _ bobbin.Output) error {
		written, err := l.dataFiles(ctx, output)
		if err == nil && int64(len(written)) != files {
			return fmt.Errorf("it has %d files, not %d", len(written), files)
		}
		return err
	}
	return []*entry{l.enter(defaultBobbin, j).named(humanize.Comma(files) + " output files")}, nil
}

// jobViews describe the job that has just run. The first request finds nothing of it in the ResourceManager's memory.
var jobViews = []command{{"/api/jobs/job_ID", "attempt_"}, {"job -status job_ID", ""}, {"job -history all job_ID", "attempt_"}, {"/api/logs/application_ID", ""}, {"logs application_ID", ""}}

func (l *lab) manyMaps(_ context.Context, share float64) ([]*entry, error) {
	maps, id := l.scaled(share*100_000), ""
	j := sleep(maps)
	ranAll := j.check
	j.check = func(ctx context.Context, output hdfsclient.Path, printed bobbin.Output) error {
		id = strings.TrimPrefix(regexp.MustCompile(`job_\d+_\d+`).FindString(string(printed)), "job_")
		return ranAll(ctx, output, printed)
	}
	size := humanize.Comma(maps) + " empty maps"
	entries := []*entry{l.enter(defaultBobbin, j).named(size)}
	for _, v := range jobViews {
		entries = append(entries, view(l.bobbin, "`"+v.line+"`, "+size, maps, func() command { return command{strings.Replace(v.line, "ID", id, 1), v.word} }))
	}
	return entries, nil
}
