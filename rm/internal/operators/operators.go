// Package operators serves those who hold the cluster's secret: `bobbin rmadmin` and `bobbin token`.
package operators

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/thrift/adminapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/hosts"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

var drainTimeout = conf.Duration("yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs", time.Hour, time.Second,
	"How long a node that is decommissioned gracefully may stay, unless the command or the exclude file says. Negative is for ever.")

type service struct {
	state *monitor.Monitor
	guard *guard.Guard
	// conf is as it was at the start.
	conf *conf.Config
	log  *slog.Logger
	// refreshing keeps an older reading of the files from being applied after a newer one.
	refreshing sync.Mutex
}

// New returns the service of a ResourceManager that was started with c.
func New(c *conf.Config, state *monitor.Monitor, g *guard.Guard, log *slog.Logger) adminapi.Admin {
	return &service{state: state, guard: g, conf: c, log: log}
}

// conclude records the operator's call, and words its fault, if any, as a refusal.
func (s *service) conclude(ctx context.Context, action, target string, err error, details ...string) error {
	s.guard.Audit(guard.Caller{User: thriftrpc.Identity(ctx), From: thriftrpc.RemoteAddr(ctx).String()}, action, target, err, details...)
	if err != nil {
		return &adminapi.Refused{Reason: err.Error()}
	}
	return nil
}

// refresh reads with the site files as they are now.
func (s *service) refresh(ctx context.Context, target string, apply func(*conf.Config) error) error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	c, err := s.conf.Reload()
	if err == nil {
		err = c.Check()
	}
	if err == nil {
		err = apply(c)
	}
	return s.conclude(ctx, "refresh", target, err)
}

func (s *service) RefreshQueues(ctx context.Context) (*adminapi.QueuesRefreshed, error) {
	result := &adminapi.QueuesRefreshed{}
	return result, s.refresh(ctx, "queues", func(c *conf.Config) error {
		plan, err := queues.Read(c)
		if err != nil {
			return err
		}
		if s.state.Do(func(c *core.Core) { err = c.SetPlan(plan) }); err != nil {
			return err
		}
		plan.Log(s.log)
		result.Ignored = plan.Ignored
		result.Queues = each.Map(monitor.Get(s.state, (*core.Core).Queues).Subtree(), func(q scheduler.QueueInfo) string { return q.Path })
		return nil
	})
}

func (s *service) RefreshNodes(ctx context.Context, graceful bool, timeoutSeconds int32) (*adminapi.NodesRefreshed, error) {
	result := &adminapi.NodesRefreshed{}
	return result, s.refresh(ctx, "nodes", func(c *conf.Config) error {
		lists, err := hosts.Read(c)
		if err != nil {
			return err
		}
		drain := core.Drain{Graceful: graceful, Timeout: time.Duration(timeoutSeconds) * time.Second}
		if timeoutSeconds == 0 {
			drain.Timeout = drainTimeout.Get(c)
		}
		s.state.Do(func(c *core.Core) {
			result.Changes = each.Map(c.SetHosts(lists, drain), func(n core.NodeReport) *adminapi.NodeChange {
				return &adminapi.NodeChange{ID: n.ID.String(), State: string(n.State)}
			})
			result.Unmatched = c.Unmatched()
		})
		return nil
	})
}

func (s *service) AwaitDecommissioning(ctx context.Context, waitMillis int64) ([]string, error) {
	var left []scheduler.NodeID
	s.state.Await(ctx, monitor.WaitLimit(waitMillis), func(c *core.Core) bool {
		left = c.Draining()
		return len(left) == 0
	}, monitor.AnyNodeMoved)
	return each.Map(left, scheduler.NodeID.String), nil
}
