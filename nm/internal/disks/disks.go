// Package disks looks after a node's local or log directories, one for each disk.
//
// A directory is in service while it can be written and its disk has room. Those
// in service are handed out in turn. One that is out of service keeps its files,
// and returns at the first Check that finds it well. Each directory belongs to
// one NodeManager at a time, because a NodeManager sweeps its directories.
package disks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Set is the directories of one kind. Its methods may be called concurrently.
type Set struct {
	kind   string
	limits Limits
	dirs   []*dir

	checking sync.Mutex // held during I/O, which a bad disk can stall
	mu       sync.Mutex // guards turn and each dir's fault
	turn     int
}

type dir struct {
	path  string
	lock  *os.File
	fault error
}

var errTaken = errors.New("is in use by another NodeManager")

// Open creates, claims and checks the directories. kind names them in reports.
// It fails if vet refuses one or one is claimed already, but not for being full or broken.
func Open(kind string, paths []string, limits Limits, vet func(dir string) error) (*Set, error) {
	s := &Set{kind: kind, limits: limits}
	for _, path := range paths {
		path, err := filepath.Abs(strings.TrimPrefix(path, "file://"))
		if err == nil && vet != nil {
			err = vet(path)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(s.All(), path) {
			s.dirs = append(s.dirs, &dir{path: path})
		}
	}
	if len(s.dirs) == 0 {
		return nil, fmt.Errorf("no %s directory is named", kind)
	}
	s.Check()
	for _, d := range s.dirs {
		if errors.Is(d.fault, errTaken) {
			s.Close()
			return nil, errors.New(s.describe(d))
		}
	}
	return s, nil
}

// Close gives up the claim to the directories.
func (s *Set) Close() {
	for _, d := range s.dirs {
		if d.lock != nil {
			// Closing is not enough: a child between fork and exec shares the lock.
			_ = syscall.Flock(int(d.lock.Fd()), syscall.LOCK_UN)
			_ = d.lock.Close()
		}
	}
}

// All returns every directory, in service or not.
func (s *Set) All() []string {
	paths := make([]string, len(s.dirs))
	for i, d := range s.dirs {
		paths[i] = d.path
	}
	return paths
}

// InTurn returns the directories in service, beginning with the one whose turn it is.
func (s *Set) InTurn() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	good, faults := s.survey()
	if len(good) == 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	first := s.turn % len(good)
	s.turn++
	return slices.Concat(good[first:], good[:first]), nil
}

// Health says whether enough directories are in service, and what ails the others.
func (s *Set) Health() (enough bool, faults []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	good, faults := s.survey()
	return len(good) > 0 && float64(len(good)) >= s.limits.MinHealthy*float64(len(s.dirs)), faults
}

func (s *Set) survey() (good, faults []string) {
	for _, d := range s.dirs {
		if d.fault == nil {
			good = append(good, d.path)
		} else {
			faults = append(faults, s.describe(d))
		}
	}
	return good, faults
}

func (s *Set) describe(d *dir) string {
	return fmt.Sprintf("%s directory %s %v", s.kind, d.path, d.fault)
}

// Check examines each directory, and takes it out of service or puts it back.
func (s *Set) Check() {
	s.checking.Lock()
	defer s.checking.Unlock()
	for _, d := range s.dirs {
		fault := s.examine(d)
		s.mu.Lock()
		d.fault = fault
		s.mu.Unlock()
	}
}

func (s *Set) examine(d *dir) error {
	if err := os.MkdirAll(d.path, 0o755); err != nil {
		return failed(err)
	}
	if err := d.claim(s.kind); err != nil {
		return err
	}
	if err := s.limits.checkSpace(d.path, errors.Is(d.fault, errFull)); err != nil {
		return err
	}
	probe := filepath.Join(d.path, "."+s.kind+".probe")
	if err := os.WriteFile(probe, []byte{0}, 0o600); err != nil {
		return failed(err)
	}
	return failed(os.Remove(probe))
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("has failed: %w", err)
}

func (d *dir) claim(kind string) error {
	if d.lock != nil {
		return nil
	}
	lock, err := os.OpenFile(filepath.Join(d.path, "."+kind+".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return failed(err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return errTaken
		}
		return failed(err)
	}
	d.lock = lock
	return nil
}

// IsExhausted reports whether a write to the disk of dir is bound to fail, or very nearly.
func IsExhausted(dir string) bool {
	const slack = 1 << 20
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 &&
		(disk.Bavail*uint64(disk.Bsize) < slack || disk.Files > 0 && disk.Ffree == 0)
}

// Under returns the place of one relative path in each of some directories.
func Under(dirs []string, relative string) []string {
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = filepath.Join(dir, relative)
	}
	return paths
}
