package core

import (
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
	"github.com/bobbin/bobbin/rm/internal/store"
)

const (
	nodeExpiry    = 10 * time.Minute
	masterExpiry  = 5 * time.Minute
	startExpiry   = time.Minute
	reconnectWait = 5 * time.Second
	rejoinWait    = 15 * time.Second
)

var (
	slot    = resource.Amount{MemoryMB: 1024, VCores: 1}
	healthy = NodeStatus{Healthy: true}
)

// fixture is a core with a clock that moves only when told to.
type fixture struct {
	*Core
	t         require.TestingT
	clock     time.Time
	sessionOf map[string]Session
	responses map[ids.AppAttempt]int32
	settings  []string
	// disk is nil until the fixture's first restart.
	disk disk
}

// preempting is the settings of two equal queues, a and b, with preemption.
var preempting = []string{
	"yarn.resourcemanager.scheduler.monitor.enable", "true",
	"yarn.scheduler.capacity.root.queues", "a,b", "yarn.scheduler.capacity.user-limit-factor", "-1",
	"yarn.scheduler.capacity.root.a.capacity", "50", "yarn.scheduler.capacity.root.b.capacity", "50",
}

// plan takes keys and values in turn.
func (f *fixture) plan(settings ...string) *queues.Plan {
	c := conf.New()
	for pair := range slices.Chunk(settings, 2) {
		c.Set(pair[0], pair[1], "the test")
	}
	plan, err := queues.Read(c)
	require.NoError(f.t, err)
	return plan
}

// newFixture has one FIFO queue with no limit on masters, unless there are settings.
func newFixture(t require.TestingT, settings ...string) *fixture {
	if settings == nil {
		settings = []string{"yarn.resourcemanager.scheduler.class", "fifo", "yarn.scheduler.capacity.maximum-am-resource-percent", "-1"}
	}
	f := &fixture{t: t, settings: settings, clock: time.UnixMilli(1000), sessionOf: map[string]Session{}, responses: map[ids.AppAttempt]int32{}}
	f.renew(Config{
		MaxAttempts: 2, MaxEnded: 2, NodeExpiry: nodeExpiry, MasterExpiry: masterExpiry, StartExpiry: startExpiry,
		ReconnectWait: reconnectWait, RejoinWait: rejoinWait,
	})
	return f
}

func (f *fixture) renew(config Config) {
	f.Core = New(config, scheduler.New(scheduler.Limits{Maximum: slot.Times(100)}, f.plan(f.settings...)), func() time.Time { return f.clock })
}

// restart begins a term, with the host files of the last. Changes that were not flushed are lost.
func (f *fixture) restart() error {
	if f.disk == nil {
		f.disk = disk{}
	}
	lists := f.lists
	f.renew(f.config)
	f.SetHosts(lists, Drain{})
	err := f.Recover(f.disk.records())
	if err == nil {
		f.flush()
	}
	return err
}

func (f *fixture) flush() {
	if f.HasChanges() {
		batch := f.Changes()
		f.disk.write(batch.Records...)
		f.Stored(batch.Number)
	}
}

// disk is a store's records.
type disk map[string][]byte

func (d disk) write(records ...store.Record) {
	for _, r := range records {
		if d[r.Key] = r.Value; r.Value == nil {
			delete(d, r.Key)
		}
	}
}

func (d disk) records() (records []store.Record) {
	for key, value := range d {
		records = append(records, store.Record{Key: key, Value: value})
	}
	return records
}

func (f *fixture) pass(d time.Duration) {
	f.clock = f.clock.Add(d)
	f.Expire()
}

func registration(host string, slots int64) NodeRegistration {
	return NodeRegistration{NodeInfo: NodeInfo{ID: scheduler.NodeID{Host: host, Port: 1}, Rack: "/r", Capacity: slot.Times(slots)}, NodeStatus: healthy}
}

func (f *fixture) join(r NodeRegistration) (err error) {
	f.sessionOf[r.ID.Host], err = f.RegisterNode(r)
	return err
}

func ask(count int64) []scheduler.Request {
	return []scheduler.Request{{Place: scheduler.Anywhere, Size: slot, Count: count}}
}

func (f *fixture) submit(s Submission) ids.AppAttempt {
	s.ID, s.User = f.NewApplication(), "ann"
	if !s.Unmanaged {
		s.MasterAsk = ask(1)
	}
	require.NoError(f.t, f.Submit(s))
	return ids.AppAttempt{App: s.ID, Seq: 1}
}

func (f *fixture) allocate(id ids.AppAttempt, d Demand) (Allocation, error) {
	d.ResponseID = f.responses[id]
	a, err := f.Allocate(id, d)
	if err == nil {
		f.responses[id] = a.ResponseID
	}
	return a, err
}

func faultOf(err error) Fault {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Fault
	}
	return 0
}
