package web

import (
	"context"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/client"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/messages"
)

// What the handlers that are mounted from outside may ask.

// Application reports on an application. Its error is a 404 if that is unknown, and a 403 if the caller may not see it.
func (w *Web) Application(ctx context.Context, id ids.Application) (client.Report, error) {
	app, err := w.guard.Viewable(ctx, callerOf(ctx), id)
	if err != nil {
		return client.Report{}, withStatus(err)
	}
	return messages.Report(app), nil
}

// MayView returns a 403 unless the caller may see an application that the ResourceManager has forgotten.
func (w *Web) MayView(ctx context.Context, id ids.Application, owner, viewers string) error {
	return withStatus(w.guard.MayView(ctx, callerOf(ctx), core.AppReport{Submission: core.Submission{ID: id, User: owner, Viewers: viewers}}))
}

// Change runs do if the caller may modify an application, and records the action, a verb, in the audit log.
func (w *Web) Change(ctx context.Context, action string, id ids.Application, do func() error) error {
	return withStatus(w.guard.Change(ctx, callerOf(ctx), action, id, do))
}

// Kill kills an application, if the caller may.
func (w *Web) Kill(ctx context.Context, id ids.Application, reason string) error {
	return withStatus(w.guard.Kill(ctx, callerOf(ctx), id, reason))
}
