package compression

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A bzip2 stream is "BZh" and a digit, blocks, and a trailer. Each of those
// starts, at any bit, with a mark of 48 bits and a checksum of 32.
const (
	blockMark    = 0x314159265359
	trailerMark  = 0x177245385090
	markBits     = 48
	checksumBits = 32
	streamHeader = "BZh9"

	maxStoredBlock = 4 << 20
	maxRawBlock    = 48 << 20 // 900,000 bytes of runs
	// maxFalseMarks is how often a block's own bits may spell a mark. By chance it happens once in 16 TiB.
	maxFalseMarks = 3
)

// Bzip2Blocks reads a bzip2 file from any offset. It finds each block by its
// mark, and hands it to the decoder as a stream of its own.
//
// A reader that starts within the file cannot tell a corrupt first block from a
// false mark, and passes over both. So a reader of one range must read the first
// block after it too, and then every block is checked.
type Bzip2Blocks struct {
	source *bufio.Reader
	data   []byte // what has been read and not dropped
	offset int64  // of data in the file
	recent uint64 // the last bytes of data
	marks  []mark // those in data
	// synced means that marks[0] is known to be true.
	synced, started bool
	stream          []byte
	raw             bytes.Buffer
}

type mark struct {
	bit     int64 // in the file
	trailer bool
}

// NewBzip2Blocks returns the blocks that start in r, which is a file from offset on.
func NewBzip2Blocks(r io.Reader, offset int64) *Bzip2Blocks {
	return &Bzip2Blocks{source: bufio.NewReaderSize(r, 64<<10), offset: offset, recent: ^uint64(0)}
}

// Next returns a block's bytes, valid until the next call, and the offset at which its mark begins.
func (b *Bzip2Blocks) Next() (raw []byte, offset int64, err error) {
	if !b.started && b.offset == 0 {
		b.synced, err = true, b.expectStream(0)
	}
	for b.started = true; err == nil; {
		if err = b.findMarks(1); err != nil {
			break
		}
		first := b.marks[0]
		switch {
		case first.trailer && b.synced:
			b.drop(1)
			err = b.expectStream((first.bit + markBits + checksumBits + 7) / 8)
		case first.trailer:
			b.drop(1)
		default:
			if err = b.decodeBlock(); err == nil {
				b.synced = true
				return b.raw.Bytes(), first.bit / 8, nil
			}
			if _, corrupt := errors.AsType[corruptError](err); corrupt && !b.synced {
				b.drop(1)
				err = nil
			}
		}
	}
	return nil, 0, err
}

type corruptError struct{ error }

// expectStream checks that a stream starts at an offset, unless the file ends there.
func (b *Bzip2Blocks) expectStream(offset int64) error {
	err := b.findMarks(1)
	switch {
	case errors.Is(err, io.EOF) && b.offset+int64(len(b.data)) == offset:
		return io.EOF
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case err != nil || b.marks[0].bit != 8*(offset+int64(len(streamHeader))):
		return fmt.Errorf("the bzip2 data is corrupt or cut short near byte %d", offset)
	}
	return nil
}

// decodeBlock decodes the block at the first mark, and drops it.
func (b *Bzip2Blocks) decodeBlock() error {
	start := b.marks[0].bit
	failure := fmt.Errorf("the bzip2 block at byte %d is cut short", start/8)
	for next := 1; next <= 1+maxFalseMarks; next++ {
		if err := b.findMarks(next + 1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		b.reframe(start-8*b.offset, b.marks[next].bit-start)
		err := Bzip2.Decompress(&b.raw, b.stream, maxRawBlock)
		if err == nil {
			b.drop(next)
			return nil
		}
		failure = fmt.Errorf("the block at byte %d: %w", start/8, err)
	}
	return corruptError{failure}
}

// reframe makes a stream of one block, whose checksum is then the stream's too.
func (b *Bzip2Blocks) reframe(start, length int64) {
	b.stream = append(b.stream[:0], streamHeader...)
	from, shift := b.data[start/8:], start%8
	for i := range (length + 7) / 8 {
		b.stream = append(b.stream, from[i]<<shift|from[i+1]>>(8-shift))
	}
	block := b.stream[len(streamHeader):]
	trailer := []byte{0x17, 0x72, 0x45, 0x38, 0x50, 0x90}
	trailer = append(trailer, block[min(markBits/8, len(block)):min((markBits+checksumBits)/8, len(block))]...)
	used := length % 8
	if used == 0 {
		b.stream = append(b.stream, trailer...)
		return
	}
	b.stream[len(b.stream)-1] &= 0xff << (8 - used)
	for _, c := range trailer {
		b.stream[len(b.stream)-1] |= c >> used
		b.stream = append(b.stream, c<<(8-used))
	}
}

// drop forgets marks, and the data before the last of them or the one after.
func (b *Bzip2Blocks) drop(marks int) {
	used := b.marks[min(marks, len(b.marks)-1)].bit/8 - b.offset
	b.data = b.data[:copy(b.data, b.data[used:])]
	b.offset, b.marks = b.offset+used, b.marks[marks:]
}

// endsMark says which bytes can be the last but one of those that a mark touches.
var endsMark = func() (table [256]bool) {
	for shift := range 8 {
		table[byte(uint64(blockMark)<<shift>>8)], table[byte(uint64(trailerMark)<<shift>>8)] = true, true
	}
	return table
}()

// findMarks reads on until so many marks are known.
func (b *Bzip2Blocks) findMarks(count int) error {
	for searched := 0; len(b.marks) < count; searched++ {
		c, err := b.source.ReadByte()
		if err != nil {
			return err
		}
		if searched > maxStoredBlock {
			return fmt.Errorf("no bzip2 block starts in the 4 MiB before byte %d", b.offset+int64(len(b.data)))
		}
		possible := endsMark[byte(b.recent)]
		b.data, b.recent = append(b.data, c), b.recent<<8|uint64(c)
		for shift := int64(7); possible && shift >= 0; shift-- {
			bits, start := b.recent>>shift&(1<<markBits-1), 8*int64(len(b.data))-shift-markBits
			if start >= 0 && (bits == blockMark || bits == trailerMark) {
				b.marks = append(b.marks, mark{8*b.offset + start, bits == trailerMark})
			}
		}
	}
	return nil
}
