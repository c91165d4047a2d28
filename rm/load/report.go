package load

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// result is one measurement.
type result struct {
	clusterShape
	Allocations int
	Elapsed     time.Duration
	// Busy is the ResourceManager's processor time meanwhile.
	Busy time.Duration
	// Memory is its live heap and stacks, in bytes.
	Memory uint64

	// The rest is measured only over RPC.

	// Heartbeats were sent by the nodes meanwhile.
	Heartbeats int
	// RestingCores is the processor time for each second in which there are only heartbeats, of nodes and of masters.
	RestingCores float64
	latencies    []time.Duration // sorted
}

// rate is allocations a second.
func (r result) rate() float64 { return float64(r.Allocations) / r.Elapsed.Seconds() }

// cost is the ResourceManager's processor time for each allocation, with heartbeats and all else that it did.
func (r result) cost() time.Duration { return r.Busy / time.Duration(max(r.Allocations, 1)) }

// latency is a percentile of the time from a container's release until its room reaches a master again.
func (r result) latency(percentile float64) time.Duration {
	return r.latencies[int(percentile/100*float64(len(r.latencies)-1))]
}

// printTable writes a table of results, measured one way and in order of size, and how the last compares with the first.
func printTable(out io.Writer, results []result) error {
	first, last := results[0], results[len(results)-1]
	overRPC := first.latencies != nil
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "nodes\tapplications\tqueues\tallocations/s\tCPU each\tmemory\tper node\t")
	if overRPC {
		fmt.Fprint(table, "p50\tp99\tp99.9\theartbeats/s\tcores at rest\t")
	}
	for _, r := range results {
		fmt.Fprintf(table, "\n%d\t%d\t%d\t%.0f\t%.1f µs\t%s\t%s\t", r.Nodes, r.applications(), r.queues(), r.rate(),
			r.cost().Seconds()*1e6, humanize.Bytes(r.Memory), humanize.Bytes(r.memoryPerNode()))
		if overRPC {
			fmt.Fprintf(table, "%s\t%s\t%s\t%.0f\t%.2f\t", millis(r.latency(50)), millis(r.latency(99)), millis(r.latency(99.9)),
				float64(r.Heartbeats)/r.Elapsed.Seconds(), r.RestingCores)
		}
	}
	fmt.Fprintln(table)
	if len(results) > 1 {
		fmt.Fprintf(table, "From %d nodes to %d: %.2f times the CPU for each allocation, %.2f times the memory for each node.\n",
			first.Nodes, last.Nodes, float64(last.cost())/float64(first.cost()), float64(last.memoryPerNode())/float64(first.memoryPerNode()))
	}
	return table.Flush()
}

func (r result) memoryPerNode() uint64 { return r.Memory / uint64(r.Nodes) }

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1e3) }
