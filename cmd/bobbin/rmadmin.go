package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	mr "github.com/bobbin/bobbin/mapreduce"
)

func rmadminCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: clusterGroup,
		Use:     "rmadmin -refreshQueues | -refreshNodes [-g [SECONDS|-1] [-client|-server]] | -getServiceState ID | -getAllServiceState",
		Short:   "Have the ResourceManager read its files again, or ask which is active",
		Long: `Have the active ResourceManager read its queues or host files again, on its own machine.
A file with a fault changes nothing. Or ask which ResourceManager is active.
This needs the cluster's secret.`,
		Example: "  bobbin rmadmin -refreshQueues\n  bobbin rmadmin -refreshNodes -g 3600 -client",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	queues := flags.Bool("refreshQueues", false, "apply the scheduler's file")
	flags.Bool("refreshNodes", false, "apply the include and exclude files")
	graceful := flags.BoolP("graceful", "g", false, "keep an excluded node while applications need it, for at most SECONDS")
	forever := flags.BoolP("forever", "1", false, "with -g, set no limit in SECONDS")
	wait := flags.Bool("client", false, "wait until the nodes have left")
	flags.Bool("server", false, "do not wait (the default)")
	asJSON := flags.Bool("json", false, "print JSON")
	stateOf := flags.String("getServiceState", "", "print whether the ResourceManager with this `ID` is active or standby")
	allStates := flags.Bool("getAllServiceState", false, "print that of each ResourceManager")
	verbs := []string{"refreshQueues", "refreshNodes", "getServiceState", "getAllServiceState"}
	cmd.MarkFlagsOneRequired(verbs...)
	cmd.MarkFlagsMutuallyExclusive(verbs...)
	cmd.MarkFlagsMutuallyExclusive("client", "server")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *allStates || flags.Changed("getServiceState") {
			return printServiceStates(cmd.Context(), cmd.OutOrStdout(), options, *stateOf, *allStates, *asJSON)
		}
		if *forever { // Hadoop's -1 reads as a flag
			args = append(args, "-1")
		}
		var seconds int64
		if len(args) > 1 {
			return errors.New("-g takes a number of seconds or -1, not both")
		}
		if len(args) > 0 {
			var err error
			if seconds, err = strconv.ParseInt(args[0], 10, 32); err != nil || !*graceful {
				return fmt.Errorf("%q is not a number of seconds after -g", args[0])
			}
			*graceful = seconds != 0
		}
		return withAdmin(cmd, options, *asJSON, "nothing has changed: ", func(a admin) error {
			if *queues {
				return a.refreshQueues(cmd.Context())
			}
			if err := a.refreshNodes(cmd.Context(), *graceful, int32(seconds)); err != nil || !*wait {
				return err
			}
			return a.awaitDecommissioning(cmd.Context())
		})
	}
	return cmd
}

func (a admin) refreshQueues(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	result, err := a.rm.RefreshQueues(ctx)
	if err != nil {
		return err
	}
	if a.asJSON {
		return printJSON(a.out, result)
	}
	fmt.Fprintf(a.out, "%d queues are in force.\n", len(result.Queues))
	for _, setting := range result.Ignored {
		fmt.Fprintln(a.out, "Has no effect:", setting)
	}
	return nil
}

func (a admin) refreshNodes(ctx context.Context, graceful bool, seconds int32) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	result, err := a.rm.RefreshNodes(ctx, graceful, seconds)
	if err != nil {
		return err
	}
	if a.asJSON {
		return printJSON(a.out, result)
	}
	for _, node := range result.Changes {
		fmt.Fprintf(a.out, "%s is %s\n", node.ID, node.State)
	}
	for _, name := range result.Unmatched {
		fmt.Fprintf(a.out, "%s is excluded, but no node goes by that name\n", name)
	}
	if len(result.Changes) == 0 {
		fmt.Fprintln(a.out, "No node has changed.")
	}
	return nil
}

func (a admin) awaitDecommissioning(ctx context.Context) error {
	for {
		callCtx, cancel := context.WithTimeout(ctx, adminTimeout)
		left, err := a.rm.AwaitDecommissioning(callCtx, adminTimeout.Milliseconds()/2)
		cancel()
		if err != nil || len(left) == 0 {
			return err
		}
	}
}
