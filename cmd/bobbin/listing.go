package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/bobbin/bobbin/internal/printable"
	"github.com/bobbin/bobbin/rm/client"
)

// output is where a command prints its answer, and in which form.
type output struct {
	out    io.Writer
	asJSON bool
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
func printList[T listed](to output, heading string, items []T) error {
	if to.asJSON {
		return printJSON(to.out, append([]T{}, items...))
	}
	table := tabwriter.NewWriter(to.out, 0, 0, 2, ' ', 0)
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
func printReport(to output, kind string, item listed) error {
	if to.asJSON {
		return printJSON(to.out, item)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s : \n", kind)
	columns, others := item.fields()
	for _, f := range slices.Concat(columns, others) {
		fmt.Fprintf(&text, "\t%s : %s\n", f.name, plain(f.value))
	}
	printWaits(&text, item.reasons())
	_, err := io.WriteString(to.out, text.String())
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
