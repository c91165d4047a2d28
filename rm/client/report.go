package client

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
)

// reportPoll is the pause between reports from Apache YARN.
const reportPoll = 50 * time.Millisecond

// State is the state of an application, as YARN spells it.
type State string

// The states of an application.
const (
	Created   State = "NEW"
	Saving    State = "NEW_SAVING"
	Submitted State = "SUBMITTED"
	Accepted  State = "ACCEPTED" // waiting for its master
	Running   State = "RUNNING"
	Finished  State = "FINISHED" // its master finished; the Outcome says how
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Final reports whether an application in this state has ended.
func (s State) Final() bool { return s == Finished || s == Failed || s == Killed }

// Outcome is how an application ended, as YARN spells it.
type Outcome string

// The outcomes.
const (
	OutcomeUndefined Outcome = "UNDEFINED"
	OutcomeSucceeded Outcome = "SUCCEEDED"
	OutcomeFailed    Outcome = "FAILED"
	OutcomeKilled    Outcome = "KILLED"
)

const outcomePrefix = "APP_"

// Report is what the ResourceManager knows of an application.
type Report struct {
	ID          ApplicationID
	Attempt     AttemptID // the latest
	User        string
	Name        string
	Type        string
	Queue       string
	Priority    int32
	State       State
	Outcome     Outcome
	Diagnostics string
	Progress    float32 // from 0 to 1
	Started     time.Time
	Finished    time.Time // zero until then

	// What the master registered. Port is not positive until it has.
	Host        string
	Port        int
	TrackingURL string

	// Waits says why the application or its containers wait. Only Watch on Bobbin fills it.
	Waits []string
	// MasterToken is set once an unmanaged application's master may register.
	MasterToken *Token
}

func reportFrom(m *yarnpb.ApplicationReport) Report {
	r := Report{
		ID: m.GetApplicationId().Value(), Attempt: m.GetCurrentApplicationAttemptId().Value(),
		User: m.GetUser(), Name: m.GetName(), Type: m.GetApplicationType(), Queue: m.GetQueue(), Priority: m.GetPriority().GetPriority(),
		State:       State(m.GetYarnApplicationState().String()),
		Outcome:     Outcome(strings.TrimPrefix(m.GetFinalApplicationStatus().String(), outcomePrefix)),
		Diagnostics: m.GetDiagnostics(), Progress: m.GetProgress(), Started: time.UnixMilli(m.GetStartTime()),
		Host: m.GetHost(), Port: int(m.GetRpcPort()), TrackingURL: m.GetOriginalTrackingUrl(),
	}
	if m.GetFinishTime() > 0 {
		r.Finished = time.UnixMilli(m.GetFinishTime())
	}
	if m.GetAmRmToken() != nil {
		r.MasterToken = new(token.FromProto(m.GetAmRmToken()))
	}
	return r
}

// Report returns an application's report.
func (c *Client) Report(ctx context.Context, id ApplicationID) (Report, error) {
	response, err := call(ctx, c.rm, yarnpb.GetApplicationReport, &yarnpb.GetApplicationReportRequest{ApplicationId: yarnpb.FromApplication(id)})
	if err != nil {
		return Report{}, err
	}
	return reportFrom(response.GetApplicationReport()), nil
}

// Watch yields an application's report now, and again when it has changed. It
// ends after a final state or an error. A change in Progress alone may be some seconds late.
func (c *Client) Watch(ctx context.Context, id ApplicationID) iter.Seq2[Report, error] {
	return func(yield func(Report, error) bool) {
		next := c.awaitReports(ctx, id)
		var last Report
		for !last.State.Final() {
			report, err := next()
			if ipc.IsUnserved(err) {
				next = c.pollReports(ctx, id)
				report, err = c.Report(ctx, id)
			}
			if err != nil {
				yield(Report{}, err)
				return
			}
			if !reflect.DeepEqual(report, last) && !yield(report, nil) {
				return
			}
			last = report
		}
	}
}

func (c *Client) awaitReports(ctx context.Context, id ApplicationID) func() (Report, error) {
	request := &yarnpb.AwaitReportRequest{ApplicationId: yarnpb.FromApplication(id), MaxWaitMs: new(maxWait.Milliseconds())}
	return func() (Report, error) {
		response, err := call(ctx, c.rm, yarnpb.AwaitReport, request)
		if err != nil {
			return Report{}, err
		}
		request.KnownVersion = new(response.GetVersion())
		report := reportFrom(response.GetReport())
		report.Waits = response.GetWaits()
		return report, nil
	}
}

func (c *Client) pollReports(ctx context.Context, id ApplicationID) func() (Report, error) {
	return func() (Report, error) {
		select {
		case <-time.After(reportPoll):
			return c.Report(ctx, id)
		case <-ctx.Done():
			return Report{}, ctx.Err()
		}
	}
}

// Filter chooses applications. An empty field allows any.
type Filter struct {
	Types  []string
	Tags   []string
	States []State
}

// Applications lists the applications that the ResourceManager remembers and the filter allows.
func (c *Client) Applications(ctx context.Context, filter Filter) ([]Report, error) {
	request := &yarnpb.GetApplicationsRequest{ApplicationTypes: filter.Types, ApplicationTags: filter.Tags}
	for _, state := range filter.States {
		number, ok := yarnpb.YarnApplicationState_value[string(state)]
		if !ok {
			return nil, fmt.Errorf("%q is not an application state", state)
		}
		request.ApplicationStates = append(request.ApplicationStates, yarnpb.YarnApplicationState(number))
	}
	response, err := call(ctx, c.rm, yarnpb.GetApplications, request)
	var reports []Report
	for _, app := range response.GetApplications() {
		reports = append(reports, reportFrom(app))
	}
	return reports, err
}
