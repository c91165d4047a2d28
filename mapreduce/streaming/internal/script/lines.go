package script

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/bobbin/bobbin/mapreduce/internal/scan"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const maxLine = 256 << 20

var errLongLine = errors.New("printed a line of more than 256 MiB")

// readLines calls each for every line, as soon as it is complete. LF, CRLF and CR all end one.
func readLines(r io.Reader, progress *task.Progress, each func(line []byte) error) error {
	pooled := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(pooled)
	data := pooled[:0] // between reads, the start of a line
	afterCR := false
	for {
		held := len(data)
		if held > maxLine {
			return errLongLine
		}
		if held == cap(data) {
			data = append(make([]byte, 0, min(2*held, maxLine+bufferSize)), data...)
		}
		n, err := r.Read(data[held:cap(data)])
		if data = data[:held+n]; n == 0 {
			if !errors.Is(err, io.EOF) {
				return err
			}
			if held > 0 {
				return each(data)
			}
			return nil
		}
		progress.Beat()

		start := 0
		if afterCR && data[0] == '\n' {
			start = 1
		}
		afterCR = data[len(data)-1] == '\r'
		ends := scan.LineEndsFrom(data, max(held, start))
		for end, next := ends.Next(); end < len(data); end, next = ends.Next() {
			if err := each(data[start:end:end]); err != nil {
				return err
			}
			start = next
		}
		if start > 0 {
			data = data[:copy(data, data[start:])]
		}
	}
}

// drain reads a pipe. Past its deadline it yields what the pipe still holds, and waits for no more.
type drain struct{ pipe *os.File }

func (d drain) Read(p []byte) (int, error) {
	n, err := d.pipe.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := d.pipe.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}
