package load

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const serveVariable = "LOAD_TEST_SERVE"

func TestMain(m *testing.M) {
	if dir := os.Getenv(serveVariable); dir != "" {
		if err := Serve(context.Background(), dir, os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func serve(dir string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), serveVariable+"="+dir)
	return cmd
}

// Both runs fail by themselves unless each release is answered by exactly one grant.
func TestAllRoomIsGrantedAgain(t *testing.T) {
	const length = 200 * time.Millisecond
	for _, scheduler := range []string{"capacity", "fair"} {
		t.Run(scheduler, func(t *testing.T) {
			shape := clusterShape{Scheduler: scheduler, Nodes: 11 * nodesPerQueue} // two unequal parents
			direct, err := inProcess(t.Context(), shape, length)
			require.NoError(t, err)
			assert.Positive(t, direct.Allocations)

			remote, err := overRPC(t.Context(), shape, length, serve)
			require.NoError(t, err)
			assert.Positive(t, remote.latency(0))
			var table strings.Builder
			require.NoError(t, printTable(&table, []result{remote}))
			assert.Regexp(t, `(?s)p99.*\n +550 +110 +11 +[1-9]`, table.String())
		})
	}
}

func TestTooFewDescriptorsAreNamed(t *testing.T) {
	_, err := overRPC(t.Context(), clusterShape{Scheduler: "fair", Nodes: 1 << 40}, time.Second, serve)
	assert.ErrorContains(t, err, "ulimit -n")
}

// BenchmarkInProcess is for profiles of the core and the scheduler.
func BenchmarkInProcess(b *testing.B) {
	for _, shape := range []clusterShape{{"capacity", 100}, {"capacity", 10_000}, {"fair", 100}, {"fair", 10_000}} {
		b.Run(fmt.Sprint(shape.Scheduler, "/", shape.Nodes), func(b *testing.B) {
			d, err := newDirect(shape)
			require.NoError(b, err)
			before := processorTime()
			for turn := 0; b.Loop(); turn++ {
				require.NoError(b, d.takeTurn(d.order[turn%len(d.order)]))
			}
			b.ReportMetric(float64(processorTime()-before)/float64(d.granted), "cpu-ns/allocation")
		})
	}
}
