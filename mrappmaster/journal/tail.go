package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/bobbin/bobbin/mrappmaster/task"
)

// A daemon reads journals that users can write, so each line that is decoded is bounded.
// Its commas bound the items, which take more room decoded than as text.
const maxLine, maxCommas = 8 << 20, 250_000

var (
	// ErrTooLarge means that a reader has no room for more of a journal.
	ErrTooLarge = errors.New("the job is too large to be shown")
	errLongLine = fmt.Errorf("an event is past the limits of %d MiB and %d items", maxLine>>20, maxCommas)
)

// splitBytes is about the memory of a split, besides its label's text.
const splitBytes = 96

// Tail reads a journal as it grows. Of a plan's splits it gives only the labels. It is for one goroutine.
type Tail struct {
	Journal
	// Room is how many bytes a plan may take.
	Room int

	at     segment
	offset int64 // in that segment, after the last whole line
	// Of its master's events, next is the number of the one at offset, and seen counts those that were given out.
	next, seen int64
	labels     []string // of the plan that is to come
	size       int      // which they will take
}

// Size is about the memory that it holds, in bytes.
func (t *Tail) Size() int { return t.size }

// Read calls each with the events that have been written since the last call, and stops at its first error.
func (t *Tail) Read(ctx context.Context, each func(Event) error) error {
	segments, _, err := t.list(ctx)
	if err != nil {
		return err
	}
	for _, s := range segments {
		switch cmp.Or(cmp.Compare(s.master, t.at.master), cmp.Compare(s.number, t.at.number)) {
		case -1:
			continue
		case 1:
			if s.master != t.at.master {
				t.seen = 0
			}
			t.at, t.offset, t.labels, t.size = s, 0, nil, 0
		}
		if err := t.readOn(ctx, each); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tail) readOn(ctx context.Context, each func(Event) error) error {
	path := t.Dir.Join(t.at.String())
	file, err := t.FS.OpenRange(ctx, path, t.offset, -1)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 64<<10)
	for text := []byte(nil); ; {
		var length int64
		text, length, err = readLine(lines, text[:0])
		if err == io.EOF { //nolint:errorlint // wrapped, it is a broken read
			return nil
		}
		if err == nil && len(text) > 0 {
			err = t.take(text, each)
		}
		if err != nil {
			return fmt.Errorf("reading %s after offset %d: %w", path, t.offset, err)
		}
		t.offset += length
	}
}

// readLine appends a whole line to text, unless it is bulk, and returns its length.
func readLine(lines *bufio.Reader, text []byte) (_ []byte, length int64, err error) {
	start, err := lines.Peek(len(bulkPrefix))
	if err != nil && err != io.EOF { // wrapped, it is a broken read
		return nil, 0, err
	}
	skip := string(start) == bulkPrefix
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = lines.ReadSlice('\n')
		if length += int64(len(piece)); skip {
			continue
		}
		if text = append(text, piece...); length > maxLine {
			return nil, 0, errLongLine
		}
	}
	return text, length, err
}

func (t *Tail) take(text []byte, each func(Event) error) error {
	if t.offset == 0 {
		first, err := parseHeader(text)
		t.next = int64(first.First)
		return err
	}
	next, err := skim(text)
	switch {
	case err != nil:
		return err
	case next.Labels != nil:
		return t.gather(next.Labels)
	case t.next >= t.seen:
		if plan := next.Planned; plan != nil {
			plan.Splits = make([]task.Split, len(t.labels))
			for i, label := range t.labels {
				plan.Splits[i].Label = label
			}
		}
		if err := each(next.Event); err != nil {
			return err
		}
		t.seen = t.next + 1
	}
	t.next, t.labels, t.size = t.next+1, nil, 0
	return nil
}

func (t *Tail) gather(labels []string) error {
	if t.size > t.Room {
		return ErrTooLarge
	}
	t.labels = append(t.labels, labels...)
	for _, label := range labels {
		t.size += splitBytes + len(label)
	}
	return nil
}

func parseHeader(text []byte) (first header, err error) {
	if err := json.Unmarshal(text, &first); err != nil {
		return first, err
	}
	return first, first.check()
}

// skim decodes a line that anybody may have written.
func skim(text []byte) (decoded line, err error) {
	if bytes.Count(text, []byte(",")) > maxCommas {
		return decoded, errLongLine
	}
	err = json.Unmarshal(text, &decoded)
	return decoded, err
}
