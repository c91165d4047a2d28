// Package cputime measures benchmarks by processor time, which other work on the machine hardly changes.
package cputime

import (
	"syscall"
	"testing"
	"time"
)

// Loop runs a benchmark's loop, and reports how many of its bytes a second of processor time handles.
func Loop(b *testing.B, bytes int, work func()) {
	b.ReportAllocs()
	b.SetBytes(int64(bytes))
	start := used()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(bytes*b.N)/1e6/(used()-start).Seconds(), "MB/cpu-s")
}

func used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
