package web

import (
	"net/http"

	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// restTree words the queues as each of Apache's schedulers does.
type restTree struct {
	plan       *queues.Plan
	cluster    resource.Amount
	activities map[string]activity
}

func (w *Web) restScheduler(*http.Request) (any, error) {
	root := monitor.Get(w.state, (*core.Core).Queues)
	t := restTree{monitor.Get(w.state, (*core.Core).Plan), monitor.Get(w.state, (*core.Core).Capacity), activityByQueue(monitor.Get(w.state, (*core.Core).Applications))}
	var info object
	switch t.plan.Kind {
	case queues.Capacity:
		info = t.capacityCommon(root, root)
		info["type"] = "capacityScheduler"
	case queues.Fair:
		root.Guaranteed = resource.Portion{}
		info = object{"type": "fairScheduler", "rootQueue": t.fairQueue(root)}
	case queues.FIFO:
		info = object{
			"type": "fifoScheduler", "capacity": 1, "usedCapacity": root.Used.Portion().Over(t.cluster.Portion()).MemoryMB, "qstate": "RUNNING",
			"numNodes": monitor.Get(w.state, (*core.Core).Census).Nodes[core.NodeRunning], "numContainers": root.Containers,
			"totalNodeCapacity": t.cluster.MemoryMB, "usedNodeCapacity": root.Used.MemoryMB, "availNodeCapacity": t.cluster.Beyond(root.Used).MemoryMB,
		}
	}
	return object{"scheduler": object{"schedulerInfo": info}}, nil
}

func percentOf(part, whole resource.Portion) float32 { return float32(100 * part.Over(whole).MemoryMB) }

// capacityCommon is what the root has, as well as the queues below it.
func (t restTree) capacityCommon(q, parent scheduler.QueueInfo) object {
	info := object{
		"queueName": q.Name, "queuePath": q.Path, "maxParallelApps": q.MaxRunning.Value,
		"capacity": percentOf(q.Share, parent.Share), "maxCapacity": percentOf(q.Ceiling, parent.Ceiling), "usedCapacity": percentOf(q.Used.Portion(), q.Share),
	}
	if len(q.Below) > 0 {
		info["queues"] = object{"queue": each.Map(q.Below, func(child scheduler.QueueInfo) object { return t.capacityQueue(child, q) })}
	}
	return info
}

func (t restTree) capacityQueue(q, parent scheduler.QueueInfo) object {
	info, cluster, apps := t.capacityCommon(q, parent), t.cluster.Portion(), t.activities[q.Path]
	info["state"] = "RUNNING"
	if q.Stopped.Value {
		info["state"] = "STOPPED"
	}
	info["absoluteCapacity"], info["absoluteMaxCapacity"] = percentOf(q.Share, cluster), percentOf(q.Ceiling, cluster)
	info["absoluteUsedCapacity"], info["resourcesUsed"] = percentOf(q.Used.Portion(), cluster), toRestResource(q.Used)
	info["numApplications"] = apps.total()
	countContainers(info, q)
	if !q.Parent {
		info["type"], info["numContainers"] = "capacitySchedulerLeafQueueInfo", q.Containers
		info["numActiveApplications"], info["numPendingApplications"] = apps.total()-apps.queued, apps.queued
		info["preemptionDisabled"], info["defaultPriority"] = q.Protected || !t.plan.Preemption.Enabled, q.DefaultPriority
	}
	return info
}

func (t restTree) fairQueue(q scheduler.QueueInfo) object {
	info := object{
		"queueName": q.Path, "schedulingPolicy": q.Order, "maxApps": q.MaxRunning.Value, "preemptable": !q.Protected,
		"minResources": toRestResource(q.Guaranteed.Rounded()), "maxResources": toRestResource(q.Ceiling.Rounded()),
		"fairResources": toRestResource(q.Share.Rounded()), "clusterResources": toRestResource(t.cluster),
		"usedResources": toRestResource(q.Used), "reservedResources": toRestResource(q.Reserved), "demandResources": toRestResource(q.Used.Plus(q.Pending)),
	}
	countContainers(info, q)
	if len(q.Below) > 0 {
		info["childQueues"] = object{"queue": each.Map(q.Below, t.fairQueue)}
	}
	if apps := t.activities[q.Path]; !q.Parent {
		info["type"], info["numActiveApps"], info["numPendingApps"] = "fairSchedulerLeafQueueInfo", apps.total()-apps.queued, apps.queued
	}
	return info
}

func countContainers(info object, q scheduler.QueueInfo) {
	info["allocatedContainers"], info["pendingContainers"], info["reservedContainers"] = q.Containers, q.PendingContainers, q.ReservedContainers
}
