// Package localize brings the files that containers ask for onto the node.
//
// A resource is a file, directory or archive on a file system. The cache keeps
// one copy of it for each scope: everyone, one user, or one application. As on
// Apache YARN a resource is known by its path and modification time, so finding
// it in the cache costs no call to the file system.
//
// Containers that want a resource at the same time share one download, which is
// abandoned when the last of them gives up. A copy is never evicted while it is
// leased. Copies are not synced to disk, since a node that starts discards them all.
//
// A source is read with the rights and tokens of the container that asks for it. A private copy is
// written with them too, and is that user's; a public copy is the node's. Either
// is made where no container can reach it, and moved into its scope when complete.
package localize

import (
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/account"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/disks"
)

var targetSizeMB = conf.Int64("yarn.nodemanager.localizer.cache.target-size-mb", 10240,
	"The size, in MiB, above which a node evicts the cached files that were used longest ago.")

// Kind says what is done with a resource's bytes.
type Kind int

// The kinds of resource.
const (
	File    Kind = iota // copied, as is a directory
	Archive             // unpacked, if its name ends as an archive's does
	Pattern             // an Archive, but of a jar only the matching entries, and the jar beside them
)

// Resource identifies a copy in the cache.
type Resource struct {
	Source  hdfsclient.Path
	ModTime int64 // in Unix milliseconds; the source's must equal it
	Kind    Kind
	Pattern string
	Public  bool   // everyone must be able to read the source, and may read the copy
	Scope   string // the directory, relative to a local directory, that holds the copy
}

// User is who asks for a resource.
type User struct {
	Name        string            // on HDFS
	Credentials token.Credentials // all that a secured HDFS is shown
	Rights      account.Rights    // on the node
}

// IncomingDir holds, in a local directory, the copies that are being made.
const IncomingDir = "incoming"

// Cache is a node's copies of resources. Its methods may be called concurrently.
type Cache struct {
	// SkipHashes, set before the first Get, takes staged binaries on trust.
	SkipHashes bool

	conf      *conf.Config
	host      string
	dirs      *disks.Set
	log       *slog.Logger
	downloads sync.WaitGroup

	mu      sync.Mutex
	entries map[Resource]*entry
	idle    list.List // of the *entry that nobody leases, longest idle first
	size    int64     // of all finished downloads
}

type entry struct {
	resource Resource
	abandon  context.CancelFunc
	leases   int
	idle     *list.Element
	size     int64

	done chan struct{} // closed once the fields below are final
	dir  string        // holds this copy alone
	path string
	err  error
}

// Lease keeps a copy on the node until it is released.
type Lease struct {
	Path   string
	Size   int64
	Cached bool // it was there already, or on its way

	cache *Cache
	entry *entry
}

// NewCache returns an empty cache on dirs, for the node called host.
func NewCache(c *conf.Config, host string, dirs *disks.Set, log *slog.Logger) *Cache {
	return &Cache{conf: c, host: host, dirs: dirs, log: log, entries: map[Resource]*entry{}}
}

// Close waits for abandoned downloads to clear up. Every lease must have been released.
func (c *Cache) Close() { c.downloads.Wait() }

// Get leases a copy of the resource, which it downloads as user if need be.
func (c *Cache) Get(ctx context.Context, r Resource, user User) (*Lease, error) {
	lease := c.lease(r, user)
	e := lease.entry
	select {
	case <-ctx.Done():
		lease.Release()
		return nil, context.Cause(ctx)
	case <-e.done:
	}
	if e.err != nil {
		lease.Release()
		if lease.Cached && errors.Is(e.err, fs.ErrPermission) { // the download was with another's rights, or another's token
			return c.Get(ctx, r, user)
		}
		return nil, fmt.Errorf("%s: %w", r.Source, e.err)
	}
	if _, err := os.Lstat(e.path); err != nil && lease.Cached {
		// A failed disk, or a cleaner of /tmp, has taken the copy.
		c.mu.Lock()
		c.forget(e)
		c.mu.Unlock()
		lease.Release()
		return c.Get(ctx, r, user)
	}
	lease.Path, lease.Size = e.path, e.size
	return lease, nil
}

