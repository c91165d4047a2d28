package messages

import (
	"strings"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// NamesQueue reports whether name is the queue's path or the end of it.
func NamesQueue(name, path string) bool { return strings.HasSuffix("."+path, "."+name) }

// Queue gives capacities as fractions of the parent's, and the current one as a fraction of the queue's own.
func Queue(plan *queues.Plan, q, parent scheduler.QueueInfo, apps []core.AppReport) *yarnpb.QueueInfo {
	state := yarnpb.QueueState_Q_RUNNING
	if q.Stopped.Value {
		state = yarnpb.QueueState_Q_STOPPED
	}
	weight := float32(q.Weight)
	if weight == 0 && plan.Kind != queues.Fair {
		weight = -1 // as Capacity says that a queue has none
	}
	least, most, share := q.Guaranteed.Rounded(), q.Ceiling.Rounded(), q.Share.Rounded()
	protected := q.Protected || !plan.Preemption.Enabled
	return &yarnpb.QueueInfo{
		QueueName: &q.Name, QueuePath: &q.Path, State: &state, SchedulerType: new(string(plan.Kind)), Weight: &weight,
		Capacity:        new(float32(q.Share.Over(parent.Share).MemoryMB)),
		MaximumCapacity: new(float32(q.Ceiling.Over(parent.Ceiling).MemoryMB)),
		CurrentCapacity: new(float32(q.Used.Portion().ShareOf(q.Share))),

		MinResourceMemory: &least.MemoryMB, MinResourceVcore: Resource(least).VirtualCores,
		MaxResourceMemory: &most.MemoryMB, MaxResourceVcore: Resource(most).VirtualCores,
		SteadyFairShareMemory: &share.MemoryMB, SteadyFairShareVcore: Resource(share).VirtualCores,
		ReservedResourceMemory: &q.Reserved.MemoryMB, ReservedResourceVcore: Resource(q.Reserved).VirtualCores,
		MaxParallelApps: new(int32(q.MaxRunning.Value)), MaxRunningApp: new(int32(q.MaxRunning.Value)),

		PreemptionDisabled: &protected, IntraQueuePreemptionDisabled: new(protected || !plan.Preemption.WithinQueue),
		QueueStatistics: queueStatistics(q, most.Beyond(q.Used), apps),
	}
}

func queueStatistics(q scheduler.QueueInfo, free resource.Amount, apps []core.AppReport) *yarnpb.QueueStatistics {
	count, activeUsers := map[yarnpb.YarnApplicationState]int64{}, map[string]bool{}
	for _, app := range apps {
		count[AppStates[app.State]]++
		if app.Finished.IsZero() {
			activeUsers[app.User] = true
		}
	}
	return &yarnpb.QueueStatistics{
		NumAppsSubmitted: new(int64(len(apps))), NumActiveUsers: new(int64(len(activeUsers))),
		NumAppsPending:   new(count[yarnpb.YarnApplicationState_ACCEPTED]),
		NumAppsRunning:   new(count[yarnpb.YarnApplicationState_RUNNING]),
		NumAppsCompleted: new(count[yarnpb.YarnApplicationState_FINISHED]),
		NumAppsFailed:    new(count[yarnpb.YarnApplicationState_FAILED]),
		NumAppsKilled:    new(count[yarnpb.YarnApplicationState_KILLED]),

		AvailableMemoryMb: &free.MemoryMB, AvailableVcores: &free.VCores,
		AllocatedMemoryMb: &q.Used.MemoryMB, AllocatedVcores: &q.Used.VCores, AllocatedContainers: &q.Containers,
		PendingMemoryMb: &q.Pending.MemoryMB, PendingVcores: &q.Pending.VCores, PendingContainers: &q.PendingContainers,
		ReservedMemoryMb: &q.Reserved.MemoryMB, ReservedVcores: &q.Reserved.VCores, ReservedContainers: &q.ReservedContainers,
	}
}
