package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// confined is the row in which TeraSort grows from one gigabyte to many, in containers of one size. Its time for each
// gigabyte may grow by half. Its containers' memory should stay as it is, but for the noise of garbage collection.
type confined struct {
	gigabytes   float64
	containerMB uint64
}

const memoryNoise = 1.1

// compressedOutput is for the input too, since otherwise the large sort would need 50 GB of disk.
var compressedOutput = hadoop.Settings{
	"mapreduce.output.fileoutputformat.compress":       "true",
	"mapreduce.output.fileoutputformat.compress.codec": "snappy",
}

func (c confined) measure(ctx context.Context, l *lab) ([]result, error) {
	if err := l.dropUnusedInputs(ctx); err != nil {
		return nil, err
	}
	var entries []*entry
	var samplers []*peakSampler
	for _, gigabytes := range []float64{1, c.gigabytes} {
		j, err := c.sort(gigabytes).sorting(sortedRows)(ctx, l)
		if err != nil {
			return nil, err
		}
		e := l.enter(defaultBobbin, j).named(fmt.Sprint(gigabytes, " GB"))
		sampler := &peakSampler{cluster: l.bobbin, figure: figure{Name: e.name, Unit: bytesHeld}}
		e.watch, e.sparing = sampler.start, true
		entries, samplers = append(entries, e), append(samplers, sampler)
	}
	small, large := samplers[0], samplers[1]
	if err := errors.Join(l.takeTurns(ctx, entries...), small.err, large.err); err != nil {
		return nil, err
	}
	if small.median() == 0 {
		return nil, errors.New("saw no container's processes")
	}
	work := fmt.Sprintf("TeraSort of Snappy files in %d MB containers", c.containerMB)
	limit := figure{Name: "its size", Unit: bytesHeld, Values: samples{float64(c.containerMB * mebibyte)}}
	return []result{
		growth(work+": time per GB", entries[0], entries[1], c.gigabytes),
		result{Work: "the most that one container held", Ours: large.figure, Theirs: small.figure}.atMost(large.median()/small.median(), memoryNoise),
		result{Work: "the most that one container held", Ours: large.figure, Theirs: limit}.atMost(slices.Max(large.Values)/limit.median(), 1),
	}, nil
}

func (c confined) sort(gigabytes float64) workload {
	return func(ctx context.Context, l *lab) (job, error) {
		// No map can split a compressed file, so each holds about what a block would.
		files := hadoop.Settings{"mapreduce.job.maps": fmt.Sprint(8 * gigabytes)}
		rows, container := l.teraRows(gigabytes*gigabyte), fmt.Sprint(c.containerMB)
		input, err := l.outputOf(ctx, "compressed-rows-"+rows, compressedOutput.With(files), "teragen", rows)
		return job{
			program: "terasort", inputs: []hdfsclient.Path{input}, size: l.scaled(gigabytes * gigabyte), distant: true,
			ourSettings: compressedOutput.With(hadoop.Settings{
				"mapreduce.map.memory.mb":           container,
				"mapreduce.reduce.memory.mb":        container,
				"yarn.app.mapreduce.am.resource.mb": container,
			}),
		}, err
	}
}

// peakSampler finds the most memory that any one container holds in each run, its supervisor included. It adds up
// the kernel's high-water marks for the container's processes, so a spike between two samples still counts.
type peakSampler struct {
	cluster *bobbin.Cluster
	figure
	err error
}

func (s *peakSampler) start() (stop func()) {
	s.Values = append(s.Values, 0)
	stopped := make(chan struct{})
	go func() {
		for {
			s.sample(&s.Values[len(s.Values)-1])
			select {
			case <-stopped:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

func (s *peakSampler) sample(peak *float64) {
	containers, err := s.cluster.Containers()
	if err != nil {
		s.err = err
	}
	for _, processes := range containers {
		var sum uint64
		for _, p := range processes {
			sum += p.Peak
		}
		*peak = max(*peak, float64(sum))
	}
}
