package nm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/ledger"
	"github.com/bobbin/bobbin/nm/internal/state"
)

// Names in a local directory. The package's documentation draws the tree.
const (
	fileCache = "filecache"
	userCache = "usercache"
	appCache  = "appcache"
	// apachePrivate is made only by Apache's NodeManager, whose other names are ours too.
	apachePrivate = "nmPrivate"
)

func userDirOf(app *ledger.Application) string { return filepath.Join(userCache, app.User) }

func dirOf(app *ledger.Application) string {
	return filepath.Join(userDirOf(app), appCache, app.ID.String())
}

func cacheDirOf(app *ledger.Application) string {
	return filepath.Join(userDirOf(app), fileCache, app.ID.String())
}

func (n *NodeManager) openDirs() (err error) {
	// The sweep would kill that node's containers and remove their files.
	for _, dir := range disks.Under(keys.NMLocalDirs.Get(n.conf), apachePrivate) {
		if _, err := os.Lstat(strings.TrimPrefix(dir, "file://")); err == nil {
			return fmt.Errorf("%s belongs to a NodeManager of Apache YARN: give this node other directories (%s), "+
				"or remove %s if that one is gone for good", filepath.Dir(dir), keys.NMLocalDirs.Name, dir)
		}
	}
	if n.localDirs, err = n.openSet("local", keys.NMLocalDirs); err != nil {
		return err
	}
	if n.logDirs, err = n.openSet("log", keys.NMLogDirs); err != nil {
		return err
	}
	if !n.transient {
		n.state = state.Store{Roots: n.localDirs.All()}
	}
	if err := n.restore(); err != nil {
		return err
	}
	n.sweep()
	n.onClose(n.removeLocalFiles)
	return nil
}

func (n *NodeManager) openSet(kind string, key conf.Key[[]string]) (*disks.Set, error) {
	set, err := disks.Open(kind, key.Get(n.conf), disks.LimitsFrom(n.conf), n.accounts.Guard)
	if err != nil {
		return nil, fmt.Errorf("%w (%s)", err, key.Name)
	}
	n.onClose(set.Close)
	return set, nil
}

func (n *NodeManager) removeCgroup(container string) {
	if err := n.cgroups.Group(container).Remove(); err != nil {
		n.log.Warn("cannot remove a cgroup", "error", err)
	}
}

// removeLocalFiles leaves, when the node stops, only what a later run may need.
func (n *NodeManager) removeLocalFiles() {
	n.removeCaches()
	if n.transient || n.isDismissed() {
		n.remove(disks.Under(n.localDirs.All(), userCache)...)
		for _, app := range n.ledger.Live() {
			n.state.Forget(app.ID)
		}
	}
}

// remove removes directories of the node's or of users', each with its owner's rights.
func (n *NodeManager) remove(paths ...string) {
	for _, path := range paths {
		if err := userdir.Remove(path); err != nil {
			n.log.Warn("cannot clean up", "error", err)
		}
	}
}

// removeIn removes an entry of a user's directory.
func (n *NodeManager) removeIn(dir, name string) {
	if err := userdir.RemoveIn(dir, name); err != nil {
		n.log.Warn("cannot clean up", "error", err)
	}
}

// removeApplication waits for an ended application's containers, and then clears up after it.
func (n *NodeManager) removeApplication(app *ledger.Application) {
	app.Containers.Wait()
	for _, service := range n.services {
		service.RemoveApplication(app.ID)
	}
	n.cache.DropScope(cacheDirOf(app))
	n.remove(disks.Under(n.localDirs.All(), cacheDirOf(app))...)
	n.remove(disks.Under(n.localDirs.All(), dirOf(app))...)
	n.logs.Keep(app.ID)
	if n.aggregateLogs(app); n.life.Err() != nil && !n.transient && !n.isDismissed() {
		return
	}
	n.state.Forget(app.ID) // last, so that a later run does again whatever was cut short
	n.ledger.Cleared(app.ID)
	n.log.Debug("application removed", "application", app.ID)
}
