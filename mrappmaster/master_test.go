package mrappmaster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// shuffleAll is a Runner whose reducers wait to hear of every map.
func shuffleAll(ctx context.Context, a *task.Attempt) (task.Result, error) {
	if a.ID.Task.Type == ids.Map {
		a.Counters.Add(counters.MapInputRecords, 1)
		return task.Result{}, nil
	}
	for heard := map[int32]bool{}; len(heard) < a.Maps; {
		outputs, err := a.Shuffle.Next(ctx)
		if err != nil {
			return task.Result{}, err
		}
		for _, output := range outputs {
			heard[output.Attempt.Task.Index] = true
			a.Counters.Add(counters.ShuffledMaps, 1)
		}
	}
	a.Progress.SetFetched()
	return task.Result{}, nil
}

func untilStopped(ctx context.Context, _ *task.Attempt) (task.Result, error) {
	<-ctx.Done()
	return task.Result{}, ctx.Err()
}

func TestAJobRunsOnOneWorker(t *testing.T) {
	j := newTestJob(t, 3, 2, func(ctx context.Context, a *task.Attempt) (task.Result, error) {
		assert.Equal(t, "shared", string(a.Shared))
		assert.Equal(t, []int{1, 3, 2, 1024}, []int{int(a.MasterAttempt), a.Maps, a.Reducers, a.MemoryMB})
		if a.ID.Task.Type == ids.Map {
			assert.Equal(t, []byte{byte(a.ID.Task.Index)}, a.Split)
		} else {
			assert.Equal(t, testKey.shuffle(), a.Shuffle.Secret())
		}
		return shuffleAll(ctx, a)
	})
	j.room = 1
	summary := j.finish(1)
	assert.Equal(t, journal.Succeeded, summary.State)
	assert.EqualValues(t, 6, summary.Counters.Get(counters.ShuffledMaps))
	assert.ElementsMatch(t, []string{"setup", "commit attempt_1_0001_r_000000_0", "commit attempt_1_0001_r_000001_0", "commit"}, j.committer.take())
	assert.WithinRange(t, summary.Times.Fetched, summary.Times.MapsDone, summary.Times.ReducesDone)

	key, err := os.Stat(j.options.Dir.Join(jobapi.KeyFile).Path())
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), key.Mode())
}

func TestManyMaps(t *testing.T) {
	const maps = maxOutputs + 1 // so that the late reducer's news takes two replies
	j := newTestJob(t, maps, 3, shuffleAll)
	summary := j.finish(1)
	assert.EqualValues(t, maps, summary.Counters.Get(counters.MapInputRecords))
	assert.EqualValues(t, 3*maps, summary.Counters.Get(counters.ShuffledMaps))
}

func TestUnfetchableOutputIsMadeAgain(t *testing.T) {
	j := newTestJob(t, 1, 1, func(ctx context.Context, a *task.Attempt) (task.Result, error) {
		if a.ID.Task.Type == ids.Map {
			return task.Result{Digest: 1<<63 + uint64(a.ID.Seq)}, nil
		}
		outputs, err := a.Shuffle.Next(ctx)
		if err != nil || outputs[0].Attempt.Seq > 0 {
			return task.Result{}, err
		}
		assert.Equal(t, "127.0.0.1:258", outputs[0].Address)
		assert.NoError(t, a.Shuffle.Unfetchable(ctx, outputs[0], errors.New("bad checksum")))
		_, err = a.Shuffle.Next(ctx)
		assert.Error(t, err, "it must not hear of different records")
		return task.Result{}, err
	})
	assert.Equal(t, journal.Succeeded, j.finish(1).State)
	assert.Contains(t, j.committer.take(), "commit attempt_1_0001_r_000000_1")
}

func TestTheFirstFailureIsTheCause(t *testing.T) {
	j := newTestJob(t, 1, 1, func(_ context.Context, a *task.Attempt) (task.Result, error) {
		return task.Result{}, fmt.Errorf("try %d: %w", a.ID.Seq, &task.Failure{Message: "panic", Stack: "main.go:7", Input: "a.txt:12"})
	})
	summary := j.finish(1)
	assert.Equal(t, "task_1_0001_m_000000 failed 4 times", summary.Diagnostics)
	assert.Equal(t, "attempt_1_0001_m_000000_0 failed on 127.0.0.1: try 0: panic\ninput: a.txt:12\nmain.go:7", summary.Failure.String())
	assert.Equal(t, []string{"setup", "abort"}, j.committer.take())
}

func (j *testJob) dial(port int, identity string, key []byte, service string) *thriftrpc.Client {
	rpc := thriftrpc.NewClient(thriftrpc.ClientOptions{Addr: net.JoinHostPort(loopback, strconv.Itoa(port)), Identity: identity, Key: key, Service: service})
	j.Cleanup(func() { rpc.Close() })
	return rpc
}

