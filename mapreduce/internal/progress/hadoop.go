package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const jobLogger = "mapreduce.Job"

// logLines renders a job as Hadoop's client logs it, for the tools that parse
// that. To them, a line with no time stamp continues the record before it.
type logLines struct {
	out      io.Writer
	job      Job
	lastLine string
	lastTime time.Time
	failed   map[string]bool // attempts that have been reported
}

func wantsLogLines() bool { return os.Getenv(keys.ProgressVariable) == keys.HadoopProgress }

// Warn tells the user something that belongs to no one job.
func Warn(out io.Writer, message string) {
	if wantsLogLines() {
		logRecord(out, "WARN", "mapreduce.JobSubmitter", message)
	} else {
		_, _ = fmt.Fprintln(out, "warning:", message)
	}
}

func logRecord(out io.Writer, level, logger, message string) {
	_, _ = fmt.Fprintf(out, "%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, message)
}

func (l *logLines) info(format string, args ...any) {
	logRecord(l.out, "INFO", jobLogger, fmt.Sprintf(format, args...))
}

func (l *logLines) Submitted(job Job) {
	l.job, l.failed = job, map[string]bool{}
	logRecord(l.out, "INFO", "client.RMProxy", "Using "+job.Cluster)
	logRecord(l.out, "INFO", "impl.YarnClientImpl", "Submitted application "+job.ID.App().String())
	l.info("Running job: %s", job.ID)
}

func (l *logLines) Waiting(reason string) { l.info("Waiting: %s", reason) }

func (l *logLines) Noticed(notice string) { l.info("%s", notice) }

func (l *logLines) Advanced(maps, reduces task.Phase) {
	if time.Since(l.lastTime) >= lineInterval {
		l.percentages(int(100*maps.Score), int(100*reduces.Score))
	}
}

func (l *logLines) percentages(maps, reduces int) {
	if line := fmt.Sprintf(" map %d%% reduce %d%%", maps, reduces); line != l.lastLine {
		l.lastLine, l.lastTime = line, time.Now()
		l.info("%s", line)
	}
}

// AttemptFailed tells the whole story, since tools take it for the cause of the job's failure.
func (l *logLines) AttemptFailed(failure journal.Failure) {
	if attempt := failure.Attempt.String(); !l.failed[attempt] {
		l.failed[attempt] = true
		l.info("Task Id : %s, Status : FAILED\nError: %s", attempt, failure)
	}
}

func (l *logLines) Ended(summary *journal.Summary) {
	if summary == nil {
		return
	}
	if summary.State != journal.Succeeded {
		if summary.Failure != nil {
			l.AttemptFailed(*summary.Failure)
		}
		l.info("Job %s failed with state %s due to: %s", l.job.ID, summary.State, strings.TrimSpace(summary.Diagnostics))
		l.info("%s", summary.Counters)
		// The program's own error comes next, and must not pass for counters.
		logRecord(l.out, "ERROR", jobLogger, "Job not successful!")
		return
	}
	l.percentages(100, 100*min(summary.Reduces, 1))
	l.info("Job %s completed successfully", l.job.ID)
	l.info("%s", summary.Counters)
	if l.job.Output != "" {
		l.info("Output directory: %s", l.job.Output)
	}
}
