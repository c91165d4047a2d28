package shuffle

import (
	"io"
	"os"
)

const (
	// maxLocalFiles bounds the map outputs that a reducer holds open.
	maxLocalFiles = 256
	// With more than fewMaps, small segments come sooner from the service, which has their files open.
	// A reducer that has left so many to it stops looking.
	fewMaps = 16
)

// readLocal takes a map's segment from this node's disk, with no copy. If the map
// ran elsewhere, or anything is amiss, it says no, and the service has the last word.
func (f *Fetcher) readLocal(output MapOutput) (runs []Run, stored int64, ok bool) {
	if len(f.LocalDirs) == 0 || f.declined.Load() > fewMaps {
		return nil, 0, false
	}
	local, err := openFinished(f.LocalDirs, output.Attempt)
	if err != nil {
		return nil, 0, false
	}
	file := local.data
	s, err := local.segment(int(f.Reducer.Index))
	if err != nil || s.Stored < smallSegment && f.Maps > fewMaps || !f.Store.hold(file) {
		f.declined.Add(1)
		_ = file.Close()
		return nil, 0, false
	}
	runs, err = scan(io.NewSectionReader(file, s.Offset, s.Stored), Run{file: file, Extent: Extent{Offset: s.Offset}}, s, nil)
	f.Beat()
	return runs, s.Stored, err == nil
}

// hold makes the Store close a file with its own, unless it holds too many.
func (s *Store) hold(file *os.File) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) == maxLocalFiles {
		return false
	}
	s.held = append(s.held, file)
	return true
}
