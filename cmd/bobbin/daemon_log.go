package main

import (
	"log/slog"
	"os"

	"github.com/bobbin/bobbin/internal/conf"
)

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
