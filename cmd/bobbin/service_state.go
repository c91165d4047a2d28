package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/bobbin/bobbin/internal/failover"
	"github.com/bobbin/bobbin/internal/keys"
	mr "github.com/bobbin/bobbin/mapreduce"
)

// serviceState is a ResourceManager's answer: active, standby, or why there was none.
type serviceState struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	State   string `json:"state,omitempty"`
	Error   string `json:"error,omitempty"`
}

// printServiceStates prints as `yarn rmadmin` does, for scripts that read that.
func printServiceStates(ctx context.Context, out io.Writer, options *mr.Options, only string, all, asJSON bool) error {
	cfg, secret, err := loadAsOperator(options)
	if err != nil {
		return err
	}
	ids := keys.RMIDs(cfg)
	switch {
	case ids == nil:
		return fmt.Errorf("this cluster has one ResourceManager: %s is not true", keys.RMHighAvailability.Name)
	case !all && !slices.Contains(ids, only):
		return fmt.Errorf("no ResourceManager has the id %q; %s lists %s", only, keys.RMIDList.Name, strings.Join(ids, ", "))
	case !all:
		ids = []string{only}
	}
	states := make([]serviceState, len(ids))
	var asking sync.WaitGroup
	for i, id := range ids {
		asking.Go(func() {
			s := serviceState{ID: id, Address: keys.RMTrackerAddress.Get(keys.OfRM(cfg, id)), State: "standby"}
			if active, err := failover.IsActive(ctx, s.Address, secret); err != nil {
				s.State, s.Error = "", err.Error()
			} else if active {
				s.State = "active"
			}
			states[i] = s
		})
	}
	asking.Wait()

	switch {
	case !all && states[0].Error != "":
		return fmt.Errorf("%s does not answer: %s", only, states[0].Error)
	case asJSON:
		return printJSON(out, states)
	case !all:
		fmt.Fprintln(out, states[0].State)
		return nil
	}
	for _, s := range states {
		if s.Error != "" {
			s.State = "Failed to connect: " + s.Error
		}
		fmt.Fprintf(out, "%-50s %s\n", s.Address, s.State)
	}
	return nil
}
