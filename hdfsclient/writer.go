package hdfsclient

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
)

// CreateOptions describes a new file. Each zero field takes the file system's
// default. The local disk heeds only Mode.
type CreateOptions struct {
	Replication int
	BlockSize   int64
	// Mode is exact; 0 means 0666 less the umask.
	Mode fs.FileMode
}

// sink takes a new file's bytes.
type sink interface {
	io.Writer
	flush() error
	// finish completes the file.
	finish() error
	// abort removes the file. It may follow a finish that failed.
	abort() error
}

// Writer writes a new file. It is buffered, and for one goroutine. After any
// error the file cannot be completed. Defer Abort, and call Close on success.
type Writer struct {
	path     Path
	sink     sink // nil once completed or aborted
	buffered *bufio.Writer
	err      error
}

// Create makes a file, and any missing parents. It fails with [fs.ErrExist] if
// p exists. The writer fails once ctx ends.
func (c *Client) Create(ctx context.Context, p Path, opts CreateOptions) (*Writer, error) {
	w := &Writer{path: p}
	err := c.do(ctx, "create", p, func(fsys fileSystem) (err error) {
		if c.isAnchored(p.Dir()) {
			if err := c.mkdirs(ctx, fsys, p.Dir(), 0); err != nil {
				return err
			}
		}
		w.sink, err = fsys.create(ctx, p, opts, !c.isAnchored(p))
		return err
	})
	if err != nil {
		return nil, err
	}
	w.buffered = bufio.NewWriterSize(w.sink, bufferSize)
	return w, nil
}

// WriteFile makes a file that holds data. If it fails it leaves no file.
func (c *Client) WriteFile(ctx context.Context, p Path, data []byte, opts CreateOptions) error {
	w, err := c.Create(ctx, p, opts)
	if err != nil {
		return err
	}
	_, _ = w.Write(data) // Close reports the error.
	if err := w.Close(); err != nil {
		return errors.Join(err, w.Abort())
	}
	return nil
}

// Write implements [io.Writer].
func (w *Writer) Write(b []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.buffered.Write(b)
	w.err = pathError("write", w.path, err)
	return n, w.err
}

// Flush returns once all that was written is visible to new readers and would
// outlive this process. It does not wait for disks.
func (w *Writer) Flush() error { return w.drain("flush", sink.flush) }

// Close completes the file. A second call returns what the first did.
func (w *Writer) Close() error {
	if errors.Is(w.err, errCompleted) {
		return nil
	}
	if err := w.drain("close", sink.finish); err != nil {
		return err
	}
	w.sink, w.err = nil, pathError("write", w.path, errCompleted)
	return nil
}

var errCompleted = &kindError{fs.ErrClosed, "the file is closed"}

func (w *Writer) drain(op string, then func(sink) error) error {
	if w.err == nil {
		err := w.buffered.Flush()
		if err == nil {
			err = then(w.sink)
		}
		w.err = pathError(op, w.path, err)
	}
	return w.err
}

// Abort removes the file, unless Close has completed it. It works even after
// the writer's context has ended.
func (w *Writer) Abort() error {
	if w.sink == nil {
		return nil
	}
	err := w.sink.abort()
	w.sink, w.err = nil, pathError("write", w.path, fs.ErrClosed)
	return pathError("remove", w.path, unlessMissing(err))
}
