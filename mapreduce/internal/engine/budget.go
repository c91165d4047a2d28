package engine

import (
	"os"
	"runtime"
	"sync"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/offheap"
	"github.com/bobbin/bobbin/mapreduce/internal/sorter"
)

// A worker may run a map while a reducer fetches, so these shares of its
// container are separate. The rest is for the heap and for child processes.
const (
	sortPercent    = 40
	fetchPercent   = 25
	mergePercent   = 8 // on the heap: a block of each run
	usedPercent    = 85
	ballastPercent = 5

	maxBallast = 48 * mib
	mib        = 1 << 20
)

// Budget divides a container's memory.
type Budget struct {
	Sort, Fetch, Merge int
}

// NewBudget returns the budget of a container of memoryMB.
func NewBudget(c *conf.Config, memoryMB int) Budget {
	share := func(percent, limit int) int {
		bytes := max(memoryMB*percent/100, 1) * mib
		if limit > 0 {
			return min(bytes, limit)
		}
		return bytes
	}
	return Budget{
		Sort:  min(share(sortPercent, sortMB.Get(c)*mib), sorter.MaxMemory),
		Fetch: share(fetchPercent, int(fetchMemory.Get(c))),
		Merge: share(mergePercent, 0),
	}
}

// ballast is never touched, so it takes no memory, but the collector counts it as live. A worker's
// heap is small, so with a job that makes garbage fast it would be collected hundreds of times a second.
var ballast []byte //nolint:unused // see above

var fitOnce sync.Once

// FitProcess fits a worker's runtime to its container. GOMEMLIMIT and GOMAXPROCS, if set, are left alone.
func FitProcess(c *conf.Config, memoryMB int) {
	fitOnce.Do(func() {
		if os.Getenv("GOMAXPROCS") == "" {
			// The node's other cores have workers of their own, and waking threads on them costs both.
			runtime.GOMAXPROCS(min(max(keys.MapVcores.Get(c), keys.ReduceVcores.Get(c), 1), runtime.NumCPU()))
		}
		offheap.SetBudget(int64(memoryMB) * mib * usedPercent / 100)
		ballast = make([]byte, min(memoryMB*mib*ballastPercent/100, maxBallast))
		slackenTimers()
	})
}