func TestOnlyTheOwnerWatchesAndKills(t *testing.T) {
	j := newTestJob(t, 3, 0, func(ctx context.Context, a *task.Attempt) (task.Result, error) {
		if a.ID.Task.Index == 0 && a.ID.Seq == 0 {
			return task.Result{}, errors.New("once")
		}
		a.Progress.SetScore(0.75)
		return untilStopped(ctx, a)
	})
	finished := make(chan *journal.Summary)
	go func() { finished <- j.finish(1) }()
	port, ctx := <-j.port, t.Context()

	container := ids.NewContainer(ids.AppAttempt{App: testApp, Seq: 1}, 0, 2)
	assert.ErrorIs(t, jobapi.NewJobClient(j.dial(port, jobapi.Identity, []byte("wrong"), jobapi.Service)).Kill(ctx), thriftrpc.ErrAuthentication)
	assert.ErrorContains(t, jobapi.NewJobClient(j.dial(port, container.String(), testKey.worker(container), jobapi.Service)).Kill(ctx), errNotOwner.Error())
	_, err := taskapi.NewTasksClient(j.dial(port, jobapi.Identity, testKey, taskapi.Service)).AwaitOrders(ctx)
	assert.Error(t, err)

	owner := jobapi.NewJobClient(j.dial(port, jobapi.Identity, testKey, jobapi.Service))
	var failures [][]byte
	for report := (&jobapi.Report{Maps: &jobapi.Phase{}}); report.Maps.Score != 0.5; {
		report, err = owner.Watch(ctx, int32(len(failures)))
		require.NoError(t, err)
		failures = append(failures, report.Failures...)
	}
	require.Len(t, failures, 1)
	var failure journal.Failure
	require.NoError(t, json.Unmarshal(failures[0], &failure))
	assert.Equal(t, "once", failure.Message)

	require.NoError(t, owner.Kill(ctx))
	summary := <-finished
	assert.Equal(t, journal.Killed, summary.State)
	assert.EqualValues(t, 1, summary.Counters.Get(counters.FailedMaps))
	assert.EqualValues(t, 2, summary.Counters.Get(counters.KilledMaps))
}

func TestANewMasterCompletesTheCommit(t *testing.T) {
	ctx, die := context.WithCancel(t.Context())
	j := newTestJob(t, 2, 1, shuffleAll)
	j.committer.onCommitJob = func() error {
		die()
		return context.Canceled
	}
	_, err := j.runMaster(ctx, 1)
	require.Error(t, err)
	assert.NotContains(t, j.committer.take(), "abort")

	summary := j.finish(2)
	assert.Equal(t, journal.Succeeded, summary.State)
	assert.EqualValues(t, 2, summary.Counters.Get(counters.MapInputRecords))
	assert.Equal(t, []string{"resume"}, j.committer.take())

	// The second master might have died before it told the ResourceManager.
	assert.Equal(t, summary.Counters, j.finish(3).Counters)
	assert.Empty(t, j.committer.take())
}

func TestAMasterThatWasReplacedEndsNothing(t *testing.T) {
	for name, result := range map[string]error{"commit": nil, "abort": &task.Failure{Permanent: true}} {
		t.Run(name, func(t *testing.T) {
			started, replaced, gaveUp := make(chan struct{}), make(chan struct{}), make(chan error)
			j := newTestJob(t, 1, 0, func(_ context.Context, a *task.Attempt) (task.Result, error) {
				if a.MasterAttempt > 1 {
					return task.Result{}, nil
				}
				close(started)
				<-replaced
				return task.Result{}, result
			})
			go func() {
				_, err := j.runMaster(t.Context(), 1)
				gaveUp <- err
			}()
			<-started
			assert.Equal(t, journal.Succeeded, j.finish(2).State)
			j.committer.take()
			close(replaced)
			assert.ErrorIs(t, <-gaveUp, journal.ErrFenced)
			assert.NotContains(t, j.committer.take(), name)
		})
	}
}

func TestAMasterThatIsReplacedWhileItAbortsGivesNoOutcome(t *testing.T) {
	j := newTestJob(t, 1, 0, func(context.Context, *task.Attempt) (task.Result, error) {
		return task.Result{}, &task.Failure{Permanent: true}
	})
	j.committer.onAbortJob = func() error {
		next := j.journal().NewWriter(t.Context(), journal.MasterStarted{Container: ids.NewContainer(ids.AppAttempt{App: testApp, Seq: 2}, 0, 1)})
		_, err := next.TakeOver(t.Context())
		assert.NoError(t, errors.Join(err, next.Close()))
		return errors.New("the output is a later master's")
	}
	_, err := j.runMaster(t.Context(), 1)
	require.ErrorIs(t, err, journal.ErrFenced)
	_, err = j.journal().Summary(t.Context())
	assert.ErrorIs(t, err, journal.ErrUnfinished)
}

