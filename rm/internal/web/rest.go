package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/release"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/resource"
)

// YARN's REST API. Each field has Apache's name, type and meaning. One that Bobbin has no true value for is left out.

const restRoot = "/ws/v1/cluster"

func (w *Web) restRoutes() {
	for _, path := range []string{"", "/{$}", "/info"} {
		w.Add(httpd.Route{Pattern: "GET " + restRoot + path, Local: true}, asJSON(w.restInfo))
	}
	for path, f := range map[string]func(*http.Request) (any, error){
		"/metrics":                w.restMetrics,
		"/scheduler":              w.restScheduler,
		"/nodes":                  w.restNodes,
		"/nodes/{node}":           w.restNode,
		"/apps":                   w.restApps,
		"/appstatistics":          w.restStatistics,
		"/apps/{app}":             w.restApp,
		"/apps/{app}/appattempts": w.restAttempts,
		"/apps/{app}/state":       w.restState,
	} {
		w.answer("GET "+restRoot+path, f)
	}
	w.answer("PUT "+restRoot+"/apps/{app}/state", w.restKill)
	w.handle("GET "+restRoot+"/{path...}", func(_ http.ResponseWriter, r *http.Request) error {
		return httpd.Errorf(http.StatusNotFound, "Bobbin does not serve %s", r.URL.Path)
	})
}

// object is a JSON object.
type object = map[string]any

// restList wraps a list as Apache does, which leaves out an empty one.
func restList[Item any](plural, singular string, items []Item) object {
	if len(items) == 0 {
		return object{plural: object{}}
	}
	return object{plural: object{singular: items}}
}

// listed returns a parameter's values, which may be repeated or joined by commas.
func listed(r *http.Request, names ...string) (values []string) {
	for _, name := range names {
		values = append(values, conf.SplitList(strings.Join(r.URL.Query()[name], ","))...)
	}
	return values
}

type restResource struct {
	Memory int64 `json:"memory"`
	VCores int64 `json:"vCores"`
}

func toRestResource(a resource.Amount) restResource { return restResource{a.MemoryMB, a.VCores} }

type restInfo struct {
	ID        int64  `json:"id,omitempty"`
	StartedOn int64  `json:"startedOn,omitempty"`
	State     string `json:"state"`
	HAState   string `json:"haState"`
	Version   string `json:"resourceManagerVersion"`
}

func (w *Web) restInfo(*http.Request) (any, error) {
	info := restInfo{State: "STARTED", HAState: "STANDBY", Version: "Bobbin " + release.Version()}
	if w.state != nil {
		info.ID = monitor.Get(w.state, (*core.Core).ClusterTime)
		info.StartedOn, info.HAState = info.ID, "ACTIVE"
	}
	return object{"clusterInfo": info}, nil
}

func (w *Web) restMetrics(*http.Request) (any, error) {
	census, root, capacity := monitor.Get(w.state, (*core.Core).Census), monitor.Get(w.state, (*core.Core).Queues), monitor.Get(w.state, (*core.Core).Capacity)
	apps, nodes, submitted := census.Live, census.Nodes, int64(0)
	for ending, n := range census.Ended {
		apps[ending.State] += n
	}
	for _, n := range apps {
		submitted += n
	}
	free := capacity.Beyond(root.Used.Plus(root.Reserved))
	active := nodes[core.NodeRunning]
	return object{"clusterMetrics": map[string]int64{
		"appsSubmitted": submitted, "appsPending": census.Queued, "appsRunning": apps[core.AppAccepted] + apps[core.AppRunning] - census.Queued,
		"appsCompleted": apps[core.AppFinishing] + apps[core.AppFinished], "appsFailed": apps[core.AppFailed], "appsKilled": apps[core.AppKilled],

		"totalMB": capacity.MemoryMB, "totalVirtualCores": capacity.VCores,
		"availableMB": free.MemoryMB, "availableVirtualCores": free.VCores,
		"allocatedMB": root.Used.MemoryMB, "allocatedVirtualCores": root.Used.VCores, "containersAllocated": root.Containers,
		"reservedMB": root.Reserved.MemoryMB, "reservedVirtualCores": root.Reserved.VCores, "containersReserved": root.ReservedContainers,
		"pendingMB": root.Pending.MemoryMB, "pendingVirtualCores": root.Pending.VCores, "containersPending": root.PendingContainers,
		"utilizedMB": census.Usage.ResidentMB, "utilizedVirtualCores": int64(census.Usage.Cores),

		"activeNodes": active, "unhealthyNodes": nodes[core.NodeUnhealthy], "lostNodes": nodes[core.NodeLost], "rebootedNodes": 0,
		"decommissioningNodes": nodes[core.NodeDecommissioning], "decommissionedNodes": nodes[core.NodeDecommissioned], "shutdownNodes": nodes[core.NodeShutDown],
		"totalNodes": active + nodes[core.NodeUnhealthy] + nodes[core.NodeLost] + nodes[core.NodeDecommissioning] + nodes[core.NodeDecommissioned] + nodes[core.NodeShutDown],
	}}, nil
}

