package mrappmaster

import (
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// estimate sizes the cluster from the first update. Bobbin lists the nodes in it.
// Apache YARN gives only their number and the headroom, and by default counts only memory.
func estimate(first client.Update, size client.Resource) task.Cluster {
	slots := 0
	for _, node := range first.Nodes {
		if node.State.Usable() {
			slots += fit(node.Capacity, size)
		}
	}
	workers := max(first.ClusterNodes, int(first.Headroom.MemoryMB/max(size.MemoryMB, 1)))
	if slots > 0 {
		// The master may take up a worker's room. On an idle cluster the headroom tells.
		workers = min(slots, max(slots-1, fit(first.Headroom, size)))
	}
	return task.Cluster{Nodes: max(first.ClusterNodes, 1), Workers: max(workers, 1)}
}

func fit(room, size client.Resource) int {
	return min(int(room.MemoryMB/max(size.MemoryMB, 1)), int(room.VCores/max(size.VCores, 1)))
}
