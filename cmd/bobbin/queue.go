package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/rm/client"
)

func queueCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queue -list [all|QUEUE] | -status QUEUE",
		Short: "Show the queues, and why applications wait in them",
		Long: `Show the queues, and why applications wait in them.

A queue's capacity and maximum are parts of its parent's. Its current capacity is
how much of its own it uses. Under the Fair scheduler, capacity is the fair share.`,
		Example: "  bobbin queue -list all\n  bobbin queue -status root.reports --json",
		Args:    cobra.MaximumNArgs(1),
	}
	list := cmd.Flags().Bool("list", false, "list all queues, or one and those below it")
	status := cmd.Flags().String("status", "", "report on the `QUEUE`")
	return asInquiry(cmd, options, []string{"list", "status"}, func(ctx context.Context, in inquiry, args []string) error {
		name := "root"
		switch {
		case !*list && len(args) > 0:
			return errors.New("-status takes one queue")
		case !*list:
			name = *status
		case len(args) > 0 && args[0] != "all":
			name = args[0]
		}
		top, err := in.Queue(ctx, name)
		if err != nil {
			return err
		}
		waitsIn, err := waitsBy(ctx, in, func(w client.Wait) string { return w.Queue })
		if err != nil {
			return err
		}
		items := queueItems(top, waitsIn)
		if *list {
			return printList(in.output, "Total Queues", items)
		}
		for _, below := range items[1:] {
			items[0].Waits = append(items[0].Waits, below.Waits...)
		}
		return printReport(in.output, "Queue Information", items[0])
	})
}

// queueItems lists a queue and those below it, parents first.
func queueItems(q client.Queue, waitsIn func(string) []client.Wait) []queueItem {
	items := []queueItem{{
		q.Path, q.State, q.Capacity, q.Utilization, q.MaxCapacity, amount(q.Used), amount(q.Pending),
		q.RunningApps, q.WaitingApps, q.Preemptable, waiting{waitsIn(q.Path)},
	}}
	for _, child := range q.Children {
		items = append(items, queueItems(child, waitsIn)...)
	}
	return items
}

type queueItem struct {
	Path            string  `json:"path"`
	State           string  `json:"state"`
	Capacity        float32 `json:"capacity"`
	CurrentCapacity float32 `json:"currentCapacity"`
	MaximumCapacity float32 `json:"maximumCapacity"`
	Used            amount  `json:"used"`
	Pending         amount  `json:"pending"`
	RunningApps     int     `json:"runningApplications"`
	WaitingApps     int     `json:"waitingApplications"`
	Preemptable     bool    `json:"preemptable"`
	waiting
}

func (q queueItem) fields() (columns, others []field) {
	preemption := "disabled"
	if q.Preemptable {
		preemption = "enabled"
	}
	return []field{
		{"Queue Path", q.Path}, {"State", q.State},
		{"Capacity", percent(q.Capacity)}, {"Current Capacity", percent(q.CurrentCapacity)}, {"Maximum Capacity", percent(q.MaximumCapacity)},
		{"Used MB", q.Used.MemoryMB}, {"Used Vcores", q.Used.VCores}, {"Running", q.RunningApps}, {"Waiting", q.WaitingApps},
	}, []field{{"Pending", client.Resource(q.Pending)}, {"Preemption", preemption}}
}
