package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const samplesPerSecond = 499

// A stack is one sample of one core.
type stack struct {
	pid    int
	frames []string // the innermost first
}

// profileRun runs an entry while perf samples the whole machine, and prints where the time went.
func (l *lab) profileRun(ctx context.Context, e *entry) error {
	data := filepath.Join(os.TempDir(), "perf.data")
	defer os.Remove(data)
	stop, err := startPerf(ctx, data)
	if err != nil {
		return err
	}
	start := time.Now()
	err = e.run(ctx)
	took := time.Since(start).Seconds()
	if err := errors.Join(err, stop()); err != nil {
		return err
	}
	if err := restoreBinaries(ctx, data, e.binary); err != nil {
		return err
	}
	stacks, err := readStacks(ctx, data)
	if err != nil {
		return err
	}
	weight, heading := 1.0/samplesPerSecond, "CPU seconds"
	if e.size > 0 {
		weight, heading = weight*gigabyte/float64(e.size), "CPU seconds per GB"
	}
	parts, functions := map[string]float64{}, map[string]float64{}
	for _, s := range stacks {
		part := l.partOf(s)
		parts[part] += weight
		if function := s.function(); function != "" && s.pid > 0 {
			functions[function] += weight
		}
	}
	fmt.Printf("\nProfile of %s, in a run of %s:\n", e.name, seconds.format(took))
	printLargest("part", heading, parts, len(parts))
	fmt.Printf("| all | %.2f |\n", weight*float64(len(stacks)))
	printLargest("function", heading, functions, 25)
	return nil
}

func printLargest(what, heading string, costs map[string]float64, count int) {
	fmt.Printf("\n| %s | %s |\n|---|---|\n", what, heading)
	names := slices.SortedFunc(maps.Keys(costs), func(a, b string) int { return cmp.Compare(costs[b], costs[a]) })
	for _, name := range names[:min(count, len(names))] {
		fmt.Printf("| %s | %.2f |\n", name, costs[name])
	}
}

// startPerf returns once perf is sampling. It samples for as long as its command runs: cat, until its input ends.
func startPerf(ctx context.Context, data string) (stop func() error, err error) {
	perf := exec.CommandContext(ctx, "perf", "record", "--quiet", "--all-cpus", "-g", "--event=cpu-clock", fmt.Sprint("--freq=", samplesPerSecond),
		"--no-buildid", "--no-buildid-cache", "--output="+data, "--", "sh", "-c", "echo; exec cat")
	perf.Stderr = os.Stderr
	hold, holdErr := perf.StdinPipe()
	ready, readyErr := perf.StdoutPipe()
	if err := errors.Join(holdErr, readyErr, perf.Start()); err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(hold.Close(), perf.Wait()) }
	if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("perf did not start: %w", errors.Join(err, stop()))
	}
	return stop, nil
}

// restoreBinaries puts back the copies of a job's binary that its cluster has deleted, since perf reads names from them.
func restoreBinaries(ctx context.Context, data, binary string) error {
	mappings, err := exec.CommandContext(ctx, "perf", "script", "--input="+data, "--fields=pid", "--hide-call-graph", "--show-mmap-events").Output()
	for _, match := range regexp.MustCompile(`(?m) r-xp (`+regexp.QuoteMeta(os.TempDir())+`/\S+)$`).FindAllSubmatch(mappings, -1) {
		name := string(match[1])
		if _, missing := os.Lstat(name); missing != nil && binary != "" && !strings.HasSuffix(name, ".so") {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(binary, name))
		}
	}
	return err
}

func readStacks(ctx context.Context, data string) (stacks []stack, err error) {
	script := exec.CommandContext(ctx, "perf", "script", "--input="+data, "--fields=pid,ip,sym", "--no-inline")
	printed, err := script.StdoutPipe()
	if err := errors.Join(err, script.Start()); err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(printed)
	for lines.Scan() { // a process id, and then an address and a name for each frame
		first, name, isFrame := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		if pid, err := strconv.Atoi(first); !isFrame && err == nil {
			stacks = append(stacks, stack{pid: pid})
		} else if isFrame && len(stacks) > 0 {
			s := &stacks[len(stacks)-1]
			s.frames = append(s.frames, name)
		}
	}
	if lines.Err() != nil {
		_ = script.Process.Kill()
	}
	return stacks, errors.Join(lines.Err(), script.Wait())
}

// function names the innermost Go function, if there is one, but for the runtime's and the library's own helpers.
func (s stack) function() string {
	for i, frame := range s.frames {
		if goFrame.MatchString(frame) && !helperFrame.MatchString(frame) {
			name := "`" + noise.ReplaceAllString(frame, "") + "`"
			if i > 0 && !goFrame.MatchString(s.frames[0]) && !assembly.MatchString(s.frames[0]) {
				return name + ", in the kernel"
			}
			return name
		}
	}
	return ""
}
