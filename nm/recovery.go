package nm

import (
	"os"
	"path/filepath"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/localize"
	"github.com/bobbin/bobbin/nm/internal/supervisor"
)

// remember is the step of a launch that saves what is new of its application.
func (l *launch) remember() error {
	if err := l.App.Remember(l.spec, l.node.state.Save); err != nil {
		l.node.log.Warn("an application's files will not outlast a restart", "application", l.App.ID, "error", err)
	}
	return nil
}

// restore takes back the applications of an earlier run. The node lists them when
// it registers, and the ResourceManager answers which have ended meanwhile.
func (n *NodeManager) restore() error {
	saved, err := n.state.Load(n.log)
	if err != nil {
		return err
	}
	n.ports = saved.Ports
	for _, app := range saved.Applications {
		n.ledger.Restore(app)
	}
	if len(saved.Applications) > 0 {
		n.log.Info("recovered the files of applications", "count", len(saved.Applications))
	}
	return nil
}

// sweep clears away what an earlier run left, but for the restored applications' own
// files. That includes the containers whose supervisors were killed along with it.
func (n *NodeManager) sweep() {
	var marks []string
	for _, dir := range disks.Under(n.localDirs.All(), userCache) {
		if _, err := os.Stat(dir); err == nil {
			marks = append(marks, markVariable+"="+dir+"/")
		}
	}
	if len(marks) > 0 {
		if err := supervisor.KillMarked(marks); err != nil {
			n.log.Warn("cannot end the containers of an earlier run", "error", err)
		}
	}
	kept := map[string]bool{}
	for _, app := range n.ledger.Live() {
		for _, dir := range disks.Under(n.localDirs.All(), dirOf(app)) {
			kept[dir] = true
		}
	}
	for _, userDir := range n.userDirs() {
		for _, appDir := range children(filepath.Join(userDir, appCache)) {
			n.sweepContainers(appDir)
			if !kept[appDir] {
				n.remove(appDir)
			}
		}
	}
	n.removeCaches()
	n.localDirs.Check() // that may have made room
}

func (n *NodeManager) sweepContainers(appDir string) {
	entries, _ := userdir.ReadDir(appDir, ".")
	for _, entry := range entries {
		// The user chose these names, and must not be able to name another's cgroup.
		if id, err := ids.ParseContainer(entry.Name()); err == nil && id.Attempt.App.String() == filepath.Base(appDir) {
			n.removeCgroup(id.String())
			n.removeIn(appDir, entry.Name())
		}
	}
}

// removeCaches removes the copies of resources, which are never synced and so cannot be trusted in a later run.
func (n *NodeManager) removeCaches() {
	n.remove(disks.Under(n.localDirs.All(), fileCache)...)
	n.remove(disks.Under(n.localDirs.All(), localize.IncomingDir)...)
	n.remove(disks.Under(n.userDirs(), fileCache)...)
}

func (n *NodeManager) userDirs() (dirs []string) {
	for _, dir := range disks.Under(n.localDirs.All(), userCache) {
		dirs = append(dirs, children(dir)...)
	}
	return dirs
}

// children returns the paths in one of the node's own directories.
func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // the health report names a failed directory
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
