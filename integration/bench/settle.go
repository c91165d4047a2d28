package main

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
)

// eachFile opens files, one at a time on each core.
func (l *lab) eachFile(ctx context.Context, files []hdfsclient.FileInfo, f func(i int, r io.Reader) error) error {
	var readers errgroup.Group
	readers.SetLimit(runtime.NumCPU())
	for i, file := range files {
		readers.Go(func() error {
			r, err := l.fs.Open(ctx, file.Path)
			if err != nil {
				return err
			}
			defer r.Close()
			return f(i, r)
		})
	}
	return readers.Wait()
}

// readAll brings an input into the page cache, from which a virtual machine may drop it at any time.
func (l *lab) readAll(ctx context.Context, input hdfsclient.Path) error {
	files, err := l.dataFiles(ctx, input)
	if err != nil {
		return err
	}
	return l.eachFile(ctx, files, func(_ int, r io.Reader) error {
		_, err := io.Copy(io.Discard, r)
		return err
	})
}

// warmMemory touches free memory, and frees it again. A virtual machine's host may take back within seconds what is
// free, and then a page costs many times as much. Without this, a run's time would depend on the one before it.
func warmMemory(size int64) error {
	const hugePages = 14 // Linux's MADV_HUGEPAGE
	memory, err := unix.Mmap(-1, 0, int(size)+mebibyte, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return err
	}
	_ = unix.Madvise(memory, hugePages) // it only saves time
	var touchers sync.WaitGroup
	for share := range slices.Chunk(memory, len(memory)/runtime.NumCPU()) {
		touchers.Go(func() {
			for page := range slices.Chunk(share, os.Getpagesize()) {
				page[0] = 1
			}
		})
	}
	touchers.Wait()
	return unix.Munmap(memory)
}

// settle waits until the previous run has left the machine, so that the next does not pay for it. Hadoop's master
// lingers for seconds after its client has exited; then come deletions and disk writes.
func (l *lab) settle(ctx context.Context) error {
	err := l.hdfs.DataNodes[0].Await(ctx, "containers to end and deleted blocks to go", func() bool {
		return !l.hasContainers() && !l.hasDeletedBlocks(ctx)
	})
	unix.Sync()
	return err
}

func (l *lab) hasContainers() bool {
	all, err := bobbin.ListProcesses()
	return err != nil || len(all.Children(l.bobbin.NodeManagers[0].PID())) > 0 ||
		l.apache != nil && len(all.Children(l.apache.NodeManagers[0].PID())) > 0
}

// hasDeletedBlocks reports whether the DataNode holds much more than all files together. Unfinished blocks
// do not count: those of a killed writer stay for hours, until the DataNode's next full report.
func (l *lab) hasDeletedBlocks(ctx context.Context) bool {
	const negligible = 32 * mebibyte
	var held int64
	_ = filepath.WalkDir(filepath.Join(l.hdfs.Dir, "datanode0"), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(name)) != "rbw" && !strings.HasSuffix(name, ".meta") {
			if info, err := entry.Info(); err == nil { // or else it has just gone
				held += info.Size()
			}
		}
		return nil
	})
	root, _ := l.fs.Resolve("/")
	usage, err := l.fs.Usage(ctx, root)
	return err != nil || held > usage.Size+negligible
}
