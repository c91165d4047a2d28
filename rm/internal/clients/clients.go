// Package clients serves YARN's client protocol, by which applications are submitted, followed and steered.
// A user sees the cluster, and those applications that the guard allows.
package clients

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"net"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/renewer"
)

type service struct {
	state   *monitor.Monitor
	guard   *guard.Guard
	renewer *renewer.Renewer
	web     string
}

// Serve serves in the background until it is closed. web is the address of the UI, or empty.
func Serve(listener net.Listener, state *monitor.Monitor, g *guard.Guard, r *renewer.Renewer, web string) io.Closer {
	s := &service{state: state, guard: g, renewer: r, web: web}
	server := ipc.NewServer(s.guard.ClientPort())
	messages.Handle(server, yarnpb.GetNewApplication, s.newApplication)
	messages.Handle(server, yarnpb.SubmitApplication, asCaller(s.guard, s.submit))
	messages.Handle(server, yarnpb.ForceKillApplication, asCaller(s.guard, s.kill))
	messages.Handle(server, yarnpb.GetApplicationReport, asCaller(s.guard, s.report))
	messages.Handle(server, yarnpb.AwaitReport, asCaller(s.guard, s.awaitReport))
	messages.Handle(server, yarnpb.GetWaits, asCaller(s.guard, s.waits))
	messages.Handle(server, yarnpb.MoveApplicationAcrossQueues, asCaller(s.guard, s.move))
	messages.Handle(server, yarnpb.UpdateApplicationPriority, asCaller(s.guard, s.prioritize))
	messages.Handle(server, yarnpb.UpdateApplicationTimeouts, asCaller(s.guard, s.setLifetime))
	messages.Handle(server, yarnpb.FailApplicationAttempt, asCaller(s.guard, s.failAttempt))
	messages.Handle(server, yarnpb.SignalToContainer, asCaller(s.guard, s.signal))

	messages.Handle(server, yarnpb.GetApplications, asCaller(s.guard, s.applications))
	messages.Handle(server, yarnpb.GetApplicationAttempts, asCaller(s.guard, s.attempts))
	messages.Handle(server, yarnpb.GetApplicationAttemptReport, asCaller(s.guard, s.attempt))
	messages.Handle(server, yarnpb.GetContainers, asCaller(s.guard, s.containers))
	messages.Handle(server, yarnpb.GetContainerReport, asCaller(s.guard, s.container))

	messages.Handle(server, yarnpb.GetDelegationToken, asCaller(s.guard, s.delegate))
	messages.Handle(server, yarnpb.RenewDelegationToken, asCaller(s.guard, s.renewToken))
	messages.Handle(server, yarnpb.CancelDelegationToken, asCaller(s.guard, s.cancelToken))

	messages.Handle(server, yarnpb.GetClusterNodes, s.nodes)
	messages.Handle(server, yarnpb.GetClusterMetrics, s.metrics)
	messages.Handle(server, yarnpb.GetQueueInfo, asCaller(s.guard, s.queue))
	messages.Handle(server, yarnpb.GetQueueUserAcls, asCaller(s.guard, s.queueACLs))
	messages.Handle(server, yarnpb.GetResourceTypeInfo, resourceTypeInfo)
	messages.Handle(server, yarnpb.GetResourceProfiles, resourceProfiles)
	server.Start(listener)
	return server
}

// asCaller makes a handler of a function that needs to know who calls.
func asCaller[Request, Response any](g *guard.Guard, serve func(context.Context, guard.Caller, Request) (Response, error)) func(context.Context, Request) (Response, error) {
	return func(ctx context.Context, request Request) (response Response, err error) {
		c, err := g.Caller(ctx)
		if err != nil {
			return response, err
		}
		return serve(ctx, c, request)
	}
}

func (s *service) newApplication(context.Context, *yarnpb.GetNewApplicationRequest) (*yarnpb.GetNewApplicationResponse, error) {
	return &yarnpb.GetNewApplicationResponse{
		ApplicationId:     yarnpb.FromApplication(monitor.Get(s.state, (*core.Core).NewApplication)),
		MaximumCapability: messages.Resource(monitor.Get(s.state, (*core.Core).Largest)),
	}, nil
}

