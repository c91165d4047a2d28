package mrappmaster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/mrappmaster/internal/worker"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

const loopback = "127.0.0.1"

var testApp = ids.Application{ClusterTime: 1, Seq: 1}

// testJob is a job whose masters run in this process, on a one-node cluster of goroutines.
type testJob struct {
	*testing.T
	options   Options
	runner    task.Runner
	room      int
	committer *testCommitter
	port      chan int // of each master, once registered
	onFinish  func() error
}

func newTestJob(t *testing.T, maps, reducers int, runner task.Runner) *testJob {
	c := conf.New()
	fs := hdfsclient.New(c, hdfsclient.Options{})
	t.Cleanup(func() { fs.Close() })
	plan := task.Plan{Reducers: reducers, Shared: []byte("shared")}
	for i := range maps {
		plan.Splits = append(plan.Splits, task.Split{Data: []byte{byte(i)}})
	}
	committer := &testCommitter{}
	return &testJob{T: t, runner: runner, room: 2, committer: committer, port: make(chan int, 4), options: Options{
		Conf: c, FS: fs, Dir: hdfsclient.LocalPath(t.TempDir()), Committer: committer,
		Planner: func(context.Context, task.Cluster) (task.Plan, error) { return plan, nil },
	}}
}

var testKey = jobKey("the job's key")

// runMaster returns once the master and all of its workers have.
func (j *testJob) runMaster(ctx context.Context, seq int32) (*testCluster, error) {
	attempt := ids.AppAttempt{App: testApp, Seq: seq}
	cluster := &testCluster{job: j, attempt: attempt, last: 1, held: map[ids.Container]bool{}, updates: make(chan client.Update, 1000)}
	cluster.updates <- client.Update{ClusterNodes: 1, Headroom: client.Resource{MemoryMB: int64(j.room) * 1024}}
	defer cluster.workers.Wait()
	return cluster, run(ctx, j.options, identity{container: ids.NewContainer(attempt, 0, 1), host: loopback, key: testKey},
		func(_ context.Context, port int) (resourceManager, error) {
			j.port <- port
			return cluster, nil
		})
}

// finish runs a master to the job's end, and returns what the journal says of it.
func (j *testJob) finish(seq int32) *journal.Summary {
	cluster, err := j.runMaster(j.Context(), seq)
	require.NoError(j, err)
	summary, err := j.journal().Summary(j.Context())
	require.NoError(j, err)
	assert.Equal(j, outcomes[summary.State], cluster.outcome)
	assert.Empty(j, cluster.held)
	return summary
}

func (j *testJob) journal() journal.Journal {
	return journal.Journal{FS: j.options.FS, Dir: j.options.Dir}
}

type testCluster struct {
	job     *testJob
	attempt ids.AppAttempt
	updates chan client.Update
	workers sync.WaitGroup
	outcome client.Outcome

	mu     sync.Mutex
	demand client.Demand
	held   map[ids.Container]bool
	last   int64
}

func (c *testCluster) Ask(demand client.Demand) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.demand = demand
	c.grant()
}

func (c *testCluster) Release(containers ...ids.Container) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, container := range containers {
		delete(c.held, container)
	}
}

func (c *testCluster) grant() {
	for ; c.demand.Count > 0 && len(c.held) < c.job.room; c.demand.Count-- {
		c.last++
		id := ids.NewContainer(c.attempt, 0, c.last)
		c.held[id] = true
		c.updates <- client.Update{Granted: []client.Container{
			{ID: id, Node: client.NodeID{Host: loopback, Port: 1}, Resource: c.demand.Resource, Priority: c.demand.Priority},
		}}
	}
}

func (c *testCluster) Start(_ context.Context, container client.Container, spec client.LaunchSpec) (map[string][]byte, error) {
	c.workers.Go(func() {
		master := worker.Master{Address: spec.Env[taskapi.AddressEnv], Container: container.ID.String(), Key: spec.Credentials.Secrets[taskapi.KeyName], Timeout: time.Minute}
		_ = worker.Serve(context.Background(), master, c.job.runner) // only its master ends it
		c.mu.Lock()
		defer c.mu.Unlock()
		c.grant()
	})
	return map[string][]byte{shuffleService: {0, 0, 1, 2}}, nil
}

func (c *testCluster) Finish(_ context.Context, outcome client.Outcome, _ string) error {
	if c.outcome = outcome; c.job.onFinish != nil {
		return c.job.onFinish()
	}
	return nil
}

func (c *testCluster) Updates() <-chan client.Update { return c.updates }
func (c *testCluster) Blacklist(...string)           {}
func (c *testCluster) SetProgress(float32)           {}
func (c *testCluster) Err() error                    { return nil }
func (c *testCluster) Close() error                  { return nil }

// testCommitter records its calls.
type testCommitter struct {
	onCommitJob, onAbortJob func() error

	mu    sync.Mutex
	calls []string
}

func (c *testCommitter) note(call string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, call)
	return nil
}

// take returns the calls since it was last called.
func (c *testCommitter) take() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := slices.Clone(c.calls)
	c.calls = nil
	return calls
}

func (c *testCommitter) SetupJob(context.Context) error     { return c.note("setup") }
func (c *testCommitter) ResumeCommit(context.Context) error { return c.note("resume") }

func (c *testCommitter) ResumeJob(_ context.Context, kept task.Kept) ([]ids.TaskAttempt, error) {
	return nil, c.note(fmt.Sprint("keep ", kept.Committed))
}

func (c *testCommitter) CommitTask(_ context.Context, id ids.TaskAttempt) error {
	return c.note("commit " + id.String())
}

func (c *testCommitter) AbortTask(_ context.Context, id ids.TaskAttempt) error {
	return c.note("abort " + id.String())
}

func (c *testCommitter) CommitJob(context.Context) error {
	if _ = c.note("commit"); c.onCommitJob != nil {
		return c.onCommitJob()
	}
	return nil
}

func (c *testCommitter) AbortJob(context.Context) error {
	if _ = c.note("abort"); c.onAbortJob != nil {
		return c.onAbortJob()
	}
	return nil
}
