package journal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
)

// usualEnd is how many bytes a first or last event is looked for in, before maxLine.
const usualEnd = 16 << 10

// longLook is held while maxLine bytes are looked at, since lists read many journals at once.
var longLook sync.Mutex

// Ends returns a journal's first event and its Finished event, and reads little between them. Either is zero if there is none.
func (j Journal) Ends(ctx context.Context) (first, finished Event, err error) {
	segments, _, err := j.list(ctx)
	for i := 0; i < len(segments) && err == nil; i++ {
		var start []byte
		var size int64
		if start, size, err = j.part(ctx, segments[i], 0, usualEnd); err == nil && first.MasterStarted == nil {
			first, err = j.firstEvent(ctx, segments[i], start)
		}
		var last Event
		if err == nil {
			last, err = j.lastEvent(ctx, segments[i], start, size)
		}
		if last.Finished != nil { // a later master may have found the job finished, and died
			finished = last
		}
	}
	return first, finished, err
}

// part returns a range of a segment, and the segment's size.
func (j Journal) part(ctx context.Context, s segment, offset, length int64) ([]byte, int64, error) {
	file, err := j.FS.OpenRange(ctx, j.Dir.Join(s.String()), offset, length)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return data, file.Size(), err
}

var newline = []byte("\n")

func (j Journal) firstEvent(ctx context.Context, s segment, start []byte) (_ Event, err error) {
	if len(start) == usualEnd && bytes.Count(start, newline) < 2 {
		longLook.Lock()
		defer longLook.Unlock()
		if start, _, err = j.part(ctx, s, 0, maxLine); err != nil {
			return Event{}, err
		}
	}
	var first line
	lines := bytes.SplitAfterN(start, newline, 3)
	if len(lines) > 1 {
		_, err = parseHeader(lines[0])
	}
	if len(lines) > 2 && err == nil {
		first, err = skim(lines[1])
	}
	if err != nil {
		return Event{}, fmt.Errorf("reading %s: %w", j.Dir.Join(s.String()), err)
	}
	return first.Event, nil
}

// lastEvent returns the zero Event for a line that is cut short.
func (j Journal) lastEvent(ctx context.Context, s segment, start []byte, size int64) (_ Event, err error) {
	end := start
	if size > usualEnd {
		end, _, err = j.part(ctx, s, size-usualEnd, usualEnd)
	}
	if err == nil && size > usualEnd && lastLine(end) == nil {
		longLook.Lock()
		defer longLook.Unlock()
		end, _, err = j.part(ctx, s, max(size-maxLine, 0), maxLine)
	}
	last, _ := skim(lastLine(end))
	return last.Event, err
}

// lastLine returns nil unless the line's start is in text.
func lastLine(text []byte) []byte {
	if i := bytes.LastIndex(bytes.TrimSuffix(text, newline), newline); i >= 0 {
		return text[i+1:]
	}
	return nil
}
