package nm

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/auxservice"
	"github.com/bobbin/bobbin/nm/internal/accounts"
	"github.com/bobbin/bobbin/nm/internal/cgroup"
	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/health"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/nm/internal/link"
	"github.com/bobbin/bobbin/nm/internal/localize"
	"github.com/bobbin/bobbin/nm/internal/logdirs"
	"github.com/bobbin/bobbin/nm/internal/state"
	"github.com/bobbin/bobbin/nm/internal/supervisor"
	"github.com/bobbin/bobbin/nm/internal/usage"
	"github.com/bobbin/bobbin/rm/client"
)

// Options are what a NodeManager starts from.
type Options struct {
	Conf   *conf.Config
	Secret token.Secret
	Log    *slog.Logger // nil discards
	// Services are the auxiliary services that yarn.nodemanager.aux-services may name.
	Services map[string]auxservice.Start
	// Owner is the user, if any, who started the node for their own use. Their containers
	// run as this process does, even if that is as root or under another name.
	Owner string
	// Transient says that the node serves one program, which stages its files on this machine.
	// It remembers nothing, leaves nothing but logs, and takes a staged binary on trust.
	Transient bool
	// Web adds routes to the node's HTTP port. Without it there is no such port, and logs cannot be fetched.
	Web func(*httpd.Server)
}

// NodeManager is a running node.
type NodeManager struct {
	conf     *conf.Config
	secret   token.Secret
	log      *slog.Logger
	host     string // as advertised
	bindHost string
	port     int
	webPort  int            // 0 for none
	ports    map[string]int // by listener

	transient          bool
	capacity           *nodeapi.Resource
	accounts           *accounts.Policy
	state              state.Store
	localDirs, logDirs *disks.Set
	cache              *localize.Cache
	cgroups            cgroup.Hierarchy
	services           map[string]auxservice.Service
	ledger             *ledger.Ledger
	logs               *logdirs.Dirs
	uploads            chan struct{} // has a value for each upload of logs in progress
	tally              struct{ clean, failed, unarchived atomic.Int64 }
	health             *health.Checker
	monitor            *usage.Monitor
	link               *link.Link
	server             *ipc.Server

	life       context.Context // ends when the node begins to stop
	cancel     context.CancelCauseFunc
	loops      sync.WaitGroup // run until cancel
	work       sync.WaitGroup // containers, and applications being removed
	closers    []func() error // undo the start, last first
	done       chan struct{}
	err, ended error // why it stopped by itself; what went wrong while stopping
}

var errClosed = errors.New("the NodeManager was closed")

// SuperviseIfAsked must be the first call in the main (or TestMain) of a program
// that starts a NodeManager, which runs that program again to supervise each
// container. In such a process it never returns.
func SuperviseIfAsked() { supervisor.RunIfAsked() }

// Start starts a node, which then registers in the background and keeps trying
// while the ResourceManager is down. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*NodeManager, error) {
	if !supervisor.Available() {
		return nil, errors.New("a program that starts a NodeManager must call nm.SuperviseIfAsked at the top of main")
	}
	if err := opts.Conf.Check(); err != nil {
		return nil, err
	}
	n := &NodeManager{
		conf: opts.Conf, secret: opts.Secret, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		transient: opts.Transient, ledger: ledger.New(opts.Conf), uploads: make(chan struct{}, parallelUploads), done: make(chan struct{}),
	}
	listener, err := n.open(ctx, opts)
	if err != nil {
		return nil, errors.Join(err, n.release())
	}
	n.server = n.newServer()
	n.server.Start(listener)

	life, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	n.life, n.cancel = life, cancel
	n.loops.Go(func() { cancel(n.link.Run(life)) })
	n.loops.Go(func() { n.secret.Follow(life, n.log) })
	n.loops.Go(func() {
		n.health.CheckScript(life)
		n.repeat(health.ScriptInterval.Get(n.conf), func() { n.health.CheckScript(life) })
	})
	n.repeat(health.DiskInterval.Get(n.conf), n.health.CheckDisks)
	n.repeat(usage.Interval.Get(n.conf), n.monitor.Sample)
	n.repeat(n.ledger.ForgetInterval(), n.tidy)
	n.repeat(trimInterval, n.trimLogs)
	context.AfterFunc(life, func() { n.shutDown(context.Cause(life)) })
	return n, nil
}

