package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/ids"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/rm/client"
)

func applicationCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "application -list | -status ID | -kill ID... | -appId ID (-changeQueue QUEUE | -updatePriority N)",
		Aliases: []string{"app"},
		Short:   "Show applications and why they wait; kill, move or reprioritize them",
		Example: `  bobbin application -list -appStates ALL
  bobbin application -status application_1700000000000_0001 --json
  bobbin application -appId application_1700000000000_0001 -changeQueue urgent`,
	}
	flags := cmd.Flags()
	flags.Bool("list", false, "list the applications that have not ended")
	states := flags.StringSlice("appStates", []string{"SUBMITTED", "ACCEPTED", "RUNNING"}, "list those in these `STATES`, or ALL")
	types := flags.StringSlice("appTypes", nil, "list those of these `TYPES`")
	tags := flags.StringSlice("appTags", nil, "list those with one of these `TAGS`")
	status := flags.String("status", "", "report on the application with this `ID`")
	kill := flags.String("kill", "", "kill the application with this `ID`, and any that follow")
	appID := flags.String("appId", "", "the `ID` of the application to change")
	newQueue := flags.String("changeQueue", "", "move it to this `QUEUE`")
	priority := flags.Int32("updatePriority", 0, "give it this `PRIORITY`; a higher one goes first")
	moved := flags.String("movetoqueue", "", "move the application with this `ID` to the queue in -queue")
	queue := flags.String("queue", "", "the `QUEUE` for -movetoqueue")
	cmd.MarkFlagsRequiredTogether("movetoqueue", "queue")

	verbs := []string{"list", "status", "kill", "changeQueue", "updatePriority", "movetoqueue"}
	return asInquiry(cmd, options, verbs, func(ctx context.Context, in inquiry, args []string) error {
		switch {
		case flags.Changed("kill"):
			return killApplications(ctx, in, append([]string{*kill}, args...))
		case len(args) > 0:
			return fmt.Errorf("unexpected argument %q", args[0])
		case flags.Changed("list"):
			return listApplications(ctx, in, client.Filter{Types: *types, Tags: *tags, States: upperCased[client.State](*states)})
		case cmp.Or(*status, *moved, *appID) == "":
			return errors.New("-appId must name the application")
		}
		id, err := ids.ParseApplication(cmp.Or(*status, *moved, *appID))
		switch {
		case err != nil, flags.Changed("status"):
		case flags.Changed("updatePriority"):
			var granted int32
			if granted, err = in.SetPriority(ctx, id, *priority); err == nil {
				tellIfHeld(cmd, granted, *priority)
			}
		default:
			err = in.Move(ctx, id, cmp.Or(*newQueue, *queue))
		}
		if err != nil {
			return err
		}
		return reportApplication(ctx, in, id)
	})
}

func killApplications(ctx context.Context, in inquiry, names []string) error {
	var killed []applicationItem
	var faults []error
	for _, name := range names {
		id, err := ids.ParseApplication(name)
		if err == nil {
			err = in.Kill(ctx, id, "")
		}
		var report client.Report
		if err == nil {
			report, err = in.Report(ctx, id)
		}
		switch {
		case err != nil:
			faults = append(faults, err)
		case in.asJSON:
			killed = append(killed, newApplicationItem(report, []client.Wait{}))
		case report.State == client.Killed:
			fmt.Fprintln(in.out, "Killed application", id)
		default:
			fmt.Fprintf(in.out, "Application %v has already finished\n", id)
		}
	}
	if in.asJSON {
		faults = append(faults, printList(in.output, "", killed))
	}
	return errors.Join(faults...)
}

func ofApplication(w client.Wait) client.ApplicationID { return w.Application }

func listApplications(ctx context.Context, in inquiry, filter client.Filter) error {
	if slices.Contains(filter.States, "ALL") {
		filter.States = nil
	}
	reports, err := in.Applications(ctx, filter)
	if err != nil {
		return err
	}
	waitsOf, err := waitsBy(ctx, in, ofApplication)
	if err != nil {
		return err
	}
	var items []applicationItem
	for _, report := range reports {
		items = append(items, newApplicationItem(report, waitsOf(report.ID)))
	}
	return printList(in.output, "Total number of applications", items)
}

func reportApplication(ctx context.Context, in inquiry, id client.ApplicationID) error {
	report, err := in.Report(ctx, id)
	if err != nil {
		return err
	}
	waitsOf, err := waitsBy(ctx, in, ofApplication)
	if err != nil {
		return err
	}
	return printReport(in.output, "Application Report", newApplicationItem(report, waitsOf(id)))
}

type applicationItem struct {
	ID          client.ApplicationID `json:"id"`
	Name        string               `json:"name"`
	Type        string               `json:"type"`
	User        string               `json:"user"`
	Queue       string               `json:"queue"`
	Priority    int32                `json:"priority"`
	State       client.State         `json:"state"`
	FinalState  client.Outcome       `json:"finalState"`
	Progress    float32              `json:"progress"`
	TrackingURL string               `json:"trackingURL"`
	Started     time.Time            `json:"started"`
	Finished    time.Time            `json:"finished,omitzero"`
	Diagnostics string               `json:"diagnostics"`
	waiting
}

func newApplicationItem(r client.Report, waits []client.Wait) applicationItem {
	return applicationItem{
		r.ID, r.Name, r.Type, r.User, r.Queue, r.Priority, r.State, r.Outcome, r.Progress, r.TrackingURL,
		r.Started, r.Finished, r.Diagnostics, waiting{waits},
	}
}

// fields are those of `yarn application`, whose times are milliseconds since 1970.
func (a applicationItem) fields() (columns, others []field) {
	return []field{
			{"Application-Id", a.ID}, {"Application-Name", a.Name}, {"Application-Type", a.Type}, {"User", a.User}, {"Queue", a.Queue},
			{"State", a.State}, {"Final-State", a.FinalState}, {"Progress", fmt.Sprintf("%.0f%%", 100*a.Progress)}, {"Tracking-URL", a.TrackingURL},
		}, []field{
			{"Application Priority", a.Priority}, {"Start-Time", a.Started.UnixMilli()}, {"Finish-Time", max(a.Finished.UnixMilli(), 0)},
			{"Diagnostics", a.Diagnostics},
		}
}
