package shuffle

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bobbin/bobbin/internal/ids"
)

func TestOnlyTheSegmentThatWasSentLeavesThePageCache(t *testing.T) {
	const size = 8 << 20
	n := startNode(t)
	var disk unix.Statfs_t
	require.NoError(t, unix.Statfs(n.dir, &disk))
	if disk.Type != unix.EXT4_SUPER_MAGIC && disk.Type != unix.XFS_SUPER_MAGIC {
		t.Skip("the temporary directory may have no disk behind it")
	}
	attempt := mapAttempt(0, 0)
	output, err := CreateOutput(n.dir, attempt, None)
	require.NoError(t, err)
	for range 2 {
		for range size / blockSize {
			output.Append(make([]byte, blockSize))
		}
		output.EndRun()
		output.EndSegment()
	}
	_, err = output.Close()
	require.NoError(t, err)

	file, err := os.Open(n.file(attempt, dataFile))
	require.NoError(t, err)
	defer file.Close()
	cached := func(offset uint64) float64 {
		var pages unix.Cachestat_t
		if err := unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{Off: offset, Len: size}, &pages, 0); err != nil {
			t.Skip("cachestat needs Linux 6.5:", err)
		}
		return float64(pages.Cache) * float64(os.Getpagesize()) / size
	}
	require.Greater(t, cached(0), 0.9)

	f := &Fetcher{Reducer: ids.Task{Job: testJob, Type: ids.Reduce}, Secret: testSecret}
	require.Eventually(t, func() bool {
		// Each try asks anew, as pages stay if a slow reader still holds them.
		reply, err := f.request(t.Context(), []MapOutput{{attempt, n.address}})
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		_, err = io.Copy(io.Discard, reply.Body)
		idle := n.Service.(*service).evictor.pending
		if err != nil || idle.Acquire(t.Context(), mostEvictions) != nil {
			return false
		}
		idle.Release(mostEvictions)
		return cached(0) < 0.5
	}, time.Minute, time.Millisecond)
	require.Greater(t, cached(size), 0.9)
}