// open acquires all that the node needs, and notes in n.closers how to give it back.
func (n *NodeManager) open(ctx context.Context, opts Options) (_ net.Listener, err error) {
	if n.capacity, err = configuredCapacity(n.conf); err != nil {
		return nil, err
	}
	if n.accounts, err = accounts.New(ctx, n.conf, opts.Owner); err != nil {
		return nil, err
	}
	if n.cgroups, err = cgroup.Find(n.conf); err != nil {
		return nil, err
	}
	if err := n.openDirs(); err != nil {
		return nil, err
	}
	listener, err := n.listen()
	if err != nil {
		return nil, err
	}
	n.log = n.log.With("node", n.Address())
	n.log.Info("ready for containers", "whose", n.accounts.String())
	if dirs := n.cgroups.Dirs(); len(dirs) > 0 {
		n.log.Info("confining containers in cgroups", "dirs", dirs)
	}
	n.logs = &logdirs.Dirs{Conf: n.conf, Roots: n.logDirs.All(), Node: n.Address(), IsRunning: n.isRunning, Log: n.log}
	n.logs.Adopt(n.ledger.Live())
	n.cache = localize.NewCache(n.conf, n.host, n.localDirs, n.log)
	n.cache.SkipHashes = n.transient
	n.onClose(n.cache.Close)
	if n.health, err = health.NewChecker(n.conf, n.log, n.localDirs, n.logDirs); err != nil {
		return nil, err
	}
	if err := n.startServices(opts.Services); err != nil {
		return nil, err
	}
	n.monitor = usage.NewMonitor(n.conf, n.ledger, n.cgroups, n.log)
	var web net.Listener
	if opts.Web != nil {
		if web, n.webPort, err = n.listenFor("HTTP", keys.NMWebAddress); err != nil {
			return nil, err
		}
	}
	n.link = link.New(n.conf, n.secret, link.Node{
		Host: n.host, Port: n.port, WebPort: n.webPort, Capacity: n.capacity, Ledger: n.ledger, Health: n.health, Monitor: n.monitor, Log: n.log,
		ClearUp: func(app *ledger.Application) { n.work.Go(func() { n.removeApplication(app) }) },
	})
	if web != nil {
		n.serveWeb(web, opts.Web)
	}
	return listener, nil
}

func (n *NodeManager) isRunning(id ids.Container) bool {
	running, _ := n.ledger.Find(id)
	return running != nil
}

// Address is the node's id: the host:port at which masters reach it.
func (n *NodeManager) Address() string { return net.JoinHostPort(n.host, strconv.Itoa(n.port)) }

// WaitRegistered returns once the ResourceManager knows the node.
func (n *NodeManager) WaitRegistered(ctx context.Context) error {
	_, err := n.link.AwaitSession(ctx)
	return err
}

// Done is closed when the node has stopped: by Close, or because the ResourceManager refused it.
func (n *NodeManager) Done() <-chan struct{} { return n.done }

// Err says, once Done is closed, why the node stopped. It is nil after Close.
func (n *NodeManager) Err() error {
	select {
	case <-n.done:
		return n.err
	default:
		return nil
	}
}

// Close ends every container and leaves the cluster. Logs stay, and so do the
// files of running applications, which the node's next run serves again.
func (n *NodeManager) Close() error {
	n.cancel(errClosed)
	<-n.done
	return n.ended
}

func (n *NodeManager) shutDown(cause error) {
	if !errors.Is(cause, errClosed) {
		n.err = cause
		n.log.Error("stopping", "error", cause)
	}
	n.loops.Wait()
	n.ended = n.server.Close()
	// Those that end from here on are left to count as lost with the node. Were
	// they reported, their room might be given out again in the node's last moment.
	completions := n.ledger.Unreported()
	n.ledger.StopAll(n.endedByShutdown())
	n.work.Wait()
	n.link.Leave(completions)
	n.ended = errors.Join(n.ended, n.release())
	close(n.done)
}

func (n *NodeManager) endedByShutdown() ledger.Ending {
	return ledger.Ending{Status: client.ExitAborted, Diagnostics: "The NodeManager on " + n.Address() + " shut down."}
}

// isDismissed reports, while the node stops, whether the ResourceManager has ordered it out of the cluster.
func (n *NodeManager) isDismissed() bool {
	return n.err != nil && !errors.Is(n.err, thriftrpc.ErrAuthentication)
}

func (n *NodeManager) onClose(undo func()) {
	n.closers = append(n.closers, func() error { undo(); return nil })
}

func (n *NodeManager) release() (err error) {
	for _, undo := range slices.Backward(n.closers) {
		err = errors.Join(err, undo())
	}
	return err
}

func (n *NodeManager) tidy() {
	n.ledger.Forget(time.Now())
	n.logs.Prune(time.Now())
}

// trimInterval is how long a log that has outgrown its limit may hold the disk.
const trimInterval = time.Second

func (n *NodeManager) trimLogs() {
	for _, c := range n.ledger.Containers() {
		n.logs.Trim(c.ID)
	}
}

// repeat calls do at each interval until the node stops. An interval that is not positive means never.
func (n *NodeManager) repeat(interval time.Duration, do func()) {
	n.loops.Go(func() {
		for ticks := time.Tick(interval); ; do() {
			select {
			case <-n.life.Done():
				return
			case <-ticks:
			}
		}
	})
}
