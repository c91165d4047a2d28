// Command bench measures Bobbin beside its peers, and prints each ratio beside its target.
//
// A row is one measurement, and gives results, the lines of a table. Its entries are what it times; they take turns.
// Most rows are races: Bobbin and its peers, the contenders, run one job over the same input. A time is the whole
// command's wall time, and counts only if the output is right. Rows come in suites.
//
// Each finished row is added to a file, from which a later run resumes. Everything else happens in a sandbox under
// $TMPDIR, which needs up to 30 GB and is deleted at the end.
//
// To add a row, see rows.go; a job, workloads.go; a peer, contenders.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

type options struct {
	rows                 []row
	repeats, slowRepeats int
	scale                float64
	results, chart       string
	again, report        bool
	alone, profile       bool
	coldMemory, verbose  bool
}

func main() {
	log.SetFlags(log.Ltime)
	opts, err := parseFlags()
	if err == nil {
		err = run(opts)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (opts options, err error) {
	names := pflag.StringSlice("rows", []string{string(races)}, "the suites or rows to measure, or all:"+listRows())
	pflag.IntVar(&opts.repeats, "repeats", 0, "timed runs of each entry, of which the median counts (default 5 in a race, else 3)")
	pflag.IntVar(&opts.slowRepeats, "slow-repeats", 2, fmt.Sprint("timed runs of a peer that takes over ", slowRun))
	pflag.Float64Var(&opts.scale, "scale", 1, "multiply the sizes of inputs, to try the benchmark out")
	pflag.StringVar(&opts.results, "results", "bin/bench.jsonl", "the file of finished rows")
	pflag.BoolVar(&opts.again, "again", false, "measure even the rows that are finished")
	pflag.BoolVar(&opts.report, "report", false, "measure nothing, and report the rows that are finished")
	pflag.StringVar(&opts.chart, "chart", "", "draw the races in this SVG file")
	pflag.BoolVar(&opts.alone, "alone", false, "leave the peers out of races, and keep no results")
	pflag.BoolVar(&opts.profile, "profile", false, "as --alone, and say where the CPU time of one more run goes; needs perf")
	pflag.BoolVar(&opts.coldMemory, "cold-memory", false, "do not touch free memory before each run: three times the job's data, up to 4 GB")
	pflag.BoolVarP(&opts.verbose, "verbose", "v", false, "show what the timed commands print")
	pflag.Parse()
	if opts.repeats < 0 || opts.slowRepeats < 1 || opts.scale <= 0 || pflag.NArg() > 0 {
		return opts, errors.New("repeats and --scale must be positive, and there are no other arguments")
	}
	opts.alone = opts.alone || opts.profile
	opts.rows, err = chooseRows(*names)
	return opts, err
}

func run(opts options) error {
	records := &records{scale: opts.scale, latest: map[string]record{}}
	if !opts.alone {
		if err := records.open(opts.results); err != nil {
			return err
		}
	}
	todo := slices.DeleteFunc(slices.Clone(opts.rows), func(r row) bool { return opts.report || records.finished(r.name) && !opts.again })
	var err error
	if len(todo) > 0 {
		err = measure(opts, todo, records)
	} else if !opts.report {
		log.Printf("%s has all these rows; --again measures them anew", opts.results)
	}
	fmt.Print(report(opts.rows, records))
	if opts.chart != "" {
		err = errors.Join(err, os.WriteFile(opts.chart, chart(records.results(opts.rows, races)), 0o644))
	}
	return err
}

// measure goes on past a row that fails.
func measure(opts options, todo []row, records *records) error {
	dist, err := hadoop.Install(context.Background(), hadoop.Current)
	if err != nil {
		return err
	}
	err = hadoop.EnterSandbox(func(dir string) error {
		if !opts.alone && slices.ContainsFunc(todo, func(r row) bool { return r.suite == races }) {
			if err := installPeers(dir); err != nil {
				return err
			}
		}
		// Rows build their other programs when they need them, by which time there is no network.
		return errors.Join(bobbin.Build(dir), exec.Command("go", "mod", "download").Run())
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := startLab(ctx, dist, opts)
	if err != nil {
		return err
	}
	var errs []error
	for i, r := range todo {
		log.Printf("row %d of %d: %s", i+1, len(todo), r.name)
		start := time.Now()
		results, err := l.measure(ctx, r)
		if ctx.Err() != nil {
			return errors.Join(append(errs, ctx.Err())...)
		}
		if err != nil {
			log.Printf("%s failed: %v", r.name, err)
			errs = append(errs, fmt.Errorf("%s failed", r.name))
		}
		errs = append(errs, records.add(r.name, results, err))
		log.Printf("%s took %v", r.name, time.Since(start).Round(time.Second))
	}
	return errors.Join(errs...)
}
