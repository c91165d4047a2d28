// Package logdirs looks after containers' logs on a node: it lists and reads them, holds each
// to its size, quotes from a failed container's, and removes those of ended applications.
//
// Under each log directory, APP/CONTAINER/ is the user's, and the rest is the node's.
package logdirs

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/disks"
)

var logLimit = conf.Size("bobbin.nm.log.max-size", 64<<20,
	"How much is kept of each log of a container: a quarter from its start, and the rest from its end.")

const (
	// maxLogFiles bounds the logs of one container that are listed and archived.
	maxLogFiles = 100
	// failureSuffix names the node's own note on a container, beside the directory that is the user's.
	failureSuffix = "." + logs.FailureFile
)

// Dirs is a node's log directories. Its methods may be called concurrently, after [Dirs.Adopt].
type Dirs struct {
	Conf      *conf.Config
	Roots     []string
	Node      string // its address
	IsRunning func(ids.Container) bool
	Log       *slog.Logger

	mu   sync.Mutex
	kept []keptLogs // oldest first
	size int64
}

// NoteFailure keeps the cause of a container's failure beside one of its log directories.
func NoteFailure(dir, cause string) {
	_ = os.WriteFile(dir+failureSuffix, []byte(cause+"\n"), 0o600) // the master hears the cause in any case
}

// isNodeFault tells a log that the node cannot read just now from one that is missing, or that its owner has hidden.
func isNodeFault(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EIO}, errno)
}

// List lists the logs that the node has of an application.
func (d *Dirs) List(app ids.Application) ([]logs.Container, error) {
	found := map[ids.Container]*logs.Container{}
	for _, dir := range d.ofApplication(app) {
		entries, err := os.ReadDir(dir)
		if isNodeFault(err) {
			return nil, err
		}
		for _, entry := range entries {
			name, failed := strings.CutSuffix(entry.Name(), failureSuffix)
			id, err := ids.ParseContainer(name)
			if err != nil {
				continue
			}
			if found[id] == nil {
				found[id] = &logs.Container{ID: id, Node: d.Node, Running: d.IsRunning(id), Files: []logs.File{}}
			}
			if failed {
				found[id].Failed = true
				addLog(found[id], logs.FailureFile, entry)
				continue
			}
			files, err := userdir.ReadDir(filepath.Join(dir, name), ".")
			if isNodeFault(err) {
				return nil, err
			}
			for _, file := range files {
				addLog(found[id], file.Name(), file)
			}
		}
	}
	containers := make([]logs.Container, 0, len(found))
	for _, c := range found {
		containers = append(containers, *c)
	}
	logs.Sort(containers)
	return containers, nil
}

func addLog(c *logs.Container, name string, entry fs.DirEntry) {
	listed := slices.ContainsFunc(c.Files, func(f logs.File) bool { return f.Name == name })
	if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !listed && len(c.Files) < maxLogFiles {
		c.Files = append(c.Files, logs.File{Name: name, Size: info.Size()})
	}
}

func (d *Dirs) ofApplication(app ids.Application) []string { return disks.Under(d.Roots, app.String()) }

func (d *Dirs) ofContainer(id ids.Container) []string {
	return disks.Under(d.Roots, filepath.Join(id.Attempt.App.String(), id.String()))
}

// Use calls use on a container's log, or fails with [fs.ErrNotExist].
func (d *Dirs) Use(id ids.Container, name string, use func(logs.Log) error) error {
	growing := d.IsRunning(id) // before the size is taken, lest the last lines be missed
	for _, dir := range d.ofContainer(id) {
		file, err := userdir.Open(dir, name)
		if err != nil && name == logs.FailureFile {
			file, err = os.Open(dir + failureSuffix)
		}
		if isNodeFault(err) {
			return err
		} else if err != nil {
			continue
		}
		defer file.Close()
		size, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		return use(logs.Log{
			Size: size, Gap: logs.GapOf(size, logLimit.Get(d.Conf)), Growing: growing,
			From: func(offset int64) (io.Reader, error) { return io.NewSectionReader(file, offset, size-offset), nil },
		})
	}
	return fs.ErrNotExist
}

// Trim frees the disk under the gaps of a container's logs. The files keep
// their length, so that whatever is writing to them goes on undisturbed.
func (d *Dirs) Trim(id ids.Container) {
	for _, dir := range d.ofContainer(id) {
		entries, _ := userdir.ReadDir(dir, ".")
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || !holdsMore(info, logLimit.Get(d.Conf)) {
				continue
			}
			err = userdir.In(dir, func(root *os.Root) error {
				file, err := userdir.OpenRegular(root, entry.Name(), os.O_WRONLY)
				if err != nil {
					return err
				}
				defer file.Close()
				return punchHole(file, logs.GapOf(info.Size(), logLimit.Get(d.Conf)))
			})
			if err != nil {
				d.Log.Warn("cannot trim a log", "container", id, "file", entry.Name(), "error", err)
			}
		}
	}
}

// holdsMore reports whether a log takes more of the disk than a limit, and the blocks that its gap cuts through.
func holdsMore(log fs.FileInfo, limit int64) bool {
	stat := log.Sys().(*syscall.Stat_t)
	return log.Size() > limit && stat.Blocks*512 > limit+4*int64(stat.Blksize) //nolint:unconvert // It is narrower on some systems.
}
