package nm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"

	"github.com/bobbin/bobbin/internal/checkup"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/rmweb"
	"github.com/bobbin/bobbin/internal/token"
)

func (n *NodeManager) serveWeb(listener net.Listener, mount func(*httpd.Server)) {
	s := httpd.New(httpd.Options{Authenticate: n.authenticate, Ready: n.ready, Metrics: n.metrics, Log: n.log})
	s.Handle(logs.ListRoute, n.serveLogList)
	s.Handle(logs.ReadRoute, n.serveLog)
	s.Handle("GET "+checkup.VitalsPath, n.forManager(n.serveVitals))
	s.Handle("POST "+checkup.TrialsPath, n.forManager(n.serveTrials))
	mount(s)
	s.Start(listener)
	n.closers = append(n.closers, s.Close)
}

// authenticate admits an application's own token for this node, and a user's token if the ResourceManager does.
func (n *NodeManager) authenticate(ctx context.Context, bearer string) (httpd.Caller, error) {
	if claims, err := n.applicationOf(bearer); err == nil {
		return httpd.Caller{User: claims.User}, nil
	}
	return rmweb.Authenticate(ctx, n.conf, n.secret, bearer)
}

func (n *NodeManager) applicationOf(bearer string) (token.NM, error) {
	t, err := token.ParseBearer(bearer)
	if err != nil {
		return token.NM{}, err
	}
	claims, err := token.Verify[token.NM](n.secret, t)
	if err == nil && claims.Node != n.Address() {
		err = fmt.Errorf("the token is for the node %s", claims.Node)
	}
	return claims, err
}

// logsAsked returns the application whose logs a request wants, if it has that application's token.
// Users have none: they ask the ResourceManager, which knows who may see what.
func (n *NodeManager) logsAsked(r *http.Request) (ids.Application, error) {
	app, err := logs.ApplicationOf(r)
	if err != nil {
		return app, err
	}
	if claims, err := n.applicationOf(httpd.CallerOf(r.Context()).Bearer); err != nil || claims.Attempt.App != app {
		return app, httpd.Errorf(http.StatusForbidden, "logs are read through the ResourceManager: run 'bobbin logs %v'", app)
	}
	return app, nil
}

func (n *NodeManager) serveLogList(w http.ResponseWriter, r *http.Request) error {
	app, err := n.logsAsked(r)
	if err != nil {
		return err
	}
	containers, err := n.logs.List(app)
	if err != nil {
		return err
	}
	return httpd.WriteJSON(w, r, containers)
}

func (n *NodeManager) serveLog(w http.ResponseWriter, r *http.Request) error {
	if _, err := n.logsAsked(r); err != nil {
		return err
	}
	q, err := logs.ParseRequest(r)
	if err != nil {
		return err
	}
	err = n.logs.Use(q.Container, q.File, func(l logs.Log) error {
		chunk, err := l.Read(q.Query)
		if err == nil {
			chunk.Serve(w)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return q.NotFound()
	}
	return err
}
