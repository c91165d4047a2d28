package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/printable"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/rm/client"
)

var errNoManager = errors.New("no ResourceManager is configured: pass --conf-dir or --rm")

// inquiry is one run of a command that asks the ResourceManager.
type inquiry struct {
	*client.Client
	out    io.Writer
	asJSON bool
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
		return run(cmd.Context(), inquiry{manager, cmd.OutOrStdout(), *asJSON}, args)
	}
	return cmd
}

// field is a column of a list, or a line of a report.
type field struct {
	name  string
	value any
}

// listed is something that a command shows. Its JSON form is its own.
type listed interface {
	// fields returns the columns of a list, and what a report adds.
	fields() (columns, others []field)
	reasons() []client.Wait
}

// printList prints a heading, a table, and the reasons for which anything in it waits.
func printList[T listed](in inquiry, heading string, items []T) error {
	if in.asJSON {
		return printJSON(in.out, append([]T{}, items...))
	}
	table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
	printRow := func(item T, cell func(field) any) {
		columns, _ := item.fields()
		var cells []string
		for _, f := range columns {
			cells = append(cells, plain(cell(f)))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	fmt.Fprintf(table, "%s:%d\n", heading, len(items))
	var none T
	printRow(none, func(f field) any { return f.name })
	var waits []client.Wait
	for _, item := range items {
		printRow(item, func(f field) any { return f.value })
		waits = append(waits, item.reasons()...)
	}
	printWaits(table, waits)
	return table.Flush()
}

// printReport prints one item in the manner of `yarn application -status`.
func printReport(in inquiry, kind string, item listed) error {
	if in.asJSON {
		return printJSON(in.out, item)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s : \n", kind)
	columns, others := item.fields()
	for _, f := range slices.Concat(columns, others) {
		fmt.Fprintf(&text, "\t%s : %s\n", f.name, plain(f.value))
	}
	printWaits(&text, item.reasons())
	_, err := io.WriteString(in.out, text.String())
	return err
}

func printWaits(out io.Writer, waits []client.Wait) {
	if len(waits) > 0 {
		fmt.Fprintln(out, "\nWaiting:")
	}
	for _, w := range waits {
		fmt.Fprintf(out, "  %v: %s\n", w.Application, plain(w.Text))
	}
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// plain makes a table's cell of any value.
func plain(value any) string { return cmp.Or(printable.OneLine(fmt.Sprint(value)), "-") }

func percent(fraction float32) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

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
