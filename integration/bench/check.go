package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/internal/compression"
)

// A check says what is wrong with a job's output, or with what it printed.
type check func(ctx context.Context, output hdfsclient.Path, printed bobbin.Output) error

// A layout says how files hold records. The zero value is lines in any order.
type layout struct {
	recordSize int                        // 0 for lines
	header     bool                       // each file's first line is no record
	key        func(record []byte) []byte // if set, each file is in its order
	total      bool                       // and so are the files, by name
}

func beforeTab(line []byte) []byte {
	key, _, _ := bytes.Cut(line, []byte{'\t'})
	return key
}

// A digest sums up records, in any order.
type digest struct{ records, hash uint64 }

func (d *digest) add(record []byte) {
	d.records++
	d.hash += xxhash.Sum64(record)
}

// agree returns the check that all outputs have the same records, and some.
func (l *lab) agree(files layout) check { return l.expect(files, new(digest)) }

// expect returns the check that an output has the digest. If that is empty, the first output fills it in.
func (l *lab) expect(files layout, want *digest) check {
	return func(ctx context.Context, output hdfsclient.Path, _ bobbin.Output) error {
		got, err := l.digest(ctx, output, files)
		switch {
		case err != nil:
			return err
		case got.records == 0:
			return errors.New("it is empty")
		case want.records == 0:
			*want = got
		case got != *want:
			return fmt.Errorf("its records sum up to %+v, not %+v", got, *want)
		}
		return nil
	}
}

// digest reads a file or a directory, and fails if it is out of order.
func (l *lab) digest(ctx context.Context, p hdfsclient.Path, lay layout) (sum digest, err error) {
	files, err := l.dataFiles(ctx, p)
	if err != nil {
		return sum, err
	}
	parts := make([]summary, len(files))
	err = l.eachFile(ctx, files, func(i int, r io.Reader) error {
		codec, err := compression.ForFile(files[i].Path.Base())
		if codec != nil {
			decoded := codec.NewReader(r)
			defer decoded.Close()
			r = decoded
		}
		if err = errors.Join(err, parts[i].read(r, lay)); err != nil {
			return fmt.Errorf("%s: %w", files[i].Path, err)
		}
		return nil
	})
	var last []byte
	for i, part := range parts {
		if part.records > 0 {
			if lay.total && bytes.Compare(last, part.first) > 0 {
				err = errors.Join(err, fmt.Errorf("%s starts before the previous file ends", files[i].Path))
			}
			sum, last = digest{sum.records + part.records, sum.hash + part.hash}, part.last
		}
	}
	return sum, err
}

// A summary is of one file.
type summary struct {
	digest
	first, last []byte // keys
}

func (s *summary) read(r io.Reader, lay layout) error {
	records := bufio.NewScanner(r)
	records.Buffer(make([]byte, mebibyte), 64*mebibyte)
	if size := lay.recordSize; size > 0 {
		records.Split(func(data []byte, atEnd bool) (int, []byte, error) {
			if len(data) >= size {
				return size, data[:size], nil
			} else if atEnd && len(data) > 0 {
				return 0, nil, io.ErrUnexpectedEOF
			}
			return 0, nil, nil
		})
	}
	if lay.header {
		records.Scan()
	}
	var own summary // apart from its neighbours, which other cores write
	for records.Scan() {
		if own.add(records.Bytes()); lay.key == nil {
			continue
		}
		key := lay.key(records.Bytes())
		if own.records == 1 {
			own.first = bytes.Clone(key)
		} else if bytes.Compare(own.last, key) > 0 {
			return fmt.Errorf("record %d is out of order", own.records)
		}
		own.last = append(own.last[:0], key...)
	}
	*s = own
	return records.Err()
}

// prints returns the check that a job printed a text, at least so many times.
func prints(text string, times int) check {
	return func(_ context.Context, _ hdfsclient.Path, printed bobbin.Output) error {
		if strings.Count(string(printed), text) < times {
			return fmt.Errorf("it did not print %q %d times:\n%s", text, times, printed)
		}
		return nil
	}
}
