// Package offheap lends a worker its few large buffers, outside Go's heap.
//
// On the heap they would raise the collector's goal, and with it the garbage
// that cycles through the cache. Outside it they can also lie in huge pages,
// which a sort's random reads need. They must hold no pointers.
//
// The process has one budget. What is not lent out is the heap's soft limit.
package offheap

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var pool struct {
	sync.Mutex
	budget, mapped int64
	spare          [][]byte // kept for the next task, which saves faulting their pages in again
}

// SetBudget states how much memory the process may use in all. GOMEMLIMIT, if set, is left alone.
func SetBudget(bytes int64) {
	pool.Lock()
	defer pool.Unlock()
	if os.Getenv("GOMEMLIMIT") == "" {
		pool.budget = bytes
		account(0)
	}
}

// Get returns a buffer with arbitrary contents. Only the pages that get used take memory.
func Get(size int) ([]byte, error) {
	pool.Lock()
	defer pool.Unlock()
	for i, buffer := range pool.spare {
		if len(buffer) == size {
			pool.spare = slices.Delete(pool.spare, i, i+1)
			return buffer, nil
		}
	}
	buffer, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of memory: %w", size, err)
	}
	preferHugePages(buffer)
	account(int64(size))
	return buffer, nil
}

// Put gives a buffer back. It stays mapped, so a slice of it that user code
// wrongly kept reads stale bytes and does not crash the worker.
func Put(buffer []byte) {
	pool.Lock()
	defer pool.Unlock()
	pool.spare = append(pool.spare, buffer)
}

// Trim hands the pages of the buffers that are not lent back to the system.
func Trim() {
	pool.Lock()
	defer pool.Unlock()
	for _, buffer := range pool.spare {
		_ = unix.Madvise(buffer, unix.MADV_DONTNEED) // otherwise they stay, within the budget
	}
}

func account(delta int64) {
	pool.mapped += delta
	if pool.budget > 0 {
		debug.SetMemoryLimit(max(pool.budget-pool.mapped, pool.budget/8))
	}
}
