package jobs

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/printable"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// shownFailures is how many failed attempts a history lists, unless it lists all attempts.
const shownFailures = 20

// HistoryText lays out what a job's page shows. With all it lists every attempt, and else those that failed.
func HistoryText(p *history.Page, all bool) string {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Job\t%s\nName\t%s\nUser\t%s\nQueue\t%s\nState\t%s\n", p.ID, printable.OneLine(p.Name), p.User, printable.OneLine(p.Queue), p.State)
	fmt.Fprintf(out, "Submitted\t%s\n", time.UnixMilli(int64(p.Submitted)).Format("2006-01-02 15:04:05 MST"))
	var stages []string
	for _, stage := range p.Stages {
		stages = append(stages, stage.Name+" "+amount(stage.Millis, history.Milliseconds))
	}
	fmt.Fprintf(out, "Time\t%s: %s\n", p.Until.Since(p.Submitted), strings.Join(stages, ", "))
	if p.Locality != "" {
		fmt.Fprintf(out, "Locality\t%s\n", p.Locality)
	}
	if p.Diagnostics != "" {
		fmt.Fprintf(out, "\n%s\n", paragraphs(p.Diagnostics))
	}
	if p.Failure != nil {
		fmt.Fprintln(out, paragraphs(p.Failure.String()))
	}
	for _, hint := range p.Hints {
		fmt.Fprintf(out, "\nHint: %s\n", printable.OneLine(hint.String()))
	}
	printPhase(out, "Maps", p.Maps)
	printPhase(out, "Reducers", p.Reduces)
	if len(p.HeavyKeys) > 0 {
		fmt.Fprint(out, "\nHeaviest keys\n  records\treducer\tkey\n")
	}
	for _, key := range p.HeavyKeys {
		fmt.Fprintf(out, "  %s\t%d\t%s\n", humanize.Comma(key.Records), key.Attempt.Task.Index, printable.OneLine(key.Key))
	}
	printAttempts(out, p, all)
	for _, group := range p.Counters {
		fmt.Fprintf(out, "\n%s\n", printable.OneLine(group.Title))
		for _, counter := range group.Counters {
			fmt.Fprintf(out, "  %s\t%s\n", printable.OneLine(counter.Title), humanize.Comma(counter.Value))
		}
	}
	_ = out.Flush() // a strings.Builder does not fail
	return text.String()
}

// paragraphs is printable.OneLine for a text whose lines matter, such as a stack.
func paragraphs(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = printable.OneLine(line)
	}
	return strings.Join(lines, "\n")
}

func printPhase(out io.Writer, name string, phase history.Phase) {
	if phase.Total == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s: %d of %d done; attempts: %d running, %d failed, %d killed\n", name, phase.Done, phase.Total, phase.Running, phase.Failed, phase.Killed)
	if len(phase.Spreads) > 0 {
		fmt.Fprintln(out, "  \tleast\t25%\tmedian\t75%\t95%\tmost\tin")
	}
	for _, spread := range phase.Spreads {
		fmt.Fprintf(out, "  %s", spread.Name)
		for _, value := range spread.Quantiles {
			fmt.Fprintf(out, "\t%s", amount(value, spread.Unit))
		}
		fmt.Fprintf(out, "\t%s\n", spread.Most)
	}
}

func printAttempts(out io.Writer, p *history.Page, all bool) {
	heading, attempts := "Attempts", p.Attempts
	if !all {
		attempts = slices.DeleteFunc(slices.Clone(attempts), func(a history.Attempt) bool { return a.State != journal.Failed })
		if heading = "Failed attempts"; len(attempts) > shownFailures {
			heading, attempts = fmt.Sprintf("The first %d of %d failed attempts", shownFailures, len(attempts)), attempts[:shownFailures]
		}
	}
	if len(attempts) > 0 {
		fmt.Fprintf(out, "\n%s\n  attempt\tstate\thost\tstart\ttime\tinput\tnote\n", heading)
	}
	for _, a := range attempts {
		end := a.Finished
		if a.State == history.Running {
			end = p.Until
		}
		fmt.Fprintf(out, "  %s\t%s\t%s\t+%s\t%s\t%s\t%s\n", a.ID, a.State, printable.OneLine(a.Host),
			a.Started.Since(p.Submitted), end.Since(a.Started), amount(a.InputBytes, history.Bytes), printable.OneLine(a.Note))
	}
}

func amount(value int64, unit history.Unit) string {
	switch unit {
	case history.Milliseconds:
		return (time.Duration(value) * time.Millisecond).String()
	case history.Bytes:
		return humanize.IBytes(uint64(max(value, 0)))
	}
	return humanize.Comma(value)
}

var (
	attemptTypes  = map[string]ids.TaskType{"map": ids.Map, "reduce": ids.Reduce}
	attemptStates = map[string]journal.State{
		"running": history.Running, "completed": journal.Succeeded, "failed": journal.Failed, "killed": journal.Killed, "pending": "",
	}
)

// AttemptFilter returns the test for attempts of a type and state, as Hadoop names them. No attempt is pending.
func AttemptFilter(kind, state string) (func(history.Attempt) bool, error) {
	wantedType, ok := attemptTypes[strings.ToLower(kind)]
	if !ok {
		return nil, fmt.Errorf("invalid type %q: want MAP or REDUCE", kind)
	}
	wantedState, ok := attemptStates[strings.ToLower(state)]
	if !ok {
		return nil, fmt.Errorf("invalid state %q: want pending, running, completed, failed or killed", state)
	}
	return func(a history.Attempt) bool { return a.ID.Task.Type == wantedType && a.State == wantedState }, nil
}
