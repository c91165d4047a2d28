package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/logcat"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/rmweb"
	mr "github.com/bobbin/bobbin/mapreduce"
)

func logsCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: toolsGroup,
		Use:     "logs ID",
		Short:   "Print the logs of an application, job, task, attempt or container",
		Long: `Print the logs of an application, job, task, attempt or container, running or finished.
The flags of 'yarn logs' work too, and give its layout.`,
		Example: `  bobbin logs job_1700000000000_0001 --failed
  bobbin logs application_1700000000000_0001 --follow
  bobbin logs attempt_1700000000000_0001_m_000003_0 --files stderr --size -4096`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	follow := flags.BoolP("follow", "f", false, "go on printing until the logs end")
	failed := flags.Bool("failed", false, "only those of failed attempts and containers")
	files := flags.StringSlice("files", nil, "only the logs with these `NAMES`")
	size := flags.Int64("size", 0, "only the first `N` bytes of each log, or the last if N is negative")
	master := flags.String("am", "", "only those of the master's attempt `N`, or of ALL its attempts")
	list := flags.Bool("list", false, "list the logs and their sizes")
	asJSON := flags.Bool("json", false, "list them as JSON")
	app, container := flags.String("applicationId", "", "the `ID`, as for yarn logs"), flags.String("containerId", "", "the `ID`, as for yarn logs")
	flags.StringSliceVar(files, "log_files", nil, "the `NAMES`, as for yarn logs")
	flags.BoolVar(list, "show_container_log_info", false, "--list, as for yarn logs")
	flags.String("appOwner", "", "ignored: the `USER` is found")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id := cmp.Or(append(args, *container, *app)...)
		if id == "" {
			return errors.New("give the id of an application, job, task, attempt or container")
		}
		choice, err := logcat.Parse(id)
		if err != nil {
			return err
		}
		choice.Failed, choice.Masters = *failed, *master != ""
		if !slices.Contains(*files, "ALL") {
			choice.Files = *files
		}
		if choice.Masters && *master != "ALL" {
			seq, err := strconv.ParseInt(*master, 10, 32)
			if err != nil || seq < 1 {
				return fmt.Errorf("--am takes the number of an attempt, from 1, or ALL, and not %q", *master)
			}
			choice.AppAttempt = ids.AppAttempt{App: choice.App, Seq: int32(seq)}
		}
		cfg, err := options.Load()
		if err != nil {
			return err
		}
		printer := &logcat.Printer{
			Choice: choice, Size: *size, Hadoop: len(args) == 0 && !*follow, Out: cmd.OutOrStdout(), Remark: cmd.ErrOrStderr(),
			Get: rmweb.AsUser(cfg).Get,
		}
		switch {
		case *list || *asJSON:
			return listLogs(cmd.Context(), printer, *asJSON)
		case *follow:
			return printer.Follow(cmd.Context())
		}
		return printer.Print(cmd.Context())
	}
	return cmd
}

// listLogs lists what it can, even if some nodes do not answer.
func listLogs(ctx context.Context, printer *logcat.Printer, asJSON bool) error {
	containers, err := printer.List(ctx)
	switch {
	case err != nil && len(containers) == 0:
		return err
	case asJSON:
		return errors.Join(err, printJSON(printer.Out, containers))
	}
	table := tabwriter.NewWriter(printer.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Container\tNode\tLog\tBytes")
	for _, c := range containers {
		for _, file := range c.Files {
			fmt.Fprintf(table, "%v\t%s\t%s\t%d\n", c.ID, plain(c.Node), plain(file.Name), file.Size)
		}
	}
	return errors.Join(err, table.Flush())
}
