package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	mr "github.com/bobbin/bobbin/mapreduce"
)

// asJob completes a command that runs jobs, in a session that lasts as long as run.
func asJob(cmd *cobra.Command, options *mr.Options, run func(context.Context, *mr.Session, []string) error) *cobra.Command {
	options.AddJobFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		session, err := mr.Connect(cmd.Context(), *options)
		if err != nil {
			return err
		}
		return errors.Join(mr.IgnoreDryRun(run(cmd.Context(), session, args)), session.Close())
	}
	return cmd
}

// asOneJob is asJob for a command that runs one job and nothing after it, and so can detach.
func asOneJob(cmd *cobra.Command, options *mr.Options, run func(context.Context, *mr.Session, []string) error) *cobra.Command {
	options.AddDetachFlag(cmd.Flags())
	return asJob(cmd, options, run)
}
