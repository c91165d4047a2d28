package history_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/mrappmaster/history"
)

// One job is watched from its start to its end, and steered meanwhile with Hadoop's commands.
func TestSkewedJob(t *testing.T) {
	alice, gate := userOf(t, cluster.Get(t), owner), filepath.Join(t.TempDir(), "gate")
	client, id := alice.submit(alice.streaming(skewed(), `keys=$(cut -f1 | uniq -c)
case $keys in *img*) echo reporter:status:at the gate >&2; until [ -e `+gate+` ]; do sleep 0.1; done; esac
echo "$keys"`, "-numReduceTasks", "3", "-D", "mapreduce.reduce.speculative=false", "-D", "db.password=hunter2")...)

	b := alice.open(id)
	b.WaitText("h1", markup)
	b.WaitText(".phase", "2 of 3")
	b.WaitText(".keys tr", markup+"\n\t9,000") // of a reducer that still runs
	b.WaitText("tr", "at the gate")
	b.Screenshot("running")

	mapred := alice.through("mapred")
	held := func(try string) (attempt string) {
		require.NoError(t, client.Await(alice.patiently(), "attempt "+try, func() bool {
			attempt = strings.TrimSpace(mapred.run("job", "-list-attempt-ids", id, "REDUCE", "running"))
			return strings.Count(attempt, "attempt_") == 1 && strings.HasSuffix(attempt, try)
		}))
		return attempt
	}
	first := held("_0")
	assert.Equal(t, "Killed task "+first+"\n", mapred.run("job", "-kill-task", first))
	second := held("_1")
	assert.Equal(t, "Killed task "+second+" by failing it\n", alice.through("hadoop").run("job", "-fail-task", second))
	refusal, err := mapred.try("job", "-kill-task", first)
	assert.EqualError(t, err, "exit status 255")
	assert.Contains(t, refusal, "Could not kill task "+first)
	changed, err := mapred.try("job", "-set-priority", id, "VERY_HIGH")
	require.NoError(t, err)
	assert.Contains(t, changed, "held to 4")
	assert.Contains(t, alice.run("application", "-status", strings.Replace(id, "job", "application", 1)), "Application Priority : 4")

	b.WaitText(".trouble", "it was failed by the job's owner")
	held("_2")
	b.WaitText("tr", "at the gate")
	require.NoError(t, client.Await(alice.patiently(), "the skew to cost enough for a hint", func() bool {
		var page history.Page
		require.NoError(t, json.Unmarshal([]byte(alice.run("job", "-history", id, "--json")), &page))
		held, slowest := page.Attempts[len(page.Attempts)-1], time.Duration(page.Reduces.Spreads[0].Quantiles[5])*time.Millisecond
		return held.Fetched > 0 && page.Until.Since(held.Fetched)-slowest > max(history.LeastCost, page.Until.Since(page.Submitted)/5)
	}))
	require.NoError(t, os.WriteFile(gate, nil, 0o600))

	const finding = "The key “" + markup + "” has 9"
	b.WaitText("h1 + .badge", "Succeeded")
	b.WaitText(".hints", finding)
	require.NoError(t, client.AwaitLog(alice.patiently(), finding))
	requireOnlyText(t, b)
	assert.NotContains(t, b.Text("main"), "hunter2")
	assert.Regexp(t, `db.password\s+\S+\s+the command line`, b.Text("[aria-label=settings]"))

	b.ClickText(".hints button", "Show it")
	b.WaitText(".attempt h3", "try 3")
	b.Wait(`document.activeElement.matches(".timeline")`)
	b.Keys(kb.Escape + kb.ArrowRight)
	b.WaitText(".attempt h3", "map 0")
	b.Screenshot("skewed")

	told := mapred.run("job", "-history", "all", id)
	assert.Contains(t, told, finding)
	assert.Regexp(t, first+` +KILLED .* it was killed by the job's owner\n(.*\n)*.*`+second+` +FAILED`, told)
	file := filepath.Join(t.TempDir(), "history.json")
	assert.Empty(t, mapred.run("job", "-history", id, "-outfile", file, "-format", "json"))
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var page history.Page
	require.NoError(t, json.Unmarshal(text, &page))
	assert.Equal(t, []int{3, 1, 1}, []int{page.Reduces.Done, page.Reduces.Failed, page.Reduces.Killed})
	assert.NotContains(t, string(text), "hunter2")
}

