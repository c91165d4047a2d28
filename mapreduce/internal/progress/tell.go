package progress

import (
	"fmt"
	"io"

	"github.com/bobbin/bobbin/internal/printable"
)

// Tell says one line about a job that has ended.
func Tell(out io.Writer, jobName, message string) {
	if wantsLogLines() {
		logRecord(out, "INFO", jobLogger, printable.OneLine(message))
	} else {
		_, _ = fmt.Fprintf(out, "%s: %s\n", jobName, printable.OneLine(message))
	}
}
