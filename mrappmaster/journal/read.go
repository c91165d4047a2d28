package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

var (
	// ErrUnfinished means that no master has recorded the job's end.
	ErrUnfinished = errors.New("the job's journal records no end")
	// ErrDamaged is the cause of every error about what a journal holds. Any other may pass.
	ErrDamaged = errors.New("the job's journal is damaged")
)

// Events yields what has been written so far, oldest first, and each event once. An error is the last thing yielded.
func (j Journal) Events(ctx context.Context) iter.Seq2[Event, error] {
	return j.eventsUpTo(ctx, clientsNumber)
}

// Earlier is [Journal.Events] for the masters before this one.
func (w *Writer) Earlier(ctx context.Context) iter.Seq2[Event, error] {
	return w.journal.eventsUpTo(ctx, w.master-1)
}

func (j Journal) eventsUpTo(ctx context.Context, lastMaster int32) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		segments, _, err := j.list(ctx)
		if err != nil {
			yield(Event{}, err)
			return
		}
		yielded := map[int32]int{} // by master
		for _, s := range segments {
			if s.master > lastMaster {
				return
			}
			for e, err := range j.read(ctx, s) {
				if next := yielded[s.master]; err == nil && e.number > next {
					err = fmt.Errorf("%w: %d events are missing before %s", ErrDamaged, e.number-next, j.Dir.Join(s.String()))
				} else if err == nil && e.number < next {
					continue
				}
				yielded[s.master]++
				if !yield(e.Event, err) || err != nil {
					return
				}
			}
		}
	}
}

// Summary returns a finished job's outcome, or ErrUnfinished.
func (j Journal) Summary(ctx context.Context) (*Summary, error) {
	segments, _, err := j.list(ctx)
	if err != nil {
		return nil, err
	}
	event, err := j.last(ctx, segments, func(event Event) bool { return event.Finished != nil })
	return event.Finished, err
}

// last returns the latest event that matches, or ErrUnfinished.
func (j Journal) last(ctx context.Context, segments []segment, matches func(Event) bool) (Event, error) {
	for _, s := range slices.Backward(segments) {
		var found *Event
		for e, err := range j.read(ctx, s) {
			if err != nil && found == nil {
				return Event{}, err
			}
			if err == nil && matches(e.Event) {
				found = &e.Event
			}
		}
		if found != nil {
			return *found, nil
		}
	}
	return Event{}, ErrUnfinished
}

// entry is an event, and how many of its master's precede it.
type entry struct {
	Event
	number int
}

func (j Journal) read(ctx context.Context, s segment) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		path := j.Dir.Join(s.String())
		file, err := j.FS.Open(ctx, path)
		if err != nil {
			yield(entry{}, err)
			return
		}
		defer file.Close()
		if err := decode(file, func(e entry) bool { return yield(e, nil) }); err != nil {
			yield(entry{}, fmt.Errorf("reading %s %w", path, err))
		}
	}
}

// decode yields a segment's events.
func decode(segment io.Reader, yield func(entry) bool) error {
	source := &watchedReader{Reader: segment}
	decoder := json.NewDecoder(source)
	var first header
	err := decoder.Decode(&first)
	if err == nil && first.check() != nil {
		return fmt.Errorf("failed: %w", first.check())
	}
	var gathered bulk
	for number := first.First; err == nil; {
		var next line
		switch err = decoder.Decode(&next); {
		case err != nil, next.Labels != nil:
		case next.Bulk != nil:
			gathered.add(next.Bulk)
		default:
			gathered.giveTo(&next.Event)
			if !yield(entry{next.Event, number}) {
				return nil
			}
			gathered, number = bulk{}, number+1
		}
	}
	switch {
	case source.failure != nil:
		err = source.failure
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil
	default:
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return fmt.Errorf("after offset %d: %w", decoder.InputOffset(), err)
}

// watchedReader tells a read that broke from the file's end, and from a fault in what was read.
type watchedReader struct {
	io.Reader
	failure error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF { // wrapped, it is a broken read
		r.failure = err
	}
	return n, err
}
