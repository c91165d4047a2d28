package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/shims"
	"github.com/bobbin/bobbin/examples/grep"
	"github.com/bobbin/bobbin/examples/pi"
	"github.com/bobbin/bobbin/examples/sleep"
	"github.com/bobbin/bobbin/examples/terasort"
	"github.com/bobbin/bobbin/examples/wordcount"
	mr "github.com/bobbin/bobbin/mapreduce"
)

// The commands that run the jobs in package examples.

func wordcountCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: jobsGroup,
		Use:     "wordcount IN... OUT",
		Short:   "Count the words in text files",
		Example: "  bobbin wordcount books/ counts\n  bobbin wordcount --overwrite 'logs/2026-*' notes.txt counts",
		Args:    cobra.MinimumNArgs(2),
	}
	fallback := cmd.Flags().String(shims.DefaultReducersFlag, "", "use `N` reducers unless a setting says otherwise")
	cmd.Flags().Lookup(shims.DefaultReducersFlag).Hidden = true
	return asOneJob(cmd, options, func(ctx context.Context, session *mr.Session, args []string) error {
		last := len(args) - 1
		run := mr.Args{Inputs: args[:last], Output: args[last]}
		const reducers = "mapreduce.job.reduces"
		if _, set := session.Setting(reducers); !set && *fallback != "" {
			run.Conf = map[string]string{reducers: *fallback}
		}
		_, err := session.Run(ctx, wordcount.Job, run)
		return err
	})
}

func grepCommand(options *mr.Options) *cobra.Command {
	return asJob(&cobra.Command{
		GroupID: jobsGroup,
		Use:     "grep IN OUT REGEX [GROUP]",
		Short:   "Count the matches of a regular expression, most frequent first",
		Long:    "Count the matches of a regular expression in Go's syntax, or of one of its groups, most frequent first.",
		Example: "  bobbin grep logs/ errors 'ERROR ([a-z.]+)' 1",
		Args:    cobra.RangeArgs(3, 4),
	}, options, func(ctx context.Context, session *mr.Session, args []string) (err error) {
		group := 0
		if len(args) == 4 {
			if group, err = strconv.Atoi(args[3]); err != nil {
				return fmt.Errorf("GROUP must be a number, not %q", args[3])
			}
		}
		_, err = grep.Run(ctx, session, args[0], args[1], args[2], group)
		return err
	})
}

func piCommand(options *mr.Options) *cobra.Command {
	return asJob(&cobra.Command{
		GroupID: jobsGroup,
		Use:     "pi MAPS SAMPLES",
		Short:   "Estimate pi, from so many points in each map",
		Example: "  bobbin pi 16 1000000",
		Args:    cobra.ExactArgs(2),
	}, options, func(ctx context.Context, session *mr.Session, args []string) (err error) {
		var counts [2]int64
		for i, arg := range args {
			if counts[i], err = strconv.ParseInt(arg, 10, 64); err != nil {
				return fmt.Errorf("%q is not a number", arg)
			}
		}
		estimate, err := pi.Run(ctx, session, counts[0], counts[1])
		if err == nil {
			fmt.Println("Estimated value of Pi is", estimate.FloatString(20))
		}
		return err
	})
}

func sleepCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: jobsGroup,
		Use:     "sleep",
		Short:   "Run tasks that only wait, to try out scheduling",
		Example: "  bobbin sleep -m 50 -r 2 -mt 1000 -rt 500",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	maps := flags.IntP("maps", "m", 1, "the number of maps")
	reduces := flags.IntP("reduces", "r", 1, "the number of reducers")
	mapMillis := flags.Uint32("mt", 100, "how long each map waits, in `MS`")
	reduceMillis := flags.Uint32("rt", 100, "how long each reducer waits, in `MS`")
	return asOneJob(cmd, options, func(ctx context.Context, session *mr.Session, _ []string) error {
		_, err := sleep.Run(ctx, session, sleep.Options{
			Maps:       *maps,
			Reduces:    *reduces,
			MapTime:    time.Duration(*mapMillis) * time.Millisecond,
			ReduceTime: time.Duration(*reduceMillis) * time.Millisecond,
		})
		return err
	})
}

func teragenCommand(options *mr.Options) *cobra.Command {
	var rows int64
	return asOneJob(&cobra.Command{
		GroupID: jobsGroup,
		Use:     "teragen ROWS OUT",
		Short:   "Generate rows of 100 bytes for terasort",
		Long:    "Generate rows of 100 bytes, the same as Hadoop's TeraGen does.\nROWS may end in k, m, b or t, for thousands, millions, billions or trillions.",
		Example: "  bobbin teragen 10m rows\n  bobbin teragen -D mapreduce.job.maps=8 1000000 hdfs://namenode/data/rows",
		Args: cobra.MatchAll(cobra.ExactArgs(2), func(_ *cobra.Command, args []string) (err error) {
			rows, err = parseRows(args[0])
			return err
		}),
	}, options, func(ctx context.Context, session *mr.Session, args []string) error {
		_, err := terasort.Generate(ctx, session, rows, args[1])
		return err
	})
}

// parseRows reads a count with one of TeraGen's decimal suffixes.
func parseRows(text string) (int64, error) {
	digits, scale := strings.ToLower(text), int64(1)
	for suffix, factor := range map[string]int64{"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12} {
		if rest, ok := strings.CutSuffix(strings.ToLower(text), suffix); ok {
			digits, scale = rest, factor
		}
	}
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || count < 0 || count > math.MaxInt64/terasort.RowSize/scale {
		return 0, fmt.Errorf("%q is not a number of rows, such as 1000000 or 10m", text)
	}
	return count * scale, nil
}

func terasortCommand(options *mr.Options) *cobra.Command {
	return asOneJob(&cobra.Command{
		GroupID: jobsGroup,
		Use:     "terasort IN OUT",
		Short:   "Sort rows of 100 bytes by their first 10",
		Example: "  bobbin terasort rows sorted\n  bobbin terasort -D mapreduce.job.reduces=16 rows sorted",
		Args:    cobra.ExactArgs(2),
	}, options, func(ctx context.Context, session *mr.Session, args []string) error {
		_, err := terasort.Run(ctx, session, args[0], args[1])
		return err
	})
}

func teravalidateCommand(options *mr.Options) *cobra.Command {
	return asJob(&cobra.Command{
		GroupID: jobsGroup,
		Use:     "teravalidate IN REPORT",
		Short:   "Check that rows are sorted, and count and checksum them",
		Long:    "Check that rows are sorted, and print their count and checksum.\nREPORT is a directory for Hadoop's form of report. Unsorted rows make the exit status 1.",
		Example: "  bobbin teravalidate sorted report",
		Args:    cobra.ExactArgs(2),
	}, options, func(ctx context.Context, session *mr.Session, args []string) error {
		report, err := terasort.Check(ctx, session, args[0], args[1])
		if err == nil {
			fmt.Printf("%d rows in order, checksum %s\n", report.Rows, report.Checksum)
		}
		return err
	})
}
