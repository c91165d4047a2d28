package progress

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// lineInterval is the least time between two lines of progress.
const lineInterval = time.Second

// lines renders a job as plain lines, for logs and pipes.
type lines struct {
	out      io.Writer
	job      Job
	started  time.Time
	lastLine string
	lastTime time.Time
}

func (l *lines) Submitted(job Job) {
	l.job, l.started, l.lastTime = job, time.Now(), time.Now()
	if job.Rejoined {
		l.say("following %s on %s", job.ID, job.Cluster)
	} else {
		l.say("running as %s on %s", job.ID, job.Cluster)
	}
}

func (l *lines) Noticed(notice string) { l.say("%s", notice) }

func (l *lines) Waiting(reason string) { l.say("waiting: %s", reason) }

func (l *lines) Advanced(maps, reduces task.Phase) {
	line := "map " + describe(maps)
	if reduces.Total > 0 {
		line += ", reduce " + describe(reduces)
	}
	if line != l.lastLine && time.Since(l.lastTime) >= lineInterval {
		l.lastLine, l.lastTime = line, time.Now()
		l.say("%s", line)
	}
}

// AttemptFailed is brief, since the attempt may yet be made good. If the job
// fails, its error tells the whole story.
func (l *lines) AttemptFailed(failure journal.Failure) {
	firstLine, _, _ := strings.Cut(failure.Message, "\n")
	l.say("%s failed on %s: %s", failure.Attempt, failure.Host, firstLine)
}

func (l *lines) Ended(summary *journal.Summary) {
	if summary != nil && summary.State == journal.Succeeded {
		if locality := summary.Counters.Locality(); locality != "" {
			l.say("maps: %s", locality)
		}
		elapsed := time.Since(l.started)
		if l.job.Rejoined {
			elapsed = summary.Times.Elapsed()
		}
		l.say("succeeded in %s\n%s", elapsed.Round(time.Millisecond), summary.Counters)
	}
}

func (l *lines) say(format string, args ...any) {
	_, _ = fmt.Fprintf(l.out, "%s: %s\n", l.job.Name, fmt.Sprintf(format, args...))
}

func describe(phase task.Phase) string {
	return fmt.Sprintf("%d%% (%d of %d done, %d running)", int(100*phase.Score), phase.Done, phase.Total, phase.Running)
}
