package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
)

const (
	// flushPause is the least time between two flushes, and so the most by which the journal lags.
	flushPause = 50 * time.Millisecond
	// retryPause follows a flush that failed.
	retryPause = time.Second
	// tries is how many segments one batch of events is offered to.
	tries = 3
)

// Writer writes one master's part of a journal, in the background. Append is
// safe for concurrent use; the other methods are called one at a time.
type Writer struct {
	journal Journal
	master  int32
	baton   baton
	stop    chan struct{}
	due     chan struct{} // holds a token while events wait
	stopped sync.WaitGroup

	mu      sync.Mutex
	pending []Event

	writing  sync.Mutex
	create   func(segment) (*hdfsclient.Writer, error)
	file     *hdfsclient.Writer
	segments int32
	written  int // events
	first    int // how many of them precede the open segment
}

// NewWriter starts a master attempt's part of the journal with its first event.
// It writes until Close, or until ctx ends.
func (j Journal) NewWriter(ctx context.Context, started MasterStarted) *Writer {
	w := &Writer{journal: j, master: started.Container.Attempt.Seq, stop: make(chan struct{}), due: make(chan struct{}, 1)}
	w.create = func(s segment) (*hdfsclient.Writer, error) {
		return j.FS.Create(ctx, j.Dir.Join(s.String()), hdfsclient.CreateOptions{})
	}
	w.Append(Event{Time: time.Now(), MasterStarted: &started})
	w.stopped.Go(w.keepFlushing)
	return w
}

// keepFlushing writes events as they come. Its first flush opens the stream, so that Decide finds it ready.
func (w *Writer) keepFlushing() {
	for {
		select {
		case <-w.due:
		case <-w.stop:
			return
		}
		pause := flushPause
		if w.sync() != nil {
			pause = retryPause
			w.remind()
		}
		select {
		case <-time.After(pause):
		case <-w.stop:
			return
		}
	}
}

func (w *Writer) remind() {
	select {
	case w.due <- struct{}{}:
	default:
	}
}

// Append adds an event without waiting. The caller must not change it afterwards.
func (w *Writer) Append(event Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, event)
	w.remind()
}

// Close writes what is pending and completes the segment. Calling it again does nothing.
func (w *Writer) Close() error {
	select {
	case <-w.stop:
		return nil
	default:
	}
	close(w.stop)
	w.stopped.Wait()
	if err := w.sync(); err != nil {
		return err
	}
	return w.file.Close()
}

// sync returns once every event so far would outlive this process.
func (w *Writer) sync() (err error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.mu.Lock()
	batch := w.pending
	w.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	for range tries {
		if err = w.write(batch); err == nil {
			w.written += len(batch)
			w.mu.Lock()
			defer w.mu.Unlock()
			w.pending = append([]Event(nil), w.pending[len(batch):]...)
			return nil
		}
		w.leaveSegment()
	}
	return fmt.Errorf("writing the job's journal: %w", err)
}

// leaveSegment gives up a segment that has failed. One that never took a batch is
// removed, or a lasting fault such as a full quota would add files without end.
func (w *Writer) leaveSegment() {
	switch {
	case w.file == nil:
	case w.first == w.written:
		_ = w.file.Abort()
	default:
		_ = w.file.Close()
	}
	w.file = nil
}

func (w *Writer) write(batch []Event) error {
	if w.file == nil {
		w.segments++
		file, err := w.create(segment{w.master, w.segments})
		if err != nil {
			return err
		}
		w.file, w.first = file, w.written
		if err := json.NewEncoder(file).Encode(header{Version, w.written}); err != nil {
			return err
		}
	}
	for _, event := range batch {
		if err := event.Encode(w.file); err != nil {
			return err
		}
	}
	return w.file.Flush()
}
