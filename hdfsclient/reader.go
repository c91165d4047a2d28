package hdfsclient

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
)

// bufferSize is how much a DataNode sends at once.
const bufferSize = 64 << 10

// source yields a file's bytes from some offset on. It is never asked for more
// than the range that it was opened with.
type source interface {
	io.ReadCloser
	remoteBytes() int64
}

// Reader reads a range of a file. It is buffered; reads of 64 KiB or more skip
// the buffer. It is for one goroutine.
type Reader struct {
	path     Path
	size     int64
	src      source
	left     int64         // of the range, not yet taken from src
	buffered *bufio.Reader // nil once closed
}

// Open opens a whole file. The reader fails once ctx ends.
func (c *Client) Open(ctx context.Context, p Path) (*Reader, error) {
	return c.OpenRange(ctx, p, 0, -1)
}

// OpenRange opens length bytes of a file from offset, or fewer if the file ends
// first. A negative length means the rest of the file.
func (c *Client) OpenRange(ctx context.Context, p Path, offset, length int64) (*Reader, error) {
	r := &Reader{path: p}
	err := c.do(ctx, "open", p, func(fsys fileSystem) (err error) {
		if offset < 0 {
			return errors.New("negative offset")
		}
		r.src, r.size, err = fsys.open(ctx, p, offset, length)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.left = clampRange(offset, length, r.size)
	r.buffered = bufio.NewReaderSize(readerFunc(r.readRange), int(min(r.left, bufferSize)))
	return r, nil
}

// clampRange returns how much of a range lies within a file.
func clampRange(offset, length, size int64) int64 {
	rest := max(size-offset, 0)
	if length < 0 {
		return rest
	}
	return min(length, rest)
}

// ReadFile returns a file's contents.
func (c *Client) ReadFile(ctx context.Context, p Path) ([]byte, error) {
	r, err := c.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, r.Size())
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	return data, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }

func (r *Reader) readRange(b []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.src.Read(b[:min(int64(len(b)), r.left)])
	r.left -= int64(n)
	if errors.Is(err, io.EOF) {
		err = errors.New("the file shrank while it was being read")
	}
	return n, pathError("read", r.path, err)
}

// Read implements [io.Reader].
func (r *Reader) Read(b []byte) (int, error) {
	if r.buffered == nil {
		return 0, pathError("read", r.path, fs.ErrClosed)
	}
	return r.buffered.Read(b)
}

// WriteTo implements [io.WriterTo].
func (r *Reader) WriteTo(w io.Writer) (int64, error) {
	// The wrappers hide ReadFrom and WriteTo, which would bring smaller buffers.
	return io.CopyBuffer(struct{ io.Writer }{w}, readerFunc(r.Read), make([]byte, min(r.left+1, 4*bufferSize)))
}

// Size returns the size of the whole file when it was opened, with all that a
// writer had flushed.
func (r *Reader) Size() int64 { return r.size }

// RemoteBytes returns how many bytes have come from DataNodes on other hosts.
func (r *Reader) RemoteBytes() int64 { return r.src.remoteBytes() }

// Close releases the reader. It may be called more than once.
func (r *Reader) Close() error {
	if r.buffered == nil {
		return nil
	}
	r.buffered = nil
	return pathError("close", r.path, r.src.Close())
}
