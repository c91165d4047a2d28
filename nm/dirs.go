package nm

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/disks"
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

func (a *application) userDir() string { return filepath.Join(userCache, a.user) }

func (a *application) dir() string { return filepath.Join(a.userDir(), appCache, a.id.String()) }

func (a *application) cacheDir() string { return filepath.Join(a.userDir(), fileCache, a.id.String()) }

// under returns the place of one relative path in each of the roots.
func under(roots []string, relative string) []string {
	paths := make([]string, len(roots))
	for i, root := range roots {
		paths[i] = filepath.Join(root, relative)
	}
	return paths
}

func (n *NodeManager) openDirs() (err error) {
	// The sweep would kill that node's containers and remove their files.
	for _, dir := range under(keys.NMLocalDirs.Get(n.conf), apachePrivate) {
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
	n.logs = newLogKeeper(n.conf, n.logDirs.All(), n.remove, slices.Collect(maps.Keys(n.ledger.apps)))
	return nil
}

func (n *NodeManager) openSet(kind string, key conf.Key[[]string]) (*disks.Set, error) {
	set, err := disks.Open(kind, key.Get(n.conf), disks.LimitsFrom(n.conf), n.accounts.guard)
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
		n.remove(under(n.localDirs.All(), userCache)...)
		for id := range n.ledger.apps {
			n.state.Forget(id)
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
func (n *NodeManager) removeApplication(app *application) {
	app.containers.Wait()
	for _, service := range n.services {
		service.RemoveApplication(app.id)
	}
	n.cache.DropScope(app.cacheDir())
	n.remove(under(n.localDirs.All(), app.cacheDir())...)
	n.remove(under(n.localDirs.All(), app.dir())...)
	n.logs.keep(app.id)
	if n.aggregateLogs(app); n.life.Err() != nil && !n.transient && !n.isDismissed() {
		return
	}
	n.state.Forget(app.id) // last, so that a later run does again whatever was cut short
	n.ledger.cleared(app.id)
	n.log.Debug("application removed", "application", app.id)
}
