package logdirs

import (
	"os"

	"github.com/bobbin/bobbin/internal/logs"
)

// punchHole leaves the disk as it is: on macOS a gap is hidden from readers, and freed with its log.
func punchHole(*os.File, logs.Span) error { return nil }
