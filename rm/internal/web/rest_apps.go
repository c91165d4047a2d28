package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// finalStatuses is indexed by core.Outcome.
var finalStatuses = []string{"UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"}

type restApp struct {
	ID          ids.Application `json:"id"`
	User        string          `json:"user"`
	Name        string          `json:"name"`
	Queue       string          `json:"queue"`
	State       string          `json:"state"`
	FinalStatus string          `json:"finalStatus"`
	Progress    float32         `json:"progress"`
	TrackingUI  string          `json:"trackingUI"`
	TrackingURL string          `json:"trackingUrl,omitempty"`
	Diagnostics string          `json:"diagnostics"`
	ClusterID   int64           `json:"clusterId"`
	Type        string          `json:"applicationType"`
	Tags        string          `json:"applicationTags"`
	Priority    int32           `json:"priority"`
	Unmanaged   bool            `json:"unmanagedApplication"`

	Started  int64 `json:"startedTime"`
	Launched int64 `json:"launchTime"`
	Finished int64 `json:"finishedTime"`
	Elapsed  int64 `json:"elapsedTime"`

	MasterLogs        string `json:"amContainerLogs,omitempty"`
	MasterHTTPAddress string `json:"amHostHttpAddress,omitempty"`
	MasterNode        string `json:"masterNodeId,omitempty"`

	AllocatedMB     int64   `json:"allocatedMB"`
	AllocatedVCores int64   `json:"allocatedVCores"`
	Containers      int64   `json:"runningContainers"`
	MemorySeconds   int64   `json:"memorySeconds"`
	VCoreSeconds    int64   `json:"vcoreSeconds"`
	ClusterUsage    float32 `json:"clusterUsagePercentage"`
}

// masterLogs is the address of the page of an attempt's master's logs, under the name by which the caller knows this port.
func masterLogs(r *http.Request, a core.AttemptReport) string {
	if a.Master == (ids.Container{}) {
		return ""
	}
	return "http://" + r.Host + "/#/logs/" + a.ID.App.String() + "/" + a.Master.String()
}

func toRestApp(r *http.Request, app core.AppReport, capacity resource.Amount) restApp {
	a := restApp{
		ID: app.ID, User: app.User, Name: app.Name, Queue: app.Queue, Type: app.Type, Tags: strings.Join(app.Tags, ","),
		State: messages.AppStates[app.State].String(), FinalStatus: finalStatus(app), Progress: 100 * progressOf(&app), Diagnostics: messages.Diagnostics(app),
		TrackingUI: "ApplicationMaster", TrackingURL: cmp.Or(app.Attempt.TrackingURL, "http://"+r.Host+"/cluster/app/"+app.ID.String()),
		ClusterID: app.ID.ClusterTime, Priority: app.Priority, Unmanaged: app.Unmanaged,
		Started: millis(app.Submitted), Launched: millis(app.Launched), Finished: millis(app.Finished), Elapsed: lasted(&app).Milliseconds(),
		MasterLogs: masterLogs(r, app.Attempt), MasterHTTPAddress: app.Attempt.MasterHTTPAddress, MasterNode: masterNode(app.Attempt),
		AllocatedMB: app.Used.MemoryMB, AllocatedVCores: app.Used.VCores, Containers: app.Containers,
		MemorySeconds: int64(app.MBSeconds), VCoreSeconds: int64(app.VCoreSeconds), ClusterUsage: 100 * messages.Share(app.Used, capacity),
	}
	switch {
	case !app.Finished.IsZero():
		a.TrackingUI, a.AllocatedMB, a.AllocatedVCores, a.Containers, a.ClusterUsage = "History", -1, -1, -1, 0
		if app.Attempt.Host != "" { // its master had registered
			a.Progress = 100
		}
	case app.State == core.AppAccepted:
		a.TrackingUI, a.TrackingURL = "UNASSIGNED", ""
	}
	return a
}

func finalStatus(app core.AppReport) string {
	return finalStatuses[min(max(int(app.Outcome), 0), len(finalStatuses)-1)]
}