// Until a master has registered, a kill goes through the ResourceManager, and nobody may be there to clear up.
func TestAMasterThatNeverRegistersLeavesTheOutputAlone(t *testing.T) {
	j, errKilled := newTestJob(t, 1, 0, shuffleAll), errors.New("the application was killed")
	self := identity{container: ids.NewContainer(ids.AppAttempt{App: testApp, Seq: 1}, 0, 1), host: loopback, key: testKey}
	err := run(t.Context(), j.options, self, func(context.Context, int) (resourceManager, error) { return nil, errKilled })
	require.ErrorIs(t, err, errKilled)
	assert.Empty(t, j.committer.take())
}

// Had a client heard of the failure, the next master's success would make that untrue.
func TestAnAbortThatIsNotJournaledIsKeptQuietUntilTheClusterHasIt(t *testing.T) {
	j := newTestJob(t, 1, 0, shuffleAll)
	dir, away := j.options.Dir.Path(), j.options.Dir.Path()+".away"
	j.committer.onCommitJob = func() error {
		// With a file in its directory's place, the journal can record no decision.
		assert.NoError(t, errors.Join(os.Rename(dir, away), os.WriteFile(dir, nil, 0o600)))
		return errors.New("the file system is down")
	}
	j.committer.onAbortJob = func() error { return errors.Join(os.Remove(dir), os.Rename(away, dir)) }
	errDied := errors.New("the master died")
	j.onFinish = func() error {
		report, err := jobapi.NewJobClient(j.dial(<-j.port, jobapi.Identity, testKey, jobapi.Service)).Watch(t.Context(), 0)
		require.NoError(t, err)
		assert.False(t, report.IsSetSummary())
		return errDied
	}
	_, err := j.runMaster(t.Context(), 1)
	require.ErrorIs(t, err, errDied)
	_, err = j.journal().Summary(t.Context())
	assert.ErrorIs(t, err, journal.ErrUnfinished)

	j.onFinish = nil
	cluster, err := j.runMaster(t.Context(), 2)
	require.NoError(t, err)
	assert.Equal(t, client.OutcomeSucceeded, cluster.outcome)
}

func TestEstimate(t *testing.T) {
	size := client.Resource{MemoryMB: 1024, VCores: 1}
	node := client.Node{State: client.NodeRunning, Capacity: client.Resource{MemoryMB: 4096, VCores: 2}}
	for name, c := range map[string]struct {
		update client.Update
		want   task.Cluster
	}{
		"idle Bobbin": {client.Update{ClusterNodes: 2, Nodes: []client.Node{node, node}, Headroom: client.Resource{MemoryMB: 7680, VCores: 4}}, task.Cluster{Nodes: 2, Workers: 4}},
		"full Bobbin": {client.Update{ClusterNodes: 2, Nodes: []client.Node{node, node}}, task.Cluster{Nodes: 2, Workers: 3}},
		"idle Apache": {client.Update{ClusterNodes: 2, Headroom: client.Resource{MemoryMB: 7168, VCores: 1}}, task.Cluster{Nodes: 2, Workers: 7}},
		"full Apache": {client.Update{ClusterNodes: 2}, task.Cluster{Nodes: 2, Workers: 2}},
	} {
		assert.Equal(t, c.want, estimate(c.update, size), name)
	}
}

func TestPools(t *testing.T) {
	c := newTestJob(t, 0, 0, nil).options.Conf
	c.Set("mapreduce.reduce.memory.mb", "512", "test")
	assert.False(t, settingsOf(c, ids.AppAttempt{}).TwoPools)
	c.Set("mapreduce.reduce.cpu.vcores", "2", "test")
	assert.True(t, settingsOf(c, ids.AppAttempt{}).TwoPools)
	assert.Equal(t, client.Resource{MemoryMB: 1024, VCores: 2}, poolSizes(c)[core.ReducePool])
}

// stallProofClock keeps true time, but leaves out most of any long pause between two readings.
func stallProofClock() func() time.Time {
	const longestStep = 250 * time.Millisecond
	shown := time.Now()
	read := shown
	return func() time.Time {
		now := time.Now()
		shown, read = shown.Add(min(now.Sub(read), longestStep)), now
		return shown
	}
}

func TestTimeoutShowsWhereTheTaskIsStuck(t *testing.T) {
	job := newTestJob(t, 1, 0, untilStopped)
	job.options.now = stallProofClock() // the worker sends stacks after so many reports, and makes none in a stall
	taskTimeout.Set(job.options.Conf, 3*time.Second)
	mapAttempts.Set(job.options.Conf, 1)
	failure := job.finish(1).Failure
	require.NotNil(t, failure)
	assert.Contains(t, failure.Message, "mapreduce.task.timeout")
	assert.Regexp(t, `^\S+\.untilStopped\n\t\S+/master_test.go:\d+\n`, failure.Stack)
	assert.NotContains(t, failure.Stack, "reportUntil", "only the attempt's own goroutines")
}
