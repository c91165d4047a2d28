package load

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"
)

// Benchmark measures one scheduler on clusters of several sizes.
type Benchmark struct {
	Scheduler string // capacity or fair
	Nodes     []int
	// Time is how long each size is measured over RPC.
	Time time.Duration
	// Server returns the command of a process that calls [Serve] on a directory.
	Server func(dir string) *exec.Cmd
}

// Run prints a table of the results over RPC, and one of those in one process.
func (b Benchmark) Run(ctx context.Context, out io.Writer) (err error) {
	switch {
	case b.Scheduler != "capacity" && b.Scheduler != "fair":
		return fmt.Errorf("--scheduler %s: want capacity or fair", b.Scheduler)
	case len(b.Nodes) == 0 || slices.ContainsFunc(b.Nodes, func(n int) bool { return n <= 0 || n%nodesPerQueue != 0 }):
		return fmt.Errorf("--nodes %v: want multiples of %d", b.Nodes, nodesPerQueue)
	case b.Time < 10*time.Millisecond:
		return fmt.Errorf("--time %v: want at least 10ms", b.Time)
	}
	for _, way := range []struct {
		title   string
		measure func(clusterShape) (result, error)
	}{
		{"over RPC", func(s clusterShape) (result, error) { return overRPC(ctx, s, b.Time, b.Server) }},
		{"in one process", func(s clusterShape) (result, error) { return inProcess(ctx, s, b.Time/2) }},
	} {
		fmt.Fprintf(out, "\nThe %s scheduler, %s\n", b.Scheduler, way.title)
		results := make([]result, len(b.Nodes))
		for i, nodes := range slices.Sorted(slices.Values(b.Nodes)) {
			if results[i], err = way.measure(clusterShape{Scheduler: b.Scheduler, Nodes: nodes}); err != nil {
				return err
			}
		}
		if err := printTable(out, results); err != nil {
			return err
		}
	}
	return nil
}
