package rm

import (
	"errors"
	"fmt"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/hosts"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

var (
	maxAttempts = conf.Int("yarn.resourcemanager.am.max-attempts", 2,
		"How many masters of one application may fail. An application may ask for fewer. A master lost with its node does not count.")
	maxPriority = conf.Int("yarn.cluster.max-application-priority", 0,
		"The highest priority of an application. A higher one is lowered to it.")
	maxEnded = conf.Int("yarn.resourcemanager.max-completed-applications", 1000,
		"How many ended applications the ResourceManager remembers.")
	heartbeatInterval = conf.Duration("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", time.Second, time.Millisecond,
		"The time between a node's heartbeats. Scheduling does not wait for them.")
	nodeExpiry = conf.Duration("yarn.nm.liveness-monitor.expiry-interval-ms", 10*time.Minute, time.Millisecond,
		"How long a node may be silent before it and its containers count as lost.")
	reconnectWait = conf.Duration("bobbin.rm.node-reconnect-wait", 5*time.Second, time.Millisecond,
		"How long a node whose connection has broken may stay away before it and its containers count as lost. It is at least two heartbeats.")
	rejoinWait = conf.Duration("bobbin.rm.node-rejoin-wait", 15*time.Second, time.Millisecond,
		"How long a node may take to register after a restart or failover of the ResourceManager, before it and its containers count as lost.")
	masterExpiry = conf.Duration("yarn.am.liveness-monitor.expiry-interval-ms", 10*time.Minute, time.Millisecond,
		"How long a master may be silent before its attempt fails.")
)

type settings struct {
	core      core.Config
	limits    scheduler.Limits
	heartbeat time.Duration
	plan      *queues.Plan
	hosts     hosts.Lists
}

func readSettings(c *conf.Config) (settings, error) {
	if err := c.Check(); err != nil {
		return settings{}, err
	}
	limits, err := scheduler.ReadLimits(c)
	s := settings{
		core: core.Config{
			MaxAttempts: maxAttempts.Get(c), MaxPriority: int32(maxPriority.Get(c)), MaxEnded: maxEnded.Get(c),
			NodeExpiry: nodeExpiry.Get(c), MasterExpiry: masterExpiry.Get(c), StartExpiry: keys.ContainerStartExpiry.Get(c),
			ReconnectWait: max(reconnectWait.Get(c), 2*heartbeatInterval.Get(c)), RejoinWait: rejoinWait.Get(c),
		},
		limits:    limits,
		heartbeat: heartbeatInterval.Get(c),
	}
	var planErr, hostsErr error
	s.plan, planErr = queues.Read(c)
	s.hosts, hostsErr = hosts.Read(c)
	err = errors.Join(err, planErr, hostsErr, positive(c, maxAttempts), positive(c, maxEnded),
		positive(c, heartbeatInterval), positive(c, masterExpiry), positive(c, keys.ContainerStartExpiry), positive(c, rejoinWait))
	if s.core.NodeExpiry <= s.heartbeat {
		err = errors.Join(err, c.Invalid(nodeExpiry.Name, fmt.Errorf("it must exceed %s, which is %v", heartbeatInterval.Name, s.heartbeat)))
	}
	return s, err
}

func positive[T int | time.Duration](c *conf.Config, key conf.Key[T]) error {
	if key.Get(c) > 0 {
		return nil
	}
	return c.Invalid(key.Name, errors.New("it must be positive"))
}

// expiryInterval is short enough that nothing expires more than a tenth late.
func (s settings) expiryInterval() time.Duration {
	return max(min(s.core.NodeExpiry, s.core.MasterExpiry)/10, time.Millisecond)
}
