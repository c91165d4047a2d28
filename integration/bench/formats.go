package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"slices"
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
	printed, err := exec.CommandContext(ctx, "go", "test", "-run=NONE", "-bench=Formats|Keys|Codecs", "-benchtime="+each.String(), fmt.Sprint("-count=", l.repeats),
		module+"mapreduce", module+"internal/compression").CombinedOutput()
	var names []string
	rates := map[string]map[string]samples{"small": {}, "large": {}}
	for _, match := range formatRate.FindAllStringSubmatch(string(printed), -1) {
		name, size := match[1], match[2]
		rate, _ := strconv.ParseFloat(match[3], 64)
		rates[size][name] = append(rates[size][name], rate)
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if small, large := len(rates["small"]), len(rates["large"]); err != nil || large == 0 || small != len(names) || large != len(names) {
		return nil, fmt.Errorf("go test gave %d small and %d large results: %v\n%s", small, large, err, printed) //nolint:errorlint // It may be nil.
	}
	for _, name := range names {
		small, large := figure{Name: "small", Unit: dataRate, Values: rates["small"][name]}, figure{Name: "large", Unit: dataRate, Values: rates["large"][name]}
		results = append(results, result{Work: name, Ours: large, Theirs: small}.atMost(small.median()/large.median(), growthLimit))
	}
	return results, nil
}
