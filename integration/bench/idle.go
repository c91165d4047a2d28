package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// idleMemory is the row in which Apache's idle daemons should hold target times as much as Bobbin's.
func idleMemory(target float64) measurement {
	return func(ctx context.Context, l *lab) ([]result, error) {
		if err := l.startApache(ctx); err != nil {
			return nil, err
		}
		time.Sleep(3 * time.Second) // for the last of their start-up
		all, err := bobbin.ListProcesses()
		if err != nil {
			return nil, err
		}
		var results []result
		for _, pair := range []struct {
			work         string
			ours, theirs *hadoop.Daemon
		}{
			{"idle ResourceManager", l.bobbin.ResourceManager, l.apache.ResourceManager},
			{"idle NodeManager", l.bobbin.NodeManagers[0], l.apache.NodeManagers[0]},
		} {
			ours, theirs := resident(all, pair.ours), resident(all, pair.theirs)
			if ours == 0 || theirs == 0 {
				return nil, fmt.Errorf("an %s has died", pair.work)
			}
			results = append(results, result{
				Work: pair.work, Ours: figure{Unit: bytesHeld, Values: samples{ours}}, Theirs: figure{Name: "Apache's", Unit: bytesHeld, Values: samples{theirs}},
			}.atLeast(theirs/ours, target))
		}
		return results, nil
	}
}

// resident is the memory of a daemon and of any processes that it keeps.
func resident(all bobbin.Processes, d *hadoop.Daemon) (bytes float64) {
	if i := slices.IndexFunc(all, func(p bobbin.Process) bool { return p.PID == d.PID() }); i >= 0 {
		for _, p := range all.Tree(all[i]) {
			bytes += float64(p.Resident)
		}
	}
	return bytes
}
