// Package usage measures what a node's containers use, and stops those that use too much memory.
package usage

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/nm/internal/cgroup"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/nm/internal/proctree"
	"github.com/bobbin/bobbin/rm/client"
)

// The settings of the monitor.
var (
	Interval = conf.Duration("yarn.nodemanager.container-monitor.interval-ms", 500*time.Millisecond, time.Millisecond,
		"How often a node measures its containers' memory and processor time.")
	EnforceMemory = conf.Bool("yarn.nodemanager.pmem-check-enabled", true,
		"Whether a container is killed when its resident memory passes its size. Virtual size never counts.")
)

// Monitor holds the last measurements. One goroutine calls Sample, at each Interval, and any the rest.
type Monitor struct {
	conf    *conf.Config
	ledger  *ledger.Ledger
	cgroups cgroup.Hierarchy
	log     *slog.Logger

	// Only Sample uses these.
	sampled time.Time
	cpu     map[ids.Container]time.Duration

	mu             sync.Mutex
	containers     nodeapi.Usage
	machine        proctree.Usage
	machineSampled time.Time
}

// NewMonitor returns a monitor of the containers in a ledger.
func NewMonitor(c *conf.Config, l *ledger.Ledger, cgroups cgroup.Hierarchy, log *slog.Logger) *Monitor {
	now := time.Now()
	return &Monitor{conf: c, ledger: l, cgroups: cgroups, log: log, sampled: now, machine: proctree.Machine(), machineSampled: now}
}

// Usage returns the containers' use at the last sample, and the machine's since the last call.
func (m *Monitor) Usage() (containers, machine *nodeapi.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	used, now := proctree.Machine(), time.Now()
	machine = rate(used.Resident, used.CPU-m.machine.CPU, now.Sub(m.machineSampled))
	m.machine, m.machineSampled = used, now
	return new(m.containers), machine
}

// Containers returns the containers' use at the last sample.
func (m *Monitor) Containers() nodeapi.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.containers
}

func rate(resident int64, cpu, elapsed time.Duration) *nodeapi.Usage {
	return &nodeapi.Usage{ResidentMB: resident >> 20, Cores: float64(cpu) / float64(max(elapsed, 1))}
}

// Sample measures every container.
func (m *Monitor) Sample() {
	var resident int64
	var spent time.Duration
	cpu := map[ids.Container]time.Duration{}
	snapshot := sync.OnceValue(m.snapshot) // an idle node takes none
	for _, c := range m.ledger.Containers() {
		process := c.Process()
		if process == nil {
			continue
		}
		used := proctree.Measure(snapshot().Descendants(process.PID()))
		// The time of orphans that have ended is with the supervisor.
		cpu[c.ID] = used.CPU + proctree.Measure([]int{process.PID()}).CPU
		spent += max(0, cpu[c.ID]-m.cpu[c.ID])
		resident += m.enforce(c, process.PID(), used.Resident)
	}
	now := time.Now()
	m.mu.Lock()
	m.containers = *rate(resident, spent, now.Sub(m.sampled))
	m.mu.Unlock()
	m.sampled, m.cpu = now, cpu
}

func (m *Monitor) snapshot() proctree.Table {
	table, err := proctree.Snapshot()
	if err != nil {
		m.log.Warn("cannot measure containers", "error", err)
	}
	return table
}

// enforce stops a container that is over its limit, and returns its resident memory.
func (m *Monitor) enforce(c *ledger.Container, supervisor int, resident int64) int64 {
	limit := c.MemoryMB << 20
	// A plain sum counts the pages that forked processes share once for each. Even
	// their footprint doubles for the instant between a vfork and its exec, so look twice.
	for looks := 0; looks < 2 && resident > limit; looks++ {
		resident = proctree.Footprint(m.snapshot().Descendants(supervisor))
	}
	c.Peak.Store(max(c.Peak.Load(), resident))
	// The kernel kills one process, and leaves the others to us.
	if resident > limit && EnforceMemory.Get(m.conf) || m.cgroups.Group(c.ID.String()).OutOfMemory() {
		c.Stop(OutOfMemory(c))
	}
	return resident
}

// OutOfMemory is the ending of a container that has passed its limit.
func OutOfMemory(c *ledger.Container) ledger.Ending {
	peak := max(c.Peak.Load(), c.MemoryMB<<20) // the kernel kills at the limit, between our samples
	setting := "mapreduce.map.memory.mb or mapreduce.reduce.memory.mb"
	if c.Master {
		setting = "yarn.app.mapreduce.am.resource.mb"
	}
	const roundMB = 256
	suggestedMB := (peak>>20*5/4/roundMB + 1) * roundMB
	return ledger.Ending{Status: client.ExitPhysicalMemory, Diagnostics: fmt.Sprintf(
		"%s on %s was killed for its resident memory: the peak was %s, and the limit is %s. "+
			"Ask for a larger container, of %d MiB or more; for MapReduce, raise %s.",
		c.ID, c.Node, humanize.IBytes(uint64(peak)), humanize.IBytes(uint64(c.MemoryMB<<20)), suggestedMB, setting)}
}
