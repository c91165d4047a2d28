package main

import (
	"errors"
	"time"

	"github.com/prometheus/procfs"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// usage is what a run cost.
type usage struct {
	cpu     float64 // seconds, over the whole machine
	foreign float64 // how much of that was outside the sandbox: kernel threads, and other people's work
	memory  float64 // the most that its processes were seen to hold together
}

// A meter measures one run. Its memory is that of some daemons, and of every process that starts meanwhile.
type meter struct {
	before    usage
	bystander map[int]bool
	peak      int
	err       error
	stopped   chan struct{}
}

func startMeter(daemons []*hadoop.Daemon) *meter {
	m := &meter{bystander: map[int]bool{}, stopped: make(chan struct{})}
	for _, p := range m.processes() {
		m.bystander[p.PID] = true
	}
	for _, d := range daemons {
		delete(m.bystander, d.PID())
	}
	m.before = m.cpuSoFar()
	go m.sampleMemory()
	return m
}

func (m *meter) stop() (usage, error) {
	m.stopped <- struct{}{}
	now := m.cpuSoFar()
	return usage{now.cpu - m.before.cpu, max(now.foreign-m.before.foreign, 0), float64(m.peak)}, m.err
}

// sampleMemory looks often at first, since some runs are short.
func (m *meter) sampleMemory() {
	for wait := 20 * time.Millisecond; ; wait = min(wait*5/4, 100*time.Millisecond) {
		select {
		case <-m.stopped:
			return
		case <-time.After(wait):
		}
		held := 0
		for _, p := range m.processes() {
			if !m.bystander[p.PID] {
				held += p.ResidentMemory()
			}
		}
		m.peak = max(m.peak, held)
	}
}

func (m *meter) cpuSoFar() usage {
	const ticksPerSecond = 100
	var machine procfs.Stat
	proc, err := procfs.NewDefaultFS()
	if err == nil {
		machine, err = proc.Stat()
	}
	m.err = errors.Join(m.err, err)
	all := machine.CPUTotal
	busy := all.User + all.Nice + all.System + all.IRQ + all.SoftIRQ
	var own float64
	for _, p := range m.processes() { // one that has ended is in its parent's count
		own += p.CPUTime() + float64(p.CUTime+p.CSTime)/ticksPerSecond
	}
	return usage{cpu: busy, foreign: busy - own}
}

// processes lists the sandbox's.
func (m *meter) processes() (stats []procfs.ProcStat) {
	procs, err := procfs.AllProcs()
	m.err = errors.Join(m.err, err)
	for _, p := range procs {
		if stat, err := p.Stat(); err == nil { // or else it has just ended
			stats = append(stats, stat)
		}
	}
	return stats
}
