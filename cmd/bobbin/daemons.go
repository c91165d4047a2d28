package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd/telemetry"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/cluster"
	"github.com/bobbin/bobbin/mapreduce/jobweb"
	"github.com/bobbin/bobbin/nm"
	"github.com/bobbin/bobbin/rm"
	"github.com/bobbin/bobbin/rm/durable"
)

func rmCommand(options *mr.Options) *cobra.Command {
	return &cobra.Command{
		GroupID: clusterGroup,
		Use:     "rm",
		Short:   "Run the ResourceManager",
		Long:    "Run the ResourceManager in the foreground, until Ctrl-C or SIGTERM.\n'bobbin init' writes the configuration and secret that it needs.\nIt stores its state, so that running jobs outlast its restart.",
		Example: "  bobbin rm --conf-dir /etc/bobbin",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, secret, err := loadWithSecret(options)
			if err != nil {
				return err
			}
			log := daemonLog(cfg)
			manager, err := rm.Start(cmd.Context(), rm.Options{Conf: cfg, Secret: secret, Store: durable.Open, Web: mountWeb, Log: log})
			if err != nil {
				return err
			}
			select {
			case <-cmd.Context().Done():
				log.Info("stopping", "cause", context.Cause(cmd.Context()))
			case <-manager.Done():
			}
			return manager.Close()
		},
	}
}

// mountWeb adds to the ResourceManager's HTTP port the routes that it knows nothing of.
func mountWeb(web *rm.Web) {
	telemetry.Mount(web.Server)
	jobweb.Mount(web)
}

func nmCommand(options *mr.Options) *cobra.Command {
	return &cobra.Command{
		GroupID: clusterGroup,
		Use:     "nm",
		Short:   "Run a NodeManager",
		Long:    "Run a NodeManager in the foreground, until Ctrl-C or SIGTERM.\nRun one beside each DataNode, with a copy of the directory that 'bobbin init' wrote.",
		Example: "  bobbin nm --conf-dir /etc/bobbin\n  bobbin nm --conf-dir /etc/bobbin -D yarn.nodemanager.local-dirs=/disk1/nm,/disk2/nm",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, secret, err := loadWithSecret(options)
			if err != nil {
				return err
			}
			log := daemonLog(cfg)
			node, err := nm.Start(cmd.Context(), nm.Options{Conf: cfg, Secret: secret, Log: log, Services: cluster.Services(), Web: telemetry.Mount})
			if err != nil {
				return err
			}
			select {
			case <-cmd.Context().Done():
				log.Info("stopping", "cause", context.Cause(cmd.Context()))
			case <-node.Done():
				err = node.Err()
			}
			return errors.Join(err, node.Close())
		},
	}
}

var (
	logLevel = conf.Choice("bobbin.log.level", "info", []string{"debug", "info", "warn", "error"},
		"The least severe records that a daemon logs.")
	logFormat = conf.Choice("bobbin.log.format", "text", []string{"text", "json"},
		"How a daemon writes each record of its log: as key=value pairs, or as a JSON object.")
)

// daemonLog returns the log of a daemon, on standard error.
func daemonLog(cfg *conf.Config) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(logLevel.Get(cfg))) // each choice is a level's name
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: asText}
	if logFormat.Get(cfg) == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// asText keeps a value such as a node's id one string in JSON, as it is in text.
func asText(_ []string, attr slog.Attr) slog.Attr {
	if value, ok := attr.Value.Any().(interface{ String() string }); ok && attr.Value.Kind() != slog.KindTime {
		attr.Value = slog.StringValue(value.String())
	}
	return attr
}
