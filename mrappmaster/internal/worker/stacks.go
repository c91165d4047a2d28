package worker

import (
	"context"
	"regexp"
	"runtime/pprof"
	"strconv"
	"strings"
)

// firstStacksAt is after how many reports with no sign of life an attempt's stacks
// are first sent, for the master to show if it times out. The count then doubles,
// since taking them pauses the process.
const firstStacksAt = 4

// label marks the calling goroutine, and those that it starts, as the attempt's.
func (r *run) label(ctx context.Context) {
	pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("attempt", r.name)))
}

// stacksIfStalled returns the attempt's stacks when they are due, or else "".
func (r *run) stacksIfStalled(alive bool) string {
	if alive {
		r.quiet = 0
		return ""
	}
	if r.quiet++; r.quiet < firstStacksAt || r.quiet&(r.quiet-1) != 0 {
		return ""
	}
	return clip(r.stacks())
}

// profileFrame matches a function and its place in a goroutine profile.
var profileFrame = regexp.MustCompile(`(?m)^#\t0x\w+\t+(.+?)\+0x\w+\t+(.+)$`)

// stacks lists where the attempt's goroutines are, laid out as a panic's stack is.
func (r *run) stacks() string {
	var profile, text strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder takes everything
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if !strings.Contains(stack, strconv.Quote(r.name)) {
			continue
		}
		for _, frame := range profileFrame.FindAllStringSubmatch(stack, -1) {
			text.WriteString(frame[1] + "\n\t" + frame[2] + "\n")
		}
		text.WriteString("\n")
	}
	return text.String()
}
