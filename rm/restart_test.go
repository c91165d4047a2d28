package rm_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm"
	"github.com/bobbin/bobbin/rm/client"
	"github.com/bobbin/bobbin/rm/durable"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// restartable is a cluster whose ResourceManager has a real store, with faults that the test can switch on.
type restartable struct {
	*cluster
	manager *rm.ResourceManager
	// failing makes writes fail. While deposed, the store is not held, though Lost has yet to say so.
	failing, deposed atomic.Bool
}

type faultyStore struct {
	store.Place
	store.Store
	of *restartable
}

func (s faultyStore) Acquire(ctx context.Context) (_ store.Store, err error) {
	s.Store, err = s.Place.Acquire(ctx)
	return s, err
}

func (s faultyStore) Held() bool { return !s.of.deposed.Load() }

func (s faultyStore) Write(ctx context.Context, records []store.Record) error {
	if s.of.failing.Load() {
		return errors.New("the disk is on fire")
	}
	return s.Store.Write(ctx, records)
}

func startRestartable(t *testing.T, settings ...string) *restartable {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cfg := configure(onLoopback(settings...), keys.RMStoreDir.Name, t.TempDir())
	for _, key := range []conf.Key[string]{keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress} {
		key.Set(cfg, hadoop.FreeAddr(hadoop.Localhost))
	}
	r := &restartable{cluster: &cluster{t: t, ctx: ctx, conf: cfg, secret: token.NewSecret()}}
	r.start()
	t.Cleanup(func() { r.manager.Close() })
	return r
}

func (r *restartable) start() {
	open := func(cfg *conf.Config, secret token.Secret, id string, log *slog.Logger) (store.Place, error) {
		place, err := durable.Open(cfg, secret, id, log)
		return faultyStore{Place: place, of: r}, err
	}
	var err error
	r.manager, err = rm.Start(r.ctx, rm.Options{Conf: r.conf.Clone(), Secret: r.secret, Store: open})
	require.NoError(r.t, err)
	r.Addresses = r.manager.Addresses()
}

func TestAMasterHearsOfEveryContainerAfterARestart(t *testing.T) {
	r := startRestartable(t)
	r.startNode("127.0.0.1")
	ann, dir := r.as("ann"), t.TempDir()
	master := r.startUnmanaged(ann)
	master.Ask(client.Demand{Resource: slot, Count: 4}) // one more than fits
	granted := r.gather(master, 3, 0).Granted
	runsOn, endsMeanwhile, neverStarted := granted[0], granted[1], granted[2]
	for _, k := range granted[:2] {
		gate := filepath.Join(dir, k.ID.String())
		_, err := master.Start(r.ctx, k, client.LaunchSpec{Command: "touch " + gate + ".runs; until [ -e " + gate + " ]; do sleep 0.02; done; exit 5"})
		require.NoError(t, err)
	}
	r.eventuallyFiles(dir+"/*.runs", 2) // until its exec, a supervisor would keep the ResourceManager's ports from the next
	end := func(k client.Container) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, k.ID.String()), nil, 0o644))
	}
	unsubmitted, _, err := ann.NewApplication(r.ctx)
	require.NoError(t, err)

	require.NoError(t, r.manager.Close())
	end(endsMeanwhile)
	r.start()

	update := r.gather(master, 1, 2)
	statuses := map[client.ContainerID]int32{}
	for _, status := range update.Completed {
		statuses[status.ID] = status.ExitStatus
	}
	assert.Equal(t, map[client.ContainerID]int32{endsMeanwhile.ID: 5, neverStarted.ID: client.ExitAborted}, statuses)
	assert.EqualValues(t, 1, update.Granted[0].ID.Epoch(), "the outstanding ask was sent again")

	end(runsOn)
	last := r.gather(master, 0, 1).Completed[0]
	assert.Equal(t, []any{runsOn.ID, int32(5)}, []any{last.ID, last.ExitStatus})
	assert.NoError(t, ann.Submit(r.ctx, client.Application{ID: unsubmitted, Unmanaged: true}), "an id from before is still good")

	require.NoError(t, master.Finish(r.ctx, client.OutcomeSucceeded, "well done"))
	require.NoError(t, r.manager.Close())
	r.start()
	report, err := ann.Report(r.ctx, master.Attempt.App)
	require.NoError(t, err)
	assert.Equal(t, []any{client.Finished, client.OutcomeSucceeded, "well done"}, []any{report.State, report.Outcome, report.Diagnostics})
}

func TestWhatIsNotStoredIsNotAcknowledged(t *testing.T) {
	r := startRestartable(t)
	ann := r.as("ann")
	id, _, err := ann.NewApplication(r.ctx)
	require.NoError(t, err)
	r.failing.Store(true)
	submitted := make(chan error, 1)
	go func() { submitted <- ann.Submit(r.ctx, client.Application{ID: id, Unmanaged: true}) }()

	<-r.manager.Done()
	require.ErrorContains(t, r.manager.Close(), "the disk is on fire")
	r.failing.Store(false)
	r.start()
	require.NoError(t, <-submitted)
	_, err = ann.Report(r.ctx, id)
	assert.NoError(t, err, "the client must have sent it again")
}

func TestADeposedResourceManagerAnswersNothing(t *testing.T) {
	r := startRestartable(t)
	ann := r.as("ann")
	id := r.submit(ann, client.Application{Unmanaged: true})
	r.deposed.Store(true)
	id.Seq++ // which its successor may know
	ctx, cancel := context.WithTimeout(r.ctx, 300*time.Millisecond)
	defer cancel()
	_, err := ann.Report(ctx, id)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestATermThatIsDeposedAsItBeginsDoesNotHang(t *testing.T) {
	r := startRestartable(t)
	require.NoError(t, r.manager.Close())
	r.deposed.Store(true)
	r.start()
	assert.NoError(t, r.manager.Close())
}

func TestASubmissionTooLargeToStoreIsRefused(t *testing.T) {
	c := startCluster(t)
	ann := c.as("ann")
	id, _, err := ann.NewApplication(c.ctx)
	require.NoError(t, err)
	master := client.LaunchSpec{Command: "true", ServiceData: map[string][]byte{"data": make([]byte, 8<<20)}}
	assert.ErrorContains(t, ann.Submit(c.ctx, client.Application{ID: id, Master: master, Resource: slot}), "the limit is 8388608")
}

func TestSettingsOfFailoverAreChecked(t *testing.T) {
	const prefix = "yarn.resourcemanager."
	pair := []string{prefix + "ha.rm-ids", "a,b", prefix + "hostname.a", "127.0.0.1", prefix + "hostname.b", "127.0.0.2"}
	for want, settings := range map[string][]string{
		"at least two":                          {prefix + "ha.rm-ids", "a"},
		"set yarn.resourcemanager.hostname.b":   {prefix + "ha.rm-ids", "a,b", prefix + "hostname.a", "127.0.0.1"},
		"-D yarn.resourcemanager.ha.id=ID":      pair,
		"is not in yarn.resourcemanager.ha.rm-": append([]string{prefix + "ha.id", "c"}, pair...),
		"hadoop.zk.address must name":           append([]string{prefix + "ha.id", "a"}, pair...),
	} {
		cfg := configure(onLoopback(settings...), keys.RMHighAvailability.Name, "true")
		_, err := rm.Start(t.Context(), rm.Options{Conf: cfg, Secret: token.NewSecret(), Store: durable.Open})
		assert.ErrorContains(t, err, want)
	}
}