func TestFailedJob(t *testing.T) {
	alice, report := userOf(t, cluster.Get(t), owner), filepath.Join(t.TempDir(), "report.html")
	log, err := alice.try(alice.streaming("a\n", "echo 'no column "+markup+"' >&2; exit 3", "-D", "mapreduce.reduce.maxattempts=2", "-report", report)...)
	require.Error(t, err)
	require.Regexp(t, jobID, log)

	b := alice.open(jobID.FindString(log))
	b.WaitText("header + .trouble", "no column "+markup)
	requireOnlyText(t, b)
	b.Screenshot("failed")
	b.ClickText(".trouble a", "Its logs")
	b.WaitText(".log", "no column")

	b.Go("file://" + report)
	b.WaitText("header + .trouble", "no column "+markup)
	requireOnlyText(t, b)
	assert.Empty(t, b.Text("a"), "a report links to nothing")
}

func TestKill(t *testing.T) {
	alice := userOf(t, cluster.Get(t), owner)
	client, id := alice.submit(alice.streaming("a\n", "sleep 600")...)
	b := alice.open(id)
	b.WaitText(".phase", "1 running")
	status, _ := userOf(t, cluster.Get(t), "bob").call(http.MethodPost, "/api/jobs/"+id+"/kill")
	assert.Equal(t, http.StatusForbidden, status)

	b.ClickText("header button", "Kill")
	b.ClickText("dialog button", "Kill")
	b.WaitText(".notice", "the job was killed by alice")
	require.NoError(t, client.AwaitLog(alice.patiently(), "was killed"))
	assert.NotContains(t, b.Text("header.heading"), "Kill\n")

	b.Eval(`location.hash = "#/jobs/job_1_0001"`, nil)
	b.WaitText("[role=alert]", "does not know job_1_0001")
}

// A new ResourceManager, with no state of the old one's, has the history of its jobs.
func TestHistoryOutlivesTheResourceManager(t *testing.T) {
	alice := userOf(t, cluster.Get(t), owner)
	client, id := alice.submit(alice.streaming("a\n", "sleep 600", "-D", "mapreduce.job.acl-view-job=carol")...)
	require.NoError(t, client.Await(alice.patiently(), "the reducer", func() bool {
		return alice.run("job", "-list-attempt-ids", id, "reduce", "running") != ""
	}))
	client.Signal(syscall.SIGINT)
	require.NoError(t, client.AwaitLog(alice.patiently(), "was killed"))
	// The master tells its client first, then the journal, and last the ResourceManager.
	require.NoError(t, cluster.Get(t).ResourceManager.Await(alice.patiently(), "the job's end", func() bool {
		return !strings.Contains(alice.run("job", "-list"), id)
	}))

	successor, err := startCluster(t.Context(), hadoop.Require(t))
	require.NoError(t, err)
	defer successor.Close()
	for _, c := range []struct {
		user       string
		page, list int
	}{{owner, 200, 200}, {"carol", 200, 403}, {"bob", 403, 403}} {
		for _, visitor := range []person{userOf(t, cluster.Get(t), c.user), userOf(t, successor, c.user)} {
			status, body := visitor.call(http.MethodGet, "/api/jobs/"+id)
			assert.Equal(t, c.page, status, "%s: %s", c.user, body)
			assert.Equal(t, c.page == 200, strings.Contains(body, "_m_000000_0"))
			status, body = visitor.call(http.MethodGet, "/api/jobs?user="+owner)
			assert.Equal(t, c.list, status, "%s: %s", c.user, body)
			assert.Equal(t, c.list == 200, strings.Contains(body, id))
		}
	}

	b := userOf(t, successor, owner).open(id)
	b.WaitText("h1 + .badge", "Killed")
	b.ClickText(".crumbs a", "Jobs")
	b.WaitText("tr", id)
	requireOnlyText(t, b)
	b.Screenshot("jobs")
}
