package messages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/client"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// unknown is how YARN spells a host or URL that it does not have.
const unknown = "N/A"

// AppStates holds the state that YARN has for each of ours.
var AppStates = map[core.AppState]yarnpb.YarnApplicationState{
	core.AppAccepted:  yarnpb.YarnApplicationState_ACCEPTED,
	core.AppRunning:   yarnpb.YarnApplicationState_RUNNING,
	core.AppFinishing: yarnpb.YarnApplicationState_FINISHED,
	core.AppFinished:  yarnpb.YarnApplicationState_FINISHED,
	core.AppFailed:    yarnpb.YarnApplicationState_FAILED,
	core.AppKilled:    yarnpb.YarnApplicationState_KILLED,
}

var attemptStates = map[core.AttemptState]yarnpb.YarnApplicationAttemptState{
	core.AttemptScheduled: yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_SCHEDULED,
	core.AttemptAllocated: yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_ALLOCATED,
	core.AttemptLaunched:  yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_LAUNCHED,
	core.AttemptRunning:   yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_RUNNING,
	core.AttemptFinishing: yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_FINISHING,
	core.AttemptFinished:  yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_FINISHED,
	core.AttemptFailed:    yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_FAILED,
	core.AttemptKilled:    yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_KILLED,
}

// Selects applies a listing's filters. One that is absent or empty lets all pass.
func Selects(r *yarnpb.GetApplicationsRequest, user string, app core.AppReport) bool {
	anyOf := func(filter []string, matches func(string) bool) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, matches)
	}
	within := func(t, begin, end *int64) bool { return (begin == nil || *t >= *begin) && (end == nil || *t <= *end) }
	hasTag := func(wanted string) bool {
		return slices.ContainsFunc(app.Tags, func(tag string) bool { return strings.EqualFold(tag, wanted) })
	}
	return anyOf(r.GetApplicationTypes(), func(t string) bool { return strings.EqualFold(t, app.Type) }) &&
		anyOf(r.GetUsers(), func(u string) bool { return u == app.User }) &&
		anyOf(r.GetQueues(), func(q string) bool { return NamesQueue(q, app.Queue) }) &&
		anyOf(r.GetApplicationTags(), hasTag) &&
		(len(r.GetApplicationStates()) == 0 || slices.Contains(r.GetApplicationStates(), AppStates[app.State])) &&
		within(Time(app.Submitted), r.StartBegin, r.StartEnd) &&
		within(Time(app.Finished), r.FinishBegin, r.FinishEnd) &&
		(r.Name == nil || r.GetName() == app.Name) &&
		(r.GetScope() != yarnpb.ApplicationsRequestScope_OWN || app.User == user)
}

// Application reports on an application, in a cluster of some capacity.
func Application(app core.AppReport, capacity resource.Amount) *yarnpb.ApplicationReport {
	host, port, url := whereIs(app.Attempt)
	return &yarnpb.ApplicationReport{
		ApplicationId: yarnpb.FromApplication(app.ID), CurrentApplicationAttemptId: yarnpb.FromAttempt(app.Attempt.ID),
		User: &app.User, Queue: &app.Queue, Name: &app.Name, ApplicationType: &app.Type, ApplicationTags: app.Tags,
		Priority: yarnpb.FromPriority(app.Priority), UnmanagedApplication: &app.Unmanaged,
		Host: host, RpcPort: port, TrackingUrl: url, OriginalTrackingUrl: url,

		YarnApplicationState:   AppStates[app.State].Enum(),
		FinalApplicationStatus: yarnpb.FinalApplicationStatus(app.Outcome).Enum(),
		Diagnostics:            new(Diagnostics(app)),
		Progress:               &app.Attempt.Progress,
		AppResourceUsage:       usageMessage(app, capacity),
		LogAggregationStatus:   yarnpb.LogAggregationStatus_LOG_DISABLED.Enum(),

		SubmitTime: Time(app.Submitted), StartTime: Time(app.Submitted),
		LaunchTime: Time(app.Launched), FinishTime: Time(app.Finished),

		AppNodeLabelExpression: new("<Not set>"), AmNodeLabelExpression: new("<DEFAULT_PARTITION>"),
		AppTimeouts: []*yarnpb.AppTimeoutsMap{lifetimeMessage(app)},
	}
}

// Report is what a client that watches an application makes of [Application], for code within the ResourceManager's process.
func Report(app core.AppReport) client.Report {
	host, port, url := whereIs(app.Attempt)
	return client.Report{
		ID: app.ID, Attempt: app.Attempt.ID, User: app.User, Name: app.Name, Type: app.Type, Queue: app.Queue, Priority: app.Priority,
		State:       client.State(AppStates[app.State].String()),
		Outcome:     client.Outcome(strings.TrimPrefix(yarnpb.FinalApplicationStatus(app.Outcome).String(), "APP_")),
		Diagnostics: Diagnostics(app), Progress: app.Attempt.Progress, Started: app.Submitted, Finished: app.Finished,
		Host: *host, Port: int(*port), TrackingURL: *url, Waits: Sentences(app.Waits),
	}
}

