package web

import (
	"cmp"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// What the web UI shows of the cluster. These answers change with the pages that read them.

func (w *Web) pageRoutes() {
	w.answer("GET /api/overview", w.showOverview)
	w.answer("GET /api/queues", w.listQueues)
	w.answer("GET /api/nodes", w.listNodes)
	w.answer("GET /api/nodes/{node}", w.showNode)
	w.answer("GET /api/apps", w.listApps)
	w.answer("GET /api/apps/{app}", w.showApp)
	w.answer("POST /api/apps/{app}/kill", w.killApp)
}

const (
	overviewRows = 6
	// A node is shown as silent when it has missed so many heartbeats, long before it counts as lost.
	silentBeats = 15
)

type amount struct {
	MemoryMB int64 `json:"memoryMB"`
	VCores   int64 `json:"vcores"`
}

// excerpt is some rows of a list.
type excerpt[Row any] struct {
	Rows  []Row `json:"rows"`
	Total int   `json:"total"`
}

func head[Item, Row any](items []Item, toRow func(Item) Row) excerpt[Row] {
	return excerpt[Row]{each.Map(items[:min(len(items), overviewRows)], toRow), len(items)}
}

type overview struct {
	Scheduler queues.Kind `json:"scheduler"`
	Started   int64       `json:"started"`
	Capacity  amount      `json:"capacity"`
	Used      amount      `json:"used"`
	Pending   amount      `json:"pending"`
	// The counts are by status, and of everyone's applications.
	Nodes    map[string]int   `json:"nodes"`
	Apps     map[string]int   `json:"apps"`
	Troubled excerpt[nodeRow] `json:"troubled"`
	Waiting  excerpt[appRow]  `json:"waiting"`
	Running  excerpt[appRow]  `json:"running"`
	Ended    excerpt[appRow]  `json:"ended"`
}

func (w *Web) showOverview(r *http.Request) (any, error) {
	o := overview{Nodes: map[string]int{}, Apps: map[string]int{}}
	w.state.Do(func(c *core.Core) {
		root := c.Queues()
		o.Scheduler, o.Started = c.Plan().Kind, c.ClusterTime()
		o.Capacity, o.Used, o.Pending = amount(c.Capacity()), amount(root.Used), amount(root.Pending)
	})
	var troubled []core.NodeReport
	for _, n := range w.nodes.Get(w.state, (*core.Core).Nodes) {
		status := w.nodeStatus(n)
		if o.Nodes[status]++; n.State == core.NodeLost || n.State == core.NodeUnhealthy || status == silent {
			troubled = append(troubled, n)
		}
	}
	apps := w.apps.Get(w.state, (*core.Core).Applications)
	for i := range apps {
		o.Apps[status(&apps[i])]++
	}
	var waiting, running, ended []*core.AppReport
	apps = w.visible(r, apps)
	for i := range apps {
		switch app := &apps[i]; {
		case !app.Finished.IsZero():
			ended = append(ended, app)
		case len(app.Waits) > 0 && app.State == core.AppAccepted:
			waiting = append(waiting, app)
		default:
			running = append(running, app)
		}
	}
	slices.SortStableFunc(running, func(a, b *core.AppReport) int { return cmp.Compare(b.Used.MemoryMB, a.Used.MemoryMB) })
	slices.SortStableFunc(ended, func(a, b *core.AppReport) int { return b.Finished.Compare(a.Finished) })
	o.Troubled, o.Waiting, o.Running, o.Ended = head(troubled, w.toNodeRow), head(waiting, toAppRow), head(running, toAppRow), head(ended, toAppRow)
	return o, nil
}

// silent is the status of a node that counts as running, but has not been heard from lately.
const silent = "SILENT"

func (w *Web) nodeStatus(n core.NodeReport) string {
	switch {
	case n.State != core.NodeRunning:
		return string(n.State)
	case time.Since(n.LastHeard) > monitor.LongestReuse+silentBeats*w.heartbeat:
		return silent
	}
	return "HEALTHY"
}

type nodeRow struct {
	ID         string  `json:"id"`
	Rack       string  `json:"rack"`
	Status     string  `json:"status"`
	Report     string  `json:"report,omitempty"`
	Capacity   amount  `json:"capacity"`
	Used       amount  `json:"used"`
	Containers int     `json:"containers"`
	BusyCores  float32 `json:"busyCores"`
	LastHeard  int64   `json:"lastHeard"`
}

func (w *Web) toNodeRow(n core.NodeReport) nodeRow {
	return nodeRow{
		n.ID.String(), n.Rack, w.nodeStatus(n), n.HealthReport, amount(n.Capacity), amount(n.Used),
		n.Containers, float32(n.NodeUsage.Cores), millis(n.LastHeard),
	}
}

func (w *Web) listNodes(*http.Request) (any, error) {
	return each.Map(w.nodes.Get(w.state, (*core.Core).Nodes), w.toNodeRow), nil
}

// nodeIn reports on the node in a request's path.
func (w *Web) nodeIn(r *http.Request) (node core.NodeReport, containers []core.Container, err error) {
	text := r.PathValue("node")
	host, digits, splitErr := net.SplitHostPort(text)
	port, portErr := strconv.ParseInt(digits, 10, 32)
	if splitErr != nil || portErr != nil {
		return node, nil, badRequest("%q is not a node's id, which is HOST:PORT", text)
	}
	var known bool
	if w.state.Do(func(c *core.Core) { node, containers, known = c.Node(scheduler.NodeID{Host: host, Port: int32(port)}) }); !known {
		err = httpd.Errorf(http.StatusNotFound, "the ResourceManager knows no node %s", text)
	}
	return node, containers, err
}

type nodeDetail struct {
	nodeRow
	Addresses       []string `json:"addresses"`
	HTTPAddress     string   `json:"httpAddress"`
	ResidentMB      int64    `json:"residentMB"`
	ContainersMB    int64    `json:"containersMB"`
	ContainersCores float64  `json:"containersCores"`
	// Live has only the containers of applications that the caller may see.
	Live []containerRow `json:"live"`
}

func (w *Web) showNode(r *http.Request) (any, error) {
	n, containers, err := w.nodeIn(r)
	if err != nil {
		return nil, err
	}
	live, rightTo := []containerRow{}, w.guard.RightsOf(r.Context(), callerOf(r.Context()))
	for _, k := range containers {
		if app, err := monitor.Call(w.state, (*core.Core).Application, k.ID.Attempt.App); err == nil && rightTo(app.Submission) >= guard.ToView {
			row := toContainerRow(k)
			row.Name = app.Name
			live = append(live, row)
		}
	}
	return nodeDetail{w.toNodeRow(n), n.Addresses, n.HTTPAddress, n.NodeUsage.ResidentMB, n.ContainersUsage.ResidentMB, n.ContainersUsage.Cores, live}, nil
}

// activity counts the applications in or below a queue that have not ended.
type activity struct {
	Running  int `json:"running"`
	Accepted int `json:"accepted"`
	// queued are those of the accepted ones that wait for their master's container.
	queued int
}

func (a activity) total() int { return a.Running + a.Accepted }

// activityByQueue is keyed by path.
func activityByQueue(apps []core.AppReport) map[string]activity {
	byPath := map[string]activity{}
	for i := range apps {
		app := &apps[i]
		for path := app.Queue; path != "" && app.Finished.IsZero(); path = path[:max(0, strings.LastIndex(path, "."))] {
			a := byPath[path]
			if app.State == core.AppRunning {
				a.Running++
			} else {
				a.Accepted++
			}
			if app.Attempt.State == core.AttemptScheduled {
				a.queued++
			}
			byPath[path] = a
		}
	}
	return byPath
}

type queueRow struct {
	activity
	Path    string       `json:"path"`
	Parent  bool         `json:"parent"`
	Stopped bool         `json:"stopped"`
	Share   amount       `json:"share"`
	Maximum amount       `json:"maximum"`
	Used    amount       `json:"used"`
	Pending amount       `json:"pending"`
	Waits   []*queueWait `json:"waits,omitempty"`
}

// queueWait stands for the applications in a queue that wait for one cause. It has the words of the oldest.
type queueWait struct {
	waitRow
	Apps  int `json:"apps"`
	cause scheduler.Cause
}

type queueTree struct {
	Scheduler  queues.Kind `json:"scheduler"`
	Preemption bool        `json:"preemption"`
	Capacity   amount      `json:"capacity"`
	// Queues has parents before their children.
	Queues []queueRow `json:"queues"`
}

func (w *Web) listQueues(r *http.Request) (any, error) {
	apps := w.apps.Get(w.state, (*core.Core).Applications)
	activities, waits := activityByQueue(apps), waitsByQueue(w.visible(r, apps))
	plan := monitor.Get(w.state, (*core.Core).Plan)
	return queueTree{
		plan.Kind, plan.Preemption.Enabled, amount(monitor.Get(w.state, (*core.Core).Capacity)),
		each.Map(monitor.Get(w.state, (*core.Core).Queues).Subtree(), func(q scheduler.QueueInfo) queueRow {
			return queueRow{
				activities[q.Path], q.Path, len(q.Below) > 0, q.Stopped.Value,
				amount(q.Share.Rounded()), amount(q.Ceiling.Rounded()), amount(q.Used), amount(q.Pending), waits[q.Path],
			}
		}),
	}, nil
}

func waitsByQueue(apps []core.AppReport) map[string][]*queueWait {
	byPath := map[string][]*queueWait{}
	for _, app := range apps {
		if len(app.Waits) == 0 {
			continue
		}
		urgent, known := app.Waits[0], byPath[app.Queue]
		if i := slices.IndexFunc(known, func(w *queueWait) bool { return w.cause == urgent.Cause }); i >= 0 {
			known[i].Apps++
		} else {
			byPath[app.Queue] = append(known, &queueWait{toWaitRow(urgent), 1, urgent.Cause})
		}
	}
	return byPath
}
