package nm

import (
	"fmt"

	"github.com/bobbin/bobbin/internal/httpd"
)

// ready says why the node gets no containers, if it does not.
func (n *NodeManager) ready() error {
	if health := n.health.Current(); !health.Healthy {
		return fmt.Errorf("the node is unhealthy: %s", health.Report)
	}
	return n.link.Check()
}

func (n *NodeManager) metrics(m *httpd.Metrics) {
	var ready, memoryMB, vcores float64
	if n.ready() == nil {
		ready = 1
	}
	containers := n.ledger.Containers()
	for _, c := range containers {
		memoryMB, vcores = memoryMB+float64(c.MemoryMB), vcores+float64(c.VCores)
	}
	used := n.monitor.Containers()
	m.Gauge("bobbin_nm_ready", "1 if the node is healthy and registered.", ready)
	m.Gauge("bobbin_nm_containers", "Containers that have not ended.", float64(len(containers)))
	m.Counter("bobbin_nm_containers_ended_total", "Containers that have ended, by how.", float64(n.tally.clean.Load()), "how", "clean")
	m.Counter("bobbin_nm_containers_ended_total", "Containers that have ended, by how.", float64(n.tally.failed.Load()), "how", "failed")
	m.Counter("bobbin_nm_log_uploads_failed_total", "Applications whose logs could not be moved to HDFS.", float64(n.tally.unarchived.Load()))
	m.Gauge("bobbin_nm_capacity_memory_bytes", "Memory offered to containers.", float64(n.capacity.MemoryMB<<20))
	m.Gauge("bobbin_nm_capacity_vcores", "Cores offered to containers.", float64(n.capacity.Vcores))
	m.Gauge("bobbin_nm_allocated_memory_bytes", "Memory granted to containers.", memoryMB*(1<<20))
	m.Gauge("bobbin_nm_allocated_vcores", "Cores granted to containers.", vcores)
	m.Gauge("bobbin_nm_used_memory_bytes", "Resident memory of containers.", float64(used.ResidentMB<<20))
	m.Gauge("bobbin_nm_used_cores", "Processor time of containers, per second.", used.Cores)
}