type restNode struct {
	ID               string         `json:"id"`
	Rack             string         `json:"rack"`
	State            core.NodeState `json:"state"`
	HostName         string         `json:"nodeHostName"`
	HTTPAddress      string         `json:"nodeHTTPAddress"`
	LastHealthUpdate int64          `json:"lastHealthUpdate"`
	HealthReport     string         `json:"healthReport"`
	Containers       int            `json:"numContainers"`
	UsedMB           int64          `json:"usedMemoryMB"`
	AvailableMB      int64          `json:"availMemoryMB"`
	UsedVCores       int64          `json:"usedVirtualCores"`
	AvailableVCores  int64          `json:"availableVirtualCores"`
	Used             restResource   `json:"usedResource"`
	Available        restResource   `json:"availableResource"`
	Total            restResource   `json:"totalResource"`
	Utilization      struct {
		NodeMB          int64   `json:"nodePhysicalMemoryMB"`
		NodeCores       float64 `json:"nodeCPUUsage"`
		ContainersMB    int64   `json:"aggregatedContainersPhysicalMemoryMB"`
		ContainersCores float64 `json:"containersCPUUsage"`
	} `json:"resourceUtilization"`
}

func toRestNode(n core.NodeReport) restNode {
	var free resource.Amount
	if n.State == core.NodeRunning {
		free = n.Capacity.Beyond(n.Used)
	}
	node := restNode{
		ID: n.ID.String(), Rack: n.Rack, State: n.State, HostName: n.ID.Host, HTTPAddress: n.HTTPAddress,
		LastHealthUpdate: millis(n.LastHeard), HealthReport: n.HealthReport, Containers: n.Containers,
		UsedMB: n.Used.MemoryMB, UsedVCores: n.Used.VCores, AvailableMB: free.MemoryMB, AvailableVCores: free.VCores,
		Used: toRestResource(n.Used), Available: toRestResource(free), Total: toRestResource(n.Capacity),
	}
	u := &node.Utilization
	u.NodeMB, u.NodeCores, u.ContainersMB, u.ContainersCores = n.NodeUsage.ResidentMB, n.NodeUsage.Cores, n.ContainersUsage.ResidentMB, n.ContainersUsage.Cores
	return node
}

func (w *Web) restNodes(r *http.Request) (any, error) {
	wanted := each.Map(listed(r, "states"), func(name string) core.NodeState { return core.NodeState(strings.ToUpper(name)) })
	for _, state := range wanted {
		if _, known := messages.NodeStates[state]; !known && state != "NEW" && state != "REBOOTED" {
			return nil, badRequest("states: %q is not a state of a node", state)
		}
	}
	nodes := slices.DeleteFunc(monitor.Get(w.state, (*core.Core).Nodes), func(n core.NodeReport) bool { return len(wanted) > 0 && !slices.Contains(wanted, n.State) })
	return restList("nodes", "node", each.Map(nodes, toRestNode)), nil
}

func (w *Web) restNode(r *http.Request) (any, error) {
	n, _, err := w.nodeIn(r)
	return object{"node": toRestNode(n)}, err
}
