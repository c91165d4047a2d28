package logdirs

import (
	"os"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/ledger"
)

var (
	logRetention = conf.Duration("yarn.nodemanager.log.retain-seconds", 3*time.Hour, time.Second,
		"How long a node keeps the logs of an application that has ended.")
	logBudget = conf.Size("bobbin.nm.log.retain-size", 1<<30,
		"How much a node keeps of the logs of ended applications. The oldest go first, and the newest stays.")
)

type keptLogs struct {
	app   ids.Application
	ended time.Time
	size  int64
}

// Adopt takes charge of the logs that earlier runs left, but for the running applications'.
func (d *Dirs) Adopt(running []*ledger.Application) {
	found := map[ids.Application]time.Time{}
	for _, root := range d.Roots {
		entries, _ := os.ReadDir(root) // the health report names a failed directory
		for _, entry := range entries {
			app, notOurs := ids.ParseApplication(entry.Name())
			if info, err := entry.Info(); notOurs == nil && err == nil && info.ModTime().After(found[app]) {
				found[app] = info.ModTime()
			}
		}
	}
	for _, app := range running {
		delete(found, app.ID)
	}
	for app, ended := range found {
		d.add(app, ended)
	}
	slices.SortFunc(d.kept, func(a, b keptLogs) int { return a.ended.Compare(b.ended) })
	d.Prune(time.Now())
}

// Keep starts the retention of an application's logs.
func (d *Dirs) Keep(app ids.Application) {
	d.add(app, time.Now())
	d.Prune(time.Now())
}

// Reopen ends the retention of logs found at the start, if their application proves to be running.
func (d *Dirs) Reopen(app ids.Application) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i := slices.IndexFunc(d.kept, func(logs keptLogs) bool { return logs.app == app }); i >= 0 {
		d.size -= d.kept[i].size
		d.kept = slices.Delete(d.kept, i, i+1)
	}
}

// Discard removes logs that are safe elsewhere.
func (d *Dirs) Discard(app ids.Application) {
	d.Reopen(app)
	d.remove(d.ofApplication(app))
}

func (d *Dirs) add(app ids.Application, ended time.Time) {
	logs := keptLogs{app: app, ended: ended}
	for _, dir := range d.ofApplication(app) {
		logs.size += userdir.Size(dir)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept = append(d.kept, logs)
	d.size += logs.size
}

// Prune removes the logs of ended applications that are too old or too large.
func (d *Dirs) Prune(now time.Time) {
	retention, budget := logRetention.Get(d.Conf), logBudget.Get(d.Conf)
	var expired []string
	d.mu.Lock()
	for len(d.kept) > 0 && (now.Sub(d.kept[0].ended) >= retention || d.size > budget && len(d.kept) > 1) {
		expired = append(expired, d.ofApplication(d.kept[0].app)...)
		d.size -= d.kept[0].size
		d.kept = d.kept[1:]
	}
	d.mu.Unlock()
	d.remove(expired)
}

func (d *Dirs) remove(dirs []string) {
	for _, dir := range dirs {
		if err := userdir.Remove(dir); err != nil {
			d.Log.Warn("cannot remove logs", "error", err)
		}
	}
}
