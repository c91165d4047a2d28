package shuffle

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/bobbin/bobbin/internal/ids"
)

// The files of a map's output. Apache's NodeManager reads them as a member of their group.
const (
	dataFile  = "file.out"
	indexFile = "file.out.index"
	dirMode   = 0o750
	fileMode  = 0o640
)

// An index holds an Extent per reducer as three int64s, then the CRC-32 of those as one more.
const (
	indexEntrySize    = 24
	indexChecksumSize = 8
	maxIndexSize      = 1<<20*indexEntrySize + indexChecksumSize
)

// outputDir is where a map's files are, within one of its application's directories.
func outputDir(attempt ids.TaskAttempt) string { return filepath.Join("output", attempt.String()) }

// Output is a map's output while it is written: one segment after another, in
// the order of the reducers.
type Output struct {
	*Writer
	dir   string
	data  *os.File
	index []Extent
}

// CreateOutput starts a map's output in one of its application's directories.
func CreateOutput(appDir string, attempt ids.TaskAttempt, codec Codec) (*Output, error) {
	dir := filepath.Join(appDir, outputDir(attempt))
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, err
	}
	data, err := os.OpenFile(filepath.Join(dir, dataFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return nil, err
	}
	return &Output{Writer: NewWriter(data, codec), dir: dir, data: data}, nil
}

// EndSegment makes the runs written since the last call the next reducer's segment.
func (o *Output) EndSegment() { o.index = append(o.index, o.Cut()) }

// Close completes the output, and returns the size of its data.
func (o *Output) Close() (int64, error) {
	if err := o.Flush(); err != nil {
		return 0, err
	}
	if err := o.data.Close(); err != nil {
		return 0, err
	}
	return o.extent.Offset, os.WriteFile(filepath.Join(o.dir, indexFile), encodeIndex(o.index), fileMode)
}

// Discard deletes an output that will not be completed.
func (o *Output) Discard() {
	// The application's directories are deleted when it ends, so a failure here only delays that.
	_ = o.data.Close()
	_ = os.RemoveAll(o.dir)
}

func encodeIndex(segments []Extent) []byte {
	index := make([]byte, 0, len(segments)*indexEntrySize+indexChecksumSize)
	for _, s := range segments {
		for _, field := range [...]int64{s.Offset, s.Raw, s.Stored} {
			index = binary.BigEndian.AppendUint64(index, uint64(field))
		}
	}
	return binary.BigEndian.AppendUint64(index, uint64(crc32.ChecksumIEEE(index)))
}

// index is the entries of an index file.
type index []byte

func parseIndex(stored []byte) (index, error) {
	end := len(stored) - indexChecksumSize
	if end < 0 || end%indexEntrySize != 0 || binary.BigEndian.Uint64(stored[end:]) != uint64(crc32.ChecksumIEEE(stored[:end])) {
		return nil, fmt.Errorf("%w: its index fails its checksum", ErrCorrupt)
	}
	return stored[:end], nil
}

func (x index) reducers() int { return len(x) / indexEntrySize }

func (x index) find(reducer int) (Extent, error) {
	if reducer >= x.reducers() {
		return Extent{}, fmt.Errorf("it has output for only %d reducers", x.reducers())
	}
	field := func(i int) int64 { return int64(binary.BigEndian.Uint64(x[reducer*indexEntrySize+8*i:])) }
	return Extent{Offset: field(0), Raw: field(1), Stored: field(2)}, nil
}
