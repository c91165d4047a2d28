package load

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/client"
)

const (
	// inFlight is how much room is on its way at once, whatever the cluster's size, so that latencies compare.
	inFlight = 10 * releasesPerTurn
	// nodesPerBeater nodes send their heartbeats over one connection.
	nodesPerBeater   = 250
	connectingAtOnce = 50
	// patience is how long the ResourceManager may owe a grant before the run fails.
	patience = time.Minute
)

// A crowd is a shape's nodes and masters, connected to a ResourceManager. One goroutine calls its methods.
type crowd struct {
	shape  clusterShape
	cfg    *conf.Config
	secret token.Secret

	ctx        context.Context
	fail       context.CancelCauseFunc
	running    sync.WaitGroup
	heartbeats atomic.Int64

	masters  []*holder
	next     int // whose turn it is
	arrivals chan arrival
}

type holder struct {
	*client.Master
	held []client.Container // oldest first
}

// An arrival is grants that reached a master together.
type arrival struct {
	to      *holder
	granted []client.Container
	at      time.Time
}

func newCrowd(ctx context.Context, shape clusterShape, cfg *conf.Config, secret token.Secret) *crowd {
	c := &crowd{shape: shape, cfg: cfg, secret: secret, arrivals: make(chan arrival, inFlight)}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	return c
}

func (c *crowd) close() {
	c.fail(nil)
	c.running.Wait()
}

// fill connects everyone, gives each master its share, and has each ask for more.
func (c *crowd) fill() error {
	nodes := make([]*Node, c.shape.Nodes)
	c.masters = make([]*holder, c.shape.applications())
	if err := c.sideBySide(len(nodes), func(i int) (err error) { nodes[i], err = c.joinNode(i); return err }); err != nil {
		return err
	}
	if err := c.sideBySide(len(c.masters), func(i int) (err error) { c.masters[i], err = c.startMaster(i); return err }); err != nil {
		return err
	}
	for free := len(nodes) * slotsPerNode; free > 0; {
		a, err := c.receive()
		if err != nil {
			return err
		}
		free -= len(a.granted)
	}
	for _, m := range c.masters {
		m.ask()
	}
	for some := range slices.Chunk(nodes, nodesPerBeater) {
		link := dialTracker(keys.RMTrackerAddress.Get(c.cfg), c.secret)
		c.running.Go(func() { c.fail(beat(c.ctx, link, some, func() { c.heartbeats.Add(1) })) })
	}
	return nil
}

// sideBySide calls connect with each number below count.
func (c *crowd) sideBySide(count int, connect func(i int) error) error {
	group, ctx := errgroup.WithContext(c.ctx)
	group.SetLimit(connectingAtOnce)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return connect(i) })
	}
	return cmp.Or(group.Wait(), context.Cause(c.ctx))
}

func (c *crowd) joinNode(i int) (*Node, error) {
	n, err := Join(c.ctx, keys.RMTrackerAddress.Get(c.cfg), c.secret, hostOf(i), nodeSize)
	if err == nil {
		c.running.Go(func() { c.fail(n.Serve(c.ctx)) })
	}
	return n, err
}

func (c *crowd) startMaster(app int) (*holder, error) {
	submitter, err := client.New(c.cfg, client.Options{Token: new(c.secret.Issue(token.User{Name: userOf(app), Issued: time.Now()}))})
	if err != nil {
		return nil, err
	}
	defer submitter.Close()
	master, err := StartMaster(c.ctx, c.cfg, submitter, queueOf(app))
	if err != nil {
		return nil, err
	}
	m := &holder{Master: master}
	context.AfterFunc(c.ctx, func() { m.Close() })
	c.running.Go(func() { c.forward(m) })
	m.ask()
	return m, nil
}

func (m *holder) ask() { m.Ask(client.Demand{Priority: 1, Resource: slot, Count: containersPerApp}) }

// forward passes on a master's grants until it is closed.
func (c *crowd) forward(m *holder) {
	for update := range m.Updates() {
		if len(update.Granted) > 0 {
			select {
			case c.arrivals <- arrival{m, update.Granted, time.Now()}:
			case <-c.ctx.Done():
			}
		}
	}
	c.fail(m.Err())
}

func (c *crowd) receive() (arrival, error) {
	select {
	case a := <-c.arrivals:
		a.to.held = append(a.to.held, a.granted...)
		return a, nil
	case <-time.After(patience):
		return arrival{}, errors.New("the ResourceManager leaves room idle while masters wait for it")
	case <-c.ctx.Done():
		return arrival{}, context.Cause(c.ctx)
	}
}

// churn has the masters take turns at releasing for a while, and returns each allocation's latency.
func (c *crowd) churn(length time.Duration) (latencies []time.Duration, err error) {
	// The cluster is full, so a grant on a host answers the oldest release there.
	releasedAt, owed := map[string][]time.Time{}, 0
	for end := time.Now().Add(length); ; {
		for owed+releasesPerTurn <= inFlight && time.Now().Before(end) {
			now := time.Now()
			for _, k := range c.takeTurn() {
				releasedAt[k.Node.Host] = append(releasedAt[k.Node.Host], now)
				owed++
			}
		}
		if owed == 0 {
			return latencies, nil
		}
		a, err := c.receive()
		if err != nil {
			return nil, err
		}
		for _, k := range a.granted {
			times := releasedAt[k.Node.Host]
			if len(times) == 0 {
				return nil, errors.New("the ResourceManager granted " + k.String() + ", which was full")
			}
			latencies, releasedAt[k.Node.Host] = append(latencies, a.at.Sub(times[0])), times[1:]
			owed--
		}
	}
}

// takeTurn has the next master release its oldest containers and renew its demand.
func (c *crowd) takeTurn() (released []client.Container) {
	m := c.masters[c.next]
	c.next = (c.next + 1) % len(c.masters)
	count := min(releasesPerTurn, len(m.held))
	released, m.held = m.held[:count], m.held[count:]
	ids := make([]client.ContainerID, count)
	for i, k := range released {
		ids[i] = k.ID
	}
	m.Release(ids...)
	m.ask()
	return released
}

// rest leaves only the heartbeats going for a while.
func (c *crowd) rest(length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}
