package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"math"
	"os"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/examples/terasort"
	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/counters"
	mr "github.com/bobbin/bobbin/mapreduce"
)

func benchCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "terasort",
		Short: "Generate, sort and validate rows, and report on the sort",
		Long: `Generate rows, sort them, validate the result and remove it all. The report
says where the sort's time went.

It needs room for the rows three times over.`,
		Example: "  bobbin bench terasort --size 1g\n  bobbin bench terasort --size 100g --conf-dir /etc/bobbin",
		Args:    cobra.NoArgs,
	}
	size := cmd.Flags().String("size", "1g", "how much to sort, in `BYTES`: 1g is 10^9, or ten million rows")
	parent := cmd.Flags().String("dir", "", "work under `DIR` (default the temporary directory, or your home on HDFS)")
	asJob(cmd, options, func(ctx context.Context, session *mr.Session, _ []string) error {
		bytes, err := humanize.ParseBytes(*size)
		if err != nil || bytes < terasort.RowSize || bytes > math.MaxInt64 {
			return fmt.Errorf("--size %s: want at least one row of %d bytes, such as 500m or 1g", *size, terasort.RowSize)
		}
		dir, err := session.FS().Resolve(cmp.Or(*parent, "."))
		if err != nil {
			return err
		}
		if *parent == "" && dir.IsLocal() {
			dir = hdfsclient.LocalPath(os.TempDir())
		}
		dir = dir.Join("bobbin-bench-" + rand.Text())
		run, err := runTeraSort(ctx, session, int64(bytes/terasort.RowSize), dir)
		if err == nil {
			err = run.print(cmd.OutOrStdout())
		}
		if left := session.FS().RemoveAll(context.WithoutCancel(ctx), dir); err == nil {
			err = left
		}
		return err
	})
	return withVerbs(&cobra.Command{GroupID: jobsGroup, Use: "bench", Short: "Measure a cluster"}, cmd, benchPlacementCommand(), benchSchedulerCommand())
}

// teraSortRun is the three jobs of a benchmark that came out right.
type teraSortRun struct {
	generated, sorted *mr.Result
	report            terasort.Report
	replicas          int // of the sorted rows; 0 on the local disk
}

func runTeraSort(ctx context.Context, session *mr.Session, rows int64, dir hdfsclient.Path) (run teraSortRun, err error) {
	in, out := dir.Join("rows").String(), dir.Join("sorted").String()
	if run.generated, err = terasort.Generate(ctx, session, rows, in); err != nil {
		return run, err
	}
	if run.sorted, err = terasort.Run(ctx, session, in, out); err != nil {
		return run, err
	}
	if run.report, err = terasort.Check(ctx, session, out, dir.Join("report").String()); err != nil {
		return run, err
	}
	if !dir.IsLocal() {
		part, err := session.FS().Stat(ctx, run.sorted.Output.Join("part-r-00000"))
		if err != nil {
			return run, err
		}
		run.replicas = part.Replication
	}
	return run, run.report.Matches(run.generated)
}

func (r teraSortRun) print(out io.Writer) error {
	size := r.report.Rows * terasort.RowSize
	counted := counters.Values(r.sorted.Counters)
	count, phases := counted.Get, r.sorted.Phases
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	timed := func(name string, job *mr.Result) {
		fmt.Fprintf(table, "%s\t%6.2f s  %s/s\n", name, job.Elapsed.Seconds(), byteSize(int64(float64(size)/job.Elapsed.Seconds())))
	}

	fmt.Fprintf(table, "\nTeraSort of %s: %s rows in order, checksum %s\n\n", byteSize(size), humanize.Comma(r.report.Rows), r.report.Checksum)
	timed("generate", r.generated)
	timed("sort", r.sorted)
	fmt.Fprintf(table, "  start\t%6.2f s\n  map\t%6.2f s\n  shuffle\t%6.2f s\n  reduce\t%6.2f s\n  commit\t%6.2f s\n",
		phases.Start.Seconds(), phases.Map.Seconds(), phases.Shuffle.Seconds(), phases.Reduce.Seconds(), phases.Commit.Seconds())
	timed("validate", r.report.Result)

	fmt.Fprintf(table, "\t\ntasks\t%s, %s\n", english.Plural(r.sorted.Maps, "map", ""), english.Plural(r.sorted.Reduces, "reducer", ""))
	if r.sorted.Output.IsLocal() {
		fmt.Fprintln(table, "locality\tall on the local disk")
	} else {
		fmt.Fprintf(table, "locality\t%s\n", counted.Locality())
		fmt.Fprintf(table, "output\t%s\n", english.Plural(r.replicas, "replica", ""))
	}
	fmt.Fprintf(table, "spills\t%d by maps, %s by reducers\n", count(counters.MapSpills), byteSize(count(counters.FetchSpillBytes)))
	raw, stored := count(counters.MapOutputBytes), count(counters.MapMaterializedBytes)
	if stored < raw {
		fmt.Fprintf(table, "shuffle\t%s sent as %s, compression ratio %.2f\n", byteSize(raw), byteSize(stored), float64(raw)/float64(stored))
	} else {
		fmt.Fprintf(table, "shuffle\t%s, not compressed\n", byteSize(raw))
	}
	return table.Flush()
}

func byteSize(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
