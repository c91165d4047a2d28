package jobtracker_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/counters"
)

var runningJob = regexp.MustCompile(`INFO mapreduce.Job: Running job: (job_\d+_\d+)\n`)

func TestFinishedJob(t *testing.T) {
	cli := asUser(t)
	log := countsWords(t, cli, t.Name(), "-Dmapred.reduce.tasks=2", "-D", "mapred.job.name=old name")
	require.Regexp(t, runningJob, log)
	assert.NotContains(t, log, "WARN")
	id, mapred := runningJob.FindStringSubmatch(log)[1], shim(t, cli, "mapred")
	awaitIdle(t, cluster.Get(t), cli)

	// With no ResourceManager to remember the job, its journal does.
	forgetful := mapred
	forgetful.ConfDir = hdfs.Get(t).ConfDir
	for _, mapred := range []bobbin.CLI{mapred, forgetful} {
		status, _ := succeed(t, mapred, "job", "-status", id)
		assert.Contains(t, status, "Number of reduces: 2\nmap() completion: 1.0\nreduce() completion: 1.0\nJob state: SUCCEEDED\n")
		assert.Contains(t, status, "\t\tMap input records=1\n")
		words, _ := succeed(t, mapred, "job", "-counter", id, "org.apache.hadoop.mapred.Task$Counter", "MAP_OUTPUT_RECORDS")
		assert.Equal(t, "3\n", words)
		all, _ := succeed(t, mapred, "job", "-list", "all")
		assert.Regexp(t, id+`\t +old name\t +SUCCEEDED\t +\d{13}\t +alice\t`, all)
		running, _ := succeed(t, mapred, "job", "-list")
		assert.NotContains(t, running, id)
		assert.Equal(t, result{255, []byte("Could not kill the job " + id + ", as it has already succeeded.\n"), []byte{}},
			run(t, mapred, "job", "-kill", id))
		assert.Equal(t, result{255, []byte("Could not find job job_1_0001\n"), []byte{}}, run(t, mapred, "job", "-status", "job_1_0001"))
	}
}

func TestRunningJob(t *testing.T) {
	cli := asUser(t)
	old := shim(t, cli, "hadoop")
	submitter, err := hadoop.StartDaemon(old.Command(t.Context(), "jar", "hadoop-test-1.2.1.jar", "sleep", "-Dmapreduce.job.acl-view-job=bob", "-m", "2", "-r", "1", "-mt", "1", "-rt", "600000"),
		filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer submitter.Stop(time.Minute)
	require.NoError(t, submitter.AwaitLog(patiently(t), "Running job"))
	id := runningJob.FindStringSubmatch(submitter.Log())[1]

	var status struct {
		State         string
		Maps, Reduces struct{ Total, Done, Running int }
		Counters      map[string]map[string]int64
	}
	require.NoError(t, submitter.Await(patiently(t), "a running reducer, and the maps' counters", func() bool {
		text, _ := succeed(t, cli, "job", "--json", "-status", id)
		require.NoError(t, json.Unmarshal([]byte(text), &status))
		return status.Maps.Done == 2 && status.Reduces.Running == 1 && len(status.Counters[counters.TaskGroup]) > 0
	}))
	assert.Equal(t, "RUNNING", status.State)

	outsider, err := cluster.Get(t).As(t.Context(), "carol")
	require.NoError(t, err)
	hidden, _ := succeed(t, outsider, "job", "-list")
	assert.NotContains(t, hidden, id)
	assert.Contains(t, string(run(t, outsider, "job", "-history", id).Err), "access denied")

	viewer, err := cluster.Get(t).As(t.Context(), "bob")
	require.NoError(t, err)
	list, _ := succeed(t, viewer, "job", "-list")
	assert.Regexp(t, id+`\t.*RUNNING`, list)
	seen, _ := succeed(t, viewer, "job", "-status", id)
	assert.True(t, strings.HasSuffix(seen, "Counters not available.\n"), seen)
	assert.Contains(t, string(run(t, viewer, "job", "-history", id).Err), "for its owner alone")
	assert.NotZero(t, run(t, viewer, "job", "-kill", id).Status)

	killed, _ := succeed(t, old, "job", "-kill", id)
	assert.Equal(t, "Killed job "+id+"\n", killed)
	assert.Eventually(t, func() bool { return strings.Contains(submitter.Log(), "failed with state KILLED") }, patience, 20*time.Millisecond)
}
