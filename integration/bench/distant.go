package main

import (
	"fmt"

	"github.com/prometheus/procfs"

	"github.com/bobbin/bobbin/integration/bobbin"
)

// sentByNodeManager is the kernel's count of the bytes that Bobbin's NodeManager has written, to sockets too.
// It takes the threads' counts, because the process's includes those of its containers.
func (l *lab) sentByNodeManager() (sent int64, err error) {
	threads, err := procfs.AllThreads(l.bobbin.NodeManagers[0].PID())
	for _, thread := range threads {
		if io, err := thread.IO(); err == nil { // or else it has just ended
			sent += int64(io.WChar)
		}
	}
	return sent, err
}

// checkDistant fails unless all of a job's map output went through the shuffle service, and TeraSort's was compressed.
func checkDistant(program string, printed bobbin.Output, sent int64) error {
	raw, stored := printed.Counter("Map output bytes"), printed.Counter("Map output materialized bytes")
	switch {
	case raw == 0 || stored == 0:
		return fmt.Errorf("it printed no counters of map output:\n%s", printed)
	case sent < stored:
		return fmt.Errorf("the shuffle service sent %d bytes of its %d", sent, stored)
	case program == "terasort" && stored > raw*2/3: // these rows shrink to about half, or less
		return fmt.Errorf("its shuffle was not compressed: %d bytes became %d", raw, stored)
	}
	return nil
}
