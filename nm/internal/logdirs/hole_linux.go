package logdirs

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/bobbin/bobbin/internal/logs"
)

func punchHole(file *os.File, gap logs.Span) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, gap.Start, gap.End-gap.Start)
}
