package engine

import (
	"syscall"
	"time"
)

// slackenTimers lets the process's timers fire half a millisecond late. Otherwise, in a worker that
// is busy with sockets, Go's monitor thread wakes some ten thousand times a second, for 3% of the CPU time.
func slackenTimers() {
	// A program that uses cgo is refused, and is only that much slower.
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(500*time.Microsecond), 0)
}
