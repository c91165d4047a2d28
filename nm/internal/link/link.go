// Package link is a node's side of its sessions with the ResourceManager, which package nodeapi describes.
//
// In a session three calls go on side by side: heartbeats, completions as they come, and a wait for orders.
package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/failover"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/health"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/nm/internal/usage"
)

const (
	ordersWait  = 20 * time.Second // for which the ResourceManager may hold a call
	callTimeout = ordersWait + 10*time.Second
	// heartbeatTimeout is short, since a heartbeat is how a node leaves a ResourceManager that hangs.
	heartbeatTimeout = 5 * time.Second
	leaveTimeout     = time.Second
)

// Node is what a link tells of, and acts on.
type Node struct {
	Host          string
	Port, WebPort int
	Capacity      *nodeapi.Resource
	Ledger        *ledger.Ledger
	Health        *health.Checker
	Monitor       *usage.Monitor
	// ClearUp is given each application that has ended, and must not block.
	ClearUp func(*ledger.Application)
	Log     *slog.Logger
}

func (n Node) address() string { return net.JoinHostPort(n.Host, strconv.Itoa(n.Port)) }

// Link is safe for concurrent use.
type Link struct {
	node     Node
	address  string // of every ResourceManager, for messages
	managers failover.Ring[*thriftrpc.Client]

	mu      sync.Mutex
	session *nodeapi.Registered // nil while the node is not registered
	err     error               // why the link has ended
	trouble error               // why the last call failed, if it did
	changed chan struct{}       // closed and replaced when session or err changes
	// delivered are the completions that a ResourceManager has, but would lose in a crash before their masters hear of them.
	delivered []*nodeapi.Completion
}

// New returns a link that has not yet connected.
func New(c *conf.Config, secret token.Secret, n Node) *Link {
	addresses := keys.RMAddresses(c, keys.RMTrackerAddress)
	l := &Link{node: n, address: strings.Join(addresses, " or "), changed: make(chan struct{})}
	for _, address := range addresses {
		l.managers.Members = append(l.managers.Members, thriftrpc.NewClient(thriftrpc.ClientOptions{
			Addr: address, Identity: n.address(), Keys: secret.Keys(nodeapi.KeyPurpose),
		}))
	}
	return l
}

// Run holds one session after another, until ctx ends or the node is refused.
func (l *Link) Run(ctx context.Context) error {
	for {
		err := l.holdSession(ctx)
		if resync, ok := errors.AsType[*nodeapi.Resync](err); ok {
			l.node.Log.Info("registering again", "reason", resync.Reason)
			l.update(func() { l.session = nil })
			continue
		}
		if refusal, ok := errors.AsType[*nodeapi.ShutDown](err); ok {
			err = fmt.Errorf("the ResourceManager at %s told this node to shut down: %s", l.address, refusal.Reason)
		} else if errors.Is(err, thriftrpc.ErrAuthentication) {
			err = fmt.Errorf("the ResourceManager at %s has another secret (%s): %w", l.address, keys.SecretFile.Name, err)
		}
		l.update(func() { l.err = err })
		return err
	}
}

func (l *Link) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	close(l.changed)
	l.changed = make(chan struct{})
}

// Check says why the node is out of touch with the ResourceManager, if it is.
func (l *Link) Check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session == nil || l.trouble != nil {
		return fmt.Errorf("not in touch with the ResourceManager at %s", l.address)
	}
	return nil
}

// AwaitSession returns the current session, as soon as there is one.
func (l *Link) AwaitSession(ctx context.Context) (*nodeapi.Registered, error) {
	for {
		l.mu.Lock()
		session, err, trouble, changed := l.session, l.err, l.trouble, l.changed
		l.mu.Unlock()
		if session != nil || err != nil {
			return session, err
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%s has not registered with the ResourceManager at %s: %w",
				l.node.address(), l.address, cmp.Or(trouble, ctx.Err()))
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (l *Link) holdSession(ctx context.Context) error {
	var registered *nodeapi.Registered
	err := l.call(ctx, func(ctx context.Context, rm nodeapi.NodeTracker) (err error) {
		r := &nodeapi.Registration{Host: l.node.Host, Port: int32(l.node.Port), HttpPort: int32(l.node.WebPort)}
		r.Capacity, r.Health = l.node.Capacity, l.node.Health.Current()
		l.node.Ledger.Describe(r)
		r.Applications = l.node.Ledger.Applications()
		fresh := r.Completed
		r.Completed = slices.Concat(l.kept(), fresh)
		if registered, err = rm.RegisterNode(ctx, r); err == nil {
			l.markDelivered(fresh)
		}
		return err
	})
	if err != nil {
		return err
	}
	l.update(func() { l.session = registered })
	l.node.Log.Info("registered", "rm", l.address, "rack", registered.Rack, "memoryMB", l.node.Capacity.MemoryMB, "vcores", l.node.Capacity.Vcores)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.sendHeartbeats(ctx, registered) })
	group.Go(func() error { return l.sendCompletions(ctx, registered.Session) })
	group.Go(func() error { return l.takeOrders(ctx, registered.Session) })
	return group.Wait()
}

