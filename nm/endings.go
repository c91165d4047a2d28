package nm

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/nm/internal/logdirs"
	"github.com/bobbin/bobbin/nm/internal/supervisor"
	"github.com/bobbin/bobbin/nm/internal/usage"
	"github.com/bobbin/bobbin/rm/client"
)

func (l *launch) failedToLaunch(s step, err error) ledger.Ending {
	if end, stopped := l.Stopped(); stopped {
		return end
	}
	l.node.log.Warn("cannot launch a container", "container", l.ID, "step", s.name, "error", err)
	status := int32(client.ExitInvalid)
	if errors.Is(err, errDisks) || errors.Is(err, syscall.ENOSPC) {
		// That status counts against nobody. If the node still took containers,
		// a file too large for its disk would be tried there for ever.
		if l.node.health.CheckDisks(); !l.node.health.Current().Healthy {
			status = client.ExitDisksFailed
		}
	}
	return ledger.Ending{Status: status, Diagnostics: fmt.Sprintf("%s on %s could not %s: %v", l.ID, l.node.Address(), s.name, err)}
}

// exited judges a container whose processes are gone. lost says that its supervisor went first.
func (l *launch) exited(exit supervisor.Exit, lost error) ledger.Ending {
	if end, stopped := l.Stopped(); stopped {
		return end
	}
	where := fmt.Sprintf("%s on %s", l.ID, l.node.Address())
	switch {
	case l.cgroup().OutOfMemory():
		return usage.OutOfMemory(l.Container)
	case lost != nil:
		return ledger.Ending{Status: client.ExitInvalid, Diagnostics: fmt.Sprintf("%s was killed: %v.%s", where, lost, l.node.logs.QuoteErrors(l.logDirs[0]))}
	case exit.Code == 0:
		return ledger.Ending{}
	}
	how := fmt.Sprintf("code %d", exit.Code)
	if name := unix.SignalName(syscall.Signal(exit.Code - 128)); name != "" {
		how += " (" + name + ")"
	}
	return ledger.Ending{Status: int32(exit.Code), Diagnostics: fmt.Sprintf("%s exited with %s.%s%s", where, how, l.fullDisks(), l.node.logs.QuoteErrors(l.logDirs[0]))}
}

// fullDisks names a cause that the container may have had no room to write down.
func (l *launch) fullDisks() (note string) {
	logRoot := filepath.Dir(filepath.Dir(l.logDirs[0]))
	for _, dir := range append([]string{logRoot}, l.localRoots...) {
		if disks.IsExhausted(dir) {
			note += fmt.Sprintf(" There is no space left on the disk of %s.", dir)
		}
	}
	return note
}

// noteEnding counts an ending, and keeps the cause of a failure with the container's logs.
func (l *launch) noteEnding(end ledger.Ending) {
	blameless := []int32{0, client.ExitAborted, client.ExitPreempted, client.ExitKilledByMaster, client.ExitKilledByRM, client.ExitApplicationEnded}
	if slices.Contains(blameless, end.Status) {
		l.node.tally.clean.Add(1)
		return
	}
	l.node.tally.failed.Add(1)
	if len(l.logDirs) > 0 {
		logdirs.NoteFailure(l.logDirs[0], end.Diagnostics)
	}
}
