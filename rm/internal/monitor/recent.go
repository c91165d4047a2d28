package monitor

import (
	"sync"
	"time"

	"github.com/bobbin/bobbin/rm/internal/core"
)

const (
	// A listing is reused for so many times as long as it held the core's lock.
	reuseFactor = 50
	// LongestReuse bounds that.
	LongestReuse = 2 * time.Second
)

// Recent shares a listing among those who watch the cluster, so that however many they are,
// they take little of the scheduler's time. A small cluster's listings are always new.
type Recent[T any] struct {
	mu      sync.Mutex
	value   T
	expires time.Time
}

// Get returns a value that the caller must not change.
func (r *Recent[T]) Get(m *Monitor, list func(*core.Core) T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().After(r.expires) {
		m.Do(func(c *core.Core) {
			start := time.Now()
			r.value = list(c)
			r.expires = time.Now().Add(min(reuseFactor*time.Since(start), LongestReuse))
		})
	}
	return r.value
}
