package logdirs

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/userdir"
)

// The logs of a container's launch script.
const (
	PrelaunchOut = "prelaunch.out"
	PrelaunchErr = "prelaunch.err"
)

var tailSize = conf.Size("yarn.nodemanager.container.stderr.tail.bytes", 4096,
	"How much of a failed container's standard error goes into its diagnostics.")

// maxTails bounds the log files that one container's diagnostics quote.
const maxTails = 3

// QuoteErrors quotes the end of the launch script's errors and of each log with stderr in its name, and Java's last error.
func (d *Dirs) QuoteErrors(dir string) string {
	size := tailSize.Get(d.Conf)
	entries, _ := userdir.ReadDir(dir, ".")
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return !entry.Type().IsRegular() || entry.Name() != PrelaunchErr && !strings.Contains(strings.ToLower(entry.Name()), "stderr")
	})
	var quotes strings.Builder
	for _, entry := range entries[:min(len(entries), maxTails)] {
		path := filepath.Join(dir, entry.Name())
		if text := crashReport(path, size); text != "" {
			fmt.Fprintf(&quotes, "\nFrom %s:\n%s", path, text)
		} else if text := tail(path, size); text != "" {
			fmt.Fprintf(&quotes, "\nThe end of %s:\n%s", path, text)
		}
	}
	path := filepath.Join(dir, javaLog)
	if text := lastJavaError(tail(path, crashReach), size); text != "" {
		fmt.Fprintf(&quotes, "\nFrom %s:\n%s", path, text)
	}
	return quotes.String()
}

// crashReach is how far from the end of a log a crash report may begin.
const crashReach = 1 << 20

// goCrash matches the first line of a Go program's crash report.
var goCrash = regexp.MustCompile(`(?m)^(panic|fatal error): `)

// crashReport returns the first size bytes of the Go crash report that ends a file, if that is
// longer. Its cause comes first, and the rest may list every goroutine.
func crashReport(path string, size int64) string {
	text := tail(path, crashReach)
	starts := goCrash.FindAllStringIndex(text, -1)
	if len(starts) == 0 {
		return ""
	}
	report := text[starts[len(starts)-1][0]:]
	if int64(len(report)) <= size || !strings.Contains(report[size:], ".go:") {
		return ""
	}
	return strings.ToValidUTF8(report[:size], "") + "\n..."
}

// tail returns up to size bytes from the end of a file in a container's log directory, as valid UTF-8.
func tail(path string, size int64) string {
	file, err := userdir.Open(filepath.Split(path))
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-size, io.SeekEnd) // in a shorter file this fails, and stays at the start
	text, _ := io.ReadAll(io.LimitReader(file, size))
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD")
}

// javaLog is where Hadoop's master says why it failed. Its standard error does not.
const javaLog = "syslog"

var (
	// javaError matches an entry of that log, with the lines that continue it.
	javaError  = regexp.MustCompile(`(?m)^\d{4}-\S+ \S+ (?:ERROR|FATAL) .*(?:\n[^\d\n].*)*`)
	stackFrame = regexp.MustCompile(`\n\t(?:at |\.\.\. ).*`)
)

// lastJavaError returns up to size bytes of a log's last error, with its causes and without their stacks.
func lastJavaError(log string, size int64) string {
	entries := javaError.FindAllString(log, -1)
	if len(entries) == 0 {
		return ""
	}
	entry := stackFrame.ReplaceAllString(entries[len(entries)-1], "")
	return strings.ToValidUTF8(entry[:min(int64(len(entry)), size)], "")
}
