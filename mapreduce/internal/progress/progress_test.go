package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// transcript returns what is printed, after the first line, while script runs on a fake clock.
func transcript(t *testing.T, script func(*Reporter)) string {
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		reporter := Start(RendererFor(&out), Job{ID: ids.Job{ClusterTime: 1, Seq: 2}, Name: "wc", Cluster: "a cluster"})
		script(reporter)
		reporter.End(nil)
		time.Sleep(time.Minute)
	})
	first, rest, _ := strings.Cut(out.String(), "\n")
	assert.Equal(t, "wc: running as job_1_0002 on a cluster", first)
	return rest
}

func TestShortWaitIsNotExplained(t *testing.T) {
	assert.Empty(t, transcript(t, func(r *Reporter) {
		r.Update(jobclient.Progress{Waiting: "no memory"})
		time.Sleep(patience - time.Millisecond)
		r.Update(jobclient.Progress{})
		r.Update(jobclient.Progress{Waiting: "no memory"})
		time.Sleep(patience - time.Millisecond)
	}))
}

func TestLongWaitIsExplainedOncePerReason(t *testing.T) {
	assert.Equal(t, "wc: waiting: no memory\nwc: waiting: no vcores\n", transcript(t, func(r *Reporter) {
		r.Update(jobclient.Progress{Waiting: "no nodes"})
		time.Sleep(time.Second)
		r.Update(jobclient.Progress{Waiting: "no memory"})
		time.Sleep(patience)
		r.Update(jobclient.Progress{Waiting: "no memory"})
		r.Update(jobclient.Progress{Waiting: "no vcores"})
	}))
}

func TestLinesComeAtMostOnceASecond(t *testing.T) {
	assert.Equal(t, "wc: map 50% (2 of 4 done, 0 running)\nwc: map 100% (4 of 4 done, 0 running)\n", transcript(t, func(r *Reporter) {
		for done := 1; done <= 4; done++ {
			time.Sleep(lineInterval / 2)
			r.Update(jobclient.Progress{Maps: task.Phase{Total: 4, Done: done, Score: float64(done) / 4}})
		}
	}))
}
