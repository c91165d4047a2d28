// Command bobbin runs Bobbin's daemons, its example jobs and its tools.
// It only wires together what other packages do.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/examples/grep"
	"github.com/bobbin/bobbin/examples/pi"
	"github.com/bobbin/bobbin/examples/run"
	"github.com/bobbin/bobbin/examples/sleep"
	"github.com/bobbin/bobbin/examples/terasort"
	"github.com/bobbin/bobbin/examples/wordcount"
	"github.com/bobbin/bobbin/internal/dashes"
	"github.com/bobbin/bobbin/internal/interrupt"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/streaming"
)

// The headings under which help lists the commands.
const (
	jobsGroup    = "jobs"
	clusterGroup = "cluster"
	toolsGroup   = "tools"
)

func main() {
	run.PlayIfAsked()
	mr.Init(terasort.Gen, terasort.Sort, terasort.Validate, wordcount.Job, grep.Count, grep.Rank, pi.Job, sleep.Job, streaming.Job)
	ctx := interrupt.Context()
	root := rootCommand()
	root.SetArgs(doubleDashes(root, os.Args[1:]))
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateRequiredFlags()
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok && ctx.Err() == nil {
		os.Exit(int(status))
	} else if err != nil && !ok {
		fmt.Fprintf(os.Stderr, "%s: %v\n", cmd.CommandPath(), err)
		if !parsed {
			fmt.Fprintf(os.Stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
			os.Exit(2)
		}
	}
	os.Exit(interrupt.ExitCode(ctx, err))
}

// exitStatus ends a command that has said all it has to say.
type exitStatus int //nolint:errname // It may be 0.

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bobbin",
		Short: "YARN and MapReduce, on the HDFS that you have",
		Long: `Bobbin is YARN and MapReduce in one binary, on the HDFS that you have.

With no ResourceManager configured, a job runs on an embedded cluster, and
paths are on the local disk. Flags go anywhere, with one dash or two.`,
		Example: `  bobbin bench terasort --size 1g
  bobbin wordcount books/ counts
  bobbin wordcount --conf-dir /etc/hadoop/conf /data/books /data/counts`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(&cobra.Group{ID: jobsGroup, Title: "Jobs:"}, &cobra.Group{ID: clusterGroup, Title: "Cluster:"},
		&cobra.Group{ID: toolsGroup, Title: "Tools:"})
	options := &mr.Options{}
	options.AddClusterFlags(root.PersistentFlags())
	root.AddCommand(
		benchCommand(options), teragenCommand(options), terasortCommand(options), teravalidateCommand(options),
		wordcountCommand(options), grepCommand(options), piCommand(options), sleepCommand(options), streamingCommand(), runCommand(options),
		clusterCommand(options), initCommand(options), rmCommand(options), nmCommand(options),
		applicationCommand(options), queueCommand(options), nodeCommand(options), rmadminCommand(options), uiCommand(options),
		tokenCommand(options), secretCommand(options), versionCommand(),
		logsCommand(options), doctorCommand(options),
		fsCommand(options), jobCommand(options), confCommand(options), shimsCommand(options), shimCommand(), referenceCommand(),
	)
	addHelp(root)
	return root
}

// doubleDashes respells Hadoop's flags for cobra, which cannot find a command among them otherwise.
func doubleDashes(root *cobra.Command, args []string) []string {
	all := allFlags(root)
	doubled := dashes.Double(all, args)
	cmd, _, _ := root.Find(doubled)
	if cmd.DisableFlagParsing { // what follows its name is its own: to fs, -rm is a verb
		own := slices.Index(args, cmd.Name()) + 1
		return slices.Concat(doubled[:own], args[own:])
	}
	// The command's own come first: -status takes a value in one command, and none in another.
	flags := allFlags(cmd)
	flags.AddFlagSet(all)
	return dashes.Double(flags, args)
}

// allFlags gathers the flags of a command and of those under it.
func allFlags(cmd *cobra.Command) *pflag.FlagSet {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.LocalFlags())
	for _, child := range cmd.Commands() {
		flags.AddFlagSet(allFlags(child))
	}
	return flags
}
