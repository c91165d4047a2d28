package shuffle

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// Store keeps fetched segments: in its memory while that lasts, then in one file.
type Store struct {
	memory []byte
	dir    string

	mu                   sync.Mutex
	memoryUsed, fileUsed int64
	file                 *os.File
	held                 []*os.File // local map outputs, read where they lie
}

// NewStore returns a Store that owns memory until it is closed, and overflows into dir.
func NewStore(memory []byte, dir string) *Store { return &Store{memory: memory, dir: dir} }

// Spilled is how many bytes did not fit in memory.
func (s *Store) Spilled() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fileUsed
}

// Close frees the files. The Store's runs cannot be read afterwards.
func (s *Store) Close() (err error) {
	for _, file := range append(s.held, s.file) {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}

// ScratchFile creates a file in dir that has no name, so that it goes with the process at the latest.
func ScratchFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "scratch")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// storeError is a fault of the reducer's own disk, for which no map is to blame.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// reserve finds room for size bytes, and returns it as a Run to be cut up.
func (s *Store) reserve(size int64) (Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size <= int64(len(s.memory))-s.memoryUsed {
		s.memoryUsed += size
		return Run{memory: s.memory, Extent: Extent{Offset: s.memoryUsed - size}}, nil
	}
	if s.file == nil {
		file, err := ScratchFile(s.dir)
		if err != nil {
			return Run{}, storeError{err}
		}
		s.file = file
	}
	s.fileUsed += size
	return Run{file: s.file, Extent: Extent{Offset: s.fileUsed - size}}, nil
}

var transferBuffers = sync.Pool{New: func() any { return new([flushSize]byte) }}

// Add reads a segment of the given sizes, checks it and keeps it. It returns the runs that are not empty.
func (s *Store) Add(from io.Reader, stored, raw int64) ([]Run, error) {
	place, err := s.reserve(stored)
	if err != nil {
		return nil, err
	}
	var spill io.WriterAt
	if place.file != nil {
		spill = s.file
	}
	return scan(from, place, Extent{Stored: stored, Raw: raw}, spill)
}

// scan checks a segment of the given sizes, whose runs will lie at place. It
// reads into place's memory, if it has any, and copies to spill, if that is not nil.
func scan(from io.Reader, place Run, sizes Extent, spill io.WriterAt) ([]Run, error) {
	stored := sizes.Stored
	buffer := transferBuffers.Get().(*[flushSize]byte)
	defer transferBuffers.Put(buffer)
	check := segmentCheck{run: place, room: stored}
	for offset, end := place.Offset, place.Offset+stored; offset < end; {
		chunk := buffer[:min(end-offset, flushSize)]
		if place.file == nil {
			chunk = place.memory[offset:][:len(chunk)]
		}
		if _, err := io.ReadFull(from, chunk); err != nil {
			return nil, fmt.Errorf("after %d of %d bytes: %w", offset-place.Offset, stored, err)
		}
		if err := check.feed(chunk); err != nil {
			return nil, err
		}
		if spill != nil {
			if _, err := spill.WriteAt(chunk, offset); err != nil {
				return nil, storeError{err}
			}
		}
		offset += int64(len(chunk))
	}
	return check.finish(sizes.Raw)
}
