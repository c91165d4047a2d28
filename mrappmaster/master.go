package mrappmaster

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

type master struct {
	Options
	identity
	port    int
	sizes   [2]client.Resource // by pool
	server  *thriftrpc.Server
	journal *journal.Writer

	// ctx ends when this master gives up, and planning ends sooner if the job is killed.
	ctx, planning context.Context
	giveUp        context.CancelCauseFunc
	stopPlanning  context.CancelFunc
	chores        chan struct{} // holds a token for each call to the committer about a task
	goroutines    sync.WaitGroup

	cluster chan task.Cluster // for the planner
	legacy  journal.Legacy    // set before the core hears of it
	// unbound means that the journal does not bind a later master to this one's abort. It too is set before the core hears.
	unbound bool

	// These are closed in turn. A job has ended once summary is set, and is settled once no later master could end it otherwise.
	keyStored, registered, ended, settled chan struct{}

	mu         sync.Mutex
	job        *core.Job
	rm         resourceManager // nil until registered
	plan       task.Plan
	workers    map[ids.Container]*mailbox
	timer      *time.Timer
	wake       time.Time
	summary    *journal.Summary
	newFailure chan struct{} // closed and replaced at each failure
}

func newMaster(ctx context.Context, options Options, self identity, listener net.Listener) *master {
	m := &master{
		Options: options, identity: self,
		port:       listener.Addr().(*net.TCPAddr).Port,
		sizes:      poolSizes(options.Conf),
		chores:     make(chan struct{}, maxChores),
		cluster:    make(chan task.Cluster, 1),
		ended:      make(chan struct{}),
		keyStored:  make(chan struct{}),
		registered: make(chan struct{}),
		settled:    make(chan struct{}),
		job:        core.New(time.Now(), settingsOf(options.Conf, self.container.Attempt)),
		workers:    map[ids.Container]*mailbox{},
		newFailure: make(chan struct{}),
	}
	m.Log = cmp.Or(m.Log, slog.New(slog.DiscardHandler))
	if m.now == nil {
		m.now = time.Now
	}
	m.ctx, m.giveUp = context.WithCancelCause(ctx)
	m.planning, m.stopPlanning = context.WithCancel(m.ctx)
	m.timer = time.NewTimer(0)
	m.journal = journal.Journal{FS: m.FS, Dir: m.Dir}.NewWriter(m.ctx, journal.MasterStarted{
		Container: self.container, Host: self.host, Name: keys.JobName.Get(m.Conf), Queue: keys.Queue.Get(m.Conf),
		User: m.FS.User(), Submitted: self.submitted,
	})
	services := thrift.NewTMultiplexedProcessor()
	services.RegisterProcessor(taskapi.Service, taskapi.NewTasksProcessor(taskService{m}))
	services.RegisterProcessor(jobapi.Service, jobapi.NewJobProcessor(jobService{m}))
	m.server = thriftrpc.Serve(listener, services, thriftrpc.ServerOptions{Keys: self.key.of, Log: m.Log})
	return m
}

func (m *master) background(do func()) { m.goroutines.Go(do) }

// lead runs the job to its end.
func (m *master) lead(rm resourceManager) error {
	m.mu.Lock()
	m.rm = rm
	m.mu.Unlock()
	close(m.registered)
	m.background(m.followCluster)
	for {
		select {
		case <-m.timer.C:
			m.tick()
		case <-m.ctx.Done():
			return context.Cause(m.ctx)
		case <-m.ended:
			return m.finish()
		}
	}
}

func (m *master) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wake = time.Time{}
	m.apply(core.Tick{})
	maps, reduces := m.job.Progress()
	progress := maps.Score
	if reduces.Total > 0 {
		progress = (maps.Score + reduces.Score) / 2
	}
	m.rm.SetProgress(float32(progress))
}

var outcomes = map[journal.State]client.Outcome{
	journal.Succeeded: client.OutcomeSucceeded,
	journal.Failed:    client.OutcomeFailed,
	journal.Killed:    client.OutcomeKilled,
}

// finish makes the outcome known. The journal comes before the ResourceManager, since a client that
// missed the end reads it next. But only the ResourceManager can keep an unbound job from being run again.
func (m *master) finish() error {
	m.Log.Info("the job has ended", "state", m.summary.State, "diagnostics", m.summary.Diagnostics)
	if !m.unbound {
		m.announce()
		return m.unregister()
	}
	err := m.unregister()
	if err == nil {
		m.announce()
	}
	return err
}

// announce tells the clients and the journal.
func (m *master) announce() {
	close(m.settled)
	m.journal.Append(journal.Event{Time: m.summary.Times.Finished, Finished: m.summary})
	if err := m.journal.Close(); err != nil {
		m.Log.Error("the job's journal is incomplete", "error", err)
	}
}

func (m *master) unregister() error {
	diagnostics := m.summary.Diagnostics
	if m.summary.Failure != nil {
		diagnostics += "\n" + m.summary.Failure.String()
	}
	<-m.keyStored
	return because("telling the ResourceManager that the job has ended", m.rm.Finish(m.ctx, outcomes[m.summary.State], diagnostics))
}

func (m *master) close() {
	m.mu.Lock()
	m.giveUp(context.Canceled)
	m.mu.Unlock()
	_ = m.server.Close() // its error is about a listener that is no longer needed
	m.goroutines.Wait()
	_ = m.journal.Close() // announce has reported on it, unless this master gave up
}