// markDelivered follows the delivery of the ledger's oldest completions.
func (l *Link) markDelivered(completions []*nodeapi.Completion) {
	l.node.Ledger.Reported(len(completions))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delivered = append(l.delivered, completions...)
}

func (l *Link) kept() []*nodeapi.Completion {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.delivered)
}

// letGo drops the n oldest of the delivered completions, but for those still unheard.
func (l *Link) letGo(n int, unheard []string) {
	slices.Sort(unheard)
	l.mu.Lock()
	defer l.mu.Unlock()
	later := l.delivered[n:]
	l.delivered = slices.Concat(slices.DeleteFunc(l.delivered[:n], func(c *nodeapi.Completion) bool {
		_, keep := slices.BinarySearch(unheard, c.ID)
		return !keep
	}), later)
}

// call repeats a call until the active ResourceManager answers it.
func (l *Link) call(ctx context.Context, attempt func(context.Context, nodeapi.NodeTracker) error) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		err = l.managers.Try(func(conn *thriftrpc.Client) error {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			return attempt(ctx, nodeapi.NewNodeTrackerClient(conn))
		}, func(err error) bool { return !isAnswer(err) })
		if isAnswer(err) || ctx.Err() != nil {
			return none, backoff.Permanent(err)
		}
		l.note(err)
		return none, err
	}, backoff.WithBackOff(failover.Pauses()), backoff.WithMaxElapsedTime(0))
	return err
}

// isAnswer reports whether an error is a ResourceManager's last word.
func isAnswer(err error) bool {
	_, resync := errors.AsType[*nodeapi.Resync](err)
	_, shutDown := errors.AsType[*nodeapi.ShutDown](err)
	return resync || shutDown || errors.Is(err, thriftrpc.ErrAuthentication)
}

// note logs the start of an outage, and not each failure in it.
func (l *Link) note(trouble error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if trouble != nil && l.trouble == nil {
		l.node.Log.Warn("cannot reach the ResourceManager, and will keep trying", "rm", l.address, "error", trouble)
	}
	l.trouble = trouble
}

func (l *Link) sendHeartbeats(ctx context.Context, registered *nodeapi.Registered) error {
	ticks := time.Tick(time.Duration(registered.HeartbeatIntervalMillis) * time.Millisecond)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticks:
		case <-l.node.Health.Changed():
		}
		err := l.call(ctx, func(ctx context.Context, rm nodeapi.NodeTracker) error {
			beat := &nodeapi.Heartbeat{Health: l.node.Health.Current(), Applications: l.node.Ledger.Applications()}
			beat.ContainersUsage, beat.NodeUsage = l.node.Monitor.Usage()
			for _, c := range l.node.Ledger.Containers() {
				beat.Running = append(beat.Running, c.ID.String())
			}
			ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
			defer cancel()
			delivered := len(l.kept())
			unheard, err := rm.Heartbeat(ctx, registered.Session, beat)
			if err == nil {
				l.letGo(delivered, unheard)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (l *Link) sendCompletions(ctx context.Context, session *nodeapi.Session) error {
	for {
		if completions := l.node.Ledger.Unreported(); len(completions) > 0 {
			err := l.call(ctx, func(ctx context.Context, rm nodeapi.NodeTracker) error {
				return rm.Complete(ctx, session, completions)
			})
			if err != nil {
				return err
			}
			l.markDelivered(completions)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-l.node.Ledger.News():
		}
	}
}

func (l *Link) takeOrders(ctx context.Context, session *nodeapi.Session) error {
	for obeyed := int64(0); ; {
		var orders *nodeapi.Orders
		err := l.call(ctx, func(ctx context.Context, rm nodeapi.NodeTracker) (err error) {
			orders, err = rm.AwaitOrders(ctx, session, obeyed, ordersWait.Milliseconds())
			return err
		})
		if err != nil {
			return err
		}
		if err := l.node.obey(orders); err != nil {
			return fmt.Errorf("an order from the ResourceManager: %w", err)
		}
		obeyed = max(obeyed, orders.Through)
	}
}

func (n Node) obey(orders *nodeapi.Orders) error {
	for _, kill := range orders.Kills {
		id, err := ids.ParseContainer(kill.ID)
		if err != nil {
			return err
		}
		n.Ledger.Kill(id, ledger.Ending{Status: kill.ExitStatus, Diagnostics: kill.Diagnostics})
	}
	for _, text := range orders.FinishedApplications {
		id, err := ids.ParseApplication(text)
		if err != nil {
			return err
		}
		if app := n.Ledger.EndApplication(id); app != nil {
			n.ClearUp(app)
		}
	}
	return nil
}

// Leave says goodbye, after Run has returned. A ResourceManager that misses it expires the node.
func (l *Link) Leave(completions []*nodeapi.Completion) {
	for _, conn := range l.managers.Members {
		defer conn.Close()
	}
	if l.session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	rm := nodeapi.NewNodeTrackerClient(l.managers.Current())
	if len(completions) > 0 {
		_ = rm.Complete(ctx, l.session.Session, completions)
	}
	_ = rm.UnregisterNode(ctx, l.session.Session)
}
