package shuffle

import (
	"fmt"
	"hash/crc32"
)

// segmentCheck follows a segment as it streams by, checking blocks and noting where runs lie.
type segmentCheck struct {
	room int64 // bytes from the current block's start to the segment's end
	runs []Run
	run  Run // the current one, up to the current block
	raw  int64

	head     []byte // as much of the current block's header as has come
	header   header
	unseen   int // bytes of its body still to come
	checksum uint32
}

func (c *segmentCheck) feed(chunk []byte) (err error) {
	for len(chunk) > 0 {
		if len(c.head) < headerSize {
			n := min(headerSize-len(c.head), len(chunk))
			c.head, chunk = append(c.head, chunk[:n]...), chunk[n:]
			if len(c.head) < headerSize {
				return nil
			}
			if c.header, err = parseHeader(c.head, c.room); err != nil {
				return err
			}
			c.unseen, c.checksum = c.header.stored, crc32.Checksum(c.head[checksumSize:], castagnoli)
		}
		n := min(c.unseen, len(chunk))
		c.checksum = crc32.Update(c.checksum, castagnoli, chunk[:n])
		chunk = chunk[n:]
		if c.unseen -= n; c.unseen > 0 {
			return nil
		}
		if c.checksum != c.header.checksum {
			return errChecksum
		}
		c.endBlock()
	}
	return nil
}

func (c *segmentCheck) endBlock() {
	h := c.header
	c.head = c.head[:0]
	c.room -= int64(h.size())
	c.raw += int64(h.raw)
	c.run.Stored += int64(h.size())
	c.run.Raw += int64(h.raw)
	c.run.largest = max(c.run.largest, h.raw)
	if h.last {
		if c.run.Raw > 0 {
			c.runs = append(c.runs, c.run)
		}
		c.run.Extent, c.run.largest = Extent{Offset: c.run.Offset + c.run.Stored}, 0
	}
}

func (c *segmentCheck) finish(raw int64) ([]Run, error) {
	if c.room > 0 || !c.header.last {
		return nil, errTruncated
	}
	if c.raw != raw {
		return nil, fmt.Errorf("%w: it holds %d bytes, and its index says %d", ErrCorrupt, c.raw, raw)
	}
	return c.runs, nil
}
