package main

import (
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/rm/load"
)

func benchSchedulerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scheduler",
		Short: "Measure the ResourceManager with simulated nodes and masters",
		Long: `Start a ResourceManager, and fill it with simulated nodes and masters: an
application for every 5 nodes, and a queue for every 50. Every application waits
for more, and they take turns at releasing containers.

An allocation is a release, the node's confirmation, and the grant of that room
to a master; its latency is the time of all three. CPU and memory are the
ResourceManager's alone. Each size runs over RPC, and then in one process.

It needs no cluster, and takes about a minute.`,
		Example: "  bobbin bench scheduler\n  bobbin bench scheduler --scheduler fair --nodes 100,1000,5000",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	var benchmark load.Benchmark
	flags.StringVar(&benchmark.Scheduler, "scheduler", "capacity", "the `NAME` of the scheduler: capacity or fair")
	flags.IntSliceVar(&benchmark.Nodes, "nodes", []int{100, 10_000}, "the `SIZES` of the clusters")
	flags.DurationVar(&benchmark.Time, "time", 8*time.Second, "how long to measure each over RPC")
	serveDir := flags.String("serve", "", "be the ResourceManager that is configured in `DIR`")
	flags.Lookup("serve").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *serveDir != "" {
			return load.Serve(cmd.Context(), *serveDir, cmd.InOrStdin(), cmd.OutOrStdout())
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		benchmark.Server = func(dir string) *exec.Cmd { return exec.Command(self, "bench", "scheduler", "--serve", dir) }
		return benchmark.Run(cmd.Context(), cmd.OutOrStdout())
	}
	return cmd
}
