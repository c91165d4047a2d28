package hdfsclient

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// localFile is the source and the sink of the local disk.
type localFile struct {
	ctx  context.Context
	file *os.File
}

func (localDisk) open(ctx context.Context, p Path, offset, _ int64) (source, int64, error) {
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	f, err := os.OpenFile(p.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, lookupCause(err)
	}
	return readFrom(ctx, f, offset)
}

// readFrom takes charge of a file, if it is a regular one.
func readFrom(ctx context.Context, f *os.File, offset int64) (source, int64, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errIsDir
	case !info.Mode().IsRegular():
		err = errors.New("not a regular file")
	case offset > 0:
		_, err = f.Seek(min(offset, info.Size()), io.SeekStart)
	}
	if err != nil {
		f.Close()
		return nil, 0, cause(err)
	}
	return localFile{ctx, f}, info.Size(), nil
}

func (f localFile) Read(b []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.file.Read(b)
	return n, cause(err)
}

func (f localFile) Close() error { return cause(f.file.Close()) }

func (localFile) remoteBytes() int64 { return 0 }

func (localDisk) create(ctx context.Context, p Path, opts CreateOptions, parents bool) (sink, error) {
	if err := makeParents(p, parents); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(p.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(opts.Mode.Perm(), fs.FileMode(0o666)))
	if err != nil {
		return nil, cause(err)
	}
	f := localFile{ctx, file}
	if opts.Mode != 0 {
		if err := file.Chmod(opts.Mode); err != nil {
			return nil, errors.Join(cause(err), f.abort())
		}
	}
	return f, nil
}

func (f localFile) Write(b []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.file.Write(b)
	return n, cause(err)
}

func (f localFile) flush() error { return f.ctx.Err() }

func (f localFile) finish() error { return cmp.Or(f.ctx.Err(), f.Close()) }

func (f localFile) abort() error {
	f.file.Close()
	return cause(os.Remove(f.file.Name()))
}
