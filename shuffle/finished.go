package shuffle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/userdir"
)

// finished is a finished map's output, open for reading.
type finished struct {
	index        index
	data         *os.File
	appDir, name string // of the data
}

// openFinished finds a map's output in its application's directories, with the rights of the job's user.
func openFinished(dirs []string, attempt ids.TaskAttempt) (*finished, error) {
	file, _, err := openFirst(dirs, filepath.Join(outputDir(attempt), indexFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored, err := io.ReadAll(io.LimitReader(file, maxIndexSize))
	if err != nil {
		return nil, err
	}
	f := &finished{name: filepath.Join(outputDir(attempt), dataFile)}
	if f.index, err = parseIndex(stored); err != nil {
		return nil, err
	}
	f.data, f.appDir, err = openFirst(dirs, f.name)
	return f, err
}

func openFirst(dirs []string, name string) (file *os.File, appDir string, err error) {
	err = fs.ErrNotExist
	for _, dir := range dirs {
		file, openErr := userdir.Open(dir, name)
		if openErr == nil {
			return file, dir, nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = openErr
		}
	}
	return nil, "", err
}

// segment returns where a reducer's segment is, if the data is still all there.
func (f *finished) segment(reducer int) (Extent, error) {
	extent, err := f.index.find(reducer)
	if err != nil {
		return extent, err
	}
	info, err := f.data.Stat()
	switch {
	case err != nil:
	case info.Sys().(*syscall.Stat_t).Nlink == 0:
		err = &fs.PathError{Op: "read", Path: f.data.Name(), Err: syscall.ENOENT}
	case extent.Offset < 0 || extent.Stored < 0 || extent.Stored > info.Size()-extent.Offset:
		err = fmt.Errorf("%w: %s has %d bytes, fewer than its index says", ErrCorrupt, f.data.Name(), info.Size())
	}
	return extent, err
}

// A service keeps outputs open whose indexes take keptBytes in all. Each counts as leastKept or more, which bounds the files.
const keptBytes, leastKept = 64 << 20, 8 << 10

// newRoom returns the room for the outputs that a service keeps. It leaves most descriptors to the rest of the node.
func newRoom() *semaphore.Weighted {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // with no limit known, nothing is kept
	return semaphore.NewWeighted(int64(min(files.Cur/4, keptBytes/leastKept)) * leastKept)
}

func (f *finished) weight() int64 { return max(int64(cap(f.index)), leastKept) }

// keptOutputs holds a job's outputs open from one reducer to the next, as opening one costs far more than
// reading a small segment. None makes way for another: reducers ask for all in turn, so each would go before its next use.
type keptOutputs struct {
	room *semaphore.Weighted

	mu      sync.Mutex
	outputs map[ids.TaskAttempt]*finished // nil once the job has ended
}

func newKeptOutputs(room *semaphore.Weighted) *keptOutputs {
	return &keptOutputs{room: room, outputs: map[ids.TaskAttempt]*finished{}}
}

func (k *keptOutputs) get(attempt ids.TaskAttempt) *finished {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.outputs[attempt]
}

// keep reports whether it has taken charge of the output.
func (k *keptOutputs) keep(attempt ids.TaskAttempt, f *finished) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.outputs == nil || k.outputs[attempt] != nil || f.index.reducers() < 2 || !k.room.TryAcquire(f.weight()) {
		return false
	}
	k.outputs[attempt] = f
	return true
}

func (k *keptOutputs) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, f := range k.outputs {
		_ = f.data.Close() // it was only read
		k.room.Release(f.weight())
	}
	k.outputs = nil
}
