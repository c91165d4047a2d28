package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/fsshell"
	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/dashes"
	mr "github.com/bobbin/bobbin/mapreduce"
)

func fsCommand(options *mr.Options) *cobra.Command {
	return &cobra.Command{
		GroupID:            toolsGroup,
		Use:                "fs VERB ARGS...",
		Short:              "List, copy and remove files, as hadoop fs does",
		Long:               "List, copy and remove files, with the output and exit statuses of hadoop fs.\n\nVerbs:\n" + fsshell.Usage(),
		Example:            "  bobbin fs -put books /data\n  bobbin fs -ls -R /data\n  bobbin fs --fs hdfs://namenode -cat 'counts/part-*'",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := cmd.InheritedFlags()
			general, args := takeFlags(flags, args)
			if len(args) > 0 && slices.Contains([]string{"-h", "-help", "--help", "-usage"}, args[0]) {
				return cmd.Help()
			}
			if err := flags.Parse(dashes.Double(flags, general)); err != nil {
				fmt.Fprintf(os.Stderr, "%s: %v\n", cmd.CommandPath(), err)
				return exitStatus(fsshell.StatusUsage)
			}
			cfg, err := options.Load()
			if err != nil {
				return err
			}
			files := hdfsclient.New(cfg, hdfsclient.Options{})
			defer files.Close()
			shell := fsshell.Shell{FS: files, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
			return exitStatus(shell.Run(cmd.Context(), args))
		},
	}
}

// takeFlags parts the flags that choose a cluster, each of which has a value, from the other arguments.
func takeFlags(flags *pflag.FlagSet, args []string) (taken, rest []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case args[i] == "--":
			return taken, append(rest, args[i:]...)
		case args[i] == "-rm", !strings.HasPrefix(args[i], "-"), flags.Lookup(name) == nil && !strings.HasPrefix(args[i], "-D"):
			rest = append(rest, args[i])
		case hasValue || i+1 == len(args):
			taken = append(taken, args[i])
		default:
			taken = append(taken, args[i], args[i+1])
			i++
		}
	}
	return taken, rest
}
