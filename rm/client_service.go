package rm

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"math"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
)

// clientService serves YARN's client protocol. A user sees the cluster, and
// those applications that the guard allows.
type clientService struct {
	state   *monitor
	tokens  issuer
	guard   *guard
	renewer *renewer
	web     string // the address of the UI, or empty
}

func (s *clientService) serve(p port) io.Closer {
	server := ipc.NewServer(s.guard.clientPort())
	handle(server, yarnpb.GetNewApplication, s.newApplication)
	handle(server, yarnpb.SubmitApplication, asCaller(s.guard, s.submit))
	handle(server, yarnpb.ForceKillApplication, asCaller(s.guard, s.kill))
	handle(server, yarnpb.GetApplicationReport, asCaller(s.guard, s.report))
	handle(server, yarnpb.AwaitReport, asCaller(s.guard, s.awaitReport))
	handle(server, yarnpb.GetWaits, asCaller(s.guard, s.waits))
	handle(server, yarnpb.MoveApplicationAcrossQueues, asCaller(s.guard, s.move))
	handle(server, yarnpb.UpdateApplicationPriority, asCaller(s.guard, s.prioritize))
	handle(server, yarnpb.UpdateApplicationTimeouts, asCaller(s.guard, s.setLifetime))
	handle(server, yarnpb.FailApplicationAttempt, asCaller(s.guard, s.failAttempt))
	handle(server, yarnpb.SignalToContainer, asCaller(s.guard, s.signal))

	handle(server, yarnpb.GetApplications, asCaller(s.guard, s.applications))
	handle(server, yarnpb.GetApplicationAttempts, asCaller(s.guard, s.attempts))
	handle(server, yarnpb.GetApplicationAttemptReport, asCaller(s.guard, s.attempt))
	handle(server, yarnpb.GetContainers, asCaller(s.guard, s.containers))
	handle(server, yarnpb.GetContainerReport, asCaller(s.guard, s.container))

	handle(server, yarnpb.GetDelegationToken, asCaller(s.guard, s.delegate))
	handle(server, yarnpb.RenewDelegationToken, asCaller(s.guard, s.renewToken))
	handle(server, yarnpb.CancelDelegationToken, asCaller(s.guard, s.cancelToken))

	handle(server, yarnpb.GetClusterNodes, s.nodes)
	handle(server, yarnpb.GetClusterMetrics, s.metrics)
	handle(server, yarnpb.GetQueueInfo, asCaller(s.guard, s.queue))
	handle(server, yarnpb.GetQueueUserAcls, asCaller(s.guard, s.queueACLs))
	handle(server, yarnpb.GetResourceTypeInfo, resourceTypeInfo)
	handle(server, yarnpb.GetResourceProfiles, resourceProfiles)
	server.Start(p)
	return server
}

// asCaller makes a handler of a function that needs to know who calls.
func asCaller[Request, Response any](g *guard, serve func(context.Context, Caller, Request) (Response, error)) func(context.Context, Request) (Response, error) {
	return func(ctx context.Context, request Request) (response Response, err error) {
		c, err := g.caller(ctx)
		if err != nil {
			return response, err
		}
		return serve(ctx, c, request)
	}
}

func (s *clientService) newApplication(context.Context, *yarnpb.GetNewApplicationRequest) (*yarnpb.GetNewApplicationResponse, error) {
	return &yarnpb.GetNewApplicationResponse{
		ApplicationId:     yarnpb.FromApplication(get(s.state, (*core.Core).NewApplication)),
		MaximumCapability: resourceMessage(get(s.state, (*core.Core).Largest)),
	}, nil
}

func (s *clientService) submit(ctx context.Context, c Caller, r *yarnpb.SubmitApplicationRequest) (_ *yarnpb.SubmitApplicationResponse, err error) {
	m := r.GetApplicationSubmissionContext()
	defer func() {
		s.guard.audit(c, "submit", m.GetApplicationId().Value().String(), err, "name", m.GetApplicationName(), "queue", m.GetQueue())
	}()
	user, _, err := s.placeable(ctx, c)
	if err != nil {
		return nil, err
	}
	submission, err := readSubmission(m, user)
	if err != nil {
		return nil, err
	}
	return &yarnpb.SubmitApplicationResponse{}, s.renewer.submit(ctx, submission, m)
}

func (s *clientService) kill(ctx context.Context, c Caller, r *yarnpb.KillApplicationRequest) (*yarnpb.KillApplicationResponse, error) {
	return &yarnpb.KillApplicationResponse{IsKillCompleted: new(true)}, s.guard.kill(ctx, c, r.GetApplicationId().Value(), r.GetDiagnostics())
}

func (s *clientService) report(ctx context.Context, c Caller, r *yarnpb.GetApplicationReportRequest) (*yarnpb.GetApplicationReportResponse, error) {
	app, err := s.guard.viewable(ctx, c, r.GetApplicationId().Value())
	if err != nil {
		return nil, err
	}
	report := s.reporter(c)(app)
	// By default a Java master obeys whoever it admits, so mere viewers get no token for it.
	if app.Attempt.State == core.AttemptRunning && s.guard.rightsOf(ctx, c)(app.Submission) == toModify {
		report.ClientToAmToken = s.tokens.secret.IssueToMaster(app.Attempt.ID, c.User).Proto()
	}
	return &yarnpb.GetApplicationReportResponse{ApplicationReport: report}, nil
}

func (s *clientService) awaitReport(ctx context.Context, c Caller, r *yarnpb.AwaitReportRequest) (*yarnpb.AwaitReportResponse, error) {
	id := r.GetApplicationId().Value()
	app, err := s.guard.viewable(ctx, c, id)
	if err != nil {
		return nil, err
	}
	s.state.await(ctx, waitLimit(r.GetMaxWaitMs()), func(c *core.Core) bool {
		app, err = c.Application(id)
		return err != nil || version(app) != r.GetKnownVersion()
	}, core.ReportChanged{App: id}, anyNodeMoved)
	if err == nil {
		_, err = s.guard.caller(ctx) // the token may have been revoked during the wait
	}
	if err != nil {
		return nil, err
	}
	return &yarnpb.AwaitReportResponse{Report: s.reporter(c)(app), Version: new(version(app)), Waits: sentences(app.Waits)}, nil
}

// version is a digest of what clients wait for. The waits follow from the whole
// cluster's state, so no counter could track them cheaply.
func version(app core.AppReport) int64 {
	digest := fnv.New64a()
	fmt.Fprint(digest, app.State, app.Queue, app.Attempt.ID, app.Attempt.Registration, app.Waits)
	return int64(digest.Sum64() & math.MaxInt64)
}

// reporter returns a function that words reports for a caller. Only an owner gets a master's token.
func (s *clientService) reporter(c Caller) func(core.AppReport) *yarnpb.ApplicationReport {
	capacity := get(s.state, (*core.Core).Capacity)
	return func(app core.AppReport) *yarnpb.ApplicationReport {
		report := appMessage(app, capacity)
		if s.web != "" { // Java's clients print this, often before the master has a page of its own
			report.TrackingUrl = new("http://" + s.web + "/#/apps/" + app.ID.String())
		}
		if app.Unmanaged && app.User == c.User && app.Attempt.State == core.AttemptLaunched {
			report.AmRmToken = s.tokens.master(app.Attempt.ID).Proto()
		}
		return report
	}
}
