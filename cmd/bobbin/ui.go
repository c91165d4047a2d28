package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/rmweb"
	mr "github.com/bobbin/bobbin/mapreduce"
)

func uiCommand(options *mr.Options) *cobra.Command {
	return &cobra.Command{
		GroupID: clusterGroup,
		Use:     "ui [APPLICATION | JOB]",
		Short:   "Print a link that signs you in to the web UI",
		Long: `Print a link that signs you in to the ResourceManager's web UI.
The link holds no token. It works once, so it is of no use in a browser's history.`,
		Example: "  bobbin ui\n  xdg-open \"$(bobbin ui job_1767225600000_0007)\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			page, err := pageOf(args)
			if err != nil {
				return err
			}
			cfg, err := options.Load()
			if err != nil {
				return err
			}
			var signIn httpd.SignInCode
			address, err := rmweb.AsUser(cfg).Post(cmd.Context(), httpd.SignInCodesPath, &signIn)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "This link signs you in once, within %.0f minutes:\n", httpd.CodeLifetime.Minutes())
			// A browser sends no fragment, so the code reaches no proxy's log, and a preview of the link does not use it up.
			fmt.Fprintf(cmd.OutOrStdout(), "http://%s/#%s?code=%s\n", address, page, signIn.Code)
			return nil
		},
	}
}

func pageOf(args []string) (string, error) {
	if len(args) == 0 {
		return "/", nil
	}
	if _, err := ids.ParseApplication(args[0]); err == nil {
		return "/apps/" + args[0], nil
	}
	if _, err := ids.ParseJob(args[0]); err == nil {
		return "/jobs/" + args[0], nil
	}
	return "", fmt.Errorf("%q is not the id of an application or a job", args[0])
}
