package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/keys"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/rm/client"
)

var errNoManager = errors.New("no ResourceManager is configured: pass --conf-dir or --rm")

// inquiry is one run of a command that asks the ResourceManager.
type inquiry struct {
	*client.Client
	output
}

// asInquiry completes a command that asks the ResourceManager, and takes exactly one of the flags verbs.
func asInquiry(cmd *cobra.Command, options *mr.Options, verbs []string, run func(context.Context, inquiry, []string) error) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.GroupID = clusterGroup
	cmd.MarkFlagsOneRequired(verbs...)
	cmd.MarkFlagsMutuallyExclusive(verbs...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := options.Load()
		if err != nil {
			return err
		}
		if !keys.NamesRM(cfg) {
			return errNoManager
		}
		manager, err := client.New(cfg, client.Options{})
		if err != nil {
			return err
		}
		defer manager.Close()
		return run(cmd.Context(), inquiry{manager, output{cmd.OutOrStdout(), *asJSON}}, args)
	}
	return cmd
}

// waitsBy groups the cluster's reasons for waiting.
func waitsBy[K comparable](ctx context.Context, in inquiry, key func(client.Wait) K) (func(K) []client.Wait, error) {
	waits, err := in.Waits(ctx)
	groups := map[K][]client.Wait{}
	for _, w := range waits {
		groups[key(w)] = append(groups[key(w)], w)
	}
	return func(k K) []client.Wait { return append([]client.Wait{}, groups[k]...) }, err
}

// waiting is the part of a listed item that holds its reasons.
type waiting struct {
	Waits []client.Wait `json:"waits"`
}

func (w waiting) reasons() []client.Wait { return w.Waits }

// amount is a client.Resource in JSON.
type amount struct {
	MemoryMB int64 `json:"memoryMB"`
	VCores   int32 `json:"vcores"`
}

func upperCased[T ~string](names []string) (values []T) {
	for _, name := range names {
		values = append(values, T(strings.ToUpper(strings.TrimSpace(name))))
	}
	return values
}
