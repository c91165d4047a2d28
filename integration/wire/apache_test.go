package wire

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/client"
)

// masterConf, in the environment, makes the test binary a master with that configuration directory.
const masterConf = "WIRE_TEST_MASTER_CONF"

var (
	apache = hadoop.SharedYARN(nil, hadoop.YARNOptions{})
	size   = client.Resource{MemoryMB: 1024, VCores: 1}
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(masterConf); dir != "" {
		if err := reportOwnLaunch(context.Background(), dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	hadoop.Main(m)
}

// reportOwnLaunch is a master that finishes with what its launch gave it.
func reportOwnLaunch(ctx context.Context, dir string) error {
	cfg, err := client.LoadConfig(dir)
	if err != nil {
		return err
	}
	master, err := client.Register(ctx, cfg, client.Registration{Host: "master.example", Port: 7})
	if err != nil {
		return err
	}
	defer master.Close()
	credentials, err := token.FromEnvironment()
	if err != nil {
		return err
	}
	return master.Finish(ctx, client.OutcomeSucceeded, fmt.Sprintf("%v has %s", master.Attempt, credentials.Secrets["key"]))
}

type submission struct {
	*client.Client
	cfg *client.Config
	id  client.ApplicationID
}

func submit(t *testing.T, app client.Application) submission {
	cfg, err := client.LoadConfig(apache.Get(t).ConfDir)
	require.NoError(t, err)
	rm, err := client.New(cfg, client.Options{User: "ann"})
	require.NoError(t, err)
	t.Cleanup(func() { _ = rm.Close() })
	var largest client.Resource
	app.ID, largest, err = rm.NewApplication(t.Context())
	require.NoError(t, err)
	require.GreaterOrEqual(t, largest.MemoryMB, size.MemoryMB)
	app.Name, app.Resource, app.MaxAttempts = t.Name(), size, 1
	require.NoError(t, rm.Submit(t.Context(), app))
	return submission{rm, cfg, app.ID}
}

// await returns the first report that is ready, or else the final one.
func (s submission) await(t *testing.T, ready func(client.Report) bool) client.Report {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var last client.Report
	for report, err := range s.Watch(ctx, s.id) {
		require.NoError(t, err, "after %+v", last)
		if last = report; ready != nil && ready(report) {
			break
		}
	}
	return last
}

func localFile(t *testing.T, path string) client.LocalResource {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return client.LocalResource{URL: "file://" + path, Size: info.Size(), ModTime: info.ModTime()}
}

func TestApacheLaunchesOurMaster(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	s := submit(t, client.Application{Type: "WIRE", Master: client.LaunchSpec{
		Command:     "./master 2>" + client.LogDir + "/stderr",
		Env:         map[string]string{masterConf: apache.Get(t).ConfDir},
		Files:       map[string]client.LocalResource{"master": localFile(t, self)},
		Credentials: client.Credentials{Secrets: map[string][]byte{"key": []byte("its secret")}},
	}})
	report := s.await(t, nil)
	require.Equal(t, client.Finished, report.State, report.Diagnostics)
	assert.Equal(t, client.OutcomeSucceeded, report.Outcome)
	assert.Equal(t, client.AttemptID{App: s.id, Seq: 1}.String()+" has its secret", report.Diagnostics)
	assert.Equal(t, []any{"ann", "WIRE", t.Name(), "master.example"}, []any{report.User, report.Type, report.Name, report.Host})
	assert.False(t, report.Finished.Before(report.Started))
}

// unmanaged registers a master that runs in the test itself.
func unmanaged(t *testing.T) (submission, *client.Master) {
	s := submit(t, client.Application{Unmanaged: true})
	report := s.await(t, func(r client.Report) bool { return r.MasterToken != nil })
	master, err := client.Register(t.Context(), s.cfg, client.Registration{Token: report.MasterToken})
	require.NoError(t, err)
	t.Cleanup(func() { _ = master.Close() })
	return s, master
}

// collect merges updates until there are enough grants and completions.
func collect(t *testing.T, master *client.Master, grants, completions int) (all client.Update) {
	for len(all.Granted) < grants || len(all.Completed) < completions {
		select {
		case update, open := <-master.Updates():
			require.True(t, open, master.Err())
			all.Granted = append(all.Granted, update.Granted...)
			all.Completed = append(all.Completed, update.Completed...)
		case <-time.After(time.Minute):
			require.Failf(t, "no update", "so far: %+v", all)
		}
	}
	return all
}

func TestOurMasterRunsContainersOnApache(t *testing.T) {
	s, master := unmanaged(t)
	ctx := t.Context()
	nodes, err := s.Nodes(ctx, client.NodeRunning)
	require.NoError(t, err)
	require.Len(t, nodes, 1)
	node := nodes[0]

	master.Ask(client.Demand{
		Priority: 20, Resource: size, Count: 3, Strict: true,
		Hosts: map[string]int{node.ID.Host: 3}, Racks: map[string]int{node.Rack: 3},
	})
	granted := collect(t, master, 3, 0).Granted
	require.Len(t, granted, 3)
	exits, sleeps, unused := granted[0], granted[1], granted[2]
	assert.Equal(t, []any{node.ID, size, int32(20)}, []any{exits.Node, exits.Resource, exits.Priority})

	_, err = master.Start(ctx, unused, client.LaunchSpec{Command: "true", ServiceData: map[string][]byte{"absent": {1}}})
	assert.ErrorContains(t, err, "absent does not exist")
	master.Release(unused.ID)

	script := filepath.Join(t.TempDir(), "100% odd?.sh")
	require.NoError(t, os.WriteFile(script, []byte("exit $STATUS"), 0o644))
	jobToken := client.Token{Identifier: []byte("job"), Password: []byte("key"), Kind: "mapreduce.job"}
	metadata, err := master.Start(ctx, exits, client.LaunchSpec{
		Command: "bash script", Env: map[string]string{"STATUS": "7"},
		Files:       map[string]client.LocalResource{"script": localFile(t, script)},
		ServiceData: map[string][]byte{"mapreduce_shuffle": jobToken.Marshal()},
	})
	require.NoError(t, err)
	assert.Len(t, metadata["mapreduce_shuffle"], 4)

	// Apache takes any signal that comes just before a launch for a kill, and gives the status 143.
	launched := filepath.Join(t.TempDir(), "launched")
	_, err = master.Start(ctx, sleeps, client.LaunchSpec{Command: "trap '' QUIT; touch " + launched + "; sleep 600"})
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.FileExists(c, launched) }, time.Minute, 10*time.Millisecond)
	status, err := master.Status(ctx, sleeps)
	require.NoError(t, err)
	assert.Equal(t, []any{sleeps.ID, false}, []any{status.ID, status.Done})
	require.NoError(t, master.Signal(ctx, sleeps, client.ThreadDump))
	require.NoError(t, master.Stop(ctx, sleeps))

	statuses := map[client.ContainerID]int32{}
	for _, status := range collect(t, master, 0, 3).Completed {
		statuses[status.ID] = status.ExitStatus
	}
	assert.Equal(t, map[client.ContainerID]int32{exits.ID: 7, sleeps.ID: client.ExitKilledByMaster, unused.ID: client.ExitAborted}, statuses)

	require.NoError(t, master.Finish(ctx, client.OutcomeFailed, "as planned"))
	report := s.await(t, nil)
	assert.Equal(t, []any{client.Finished, client.OutcomeFailed, "as planned"}, []any{report.State, report.Outcome, report.Diagnostics})
}

