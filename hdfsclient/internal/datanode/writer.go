package datanode

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// Writer writes one block, for as long as one of its DataNodes lasts. End it
// with Finish or Abort. After an error it can only be aborted.
type Writer struct {
	ctx      context.Context
	client   *Client
	block    *hdfspb.LocatedBlock // as the NameNode gave it, but for its stamp and token
	targets  []target
	pipeline *pipeline // nil unless connected

	filling *packet   // or nil
	unacked []*packet // oldest first
	packets int64
	// Of the block's bytes: acked <= sent <= written.
	acked, sent, written int64
	// redialed means that the same targets have been tried again, and have acknowledged nothing since.
	redialed bool
}

// NewWriter connects to the DataNodes of a new block. If that fails it shuns the
// one to blame; where the connection itself may be to blame, only the second time running.
func (c *Client) NewWriter(ctx context.Context, block *hdfspb.LocatedBlock) (*Writer, error) {
	w := &Writer{ctx: ctx, client: c, block: block}
	types, ids := block.GetStorageTypes(), block.GetStorageIds()
	for i, node := range block.GetLocs()[:min(len(block.GetLocs()), len(types), len(ids))] {
		w.targets = append(w.targets, target{node, types[i], ids[i]})
	}
	if len(w.targets) == 0 {
		// A NameNode that has taken over repeats its predecessor's answer without them.
		return nil, ErrNone
	}
	f, err := w.connect(hdfspb.Stage_PIPELINE_SETUP_CREATE, 0)
	if err != nil {
		return nil, err
	}
	if f == nil {
		c.doubted.Delete(c.TransferAddress(w.targets[0].DatanodeInfo))
		return w, nil
	}
	if _, again := c.doubted.Swap(c.TransferAddress(w.targets[f.node].DatanodeInfo), true); f.certain || f.silent() || again {
		c.shun(w.targets[f.node])
	}
	return nil, w.describe(f)
}

// connect returns a fault for a DataNode's failure, and an error for any other.
func (w *Writer) connect(stage hdfspb.Stage, stamp uint64) (f *fault, err error) {
	exchange, err := w.client.exchangeFor(w.ctx, w.targets[0].DatanodeInfo, w.block)
	if err != nil {
		return nil, err
	}
	w.pipeline, f = w.client.connect(w.ctx, exchange, &hdfspb.OpWriteBlock{
		Header: &hdfspb.ClientOperationHeader{
			BaseHeader: &hdfspb.BaseHeader{Block: w.extent(), Token: w.block.GetBlockToken()}, ClientName: &w.client.opts.Holder,
		},
		Stage: &stage, LatestGenerationStamp: &stamp, MinBytesRcvd: new(uint64(w.acked)), MaxBytesRcvd: new(uint64(w.sent)),
		RequestedChecksum: &hdfspb.Checksum{Type: hdfspb.ChecksumType_CHECKSUM_CRC32C.Enum(), BytesPerChecksum: new(uint32(ChunkSize))},
	}, w.targets)
	if err := w.ctx.Err(); err != nil {
		w.Abort()
		return nil, err
	}
	return f, nil
}

// extent describes what has been acknowledged.
func (w *Writer) extent() *hdfspb.ExtendedBlock {
	block := proto.CloneOf(w.block.GetB())
	block.NumBytes = new(uint64(w.acked))
	return block
}

// Written returns how many bytes the block holds.
func (w *Writer) Written() int64 { return w.written }

// Shrunk reports whether the block has lost a DataNode.
func (w *Writer) Shrunk() bool { return len(w.targets) < len(w.block.GetLocs()) }

// Write appends bytes, which must fit in the block.
func (w *Writer) Write(b []byte) error {
	for len(b) > 0 {
		if w.filling == nil {
			w.filling = w.nextPacket()
		}
		b = w.filling.fill(b)
		w.written = w.filling.end()
		if w.filling.room() == 0 {
			if err := w.send(window - 1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) nextPacket() *packet {
	w.packets++
	return newPacket(w.packets, w.written)
}

// Flush returns once every DataNode has all that was written.
func (w *Writer) Flush() error { return w.send(0) }

// Finish ends the block and returns its description, for the NameNode.
func (w *Writer) Finish() (*hdfspb.ExtendedBlock, error) {
	defer w.Abort()
	// Recovery must know whether a replica may have been finalized, so the last packet travels alone.
	if err := w.Flush(); err != nil {
		return nil, err
	}
	w.filling = w.nextPacket()
	w.filling.last = true
	if err := w.Flush(); err != nil {
		return nil, err
	}
	return w.extent(), nil
}

// Abort releases the writer. It may be called more than once.
func (w *Writer) Abort() {
	if w.pipeline != nil {
		w.pipeline.close()
		w.pipeline = nil
	}
}

// send sends the packet that is being filled, if any, and returns once at most so many are unacknowledged.
func (w *Writer) send(most int) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	var unsent []*packet
	if w.filling != nil {
		w.unacked, w.sent, w.filling = append(w.unacked, w.filling.seal()), w.written, nil
		unsent = w.unacked[len(w.unacked)-1:]
	}
	for {
		f := w.exchange(unsent, most)
		if f == nil {
			return nil
		}
		if err := w.recover(f); err != nil {
			return err
		}
		unsent = w.unacked
	}
}

func (w *Writer) exchange(unsent []*packet, most int) *fault {
	for _, p := range unsent {
		if f := w.pipeline.send(p); f != nil {
			return f
		}
	}
	for len(w.unacked) > most || len(w.unacked) > 0 && len(w.pipeline.acks) > 0 {
		oldest := w.unacked[0]
		if f := w.pipeline.await(oldest); f != nil {
			return f
		}
		w.acked, w.redialed, w.unacked = oldest.end(), false, slices.Delete(w.unacked, 0, 1)
		packets.Put(oldest)
	}
	return nil
}

func (w *Writer) describe(f *fault) error {
	return fmt.Errorf("block blk_%d, to DataNode %s: %w",
		int64(w.block.GetB().GetBlockId()), w.client.TransferAddress(w.targets[f.node].DatanodeInfo), f.err)
}
