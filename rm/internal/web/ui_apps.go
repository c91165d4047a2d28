package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// What the web UI shows of applications.

const (
	maxRows = 500
	// A row has only the start of an application's diagnostics.
	rowDiagnostics = 300
	// waiting is the filter for applications that lack containers, whatever their status.
	waiting = "WAITING"
)

type appRow struct {
	ID          ids.Application `json:"id"`
	Name        string          `json:"name"`
	User        string          `json:"user"`
	Queue       string          `json:"queue"`
	Type        string          `json:"type"`
	Status      string          `json:"status"`
	Progress    float32         `json:"progress"`
	Submitted   int64           `json:"submitted"`
	Launched    int64           `json:"launched"`
	Finished    int64           `json:"finished"`
	Containers  int64           `json:"containers"`
	Used        amount          `json:"used"`
	Waits       []waitRow       `json:"waits,omitempty"`
	Diagnostics string          `json:"diagnostics,omitempty"`
	TrackingURL string          `json:"trackingURL"`
}

type waitRow struct {
	Text    string `json:"text"`
	Setting string `json:"setting,omitempty"`
}

// statusOf joins YARN's two states, by which an application may have both finished and failed.
func statusOf(state core.AppState, outcome core.Outcome) string {
	switch outcome {
	case core.Succeeded:
		return "SUCCEEDED"
	case core.Failed:
		return "FAILED"
	case core.Killed:
		return "KILLED"
	}
	return messages.AppStates[state].String()
}

func status(app *core.AppReport) string { return statusOf(app.State, app.Outcome) }

func toAppRow(app *core.AppReport) appRow {
	return appRow{
		ID: app.ID, Name: app.Name, User: app.User, Queue: app.Queue, Type: app.Type, Status: status(app), Progress: progressOf(app),
		Submitted: millis(app.Submitted), Launched: millis(app.Launched), Finished: millis(app.Finished),
		Containers: app.Containers, Used: amount(app.Used), Waits: each.Map(app.Waits, toWaitRow),
		Diagnostics: app.Diagnostics[:min(len(app.Diagnostics), rowDiagnostics)], TrackingURL: app.Attempt.TrackingURL,
	}
}

// progressOf keeps out what a master may send but JSON cannot hold, such as NaN.
func progressOf(app *core.AppReport) float32 {
	if app.Attempt.Progress > 0 {
		return min(app.Attempt.Progress, 1)
	}
	return 0
}

func toWaitRow(wait scheduler.Wait) waitRow {
	setting := wait.Setting
	wait.Setting = ""
	return waitRow{wait.String(), setting}
}

// appOrders compares applications by each column. Ties stay in the order of submission.
var appOrders = map[string]func(a, b *core.AppReport) int{
	"name":      func(a, b *core.AppReport) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) },
	"status":    func(a, b *core.AppReport) int { return cmp.Compare(status(a), status(b)) },
	"user":      func(a, b *core.AppReport) int { return cmp.Compare(a.User, b.User) },
	"queue":     func(a, b *core.AppReport) int { return cmp.Compare(a.Queue, b.Queue) },
	"holds":     func(a, b *core.AppReport) int { return cmp.Compare(a.Used.MemoryMB, b.Used.MemoryMB) },
	"submitted": func(_, _ *core.AppReport) int { return 0 },
	"duration":  func(a, b *core.AppReport) int { return cmp.Compare(lasted(a), lasted(b)) },
}

func lasted(app *core.AppReport) time.Duration {
	if app.Finished.IsZero() {
		return time.Since(app.Submitted)
	}
	return app.Finished.Sub(app.Submitted)
}

type appList struct {
	excerpt[appRow]
	// Counts are by status, of those that pass the other filters.
	Counts map[string]int `json:"counts"`
	// The values that there are to filter by.
	Users  []string `json:"users"`
	Queues []string `json:"queues"`
	Types  []string `json:"types"`
}

