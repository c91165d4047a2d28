package shuffle

import (
	"os"

	"golang.org/x/sys/unix"
)

// evict is advice, so failures do not matter. Only pages that are on disk can be
// dropped, and the disk takes the whole file faster than a segment at a time.
func evict(file *os.File, extent Extent) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT)
	_ = unix.Fadvise(int(file.Fd()), extent.Offset, extent.Stored, unix.FADV_DONTNEED)
}
