package main

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// report is Markdown, with a table for each suite.
func report(rows []row, all *records) string {
	var b strings.Builder
	for _, s := range suites {
		results := all.results(rows, s)
		if len(results) == 0 {
			continue
		}
		fmt.Fprintf(&b, "\n### %s\n\n| work | Bobbin | CPU, memory | against | CPU, memory | ratio | target |\n|---|---|---|---|---|---|---|\n", s)
		for _, r := range results {
			ratio, target := r.verdict()
			fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %s | %s |\n", r.Work, r.Ours, r.Ours.cost(), r.Theirs, r.Theirs.cost(), ratio, target)
		}
	}
	if b.Len() == 0 {
		return ""
	}
	commits := map[string]bool{}
	for _, r := range rows {
		commits[all.latest[r.name].Commit] = true
	}
	delete(commits, "")
	fmt.Fprintf(&b, "\nMedians, with the range and the number of runs, on %d cores. CPU time is the whole machine's. Memory is the peak of\n"+
		"the contender's own processes together. A † marks runs beside which the machine was busy with other work.\n"+
		"Hadoop %s, without its native library; Spark %s; DuckDB %s; %s.\n",
		runtime.NumCPU(), hadoop.Current.Version, hadoop.SparkVersion, duckDBVersion, strings.Join(append([]string{"Bobbin"}, slices.Sorted(maps.Keys(commits))...), " "))
	return b.String()
}

func (r result) verdict() (ratio, target string) {
	switch {
	case r.AtLeast > 0:
		target = fmt.Sprint("≥ ", r.AtLeast)
	case r.AtMost > 0:
		target = fmt.Sprint("≤ ", r.AtMost)
	default:
		return "", ""
	}
	if r.missed() {
		return "**" + threeDigits(r.Ratio) + "**", "**" + target + ", missed**"
	}
	return threeDigits(r.Ratio), target
}

func (f figure) String() (text string) {
	if len(f.Values) == 0 {
		return ""
	}
	if f.Name != "" && f.Name != defaultBobbin.name {
		text = f.Name + ": "
	}
	text += f.Unit.format(f.median())
	if len(f.Values) > 1 {
		_, suffix, _ := strings.Cut(f.Unit.format(f.median()), " ")
		short := func(value float64) string { return strings.TrimSuffix(f.Unit.format(value), " "+suffix) }
		text += fmt.Sprintf(" (%s–%s; %d)", short(slices.Min(f.Values)), short(slices.Max(f.Values)), len(f.Values))
	}
	return text
}

// cost is empty for a run that was too short to sample.
func (f figure) cost() string {
	if f.Memory.median() == 0 || f.median() < 0.05 {
		return ""
	}
	text := seconds.format(f.CPU.median()) + ", " + bytesHeld.format(f.Memory.median())
	if f.Foreign.median() > 0.1+f.CPU.median()/4 {
		text += " †"
	}
	return text
}