func (w *Web) listApps(r *http.Request) (any, error) {
	query := r.URL.Query()
	user, queue, kind, wanted := query.Get("user"), query.Get("queue"), query.Get("type"), query.Get("status")
	words := strings.Fields(strings.ToLower(query.Get("q")))
	apps, counts := w.visible(r, w.apps.Get(w.state, (*core.Core).Applications)), map[string]int{}
	var found []*core.AppReport
	for i := range apps {
		app := &apps[i]
		if user != "" && app.User != user || kind != "" && app.Type != kind ||
			queue != "" && !strings.HasPrefix(app.Queue+".", queue+".") || !mentions(app, words) {
			continue
		}
		status, waits := status(app), len(app.Waits) > 0
		counts["ALL"]++
		if counts[status]++; waits {
			counts[waiting]++
		}
		if wanted == "" || wanted == status || wanted == waiting && waits {
			found = append(found, app)
		}
	}

	column, descending := strings.CutPrefix(query.Get("order"), "-")
	if order := appOrders[column]; order != nil {
		slices.SortStableFunc(found, order)
	}
	if descending {
		slices.Reverse(found)
	}
	// Numbers from an edited address are brought into range.
	size, _ := strconv.Atoi(query.Get("size"))
	page, _ := strconv.Atoi(query.Get("page"))
	size = min(max(size, 1), maxRows)
	first := size * max(0, min(page, (len(found)-1)/size))
	return appList{
		excerpt: excerpt[appRow]{each.Map(found[first:min(first+size, len(found))], toAppRow), len(found)},
		Counts:  counts,
		Users:   distinct(apps, func(app *core.AppReport) string { return app.User }),
		Queues:  distinct(apps, func(app *core.AppReport) string { return app.Queue }),
		Types:   distinct(apps, func(app *core.AppReport) string { return app.Type }),
	}, nil
}

// mentions reports whether each of some lower-case words is in an application's name, ids, user or tags.
func mentions(app *core.AppReport, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(append([]string{app.Name, app.User, app.ID.String(), app.ID.Job().String()}, app.Tags...), " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func distinct(apps []core.AppReport, field func(*core.AppReport) string) []string {
	seen := map[string]bool{}
	for i := range apps {
		seen[field(&apps[i])] = true
	}
	return append([]string{}, slices.Sorted(maps.Keys(seen))...)
}

type appDetail struct {
	appRow
	Priority     int32          `json:"priority"`
	Tags         []string       `json:"tags"`
	Unmanaged    bool           `json:"unmanaged"`
	MBSeconds    float64        `json:"mbSeconds"`
	VCoreSeconds float64        `json:"vcoreSeconds"`
	Attempts     []attemptRow   `json:"attempts"`
	Live         []containerRow `json:"live"`
}

type attemptRow struct {
	ID          ids.AppAttempt    `json:"id"`
	State       core.AttemptState `json:"state"`
	Master      ids.Container     `json:"master,omitzero"`
	Node        string            `json:"node"`
	Started     int64             `json:"started"`
	Finished    int64             `json:"finished"`
	Diagnostics string            `json:"diagnostics"`
}

type containerRow struct {
	ID      ids.Container   `json:"id"`
	App     ids.Application `json:"app"`
	Name    string          `json:"name,omitempty"`
	User    string          `json:"user"`
	Node    string          `json:"node"`
	Size    amount          `json:"size"`
	Master  bool            `json:"master,omitempty"`
	Created int64           `json:"created"`
}

func toContainerRow(k core.Container) containerRow {
	return containerRow{ID: k.ID, App: k.ID.Attempt.App, User: k.User, Node: k.Node.String(), Size: amount(k.Size), Master: k.Master, Created: millis(k.Created)}
}

func masterNode(a core.AttemptReport) string {
	if a.MasterNode.Host == "" {
		return ""
	}
	return a.MasterNode.String()
}

func (w *Web) showApp(r *http.Request) (any, error) {
	app, err := w.viewed(r)
	if err != nil {
		return nil, err
	}
	attempts, attemptsErr := monitor.Call(w.state, (*core.Core).Attempts, app.ID)
	containers, containersErr := monitor.Call(w.state, (*core.Core).Containers, app.Attempt.ID)
	detail := appDetail{
		appRow: toAppRow(&app), Priority: app.Priority, Tags: app.Tags, Unmanaged: app.Unmanaged,
		MBSeconds: app.MBSeconds, VCoreSeconds: app.VCoreSeconds, Live: each.Map(containers, toContainerRow),
		Attempts: each.Map(attempts, func(a core.AttemptReport) attemptRow {
			return attemptRow{a.ID, a.State, a.Master, masterNode(a), millis(a.Started), millis(a.Finished), a.Diagnostics}
		}),
	}
	detail.Diagnostics = app.Diagnostics
	return detail, cmp.Or(attemptsErr, containersErr)
}

func (w *Web) killApp(r *http.Request) (any, error) {
	id, err := appIn(r)
	if err == nil {
		err = w.Kill(r.Context(), id, "")
	}
	return struct{}{}, err
}
