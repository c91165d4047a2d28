package jobclient_test

import (
	"context"
	"encoding/json"
	"net"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm"
	"github.com/bobbin/bobbin/rm/client"
)

// submitted is a job on a real ResourceManager, whose master the test plays.
type submitted struct {
	*testing.T
	jobclient.Job
	ctx  context.Context
	conf *conf.Config

	reports chan *jobapi.Report
	kills   chan struct{}
}

func submit(t *testing.T) *submitted {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	c, secret := conf.New(), token.NewSecret()
	for _, key := range []string{keys.RMAddress.Name, keys.RMSchedulerAddress.Name, keys.RMTrackerAddress.Name} {
		c.Set(key, "127.0.0.1:0", "the test")
	}
	manager, err := rm.Start(ctx, rm.Options{Conf: c.Clone(), Secret: secret})
	require.NoError(t, err)
	t.Cleanup(func() { manager.Close() })
	keys.RMAddress.Set(c, manager.Addresses().Client)
	keys.RMSchedulerAddress.Set(c, manager.Addresses().Scheduler)

	user := secret.Issue(token.User{Name: "ada", Issued: time.Now()})
	submitter, err := client.New(c, client.Options{Token: &user})
	require.NoError(t, err)
	t.Cleanup(func() { submitter.Close() })
	app, _, err := submitter.NewApplication(ctx)
	require.NoError(t, err)
	require.NoError(t, submitter.Submit(ctx, client.Application{ID: app, Unmanaged: true}))
	return &submitted{T: t, ctx: ctx, conf: c, reports: make(chan *jobapi.Report, 2), kills: make(chan struct{}, 1), Job: jobclient.Job{
		ID: app.Job(), RM: submitter, FS: hdfsclient.New(c, hdfsclient.Options{}), Dir: hdfsclient.LocalPath(t.TempDir()), Key: jobclient.NewKey(),
	}}
}

func (s *submitted) startMaster() (*client.Master, *thriftrpc.Server) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s, err)
	services := thrift.NewTMultiplexedProcessor()
	services.RegisterProcessor(jobapi.Service, jobapi.NewJobProcessor(playedMaster{s: s}))
	server := thriftrpc.Serve(listener, services, thriftrpc.ServerOptions{Keys: func(string) [][]byte { return [][]byte{s.Key} }})
	s.Cleanup(func() { server.Close() })
	report, err := s.RM.Report(s.ctx, s.ID.App())
	require.NoError(s, err)
	master, err := client.Register(s.ctx, s.conf, client.Registration{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Token: report.MasterToken})
	require.NoError(s, err)
	s.Cleanup(func() { master.Close() })
	return master, server
}

// playedMaster has the calls that following and killing a job make.
type playedMaster struct {
	jobapi.Job
	s *submitted
}

func (m playedMaster) Watch(ctx context.Context, _ int32) (*jobapi.Report, error) {
	select {
	case report := <-m.s.reports:
		return report, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m playedMaster) Kill(context.Context) error {
	m.s.kills <- struct{}{}
	return nil
}

func (s *submitted) follow(show func(jobclient.Progress)) *journal.Summary {
	summary, err := jobclient.Follow(s.ctx, s.Job, show)
	require.NoError(s, err)
	return summary
}

func (s *submitted) success() *journal.Summary {
	return &journal.Summary{Job: s.ID, State: journal.Succeeded, Counters: counters.Values{"g": {"c": 7}}}
}

func (s *submitted) encode(value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(s, err)
	return data
}

func ignore(jobclient.Progress) {}

func TestTheEndComesStraightFromTheMaster(t *testing.T) {
	s := submit(t)
	s.startMaster()
	failure := journal.Failure{Attempt: ids.TaskAttempt{Task: ids.Task{Job: s.ID, Type: ids.Map}}, Message: "once"}
	s.reports <- &jobapi.Report{Maps: &jobapi.Phase{Total: 2, Running: 1}, Reduces: &jobapi.Phase{}, Failures: [][]byte{s.encode(failure)}}
	s.reports <- &jobapi.Report{Maps: &jobapi.Phase{Total: 2, Done: 2}, Reduces: &jobapi.Phase{}, Summary: s.encode(s.success())}
	var failures []journal.Failure
	var last jobclient.Progress
	assert.Equal(t, s.success(), s.follow(func(p jobclient.Progress) { failures, last = append(failures, p.Failures...), p }))
	assert.Equal(t, []journal.Failure{failure}, failures)
	assert.Equal(t, task.Phase{Total: 2, Done: 2}, last.Maps)
}

func TestAMasterThatExitsBetweenTwoCallsLeavesItsCounters(t *testing.T) {
	s := submit(t)
	master, server := s.startMaster()
	s.reports <- &jobapi.Report{Maps: &jobapi.Phase{Total: 1}, Reduces: &jobapi.Phase{}}
	exited := false
	assert.Equal(t, s.success(), s.follow(func(p jobclient.Progress) {
		if p.Maps.Total == 0 || exited {
			return
		}
		exited = true
		require.NoError(t, server.Close())
		w := journal.Journal{FS: s.FS, Dir: s.Dir}.NewWriter(s.ctx, journal.MasterStarted{Container: ids.NewContainer(master.Attempt, 0, 1)})
		w.Append(journal.Event{Finished: s.success()})
		require.NoError(t, w.Close())
		require.NoError(t, master.Finish(s.ctx, client.OutcomeSucceeded, ""))
	}))
}

func TestSuccessWithoutAJournalIsStillSuccess(t *testing.T) {
	s := submit(t)
	master, _ := s.startMaster()
	require.NoError(t, master.Finish(s.ctx, client.OutcomeSucceeded, ""))
	summary := s.follow(ignore)
	assert.Equal(t, journal.Succeeded, summary.State)
	assert.Contains(t, summary.Diagnostics, "counters are missing")
}

func TestAMasterIsLeftToKillItsJob(t *testing.T) {
	s := submit(t)
	s.startMaster()
	require.NoError(t, jobclient.Kill(s.ctx, s.Job))
	assert.Len(t, s.kills, 1)
	report, err := s.RM.Report(s.ctx, s.ID.App())
	require.NoError(t, err)
	assert.Equal(t, client.Running, report.State)
}

func TestAJobWhoseMasterDoesNotAnswerIsKilledAllTheSame(t *testing.T) {
	s := submit(t)
	_, server := s.startMaster()
	require.NoError(t, server.Close())
	require.NoError(t, jobclient.Kill(s.ctx, s.Job))
	assert.Equal(t, journal.Killed, s.follow(ignore).State)
}
