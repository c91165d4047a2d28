package jobweb

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

const (
	// A job is large if it takes more than smallRoom bytes, and is not shown if it takes more than largeRoom.
	smallRoom, largeRoom = 1 << 20, 128 << 20
	// The shelf keeps, besides the job that was used last, so many jobs within largeRoom, each for so long.
	shelvedJobs = 32
	shelfLife   = time.Minute
)

// These bound the daemon's memory: the journals whose lines are being decoded, and the requests for large jobs.
var reading, large = semaphore.NewWeighted(4), semaphore.NewWeighted(2)

// shelf keeps the jobs that people are looking at, so that each look reads only what is new in the journal.
type shelf struct {
	mu    sync.Mutex
	books []*book // the last used is last
}

// book is a job on the shelf.
type book struct {
	turn chan struct{} // held by whoever uses job and past
	job  jobclient.Job
	past *history.Job

	// The shelf's mutex guards these.
	readers, size int
	expiry        *time.Timer
}

// use brings a job up to date and calls read, which has it to itself, and then send, which has not.
func (s *shelf) use(ctx context.Context, job jobclient.Job, read func(*jobclient.Job, *history.Job), send func() error) error {
	b := s.take(job)
	defer s.putBack(b)
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	endTurn := sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		b.size = b.past.Size()
		<-b.turn
	})
	defer endTurn()

	err := b.refresh(ctx, smallRoom)
	if errors.Is(err, journal.ErrTooLarge) || b.past.Size() > smallRoom {
		if err := large.Acquire(ctx, 1); err != nil {
			return err
		}
		defer large.Release(1)
		err = b.refresh(ctx, largeRoom)
	}
	if errors.Is(err, journal.ErrTooLarge) {
		return httpd.Errorf(http.StatusUnprocessableEntity, "%s is too large for a page, which holds %d MiB or about 200,000 attempts: use `bobbin job -history`", job.ID, largeRoom>>20)
	} else if err != nil {
		return err
	}
	read(&b.job, b.past)
	endTurn()
	return send()
}

func (b *book) refresh(ctx context.Context, room int) error {
	if err := reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer reading.Release(1)
	b.past.SetRoom(room)
	return b.past.Refresh(ctx)
}

// take finds a job on the shelf or puts it there, and takes charge of its FS.
func (s *shelf) take(job jobclient.Job) *book {
	s.mu.Lock()
	defer s.mu.Unlock()
	var b *book
	if i := s.find(job.Dir); i >= 0 {
		b, s.books = s.books[i], slices.Concat(s.books[:i], s.books[i+1:])
		_ = job.FS.Close() // it has made no connection
	} else {
		b = &book{turn: make(chan struct{}, 1), job: job, past: history.New(job.ID, job.Journal())}
		b.expiry = time.AfterFunc(shelfLife, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.drop(b)
		})
	}
	b.readers++
	s.books = append(s.books, b)
	return b
}

func (s *shelf) find(dir hdfsclient.Path) int {
	return slices.IndexFunc(s.books, func(b *book) bool { return b.job.Dir == dir })
}

func (s *shelf) putBack(b *book) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.readers--
	b.expiry.Reset(shelfLife)
	jobs, size := 0, 0
	for _, older := range slices.Backward(slices.Clone(s.books[:len(s.books)-1])) {
		if jobs, size = jobs+1, size+older.size; jobs > shelvedJobs || size > largeRoom {
			s.drop(older)
		}
	}
}

// drop takes a job off the shelf, unless it is in use.
func (s *shelf) drop(b *book) {
	if b.readers == 0 {
		b.expiry.Stop()
		_ = b.job.FS.Close() // it only reads
		s.books = slices.DeleteFunc(s.books, func(other *book) bool { return other == b })
	}
}
