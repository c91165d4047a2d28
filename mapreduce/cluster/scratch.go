package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
)

const (
	scratchPrefix = "bobbin-embedded-"
	// scratchMark is made once its directory is locked, and removed last.
	scratchMark = "in-use"
)

// scratch is an embedded cluster's temporary directory. Its owner holds a lock
// on it, so one that is marked and not locked was left by a killed program.
type scratch struct{ dir *os.File }

func newScratch() (scratch, error) {
	path, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return scratch{}, err
	}
	s, err := lockScratch(hdfsclient.LocalPath(path).Path())
	if err != nil {
		return s, errors.Join(err, os.Remove(path))
	}
	if err := os.WriteFile(filepath.Join(s.path(), scratchMark), nil, 0o600); err != nil {
		return s, errors.Join(err, s.remove())
	}
	return s, nil
}

func lockScratch(path string) (scratch, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return scratch{}, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return scratch{}, errors.Join(&os.PathError{Op: "lock", Path: path, Err: err}, dir.Close())
	}
	return scratch{dir}, nil
}

func (s scratch) path() string { return s.dir.Name() }

func (s scratch) remove() error {
	defer s.dir.Close()
	entries, _ := os.ReadDir(s.path()) // the last step reports whatever is wrong
	for _, entry := range entries {
		if entry.Name() != scratchMark {
			if err := os.RemoveAll(filepath.Join(s.path(), entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.path())
}

// sweepScratch removes the directories that this user's killed programs left in parent, and their jobs' unfinished output.
// What it cannot remove is left for the next sweep.
func sweepScratch(parent string, own *conf.Config) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		mark, err := os.Lstat(filepath.Join(path, scratchMark))
		if err != nil || int(mark.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		if s, err := lockScratch(path); err == nil {
			abandonJobs(path, own)
			_ = s.remove()
		}
	}
}
