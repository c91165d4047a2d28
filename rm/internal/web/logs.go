package web

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/logstore"
)

// appLogs is where an application's logs may be: on its nodes, until each has archived its own.
type appLogs struct {
	nodeCaller // as its owner
	ended      bool
	nodes      []core.NodeReport
	archives   logstore.Store
}

// logsIn finds the logs that a request names, if its caller may see them. The owner
// of an application that has been forgotten is whoever has its archives.
func (w *Web) logsIn(r *http.Request) (appLogs, error) {
	id, err := logs.ApplicationOf(r)
	if err != nil {
		return appLogs{}, err
	}
	caller := callerOf(r.Context())
	l := appLogs{nodeCaller: nodeCaller{secret: w.guard.Secret, app: id}, archives: w.archives}
	app, err := w.guard.Viewable(r.Context(), caller, id)
	if refused, ok := errors.AsType[*core.Error](err); ok && refused.Fault == core.UnknownApplication {
		l.ended = true
		if l.user, err = w.archives.Owner(r.Context(), id, caller.User); errors.Is(err, fs.ErrNotExist) {
			return l, refused
		} else if err != nil {
			return l, err
		}
		return l, w.MayView(r.Context(), id, l.user, "")
	}
	l.user, l.ended = app.User, !app.Finished.IsZero()
	w.state.Do(func(c *core.Core) { l.nodes = c.NodesOf(id) })
	return l, err
}

func (w *Web) serveLogList(rw http.ResponseWriter, r *http.Request) error {
	l, err := w.logsIn(r)
	if err != nil {
		return err
	}
	containers := l.list(r.Context())
	running := slices.ContainsFunc(containers, func(c logs.Container) bool { return c.Running })
	rw.Header().Set(logs.CompleteHeader, strconv.FormatBool(l.ended && !running))
	return httpd.WriteJSON(rw, r, containers)
}

// list asks the nodes before the archives, since a node lets its copy go only once that is archived.
func (l appLogs) list(ctx context.Context) []logs.Container {
	onNode := make([][]logs.Container, len(l.nodes))
	eachNode(l.nodes, func(i int, node core.NodeReport) {
		if err := l.call(ctx, node, logs.ListPath(l.app), nil, &onNode[i]); err != nil {
			onNode[i] = []logs.Container{{Node: node.ID.String(), Error: err.Error()}}
		}
	})
	containers, archived := []logs.Container{}, map[string]bool{}
	if l.ended {
		containers = append(containers, l.archives.List(ctx, l.user, l.app)...)
	}
	for _, c := range containers {
		archived[c.Node] = c.Error == ""
	}
	for i, node := range l.nodes {
		if !archived[node.ID.String()] {
			containers = append(containers, onNode[i]...)
		}
	}
	logs.Sort(containers)
	return containers
}

func (w *Web) serveLog(rw http.ResponseWriter, r *http.Request) error {
	q, err := logs.ParseRequest(r)
	if err != nil {
		return err
	}
	l, err := w.logsIn(r)
	if err != nil {
		return err
	}
	chunk, err := l.read(r.Context(), q)
	if err == nil {
		chunk.Serve(rw)
	}
	return err
}

// read asks the request's node, or all if it names none, and then the archives.
func (l appLogs) read(ctx context.Context, q logs.Request) (chunk logs.Chunk, err error) {
	nodes := slices.DeleteFunc(l.nodes, func(n core.NodeReport) bool { return q.Node != "" && n.ID.String() != q.Node })
	asking, found := context.WithCancel(ctx)
	defer found()
	var mu sync.Mutex
	err = q.NotFound()
	eachNode(nodes, func(_ int, node core.NodeReport) {
		text, nodeErr := l.readLog(asking, node, q)
		mu.Lock()
		defer mu.Unlock()
		if err != nil && httpd.StatusOf(nodeErr) != http.StatusNotFound {
			chunk, err = text, nodeErr
		}
		if err == nil {
			found()
		}
	})
	if err == nil {
		return chunk, nil
	}
	chunk, archiveErr := l.archives.Read(ctx, l.user, q)
	if errors.Is(archiveErr, fs.ErrNotExist) {
		return chunk, err
	}
	return chunk, archiveErr
}
