package mapreduce

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/internal/dashes"
	"github.com/bobbin/bobbin/internal/interrupt"
)

// Main is the whole of main for a program with one job. It takes the standard
// flags and the arguments IN... OUT, runs the job and exits.
func Main(job Job) {
	runMain("IN... OUT", (*Options).AddDetachFlag, func(ctx context.Context, session *Session, args []string) error {
		last := len(args) - 1
		_, err := session.Run(ctx, job, Args{Inputs: args[:last], Output: args[last]})
		return err
	}, job)
}

// MainFunc is the whole of main for a program that runs jobs itself. It calls
// [Init], parses the flags, connects, calls drive once and exits. Ctrl-C ends ctx.
//
// Usage names the arguments, such as "GRAPH... RANKS [ROUNDS]", and their number
// is checked against it. Flags that the program has defined with package flag
// or pflag are parsed too.
func MainFunc(usage string, drive func(ctx context.Context, session *Session, args []string) error, jobs ...Job) {
	runMain(usage, func(*Options, *pflag.FlagSet) {}, drive, jobs...)
}

func runMain(usage string, addFlags func(*Options, *pflag.FlagSet), drive func(context.Context, *Session, []string) error, jobs ...Job) {
	Init(jobs...)
	name := filepath.Base(os.Args[0])
	options, args, err := parseCommandLine(name, usage, os.Args[1:], addFlags)
	if errors.Is(err, pflag.ErrHelp) {
		os.Exit(0)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\nUsage: %[1]s [flags] %[3]s\nRun '%[1]s --help' for the flags.\n", name, err, usage)
		os.Exit(2)
	}
	ctx := interrupt.Context()
	session, err := Connect(ctx, options)
	if err == nil {
		err = errors.Join(IgnoreDryRun(drive(ctx, session, args)), session.Close())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	}
	os.Exit(interrupt.ExitCode(ctx, err))
}

func parseCommandLine(name, usage string, args []string, more ...func(*Options, *pflag.FlagSet)) (Options, []string, error) {
	var options Options
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	options.AddClusterFlags(flags)
	options.AddJobFlags(flags)
	for _, add := range more {
		add(&options, flags)
	}
	own := pflag.NewFlagSet(name, pflag.ContinueOnError)
	own.AddFlagSet(pflag.CommandLine)
	own.AddGoFlagSet(flag.CommandLine)
	own.VisitAll(func(f *pflag.Flag) {
		if flags.Lookup(f.Name) != nil {
			panic(fmt.Sprintf("the program defines the flag --%s, which is one of the standard flags", f.Name))
		}
	})
	flags.AddFlagSet(own)
	flags.Usage = func() { fmt.Printf("Usage: %s [flags] %s\n\nFlags:\n%s", name, usage, flags.FlagUsages()) }
	if err := flags.Parse(dashes.Double(flags, args)); err != nil {
		return options, nil, err
	}

	least, most := 0, 0
	for word := range strings.FieldsSeq(usage) {
		most++
		if !strings.HasPrefix(word, "[") {
			least++
		}
	}
	switch {
	case flags.NArg() < least:
		return options, nil, errors.New("too few arguments")
	case flags.NArg() > most && !strings.Contains(usage, "..."):
		return options, nil, errors.New("too many arguments")
	}
	return options, flags.Args(), nil
}