// statesIn reads the parameters state and states.
func statesIn(r *http.Request) (states []yarnpb.YarnApplicationState, err error) {
	for _, name := range listed(r, "state", "states") {
		state, known := yarnpb.YarnApplicationState_value[strings.ToUpper(name)]
		if !known {
			return nil, badRequest("states: %q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(yarnpb.YarnApplicationState_value)), ", "))
		}
		states = append(states, yarnpb.YarnApplicationState(state))
	}
	return states, nil
}

// filterIn reads a listing's parameters as the request that the client protocol would have.
func filterIn(r *http.Request) (filter *yarnpb.GetApplicationsRequest, err error) {
	query := r.URL.Query()
	filter = &yarnpb.GetApplicationsRequest{
		Users: listed(r, "user"), Queues: listed(r, "queue"), ApplicationTypes: listed(r, "applicationTypes"), ApplicationTags: listed(r, "applicationTags"),
	}
	if name := query.Get("name"); name != "" {
		filter.Name = &name
	}
	for name, field := range map[string]**int64{
		"limit": &filter.Limit, "startedTimeBegin": &filter.StartBegin, "startedTimeEnd": &filter.StartEnd,
		"finishedTimeBegin": &filter.FinishBegin, "finishedTimeEnd": &filter.FinishEnd,
	} {
		if text := query.Get(name); text != "" {
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil || n < 0 || n == 0 && name == "limit" {
				return nil, badRequest("%s: %q is not a positive whole number", name, text)
			}
			*field = &n
		}
	}
	if filter.StartEnd != nil && filter.GetStartBegin() > filter.GetStartEnd() || filter.FinishEnd != nil && filter.GetFinishBegin() > filter.GetFinishEnd() {
		return nil, badRequest("a range of times ends before it begins")
	}
	filter.ApplicationStates, err = statesIn(r)
	return filter, err
}

func (w *Web) restApps(r *http.Request) (any, error) {
	filter, err := filterIn(r)
	if err != nil {
		return nil, err
	}
	final := strings.ToUpper(r.URL.Query().Get("finalStatus"))
	if final != "" && !slices.Contains(finalStatuses, final) {
		return nil, badRequest("finalStatus: %q is not one of %s", final, strings.Join(finalStatuses, ", "))
	}
	apps := slices.DeleteFunc(w.visible(r, monitor.Get(w.state, (*core.Core).Applications)), func(app core.AppReport) bool {
		return !messages.Selects(filter, "", app) || final != "" && final != finalStatus(app)
	})
	if len(apps) == 0 { // a queue that was made on demand may be gone, and its applications remembered
		all := monitor.Get(w.state, (*core.Core).Queues).Subtree()
		for _, name := range filter.GetQueues() {
			if !slices.ContainsFunc(all, func(q scheduler.QueueInfo) bool { return messages.NamesQueue(name, q.Path) }) {
				return nil, badRequest("queue: there is no queue %q", name)
			}
		}
	}
	if filter.Limit != nil {
		apps = apps[:min(int64(len(apps)), filter.GetLimit())]
	}
	capacity := monitor.Get(w.state, (*core.Core).Capacity)
	return restList("apps", "app", each.Map(apps, func(app core.AppReport) restApp { return toRestApp(r, app, capacity) })), nil
}

func (w *Web) restApp(r *http.Request) (any, error) {
	app, err := w.viewed(r)
	if err != nil {
		return nil, err
	}
	return object{"app": toRestApp(r, app, monitor.Get(w.state, (*core.Core).Capacity))}, nil
}

func (w *Web) restStatistics(r *http.Request) (any, error) {
	states, err := statesIn(r)
	if err != nil {
		return nil, err
	}
	if len(states) == 0 {
		for number := range yarnpb.YarnApplicationState_name {
			states = append(states, yarnpb.YarnApplicationState(number))
		}
	}
	types := each.Map(listed(r, "applicationTypes"), strings.ToLower)
	if len(types) > 1 {
		return nil, badRequest("applicationTypes: give at most one")
	}
	kind := append(types, "*")[0]
	counts := map[yarnpb.YarnApplicationState]int{}
	for _, app := range w.visible(r, monitor.Get(w.state, (*core.Core).Applications)) {
		if kind == "*" || strings.EqualFold(kind, app.Type) {
			counts[messages.AppStates[app.State]]++
		}
	}
	slices.Sort(states)
	return restList("appStatInfo", "statItem", each.Map(slices.Compact(states), func(state yarnpb.YarnApplicationState) object {
		return object{"state": state.String(), "type": kind, "count": counts[state]}
	})), nil
}

type restAttempt struct {
	Number      int32             `json:"id"`
	ID          ids.AppAttempt    `json:"appAttemptId"`
	State       core.AttemptState `json:"appAttemptState"`
	Started     int64             `json:"startTime"`
	Finished    int64             `json:"finishedTime"`
	Master      string            `json:"containerId"`
	Node        string            `json:"nodeId"`
	HTTPAddress string            `json:"nodeHttpAddress"`
	Logs        string            `json:"logsLink"`
}

func (w *Web) restAttempts(r *http.Request) (any, error) {
	app, err := w.viewed(r)
	if err != nil {
		return nil, err
	}
	attempts, err := monitor.Call(w.state, (*core.Core).Attempts, app.ID)
	return restList("appAttempts", "appAttempt", each.Map(attempts, func(a core.AttemptReport) restAttempt {
		attempt := restAttempt{a.ID.Seq, a.ID, a.State, millis(a.Started), millis(a.Finished), "", masterNode(a), a.MasterHTTPAddress, masterLogs(r, a)}
		if a.Master != (ids.Container{}) {
			attempt.Master = a.Master.String()
		}
		return attempt
	})), err
}

type restState struct {
	State       string `json:"state"`
	Diagnostics string `json:"diagnostics,omitempty"`
}

func (w *Web) restState(r *http.Request) (any, error) {
	app, err := w.viewed(r)
	return restState{State: messages.AppStates[app.State].String()}, err
}

// restKill answers when the kill is done, so never with Apache's 202.
func (w *Web) restKill(r *http.Request) (any, error) {
	var wanted restState
	id, err := appIn(r)
	if err == nil {
		err = httpd.ReadJSON(r, &wanted)
	}
	if err == nil && wanted.State != string(core.AppKilled) {
		err = badRequest("state: the only one that can be asked for is KILLED, not %q", wanted.State)
	}
	if err == nil {
		err = w.Kill(r.Context(), id, wanted.Diagnostics)
	}
	if err != nil {
		return nil, err
	}
	return w.restState(r)
}
