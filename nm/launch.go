package nm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/account"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/cgroup"
	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/nm/internal/localize"
	"github.com/bobbin/bobbin/nm/internal/logdirs"
	"github.com/bobbin/bobbin/nm/internal/script"
	"github.com/bobbin/bobbin/nm/internal/supervisor"
	"github.com/bobbin/bobbin/nm/internal/usage"
)

var killGrace = conf.Duration("yarn.nodemanager.sleep-delay-before-sigkill.ms", 250*time.Millisecond, time.Millisecond,
	"How long a container's processes have between SIGTERM and SIGKILL.")

// Files that the node puts in a container's working directory.
const (
	scriptFile = "launch_container.sh"
	tokensFile = "container_tokens"
)

// launch is what a container holds on the node. Only its own goroutine uses it.
type launch struct {
	*ledger.Container
	node   *NodeManager
	spec   *yarnpb.ContainerLaunchContext
	rights account.Rights // of its processes, and of all that is done in its directories

	supervisor *supervisor.Process
	localRoots []string // the local directories in service; the working directory is under the first
	logDirs    []string // its own under each log directory in service; the first is <LOG_DIR>
	workDir    string
	leases     []*localize.Lease
	localizing time.Duration
}

// step is one part of a launch. Its undo works however far do got, even if it never ran.
type step struct {
	name string // completes "could not ..."
	do   func(*launch) error
	undo func(*launch)
}

// The supervisor comes first so that it starts up while the other steps run.
var steps = []step{
	{"start its supervisor", (*launch).spawnSupervisor, (*launch).closeSupervisor},
	{"record its application", (*launch).remember, nil},
	{"make its directories", (*launch).makeDirs, (*launch).removeWorkDir},
	{"reach its directories", (*launch).checkReach, nil},
	{"register with an auxiliary service", (*launch).tellServices, nil},
	{"localize its files", (*launch).localize, (*launch).releaseFiles},
	{"write its launch script", (*launch).writeScript, nil},
	{"enter its cgroup", (*launch).confine, (*launch).removeCgroup},
	{"start its command", (*launch).startCommand, nil},
}

// run takes a container from acceptance to the end. It reports before it cleans
// up, because only the report has anyone waiting for it.
func (l *launch) run() {
	defer l.App.Containers.Done()
	end := l.execute()
	l.noteEnding(end)
	l.node.ledger.End(l.Container, end)
	l.node.logs.Trim(l.ID)
	l.node.log.Info("container ended", "container", l.ID, "status", end.Status)
	for _, s := range slices.Backward(steps) {
		if s.undo != nil {
			s.undo(l)
		}
	}
}

func (l *launch) execute() ledger.Ending {
	for _, s := range steps {
		if end, stopped := l.Stopped(); stopped {
			return end
		}
		if err := s.do(l); err != nil {
			return l.failedToLaunch(s, err)
		}
	}
	l.node.log.Info("container started", "container", l.ID, "user", l.User, "dir", l.workDir)
	defer context.AfterFunc(l.Life, l.supervisor.Stop)()
	exit, err := l.supervisor.Wait()
	if l.node.life.Err() != nil && (exit.Code != 0 || err != nil) {
		l.Stop(l.node.endedByShutdown()) // a service manager may signal the node and its containers at once
	}
	return l.exited(exit, err)
}

func (l *launch) spawnSupervisor() (err error) {
	l.supervisor, err = supervisor.Spawn()
	return err
}

func (l *launch) closeSupervisor() {
	if l.supervisor != nil {
		l.supervisor.Close()
	}
}

var errDisks = errors.New("the node's disks failed")

// makeDirs tries twice, since a disk may have failed after the last check.
func (l *launch) makeDirs() error {
	l.node.logs.Reopen(l.App.ID)
	if l.tryDirs() == nil {
		return nil
	}
	l.removeWorkDir()
	l.node.health.CheckDisks()
	if err := l.tryDirs(); err != nil {
		return fmt.Errorf("%w: %w", errDisks, err)
	}
	return nil
}

func (l *launch) tryDirs() (err error) {
	if l.localRoots, err = l.node.localDirs.InTurn(); err != nil {
		return err
	}
	logRoots, err := l.node.logDirs.InTurn()
	if err != nil {
		return err
	}
	appDirs := disks.Under(l.localRoots, dirOf(l.App))
	l.workDir = filepath.Join(appDirs[0], l.ID.String())
	l.logDirs = disks.Under(logRoots, filepath.Join(l.App.ID.String(), l.ID.String()))
	for _, dir := range slices.Concat(appDirs, l.logDirs) {
		if err := userdir.Make(dir, l.rights); err != nil {
			return err
		}
	}
	return userdir.In(appDirs[0], func(appDir *os.Root) error {
		return appDir.MkdirAll(filepath.Join(l.ID.String(), "tmp"), 0o700)
	})
}

// checkReach explains what the container would meet as a bare "permission denied".
func (l *launch) checkReach() error {
	if l.rights.IsSelf() {
		return nil
	}
	return l.rights.Do(func() error {
		for _, dir := range slices.Concat(disks.Under(l.localRoots, dirOf(l.App)), l.logDirs) {
			if _, err := os.Lstat(dir); err != nil {
				return fmt.Errorf("as %s: %w; users must be able to search every directory above the node's (chmod o+x)", l.User, err)
			}
		}
		return nil
	})
}

// inWorkDir calls work on the working directory, with the user's rights.
func (l *launch) inWorkDir(work func(*os.Root) error) error {
	return userdir.In(filepath.Dir(l.workDir), func(appDir *os.Root) error {
		workDir, err := userdir.OpenDir(appDir, l.ID.String())
		if err != nil {
			return err
		}
		defer workDir.Close()
		return work(workDir)
	})
}

func (l *launch) removeWorkDir() {
	if l.workDir != "" {
		l.node.removeIn(filepath.Split(l.workDir))
	}
}

func (l *launch) cgroup() cgroup.Group { return l.node.cgroups.Group(l.ID.String()) }

func (l *launch) confine() error {
	limits := cgroup.Limits{VCores: l.VCores}
	if usage.EnforceMemory.Get(l.node.conf) {
		limits.Memory = l.MemoryMB << 20
	}
	return l.cgroup().Confine(l.supervisor.PID(), limits)
}

func (l *launch) removeCgroup() {
	l.closeSupervisor() // it is in the group
	l.node.removeCgroup(l.ID.String())
}

func (l *launch) startCommand() error {
	return l.Start(l.supervisor, supervisor.Spec{
		// The shell reads the script: executing a file just written can fail with ETXTBSY.
		Command: []string{script.Shell, filepath.Join(l.workDir, scriptFile)},
		Rights:  l.rights,
		Dir:     l.workDir,
		Stdout:  filepath.Join(l.logDirs[0], logdirs.PrelaunchOut),
		Stderr:  filepath.Join(l.logDirs[0], logdirs.PrelaunchErr),
		Mark:    markVariable + "=" + filepath.Join(l.workDir, tokensFile),
		Grace:   killGrace.Get(l.node.conf),
	})
}
