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
		if function := s.function(); function != "" && part != idle {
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

// perfCommand keeps perf's copies of binaries in the sandbox.
func perfCommand(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "perf", append([]string{"--buildid-dir", filepath.Join(os.TempDir(), "perf")}, args...)...)
}

// startPerf returns once perf is sampling. It samples for as long as its command runs: cat, until its input ends.
func startPerf(ctx context.Context, data string) (stop func() error, err error) {
	// An embedded cluster deletes its copy of a job's binary, so perf must know the binary by its build id.
	programs, _ := filepath.Glob(filepath.Join(os.TempDir(), "*"))
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			if err := succeed(perfCommand(ctx, "buildid-cache", "--update", program)); err != nil {
				return nil, err
			}
		}
	}
	perf := perfCommand(ctx, "record", "--quiet", "--all-cpus", "-g", "--event=cpu-clock", fmt.Sprint("--freq=", samplesPerSecond),
		"--buildid-mmap", "--output="+data, "--", "sh", "-c", "echo; exec cat")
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

func readStacks(ctx context.Context, data string) (stacks []stack, err error) {
	script := perfCommand(ctx, "script", "--input="+data, "--fields=pid,ip,sym", "--no-inline")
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
			if i > 0 && !goFrame.MatchString(s.frames[0]) && !strings.Contains(s.frames[0], "body") {
				return name + ", in the kernel"
			}
			return name
		}
	}
	return ""
}
