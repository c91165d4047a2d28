package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/jobs"
	mr "github.com/bobbin/bobbin/mapreduce"
)

// errJobRefused is Hadoop's exit status for a job that is unknown or cannot be killed.
const errJobRefused = exitStatus(255)

// jobVerb is one of the job command's verbs. It returns its answer as a value for JSON, and as text.
type jobVerb struct {
	name, help string
	args       cobra.PositionalArgs
	run        func(context.Context, jobCall) (value any, text string, err error)
}

// jobCall is one use of a verb.
type jobCall struct {
	*jobs.Finder
	cmd     *cobra.Command
	options *mr.Options
	args    []string
}

func jobCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: toolsGroup,
		Use:     "job -VERB [ARGUMENT...]",
		Short:   "List, describe, steer and kill jobs",
		Example: `  bobbin job -list all
  bobbin job -history job_1700000000000_0001
  bobbin job -status job_1700000000000_0001 --json
  bobbin job -counter job_1700000000000_0001 org.apache.hadoop.mapreduce.TaskCounter MAP_INPUT_RECORDS
  bobbin job -kill-task attempt_1700000000000_0001_m_000003_0`,
		ValidArgs: []string{"all"},
	}
	flags := cmd.Flags()
	var names []string
	for _, verb := range jobVerbs {
		flags.Bool(verb.name, false, verb.help)
		names = append(names, "-"+verb.name)
	}
	asJSON := flags.Bool("json", false, "print JSON")
	format := flags.String("format", "human", "`human` or json, as Hadoop's -history spells --json")
	outfile := flags.String("outfile", "", "write to `FILE`, and not to standard output")
	flags.StringVar(&options.Report, "report", "", "write the job's page, with its timeline and counters, to `FILE.html`")
	var chosen []jobVerb
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		for _, verb := range jobVerbs {
			if flags.Changed(verb.name) {
				chosen = append(chosen, verb)
			}
		}
		if len(chosen) != 1 {
			return errors.New("give one of " + strings.Join(names, ", "))
		}
		if options.Report != "" && chosen[0].name != "follow" {
			return errors.New("--report goes with -follow, which takes a finished job too")
		}
		if *format != "human" && *format != "json" {
			return fmt.Errorf("-format %s: want human or json", *format)
		}
		return chosen[0].args(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := options.Load()
		if err != nil {
			return err
		}
		finder, err := jobs.NewFinder(cfg)
		if err != nil {
			return err
		}
		defer finder.Close()
		value, text, err := chosen[0].run(cmd.Context(), jobCall{finder, cmd, options, args})
		if errors.Is(err, jobs.ErrNotFound) {
			text, err = "C"+err.Error()[1:]+"\n", errJobRefused // Hadoop's words
		}
		answer := bytes.NewBufferString(text)
		if *asJSON || *format == "json" {
			answer.Reset()
			if value == nil {
				fmt.Fprint(cmd.ErrOrStderr(), text)
			} else if err := printJSON(answer, value); err != nil {
				return err
			}
		}
		if *outfile != "" && err == nil {
			return os.WriteFile(*outfile, answer.Bytes(), 0o666)
		}
		if _, err := answer.WriteTo(cmd.OutOrStdout()); err != nil {
			return err
		}
		return err
	}
	return cmd
}
