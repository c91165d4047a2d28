package clients

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// placeable returns a caller as queues need to know it, and the plan in force. It looks up groups only if they matter.
func (s *service) placeable(ctx context.Context, c guard.Caller) (user access.User, plan *queues.Plan, err error) {
	user, plan = access.User{Name: c.User}, monitor.Get(s.state, (*core.Core).Plan)
	if plan.UsesGroups {
		user, err = s.guard.Users.Find(ctx, user.Name)
	}
	return user, plan, err
}

func (s *service) move(ctx context.Context, c guard.Caller, r *yarnpb.MoveApplicationAcrossQueuesRequest) (*yarnpb.MoveApplicationAcrossQueuesResponse, error) {
	id := r.GetApplicationId().Value()
	return &yarnpb.MoveApplicationAcrossQueuesResponse{}, s.guard.Change(ctx, c, "move", id, func() error {
		user, plan, err := s.placeable(ctx, c)
		if err != nil {
			return err
		}
		path, err := plan.Resolve(r.GetTargetQueue())
		if err == nil {
			err = plan.CheckEntry(user, path, c.Admin)
		}
		if err == nil {
			s.state.Do(func(c *core.Core) { err = c.Move(id, path) })
		}
		return err
	}, "queue", r.GetTargetQueue())
}

func (s *service) prioritize(ctx context.Context, c guard.Caller, r *yarnpb.UpdateApplicationPriorityRequest) (*yarnpb.UpdateApplicationPriorityResponse, error) {
	id, priority := r.GetApplicationId().Value(), r.GetApplicationPriority().GetPriority()
	err := s.guard.Change(ctx, c, "reprioritize", id, func() (err error) {
		s.state.Do(func(c *core.Core) { priority, err = c.SetPriority(id, priority) })
		return err
	}, "priority", fmt.Sprint(priority))
	return &yarnpb.UpdateApplicationPriorityResponse{ApplicationPriority: yarnpb.FromPriority(priority)}, err
}

func (s *service) waits(ctx context.Context, c guard.Caller, _ *yarnpb.GetWaitsRequest) (*yarnpb.GetWaitsResponse, error) {
	response := &yarnpb.GetWaitsResponse{}
	for _, app := range s.guard.Visible(ctx, c, monitor.Get(s.state, (*core.Core).Applications)) {
		for _, w := range app.Waits {
			m := &yarnpb.Wait{
				ApplicationId: yarnpb.FromApplication(app.ID), Queue: &app.Queue, Containers: &w.Count, Resource: messages.Resource(w.Size),
				Master: &w.Master, Cause: new(string(w.Cause)), Setting: &w.Setting, Text: new(w.String()),
			}
			if w.Node.Host != "" {
				m.NodeId = messages.NodeID(w.Node)
			}
			response.Waits = append(response.Waits, m)
		}
	}
	return response, nil
}

func (s *service) queue(ctx context.Context, c guard.Caller, r *yarnpb.GetQueueInfoRequest) (*yarnpb.GetQueueInfoResponse, error) {
	plan, all := monitor.Get(s.state, (*core.Core).Plan), monitor.Get(s.state, (*core.Core).Queues).Subtree()
	path, err := plan.Resolve(r.GetQueueName())
	if err != nil {
		return nil, err
	}
	byPath := map[string]scheduler.QueueInfo{}
	for _, q := range all {
		byPath[q.Path] = q
	}
	wanted, found := byPath[path]
	if !found {
		return &yarnpb.GetQueueInfoResponse{}, nil // as YARN says "no such queue"
	}
	apps := monitor.Get(s.state, (*core.Core).Applications)

	var describe func(q scheduler.QueueInfo, apps []core.AppReport, withChildren bool) *yarnpb.QueueInfo
	describe = func(q scheduler.QueueInfo, apps []core.AppReport, withChildren bool) *yarnpb.QueueInfo {
		apps = appsWithin(q, apps)
		parent := q
		if i := strings.LastIndex(q.Path, "."); i >= 0 {
			parent = byPath[q.Path[:i]]
		}
		info := messages.Queue(plan, q, parent, apps)
		if withChildren {
			info.ChildQueues = each.Map(q.Below, func(child scheduler.QueueInfo) *yarnpb.QueueInfo { return describe(child, apps, r.GetRecursive()) })
		}
		return info
	}
	info := describe(wanted, apps, r.GetIncludeChildQueues())
	if r.GetIncludeApplications() {
		live := slices.DeleteFunc(appsWithin(wanted, apps), func(app core.AppReport) bool { return !app.Finished.IsZero() })
		info.Applications = each.Map(s.guard.Visible(ctx, c, live), s.reporter(c))
	}
	return &yarnpb.GetQueueInfoResponse{QueueInfo: info}, nil
}

func appsWithin(q scheduler.QueueInfo, apps []core.AppReport) (within []core.AppReport) {
	for _, app := range apps {
		if strings.HasPrefix(app.Queue+".", q.Path+".") {
			within = append(within, app)
		}
	}
	return within
}

func (s *service) queueACLs(ctx context.Context, c guard.Caller, _ *yarnpb.GetQueueUserAclsInfoRequest) (*yarnpb.GetQueueUserAclsInfoResponse, error) {
	user, plan, err := s.placeable(ctx, c)
	all := monitor.Get(s.state, (*core.Core).Queues).Subtree()
	return &yarnpb.GetQueueUserAclsInfoResponse{QueueUserAcls: each.Map(all, func(q scheduler.QueueInfo) *yarnpb.QueueUserACLInfo {
		info := &yarnpb.QueueUserACLInfo{QueueName: &q.Path}
		submit, administer := plan.Rights(user, q.Path)
		if submit {
			info.UserAcls = append(info.UserAcls, yarnpb.QueueACL_QACL_SUBMIT_APPLICATIONS)
		}
		if administer || c.Admin {
			info.UserAcls = append(info.UserAcls, yarnpb.QueueACL_QACL_ADMINISTER_QUEUE)
		}
		return info
	})}, err
}
