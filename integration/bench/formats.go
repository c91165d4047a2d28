package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// formatRate matches a line of `go test -bench`.
var formatRate = regexp.MustCompile(`(?m)^Benchmark(\S+)/(small|large)(?:-\d+)?\s.*\s([\d.]+) MB/s`)

// formats is the row of the Go benchmarks of every format, key type and codec. None should slow down as its input grows.
func formats(ctx context.Context, l *lab) (results []result, err error) {
	log.Print("running Go's benchmarks")
	const module = "github.com/bobbin/bobbin/"
	each := time.Duration(l.scaled(float64(100 * time.Millisecond)))
	printed, err := exec.CommandContext(ctx, "go", "test", "-run=NONE", "-bench=Formats|Keys|Codecs", "-benchtime="+each.String(),
		module+"mapreduce", module+"internal/compression").CombinedOutput()
	small := map[string]figure{}
	for _, match := range formatRate.FindAllStringSubmatch(string(printed), -1) {
		name, size := match[1], match[2]
		rate, _ := strconv.ParseFloat(match[3], 64)
		f := figure{Name: size, Unit: dataRate, Values: samples{rate}}
		if size == "small" {
			small[name] = f
		} else {
			results = append(results, result{Work: name, Ours: f, Theirs: small[name]}.atMost(small[name].median()/rate, growthLimit))
		}
	}
	if err != nil || len(results) == 0 || len(results) != len(small) {
		return nil, fmt.Errorf("go test gave %d small and %d large results: %v\n%s", len(small), len(results), err, printed) //nolint:errorlint // It may be nil.
	}
	return results, nil
}