// Diagnostics is all that Hadoop's clients see of the waits.
func Diagnostics(app core.AppReport) string {
	if app.State != core.AppAccepted {
		return app.Diagnostics
	}
	return strings.TrimSpace(app.Diagnostics + "\n" + strings.Join(Sentences(app.Waits), "\n"))
}

// Sentences words each wait.
func Sentences(waits []scheduler.Wait) []string { return each.Map(waits, scheduler.Wait.String) }

func whereIs(a core.AttemptReport) (host *string, port *int32, url *string) {
	if a.Host == "" {
		a.Host, a.Port = unknown, -1
	}
	return &a.Host, &a.Port, new(cmp.Or(a.TrackingURL, unknown))
}

func usageMessage(app core.AppReport, capacity resource.Amount) *yarnpb.ApplicationResourceUsageReport {
	byType := func(memory, vcores int64) []*yarnpb.StringLongMap {
		return []*yarnpb.StringLongMap{{Key: new("memory-mb"), Value: &memory}, {Key: new("vcores"), Value: &vcores}}
	}
	memory, vcores := int64(app.MBSeconds), int64(app.VCoreSeconds)
	percent := 100 * Share(app.Used, capacity)
	return &yarnpb.ApplicationResourceUsageReport{
		NumUsedContainers: new(int32(app.Containers)), NumReservedContainers: new(int32(0)),
		UsedResources: Resource(app.Used), NeededResources: Resource(app.Used), ReservedResources: Resource(resource.Amount{}),
		QueueUsagePercentage: &percent, ClusterUsagePercentage: &percent,
		MemorySeconds: &memory, VcoreSeconds: &vcores, ApplicationResourceUsageMap: byType(memory, vcores),
		PreemptedMemorySeconds: new(int64(0)), PreemptedVcoreSeconds: new(int64(0)), ApplicationPreemptedResourceUsageMap: byType(0, 0),
	}
}

// Share is the larger of the two fractions of whole that part takes.
func Share(part, whole resource.Amount) float32 {
	return max(float32(part.MemoryMB)/float32(max(whole.MemoryMB, 1)), float32(part.VCores)/float32(max(whole.VCores, 1)))
}

// Attempt reports on an attempt.
func Attempt(a core.AttemptReport) *yarnpb.ApplicationAttemptReport {
	host, port, url := whereIs(a)
	report := &yarnpb.ApplicationAttemptReport{
		ApplicationAttemptId: yarnpb.FromAttempt(a.ID), YarnApplicationAttemptState: attemptStates[a.State].Enum(),
		Host: host, RpcPort: port, TrackingUrl: url, OriginalTrackingUrl: url, Diagnostics: &a.Diagnostics,
		StartTime: Time(a.Started), FinishTime: Time(a.Finished),
	}
	if a.Master != (ids.Container{}) {
		report.AmContainerId = yarnpb.FromContainer(a.Master)
	}
	return report
}

// Container reports on a container that has not ended.
func Container(k core.Container) *yarnpb.ContainerReport {
	return &yarnpb.ContainerReport{
		ContainerId: yarnpb.FromContainer(k.ID), ContainerState: yarnpb.ContainerState_C_RUNNING.Enum(),
		NodeId: NodeID(k.Node), NodeHttpAddress: new("http://" + k.HTTPAddress), LogUrl: new(unknown),
		Resource: Resource(k.Size), Priority: yarnpb.FromPriority(k.Key.Priority),
		CreationTime: Time(k.Created), FinishTime: new(int64(0)), DiagnosticsInfo: new(""), ContainerExitStatus: new(core.ExitInvalid),
	}
}

// ExpiryLayout is how YARN writes the end of a lifetime.
const ExpiryLayout = "2006-01-02T15:04:05.000-0700"

func lifetimeMessage(app core.AppReport) *yarnpb.AppTimeoutsMap {
	kind, expires, remaining := yarnpb.ApplicationTimeoutType_APP_TIMEOUT_LIFETIME.Enum(), "UNLIMITED", int64(-1)
	if !app.Expires.IsZero() {
		expires, remaining = app.Expires.Format(ExpiryLayout), 0
		if app.Finished.IsZero() {
			remaining = max(int64(time.Until(app.Expires).Seconds()), 0)
		}
	}
	return &yarnpb.AppTimeoutsMap{
		ApplicationTimeoutType: kind,
		ApplicationTimeout:     &yarnpb.ApplicationTimeout{ApplicationTimeoutType: kind, ExpireTime: &expires, RemainingTime: &remaining},
	}
}
