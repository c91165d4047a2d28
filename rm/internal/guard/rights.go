package guard

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

// killWait is how long a kill waits for the containers to be gone, so that its
// caller can clean up after them. Only a dead node makes it that long.
const killWait = 2 * time.Second

// Right is what a user may do with an application. Each includes those before it.
type Right int

// The rights.
const (
	noRight Right = iota
	ToView
	ToModify
)

// RightsOf returns a function that judges applications for a caller. It looks
// up the caller's groups at most once, and only if a list names groups.
func (g *Guard) RightsOf(ctx context.Context, c Caller) func(core.Submission) Right {
	plan := monitor.Get(g.state, (*core.Core).Plan)
	withGroups := sync.OnceValue(func() access.User { return g.withGroups(ctx, c.User) })
	return func(app core.Submission) Right {
		if c.Admin || c.User == app.User {
			return ToModify
		}
		user, viewers, modifiers := access.User{Name: c.User}, access.Parse(app.Viewers), access.Parse(app.Modifiers)
		if plan.UsesGroups || g.viewers.HasGroups() || viewers.HasGroups() || modifiers.HasGroups() {
			user = withGroups()
		}
		switch _, administersQueue := plan.Rights(user, app.Queue); {
		case administersQueue || modifiers.Allows(user):
			return ToModify
		case viewers.Allows(user) || g.viewers.Allows(user):
			return ToView
		}
		return noRight
	}
}

// denial says nothing of the application, not even whose it is.
func denial(c Caller, action string, id ids.Application) error {
	return fmt.Errorf("%w: %s may not %s %v; only its owner, those whom its access lists name, and administrators may", ErrDenied, c.User, action, id)
}

// MayView returns, and records, a denial unless the caller may see the application and its logs.
func (g *Guard) MayView(ctx context.Context, c Caller, app core.AppReport) error {
	if g.RightsOf(ctx, c)(app.Submission) >= ToView {
		return nil
	}
	err := denial(c, "view", app.ID)
	g.Audit(c, "view", app.ID.String(), err)
	return err
}

// Viewable reports on an application, if the caller may see it.
func (g *Guard) Viewable(ctx context.Context, c Caller, id ids.Application) (core.AppReport, error) {
	app, err := monitor.Call(g.state, (*core.Core).Application, id)
	if err == nil {
		err = g.MayView(ctx, c, app)
	}
	if err != nil {
		return core.AppReport{}, err
	}
	return app, nil
}

// Visible returns those of the applications that the caller may see.
func (g *Guard) Visible(ctx context.Context, c Caller, apps []core.AppReport) []core.AppReport {
	rightTo := g.RightsOf(ctx, c)
	return slices.DeleteFunc(slices.Clone(apps), func(app core.AppReport) bool { return rightTo(app.Submission) < ToView })
}

// Change runs do if the caller may modify the application, and records the attempt. The action is a verb.
func (g *Guard) Change(ctx context.Context, c Caller, action string, id ids.Application, do func() error, details ...string) error {
	app, err := monitor.Call(g.state, (*core.Core).Application, id)
	switch {
	case err != nil:
	case g.RightsOf(ctx, c)(app.Submission) < ToModify:
		err = denial(c, action, id)
	default:
		err = do()
	}
	g.Audit(c, action, id.String(), err, details...)
	return err
}

// Kill kills an application for a caller who may, and gives its containers a moment to go.
func (g *Guard) Kill(ctx context.Context, c Caller, id ids.Application, reason string) error {
	diagnostics := "killed by " + c.User
	if reason != "" {
		diagnostics += ": " + reason
	}
	err := g.Change(ctx, c, "kill", id, func() (err error) {
		g.state.Do(func(c *core.Core) { err = c.Kill(id, diagnostics) })
		return err
	}, "diagnostics", reason)
	if err != nil {
		return err
	}
	g.state.Await(ctx, killWait, func(c *core.Core) bool {
		app, err := c.Application(id)
		return err != nil || app.Containers == 0
	}, core.ReportChanged{App: id})
	return nil
}
