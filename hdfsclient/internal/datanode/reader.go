package datanode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// ErrChecksum says that a replica is corrupt.
var ErrChecksum = errors.New("invalid checksum")

// Reader reads a range of one replica. The DataNode sends only that range.
type Reader struct {
	ctx                context.Context
	client             *Client
	block              *hdfspb.LocatedBlock
	node               *hdfspb.DatanodeInfo
	start, offset, end int64 // within the block
	isLocal            bool

	socket  *socket // nil unless connected
	unwatch func() bool
	library *hdfs.Client
	file    *hdfs.FileReader
}

// NewReader returns a reader of a block's bytes from start up to end. It
// connects on its first read.
func (c *Client) NewReader(ctx context.Context, block *hdfspb.LocatedBlock, node *hdfspb.DatanodeInfo, start, end int64) *Reader {
	return &Reader{ctx: ctx, client: c, block: block, node: node, start: start, offset: start, end: end, isLocal: c.isLocal(node)}
}

// IsLocal reports whether the replica is on the client's host.
func (r *Reader) IsLocal() bool { return r.isLocal }

// Replica returns the block with this reader's DataNode as its only location.
func (r *Reader) Replica() *hdfspb.LocatedBlock {
	return &hdfspb.LocatedBlock{
		B: proto.CloneOf(r.block.GetB()), Offset: new(uint64), Corrupt: new(false),
		BlockToken: r.block.GetBlockToken(), Locs: []*hdfspb.DatanodeInfo{r.node},
	}
}

// Read returns bytes that have passed their checksums, or an error, never both.
// It must not be called at the end of the range, or after an error.
func (r *Reader) Read(b []byte) (n int, err error) {
	address := r.client.TransferAddress(r.node)
	if r.socket != nil {
		n, err = r.read(b)
	} else {
		n, err = r.connectAndRead(address, b)
	}
	if err == nil {
		return n, nil
	}
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	}
	r.client.failedAt.Store(address, time.Now())
	if err.Error() == ErrChecksum.Error() { // The library does not export its error.
		err = ErrChecksum
	}
	return 0, fmt.Errorf("DataNode %s: %w", address, err)
}

func (r *Reader) connectAndRead(address string, b []byte) (int, error) {
	if idle := r.client.idle.take(address); idle != nil {
		if n, err := r.request(idle, b); err == nil {
			return n, nil
		}
		r.Close() // The DataNode may have tired of waiting, which is no fault.
	}
	exchange, err := r.client.exchangeFor(r.ctx, r.node, r.block)
	if err != nil {
		return 0, err
	}
	fresh, err := r.client.dial(r.ctx, address, exchange)
	if err != nil {
		return 0, err
	}
	return r.request(fresh, b)
}

// request starts the transfer on s, and reads its first bytes.
func (r *Reader) request(s *socket, b []byte) (_ int, err error) {
	r.socket, r.unwatch = s, context.AfterFunc(r.ctx, func() { s.Close() })
	if r.end-r.offset >= 2*streamBuffer {
		s.reader = bufio.NewReaderSize(s.reader, streamBuffer)
	}

	// The library asks for the rest of a block, so it is told that the block ends with the range.
	length := uint64(r.end)
	replica := r.Replica()
	replica.B.NumBytes = &length
	r.library, err = script{
		"getFileInfo": &hdfspb.GetFileInfoResponse{Fs: scriptedFile(length)},
		"getBlockLocations": &hdfspb.GetBlockLocationsResponse{Locations: &hdfspb.LocatedBlocks{
			FileLength: &length, Blocks: []*hdfspb.LocatedBlock{replica},
			UnderConstruction: new(false), IsLastBlockComplete: new(true),
		}},
	}.library(s)
	if err != nil {
		return 0, err
	}
	if r.file, err = r.library.Open(scriptedPath); err != nil {
		return 0, err
	}
	if _, err := r.file.Seek(r.offset, io.SeekStart); err != nil {
		return 0, err
	}
	return r.read(b)
}

func (r *Reader) read(b []byte) (int, error) {
	n, err := r.file.Read(b[:min(int64(len(b)), r.end-r.offset)])
	if r.socket.readErr != nil {
		// The library returns the start of a broken packet unchecked, as a success.
		err = r.socket.readErr
	}
	if err != nil {
		return 0, err
	}
	r.offset += int64(n)
	return n, nil
}

// Close releases the reader. It may be called more than once.
func (r *Reader) Close() {
	if r.library != nil {
		r.library.Close()
	}
	if r.socket != nil {
		// After a start within a chunk, the library may have read past the data.
		reusable := r.start == 0 && r.offset == r.end && r.acknowledge()
		if r.unwatch() && reusable {
			r.client.idle.put(r.socket)
		} else {
			r.socket.Close()
		}
	}
	r.library, r.file, r.socket = nil, nil, nil
}

// acknowledge reads the empty packet that ends a transfer and answers it, after
// which the DataNode takes another request. It reports whether all went well.
func (r *Reader) acknowledge() bool {
	const emptyPayload = 4 // The payload's length counts itself.
	var lengths struct {
		Payload uint32
		Header  uint16
	}
	if binary.Read(r.socket, binary.BigEndian, &lengths) != nil || lengths.Payload != emptyPayload {
		return false
	}
	if _, err := r.socket.reader.Discard(int(lengths.Header)); err != nil {
		return false
	}
	_, err := r.socket.Write(readSucceeded)
	return err == nil
}

var readSucceeded = func() []byte {
	var status bytes.Buffer
	_, _ = protodelim.MarshalTo(&status, &hdfspb.ClientReadStatus{Status: hdfspb.Status_CHECKSUM_OK.Enum()}) // It is complete.
	return status.Bytes()
}()
