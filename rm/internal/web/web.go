// Package web is the ResourceManager's HTTP port: the web UI's data, YARN's REST API, containers' logs,
// the facts for `bobbin doctor`, and the metrics. A standby redirects to the active ResourceManager.
package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/checkup"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/webui"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/logstore"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

// Web is the port. Its methods are for the handlers that [Options.Mount] adds, and take their request's context.
type Web struct {
	*httpd.Server
	Conf *conf.Config
	// Login is nil without Kerberos. With it a handler reads HDFS as a user's proxy.
	Login *kerberos.Login
	// These are zero on a standby, which redirects every request that would need them.
	state     *monitor.Monitor
	guard     *guard.Guard
	heartbeat time.Duration
	archives  logstore.Store
	checking  sync.Mutex

	apps  monitor.Recent[[]core.AppReport]
	nodes monitor.Recent[[]core.NodeReport]
}

// Options are what the port needs, in a term and on a standby.
type Options struct {
	Conf *conf.Config
	Self guard.Identity
	// Mount adds routes.
	Mount func(*Web)
	Log   *slog.Logger
}

// Serve serves a term in the background, until it is closed. heartbeat is the time between a node's heartbeats.
func Serve(listener net.Listener, opts Options, state *monitor.Monitor, g *guard.Guard, archives logstore.Store, heartbeat time.Duration) io.Closer {
	w := &Web{state: state, guard: g, archives: archives, heartbeat: heartbeat}
	return w.start(listener, opts, httpd.Options{
		Authenticate: w.authenticate, Negotiate: opts.Self.Negotiator(httpd.SessionLifetime), Audit: g.AuditRequest, Metrics: w.metrics,
	})
}

func (w *Web) start(listener net.Listener, opts Options, options httpd.Options) io.Closer {
	options.SessionKey, options.Log = opts.Self.Secret.Derive("web sessions"), opts.Log
	w.Server, w.Conf, w.Login = httpd.New(options), opts.Conf, opts.Self.Login
	w.routes()
	opts.Mount(w)
	w.Start(listener)
	return w.Server
}

func (w *Web) routes() {
	w.HandlePublic("GET /{$}", serveFile)
	w.HandlePublic("GET /ui/{file}", serveFile)
	// Apache's addresses, which clients print, and probe to find the active ResourceManager.
	w.HandlePublic("GET /cluster", func(rw http.ResponseWriter, r *http.Request) error {
		http.Redirect(rw, r, "/", http.StatusFound)
		return nil
	})
	w.HandlePublic("GET /cluster/app/{app}", func(rw http.ResponseWriter, r *http.Request) error {
		id, err := appIn(r)
		if err == nil {
			http.Redirect(rw, r, "/#/apps/"+id.String(), http.StatusFound)
		}
		return err
	})
	w.pageRoutes()
	w.restRoutes()
	w.handle(logs.ListRoute, w.serveLogList)
	w.handle(logs.ReadRoute, w.serveLog)
	w.answer("POST "+checkup.Path, w.checkUp)
}

func serveFile(rw http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := fs.ReadFile(webui.Files(), name)
	if err != nil {
		return httpd.Errorf(http.StatusNotFound, "the web UI has no file %q", name)
	}
	rw.Header().Set("Cache-Control", "no-cache")
	httpd.WriteTagged(rw, r, mime.TypeByExtension(path.Ext(name)), content)
	return nil
}

// handle adds a route for any user, and gives the refusals of the guard and the core their statuses.
func (w *Web) handle(pattern string, h httpd.Handler) {
	w.Handle(pattern, func(rw http.ResponseWriter, r *http.Request) error { return withStatus(h(rw, r)) })
}

// answer adds a route whose answer is JSON.
func (w *Web) answer(pattern string, f func(*http.Request) (any, error)) {
	w.handle(pattern, asJSON(f))
}

func asJSON(f func(*http.Request) (any, error)) httpd.Handler {
	return func(rw http.ResponseWriter, r *http.Request) error {
		value, err := f(r)
		if err != nil {
			return err
		}
		return httpd.WriteJSON(rw, r, value)
	}
}

func withStatus(err error) error {
	refused, _ := errors.AsType[*core.Error](err)
	switch {
	case errors.Is(err, guard.ErrDenied):
		return httpd.Errorf(http.StatusForbidden, "%w", err)
	case refused == nil:
		return err
	case refused.Fault == core.UnknownApplication || refused.Fault == core.UnknownAttempt || refused.Fault == core.UnknownContainer:
		return httpd.Errorf(http.StatusNotFound, "%w", err)
	}
	return badRequest("%w", err)
}

func badRequest(format string, args ...any) error {
	return httpd.Errorf(http.StatusBadRequest, format, args...)
}

func (w *Web) authenticate(ctx context.Context, bearer string) (httpd.Caller, error) {
	c, err := w.guard.Bearer(ctx, bearer, httpd.CallerOf(ctx).From)
	return httpd.Caller{User: c.User, Admin: c.Admin, Principal: c.Principal}, err
}

// callerOf returns who sent an HTTP request.
func callerOf(ctx context.Context) guard.Caller {
	c := httpd.CallerOf(ctx)
	return guard.Caller{User: c.User, Admin: c.Admin, Principal: c.Principal, From: c.From}
}

// appIn returns the id in a request's path.
func appIn(r *http.Request) (ids.Application, error) {
	id, err := ids.ParseApplication(r.PathValue("app"))
	if err != nil {
		return id, badRequest("%w", err)
	}
	return id, nil
}

// viewed reports on the application in a request's path, if the caller may see it.
func (w *Web) viewed(r *http.Request) (core.AppReport, error) {
	id, err := appIn(r)
	if err != nil {
		return core.AppReport{}, err
	}
	return w.guard.Viewable(r.Context(), callerOf(r.Context()), id)
}

func (w *Web) visible(r *http.Request, apps []core.AppReport) []core.AppReport {
	return w.guard.Visible(r.Context(), callerOf(r.Context()), apps)
}

// millis is how JSON has a time: 0 is none.
func millis(t time.Time) int64 { return *messages.Time(t) }