func (c *Cache) lease(r Resource, user User) *Lease {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, cached := c.entries[r]
	if !cached {
		ctx, abandon := context.WithCancel(context.Background())
		e = &entry{resource: r, abandon: abandon, done: make(chan struct{})}
		c.entries[r] = e
		e.leases++ // the download's own
		c.downloads.Go(func() { c.download(ctx, e, user) })
	}
	c.wake(e)
	e.leases++
	return &Lease{Cached: cached, cache: c, entry: e}
}

func (c *Cache) download(ctx context.Context, e *entry, user User) {
	defer e.abandon()
	size, err := c.fill(ctx, e, user)
	c.mu.Lock()
	e.size, e.err = size, err
	c.size += size
	if err != nil {
		c.forget(e)
	}
	close(e.done)
	garbage := c.release(e)
	c.mu.Unlock()
	c.remove(garbage)
}

func (c *Cache) fill(ctx context.Context, e *entry, user User) (size int64, err error) {
	dirs, err := c.dirs.InTurn()
	if err != nil {
		return 0, err
	}
	incoming := filepath.Join(dirs[0], IncomingDir)
	if err := os.MkdirAll(incoming, 0o700); err != nil {
		return 0, err
	}
	owner := user.Rights
	if e.resource.Public {
		owner = account.Self()
	}
	partial := filepath.Join(incoming, rand.Text())
	defer c.remove([]string{partial}) // before anyone hears of a failure, which may be for want of room
	if err := userdir.Make(partial, owner); err != nil {
		return 0, err
	}
	var name string
	err = userdir.In(partial, func(root *os.Root) error {
		out, err := newTarget(root, e.resource.Public, maxSize.Get(c.conf))
		if err == nil {
			name, err = c.fetch(ctx, e.resource, user, out)
			size = out.size
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	e.dir = filepath.Join(dirs[0], e.resource.Scope, filepath.Base(partial))
	e.path = filepath.Join(e.dir, name)
	if err := userdir.MakeShared(filepath.Dir(e.dir)); err != nil {
		return 0, err
	}
	return size, os.Rename(partial, e.dir)
}

// Release ends the lease. Call it once.
func (l *Lease) Release() {
	c, e := l.cache, l.entry
	c.mu.Lock()
	select {
	case <-e.done:
	default:
		if e.leases == 2 { // this one and the download's
			c.forget(e)
			e.abandon()
		}
	}
	garbage := c.release(e)
	c.mu.Unlock()
	c.remove(garbage)
}

// DropScope discards the copies of a scope that has ended.
func (c *Cache) DropScope(scope string) {
	var garbage []string
	c.mu.Lock()
	for r, e := range c.entries {
		if r.Scope == scope && e.leases == 0 {
			garbage = append(garbage, c.discard(e))
		}
	}
	c.mu.Unlock()
	c.remove(garbage)
}

// release returns the directories that the caller must remove once it has unlocked.
func (c *Cache) release(e *entry) (garbage []string) {
	if e.leases--; e.leases == 0 {
		e.idle = c.idle.PushBack(e)
		if c.entries[e.resource] != e {
			garbage = append(garbage, c.discard(e))
		}
	}
	for c.idle.Len() > 0 && c.size > targetSizeMB.Get(c.conf)<<20 {
		garbage = append(garbage, c.discard(c.idle.Front().Value.(*entry)))
	}
	return garbage
}

func (c *Cache) wake(e *entry) {
	if e.idle != nil {
		c.idle.Remove(e.idle)
		e.idle = nil
	}
}

// forget keeps later callers from finding e.
func (c *Cache) forget(e *entry) {
	if c.entries[e.resource] == e {
		delete(c.entries, e.resource)
	}
}

func (c *Cache) discard(e *entry) (dir string) {
	c.wake(e)
	c.forget(e)
	c.size -= e.size
	return e.dir
}

func (c *Cache) remove(dirs []string) {
	for _, dir := range dirs {
		if err := userdir.Remove(dir); err != nil {
			c.log.Warn("cannot remove a cached file", "error", err)
		}
	}
}