func (s *service) submit(ctx context.Context, c guard.Caller, r *yarnpb.SubmitApplicationRequest) (_ *yarnpb.SubmitApplicationResponse, err error) {
	m := r.GetApplicationSubmissionContext()
	defer func() {
		s.guard.Audit(c, "submit", m.GetApplicationId().Value().String(), err, "name", m.GetApplicationName(), "queue", m.GetQueue())
	}()
	user, _, err := s.placeable(ctx, c)
	if err != nil {
		return nil, err
	}
	submission, err := messages.ReadSubmission(m, user)
	if err != nil {
		return nil, err
	}
	return &yarnpb.SubmitApplicationResponse{}, s.renewer.Submit(ctx, submission, m)
}

func (s *service) kill(ctx context.Context, c guard.Caller, r *yarnpb.KillApplicationRequest) (*yarnpb.KillApplicationResponse, error) {
	return &yarnpb.KillApplicationResponse{IsKillCompleted: new(true)}, s.guard.Kill(ctx, c, r.GetApplicationId().Value(), r.GetDiagnostics())
}

func (s *service) report(ctx context.Context, c guard.Caller, r *yarnpb.GetApplicationReportRequest) (*yarnpb.GetApplicationReportResponse, error) {
	app, err := s.guard.Viewable(ctx, c, r.GetApplicationId().Value())
	if err != nil {
		return nil, err
	}
	report := s.reporter(c)(app)
	// By default a Java master obeys whoever it admits, so mere viewers get no token for it.
	if app.Attempt.State == core.AttemptRunning && s.guard.RightsOf(ctx, c)(app.Submission) == guard.ToModify {
		report.ClientToAmToken = s.guard.Secret.IssueToMaster(app.Attempt.ID, c.User).Proto()
	}
	return &yarnpb.GetApplicationReportResponse{ApplicationReport: report}, nil
}

func (s *service) awaitReport(ctx context.Context, c guard.Caller, r *yarnpb.AwaitReportRequest) (*yarnpb.AwaitReportResponse, error) {
	id := r.GetApplicationId().Value()
	app, err := s.guard.Viewable(ctx, c, id)
	if err != nil {
		return nil, err
	}
	s.state.Await(ctx, monitor.WaitLimit(r.GetMaxWaitMs()), func(c *core.Core) bool {
		app, err = c.Application(id)
		return err != nil || version(app) != r.GetKnownVersion()
	}, core.ReportChanged{App: id}, monitor.AnyNodeMoved)
	if err == nil {
		_, err = s.guard.Caller(ctx) // the token may have been revoked during the wait
	}
	if err != nil {
		return nil, err
	}
	return &yarnpb.AwaitReportResponse{Report: s.reporter(c)(app), Version: new(version(app)), Waits: messages.Sentences(app.Waits)}, nil
}

// version is a digest of what clients wait for. The waits follow from the whole
// cluster's state, so no counter could track them cheaply.
func version(app core.AppReport) int64 {
	digest := fnv.New64a()
	fmt.Fprint(digest, app.State, app.Queue, app.Attempt.ID, app.Attempt.Registration, app.Waits)
	return int64(digest.Sum64() & math.MaxInt64)
}

// reporter returns a function that words reports for a caller. Only an owner gets a master's token.
func (s *service) reporter(c guard.Caller) func(core.AppReport) *yarnpb.ApplicationReport {
	capacity := monitor.Get(s.state, (*core.Core).Capacity)
	return func(app core.AppReport) *yarnpb.ApplicationReport {
		report := messages.Application(app, capacity)
		if s.web != "" { // Java's clients print this, often before the master has a page of its own
			report.TrackingUrl = new("http://" + s.web + "/#/apps/" + app.ID.String())
		}
		if app.Unmanaged && app.User == c.User && app.Attempt.State == core.AttemptLaunched {
			report.AmRmToken = s.guard.Issuer.Master(app.Attempt.ID).Proto()
		}
		return report
	}
}
