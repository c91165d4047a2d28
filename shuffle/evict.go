package shuffle

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/internal/conf"
)

var manageCache = conf.Bool("mapreduce.shuffle.manage.os.cache", true,
	"Whether the shuffle service drops map output that it has sent from the page cache, which means writing it to disk.")

const (
	// leastEvicted spares small jobs the disk.
	leastEvicted = 512 << 10
	// mostEvictions bounds the files that are held open while the disk is behind.
	mostEvictions = 128
	// drainTime lets the socket give up a segment's pages.
	drainTime = 50 * time.Millisecond
)

// evictor frees the memory of segments that have been sent, and so are unlikely
// to be read again, for the reducers' output. No request waits for it.
type evictor struct {
	pending *semaphore.Weighted
	disk    sync.Mutex // so that one thread waits for it, and not one for each segment
}

func newEvictor(c *conf.Config) *evictor {
	if !manageCache.Get(c) {
		return &evictor{pending: semaphore.NewWeighted(0)}
	}
	return &evictor{pending: semaphore.NewWeighted(mostEvictions)}
}

// close closes a file from which a segment was sent.
func (e *evictor) close(file *os.File, sent Extent) {
	if sent.Stored < leastEvicted || !e.pending.TryAcquire(1) {
		_ = file.Close() // it was only read
		return
	}
	time.AfterFunc(drainTime, func() {
		defer e.pending.Release(1)
		defer file.Close()
		e.disk.Lock()
		defer e.disk.Unlock()
		evict(file, sent)
	})
}
