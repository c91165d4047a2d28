package progress

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

func TestHadoopsLogLines(t *testing.T) {
	t.Setenv(keys.ProgressVariable, keys.HadoopProgress)
	attempt, _ := ids.ParseTaskAttempt("attempt_1_0002_m_000000_0")
	failure := journal.Failure{Attempt: attempt, Host: "h", Message: "exit 3\nno such column"}
	const start = `INFO client.RMProxy: Using a cluster
INFO impl.YarnClientImpl: Submitted application application_1_0002
INFO mapreduce.Job: Running job: job_1_0002
INFO mapreduce.Job: Task Id : attempt_1_0002_m_000000_0, Status : FAILED
Error: attempt_1_0002_m_000000_0 failed on h: exit 3
no such column
INFO mapreduce.Job:  map 50% reduce 0%
`
	const tallies = "INFO mapreduce.Job: Counters: 1\n\tg\n\t\tc=1\n"
	for state, end := range map[journal.State]string{
		journal.Succeeded: "INFO mapreduce.Job:  map 100% reduce 100%\nINFO mapreduce.Job: Job job_1_0002 completed successfully\n" +
			tallies + "INFO mapreduce.Job: Output directory: hdfs://nn/out\n",
		journal.Failed: "INFO mapreduce.Job: Job job_1_0002 failed with state FAILED due to: a map failed\n" +
			tallies + "ERROR mapreduce.Job: Job not successful!\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			reporter := Start(RendererFor(&out), Job{ID: attempt.Task.Job, Cluster: "a cluster", Output: "hdfs://nn/out"})
			reporter.Update(jobclient.Progress{Maps: task.Phase{Total: 2, Score: 0.5}, Failures: []journal.Failure{failure}})
			reporter.End(&journal.Summary{
				State: state, Reduces: 1, Diagnostics: "a map failed", Failure: &failure, Counters: counters.Values{"g": {"c": 1}},
			})
			assert.Equal(t, start+end, regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} `).ReplaceAllString(out.String(), ""))
		})
	}
}
