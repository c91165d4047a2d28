package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/rm/client"
)

func nodeCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "node -list | -status HOST:PORT",
		Short:   "Show the cluster's nodes",
		Example: "  bobbin node -list\n  bobbin node -list -states LOST,UNHEALTHY\n  bobbin node -status worker7:45454 --json",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	list := flags.Bool("list", false, "list the running nodes")
	status := flags.String("status", "", "report on the node with this `ID`")
	all := flags.Bool("all", false, "list nodes in every state")
	names := flags.StringSlice("states", []string{string(client.NodeRunning)}, "list nodes in these `STATES`")
	flags.Bool("showDetails", false, "accepted for Hadoop's sake: the list always has them")
	return asInquiry(cmd, options, []string{"list", "status"}, func(ctx context.Context, in inquiry, _ []string) error {
		var states []client.NodeState
		if *list && !*all {
			states = upperCased[client.NodeState](*names)
		}
		nodes, err := findNodes(ctx, in, states)
		if err != nil {
			return err
		}
		if *list {
			return printList(in.output, "Total Nodes", nodes)
		}
		i := slices.IndexFunc(nodes, func(n nodeItem) bool { return strings.EqualFold(n.ID, *status) })
		if i < 0 {
			return fmt.Errorf("there is no node %s; `bobbin node -list -all` shows the nodes", *status)
		}
		return printReport(in.output, "Node Report", nodes[i])
	})
}

func findNodes(ctx context.Context, in inquiry, states []client.NodeState) ([]nodeItem, error) {
	nodes, err := in.Nodes(ctx, states...)
	if err != nil {
		return nil, err
	}
	waitsOn, err := waitsBy(ctx, in, func(w client.Wait) string { return w.Node })
	var items []nodeItem
	for _, n := range nodes {
		id := n.ID.String()
		if strings.HasSuffix(n.HTTPAddress, ":0") { // the protocol wants an address even of a node that serves no pages
			n.HTTPAddress = ""
		}
		items = append(items, nodeItem{id, n.State, n.HTTPAddress, n.Rack, n.Containers, amount(n.Used), amount(n.Capacity), n.Health, waiting{waitsOn(id)}})
	}
	slices.SortFunc(items, func(a, b nodeItem) int { return cmp.Compare(a.ID, b.ID) })
	return items, err
}

type nodeItem struct {
	ID          string           `json:"id"`
	State       client.NodeState `json:"state"`
	HTTPAddress string           `json:"httpAddress"`
	Rack        string           `json:"rack"`
	Containers  int              `json:"containers"`
	Used        amount           `json:"used"`
	Capacity    amount           `json:"capacity"`
	Health      string           `json:"health"`
	waiting
}

// fields start with the columns of `yarn node -list`.
func (n nodeItem) fields() (columns, others []field) {
	return []field{
		{"Node-Id", n.ID}, {"Node-State", n.State}, {"Node-Http-Address", n.HTTPAddress}, {"Number-of-Running-Containers", n.Containers},
		{"Rack", n.Rack},
		{"Memory-MB", fmt.Sprintf("%d/%d", n.Used.MemoryMB, n.Capacity.MemoryMB)},
		{"Vcores", fmt.Sprintf("%d/%d", n.Used.VCores, n.Capacity.VCores)},
		{"Health", n.Health},
	}, nil
}
