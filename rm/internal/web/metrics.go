package web

import (
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

func activeMetric(m *httpd.Metrics, active float64) {
	m.Gauge("bobbin_rm_active", "1 on the active ResourceManager, and 0 on a standby.", active)
}

// metrics has no label for a user, an application or a node, so a large cluster gives no more series than a small one with its queues.
func (w *Web) metrics(m *httpd.Metrics) {
	activeMetric(m, 1)
	census := monitor.Get(w.state, (*core.Core).Census)
	for state := range messages.NodeStates {
		m.Gauge("bobbin_rm_nodes", "Nodes in each state.", float64(census.Nodes[state]), "state", string(state))
	}
	ended := map[string]int64{"SUCCEEDED": 0, "FAILED": 0, "KILLED": 0, "FINISHED": 0}
	for ending, n := range census.Ended {
		ended[statusOf(ending.State, ending.Outcome)] += n
	}
	for status, n := range ended {
		m.Counter("bobbin_rm_applications_ended_total", "Applications that have ended, by how.", float64(n), "status", status)
	}
	m.Counter("bobbin_rm_containers_granted_total", "Containers granted.", float64(census.Granted))
	m.Counter("bobbin_rm_containers_preempted_total", "Containers killed for another application's sake.", float64(census.Preempted))
	amountMetrics(m, "bobbin_rm_capacity", "on the nodes that take containers.", monitor.Get(w.state, (*core.Core).Capacity).Portion())

	apps := w.apps.Get(w.state, (*core.Core).Applications)
	activities := activityByQueue(apps)
	for _, q := range monitor.Get(w.state, (*core.Core).Queues).Subtree() {
		queueMetrics(m, q, activities[q.Path])
	}
	for path, waits := range waitsByQueue(apps) {
		for _, wait := range waits {
			m.Gauge("bobbin_rm_queue_applications_waiting", "Applications in a leaf queue that lack containers, by their most urgent cause.",
				float64(wait.Apps), "queue", path, "cause", string(wait.cause))
		}
	}
}

func queueMetrics(m *httpd.Metrics, q scheduler.QueueInfo, a activity) {
	amountMetrics(m, "bobbin_rm_queue_share", "that a queue is guaranteed, or that is its fair share.", q.Share, "queue", q.Path)
	amountMetrics(m, "bobbin_rm_queue_maximum", "that a queue may hold.", q.Ceiling, "queue", q.Path)
	amountMetrics(m, "bobbin_rm_queue_used", "that a queue holds.", q.Used.Portion(), "queue", q.Path)
	amountMetrics(m, "bobbin_rm_queue_pending", "that a queue waits for.", q.Pending.Portion(), "queue", q.Path)
	for state, n := range map[string]int64{"allocated": q.Containers, "pending": q.PendingContainers, "reserved": q.ReservedContainers} {
		m.Gauge("bobbin_rm_queue_containers", "Containers in and below a queue.", float64(n), "queue", q.Path, "state", state)
	}
	for state, n := range map[core.AppState]int{core.AppAccepted: a.Accepted, core.AppRunning: a.Running} {
		m.Gauge("bobbin_rm_queue_applications", "Applications in and below a queue.", float64(n), "queue", q.Path, "state", string(state))
	}
}

func amountMetrics(m *httpd.Metrics, name, help string, p resource.Portion, labels ...string) {
	m.Gauge(name+"_memory_bytes", "Memory "+help, p.MemoryMB*(1<<20), labels...)
	m.Gauge(name+"_vcores", "Virtual cores "+help, p.VCores, labels...)
}
