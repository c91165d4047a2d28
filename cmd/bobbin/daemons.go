package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd/telemetry"
	"github.com/bobbin/bobbin/internal/token"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/cluster"
	"github.com/bobbin/bobbin/mapreduce/jobweb"
	"github.com/bobbin/bobbin/nm"
	"github.com/bobbin/bobbin/rm"
	"github.com/bobbin/bobbin/rm/durable"
)

func rmCommand(options *mr.Options) *cobra.Command {
	return asDaemon(&cobra.Command{
		GroupID: clusterGroup,
		Use:     "rm",
		Short:   "Run the ResourceManager",
		Long:    "Run the ResourceManager in the foreground, until Ctrl-C or SIGTERM.\n'bobbin init' writes the configuration and secret that it needs.\nIt stores its state, so that running jobs outlast its restart.",
		Example: "  bobbin rm --conf-dir /etc/bobbin",
	}, options, func(ctx context.Context, cfg *conf.Config, secret token.Secret, log *slog.Logger) error {
		manager, err := rm.Start(ctx, rm.Options{Conf: cfg, Secret: secret, Store: durable.Open, Web: mountWeb, Log: log})
		if err != nil {
			return err
		}
		awaitStop(ctx, log, manager.Done())
		return manager.Close()
	})
}

// mountWeb adds to the ResourceManager's HTTP port the routes that it knows nothing of.
func mountWeb(web *rm.Web) {
	telemetry.Mount(web.Server)
	jobweb.Mount(web)
}

func nmCommand(options *mr.Options) *cobra.Command {
	return asDaemon(&cobra.Command{
		GroupID: clusterGroup,
		Use:     "nm",
		Short:   "Run a NodeManager",
		Long:    "Run a NodeManager in the foreground, until Ctrl-C or SIGTERM.\nRun one beside each DataNode, with a copy of the directory that 'bobbin init' wrote.",
		Example: "  bobbin nm --conf-dir /etc/bobbin\n  bobbin nm --conf-dir /etc/bobbin -D yarn.nodemanager.local-dirs=/disk1/nm,/disk2/nm",
	}, options, func(ctx context.Context, cfg *conf.Config, secret token.Secret, log *slog.Logger) error {
		node, err := nm.Start(ctx, nm.Options{Conf: cfg, Secret: secret, Log: log, Services: cluster.Services(), Web: telemetry.Mount})
		if err != nil {
			return err
		}
		awaitStop(ctx, log, node.Done())
		return errors.Join(node.Err(), node.Close())
	})
}

// asDaemon completes a command that runs a daemon.
func asDaemon(cmd *cobra.Command, options *mr.Options, run func(context.Context, *conf.Config, token.Secret, *slog.Logger) error) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, secret, err := loadWithSecret(options)
		if err != nil {
			return err
		}
		return run(cmd.Context(), cfg, secret, daemonLog(cfg))
	}
	return cmd
}

// loadWithSecret reads what a daemon, or whoever makes tokens, needs.
func loadWithSecret(options *mr.Options) (*conf.Config, token.Secret, error) {
	cfg, err := options.Load()
	if err != nil {
		return nil, token.Secret{}, err
	}
	secret, err := token.LoadSecret(cfg)
	return cfg, secret, err
}

// awaitStop returns when a daemon is told to stop, or has stopped by itself.
func awaitStop(ctx context.Context, log *slog.Logger, stopped <-chan struct{}) {
	select {
	case <-ctx.Done():
		log.Info("stopping", "cause", context.Cause(ctx))
	case <-stopped:
	}
}
