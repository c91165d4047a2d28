package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/printable"
	"github.com/bobbin/bobbin/internal/seqfile"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// Table lays out jobs in the first six of Hadoop's columns.
func Table(list []history.Overview) string {
	const row = "%23s\t%40.40s\t%10s\t%14s\t%12s\t%12s\n"
	var text strings.Builder
	fmt.Fprintf(&text, "Total jobs:%d\n", len(list))
	fmt.Fprintf(&text, row, "JobId", "JobName", "State", "StartTime", "UserName", "Queue")
	for _, s := range list {
		fmt.Fprintf(&text, row, s.ID, printable.OneLine(s.Name), s.State, strconv.FormatInt(int64(s.Submitted), 10), s.User, printable.OneLine(s.Queue))
	}
	return text.String()
}

// String lays out a job as Hadoop does.
func (s Status) String() string {
	file, reason, tallies := "", s.Diagnostics, "Counters not available."
	if !s.Dir.IsZero() {
		file, tallies = s.Dir.Join(history.SettingsFile).String(), s.Counters.String()
	}
	if s.Failure != nil {
		reason += "\n" + s.Failure.String()
	}
	return fmt.Sprintf(`
Job: %s
Job File: %s
Job Tracking URL : %s
Uber job : false
Number of maps: %d
Number of reduces: %d
map() completion: %s
reduce() completion: %s
Job state: %s
retired: false
reason for failure: %s
%s
`, s.ID, file, printable.OneLine(s.TrackingURL), s.Maps.Total, s.Reduces.Total,
		seqfile.AppendJavaFloat(nil, s.Maps.Score, 32), seqfile.AppendJavaFloat(nil, s.Reduces.Score, 32), s.State, paragraphs(reason), tallies)
}

// oldGroups are Hadoop 1's names for the framework's groups of counters.
var oldGroups = map[string]string{
	"org.apache.hadoop.mapred.Task$Counter":          counters.TaskGroup,
	"org.apache.hadoop.mapred.JobInProgress$Counter": counters.JobGroup,
	"FileSystemCounters":                             counters.FileSystemGroup,
}

// Counter returns a counter's value, which is 0 if nothing was counted.
func (s Status) Counter(group, name string) (int64, error) {
	if s.Dir.IsZero() && s.State != history.Preparing {
		return 0, errors.New("counters are not available: they are in the job's journal, which only its owner can read")
	}
	return s.Counters[cmp.Or(oldGroups[group], group)][name], nil
}

// KillReport says, in Hadoop's words, what came of [Finder.Kill].
func KillReport(s Status, killed bool) string {
	switch {
	case killed:
		return fmt.Sprintf("Killed job %s\n", s.ID)
	case s.State == journal.Succeeded:
		return fmt.Sprintf("Could not kill the job %s, as it has already succeeded.\n", s.ID)
	case s.State == journal.Killed:
		return fmt.Sprintf("The job %s has already been killed.\n", s.ID)
	}
	return fmt.Sprintf("Could not mark the job %s as killed, as it has already failed.\n", s.ID)
}