func drain(master *client.Master) error {
	for range master.Updates() { //nolint:revive // only the end matters
	}
	return master.Err()
}

func TestApachesRefusalsReachTheCaller(t *testing.T) {
	s, master := unmanaged(t)
	master.Ask(client.Demand{Resource: client.Resource{MemoryMB: master.MaxResource.MemoryMB + 1, VCores: 1}, Count: 1})
	assert.ErrorContains(t, drain(master), "greater than maximum allowed allocation")
	require.NoError(t, master.Finish(t.Context(), client.OutcomeFailed, ""))

	_, err := s.Report(t.Context(), client.ApplicationID{ClusterTime: 1, Seq: 1})
	assert.True(t, client.IsNotFound(err), err)
	assert.NotContains(t, err.Error(), "\tat ")

	report := submit(t, client.Application{Queue: "absent", Unmanaged: true}).await(t, nil)
	assert.Equal(t, client.Failed, report.State)
	assert.Contains(t, report.Diagnostics, "absent")
}

func TestKillEndsAnApplicationAndItsMasterOnApache(t *testing.T) {
	s, master := unmanaged(t)
	require.NoError(t, s.Kill(t.Context(), s.id, "no longer wanted"))
	report, err := s.Report(t.Context(), s.id)
	require.NoError(t, err)
	assert.Equal(t, client.Killed, report.State)
	assert.Contains(t, report.Diagnostics, "no longer wanted")

	// A heartbeat that Apache has already let in trips over the attempt's removal. Any later one is refused by name.
	if err := drain(master); !ipc.HasClass(err, "java.lang.NullPointerException") {
		assert.ErrorContains(t, err, master.Attempt.String())
	}
}
