package history_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// startStanding starts a cluster that stages on the local disk, under dir, and has room for one job.
func startStanding(t *testing.T) (me person, dir string) {
	hadoop.Require(t)
	cli, err := bobbin.NewCLI()
	hadoop.Check(t, err)
	me, dir = person{t, cli}, t.TempDir()
	daemon, err := hadoop.StartDaemon(cli.Command(context.Background(), "cluster", "--dir", dir, "-D", "yarn.nodemanager.resource.memory-mb=1536"),
		filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { daemon.Stop(time.Minute) })
	require.NoError(t, daemon.AwaitLog(me.patiently(), "The cluster is ready"))
	me.cli.ConfDir = filepath.Join(dir, "conf")
	return me, dir
}

func jobDir(t *testing.T, clusterDir, id string) string {
	dirs, err := filepath.Glob(filepath.Join(clusterDir, "staging/*/.bobbin/jobs", id))
	require.NoError(t, err)
	require.Len(t, dirs, 1)
	return dirs[0]
}

func TestAJobWhoseJournalCannotBeReadCanBeSteered(t *testing.T) {
	me, dir := startStanding(t)
	client, id := me.submit("sleep", "-m", "1", "-r", "0", "-mt", "600000")
	require.NoError(t, client.Await(me.patiently(), "the map", func() bool { return me.run("job", "-list-attempt-ids", id, "map", "running") != "" }))
	require.NoError(t, os.WriteFile(filepath.Join(jobDir(t, dir, id), "journal-1-9.jsonl"), []byte("damaged\n"), 0o600))
	_, err := me.try("job", "-history", id)
	require.Error(t, err)

	assert.Equal(t, "Changed job priority.\n", me.run("job", "-set-priority", id, "0"))
	assert.Equal(t, "Killed job "+id+"\n", me.run("job", "-kill", id))
}

func TestStandingCluster(t *testing.T) {
	me, dir := startStanding(t)
	_, first := me.submit("sleep", "-m", "1", "-r", "0", "-mt", "600000")
	b := me.open(first)
	b.WaitText(".phase", "1 running")

	_, second := me.submit("sleep", "-m", "1", "-r", "0", "-mt", "1")
	b.Eval(`location.hash = "#/jobs/`+second+`"`, nil)
	b.WaitText(".notice", "Waiting")
	b.WaitText(".empty", "master has not started")
	b.Screenshot("waiting")
	b.ClickText("header button", "Kill")
	b.ClickText("dialog button", "Kill")
	b.WaitText(".notice", "killed by")

	// On the local disk the ResourceManager reads with its own rights, so it follows no link.
	original := jobDir(t, dir, first)
	linked := filepath.Join(filepath.Dir(original), "job_1_0001")
	require.NoError(t, os.Mkdir(linked, 0o700))
	require.NoError(t, os.Symlink(filepath.Join(original, "job.xml"), filepath.Join(linked, "job.xml")))
	status, body := me.call(http.MethodGet, "/api/jobs/job_1_0001")
	assert.Equal(t, http.StatusInternalServerError, status)
	assert.Contains(t, body, "it is a link")
	for _, path := range []string{"/api/jobs/nonsense", "/api/jobs?user=..", "/api/jobs?before=x"} {
		status, _ := me.call(http.MethodGet, path)
		assert.Equal(t, http.StatusBadRequest, status, path)
	}
}
