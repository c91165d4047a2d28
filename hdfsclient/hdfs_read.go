package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/bobbin/bobbin/hdfsclient/internal/datanode"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

const (
	// rounds is how often each replica of a block is tried for the same byte.
	rounds = 4
	// reportTime is four of a DataNode's heartbeats.
	reportTime = 12 * time.Second
)

// hdfsSource reads a range block by block, moving to another replica when one fails.
type hdfsSource struct {
	ctx         context.Context
	hdfs        *hdfs
	path        Path
	offset, end int64
	blocks      []*hdfspb.LocatedBlock // from the one that holds offset
	replica     *datanode.Reader       // of blocks[0], or nil
	remote      int64
}

func (h *hdfs) open(ctx context.Context, p Path, offset, length int64) (source, int64, error) {
	located, err := inRounds(ctx, func() (*hdfspb.LocatedBlocks, error) { return h.locateFlushed(ctx, p, offset, length) })
	if err != nil {
		return nil, 0, err
	}
	blocks, size := located.GetBlocks(), int64(located.GetFileLength())
	end := offset + clampRange(offset, length, size)
	return &hdfsSource{ctx: ctx, hdfs: h, path: p, offset: offset, end: end, blocks: blocks}, size, nil
}

// locateFlushed is locate, with as much of an open last block as has been
// flushed. Only its DataNodes know that, and only their errors may be retried.
func (h *hdfs) locateFlushed(ctx context.Context, p Path, offset, length int64) (*hdfspb.LocatedBlocks, error) {
	located, err := h.locate(ctx, p, offset, length)
	last := located.GetLastBlock()
	if last == nil || located.GetIsLastBlockComplete() {
		return located, backoff.Permanent(err)
	}
	visible, err := h.dataNodes.VisibleLength(ctx, last)
	if err != nil {
		return nil, fmt.Errorf("the file is still open, and the length of its last block is unknown: %w", err)
	}
	last.B.NumBytes = &visible
	located.Blocks = append(slices.DeleteFunc(located.Blocks, sameBlock(last)), last)
	located.FileLength = new(uint64(blockEnd(last)))
	return located, nil
}

// inRounds repeats what needs DataNodes. A NameNode that has just started knows
// few of them, so for a failure of that kind it goes on until all have had time to report.
func inRounds[T any](ctx context.Context, try func() (T, error)) (T, error) {
	start, round := time.Now(), 0
	return backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if round++; round >= rounds && (!errors.Is(err, datanode.ErrNone) || time.Since(start) > reportTime) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 200 * time.Millisecond, Multiplier: 3, RandomizationFactor: 0.2, MaxInterval: 2 * time.Second,
	}))
}

func blockEnd(b *hdfspb.LocatedBlock) int64 { return int64(b.GetOffset() + b.GetB().GetNumBytes()) }

func sameBlock(a *hdfspb.LocatedBlock) func(*hdfspb.LocatedBlock) bool {
	return func(b *hdfspb.LocatedBlock) bool { return a.GetB().GetBlockId() == b.GetB().GetBlockId() }
}

func (s *hdfsSource) Read(b []byte) (int, error) {
	for len(s.blocks) > 0 && s.offset >= blockEnd(s.blocks[0]) {
		s.blocks = s.blocks[1:]
		s.Close()
	}
	if len(s.blocks) == 0 || s.offset < int64(s.blocks[0].GetOffset()) {
		return 0, fmt.Errorf("the NameNode lists no block at offset %d", s.offset)
	}
	if s.replica != nil {
		if n, err := s.readReplica(b); err == nil {
			return n, nil
		}
	}
	if datanode.TokenIsStale(s.blocks[0]) { // Else every replica would refuse it, and be taken for failing.
		_ = s.relocate() // The file may have been renamed, and the old token may still do.
	}
	round := 0
	return inRounds(s.ctx, func() (int, error) {
		if round++; round > 1 {
			if err := s.relocate(); err != nil {
				return 0, backoff.Permanent(err)
			}
		}
		return s.readAnyReplica(b)
	})
}

func (s *hdfsSource) readAnyReplica(b []byte) (int, error) {
	block := s.blocks[0]
	start := int64(block.GetOffset())
	var failures []string
	for _, node := range s.hdfs.dataNodes.ByPreference(block.GetLocs()) {
		s.replica = s.hdfs.dataNodes.NewReader(s.ctx, block, node, s.offset-start, min(s.end, blockEnd(block))-start)
		n, err := s.readReplica(b)
		if err == nil {
			return n, nil
		}
		if s.ctx.Err() != nil {
			return 0, backoff.Permanent(s.ctx.Err())
		}
		failures = append(failures, err.Error())
	}
	cause := datanode.ErrNone
	if len(failures) > 0 {
		cause = errors.New(strings.Join(failures, "; "))
	}
	return 0, fmt.Errorf("block blk_%d, at offset %d: %w", int64(block.GetB().GetBlockId()), s.offset, cause)
}

func (s *hdfsSource) readReplica(b []byte) (int, error) {
	n, err := s.replica.Read(b)
	if err != nil {
		if errors.Is(err, datanode.ErrChecksum) {
			// The NameNode replaces the replica. The read goes on whether or not it hears.
			report := &hdfspb.ReportBadBlocksRequest{Blocks: []*hdfspb.LocatedBlock{s.replica.Replica()}}
			_ = s.hdfs.names.call(s.ctx, "reportBadBlocks", report, &empty{})
		}
		s.Close()
		return 0, err
	}
	s.offset += int64(n)
	if !s.replica.IsLocal() {
		s.remote += int64(n)
	}
	return n, nil
}

// relocate renews the current block's replicas and its access token.
func (s *hdfsSource) relocate() error {
	located, err := s.hdfs.locate(s.ctx, s.path, s.offset, 1)
	if err != nil {
		return err
	}
	candidates := append(located.GetBlocks(), located.GetLastBlock())
	i := slices.IndexFunc(candidates, sameBlock(s.blocks[0]))
	if i < 0 {
		return errors.New("the file was replaced while it was being read")
	}
	candidates[i].B.NumBytes = s.blocks[0].B.NumBytes
	s.blocks[0] = candidates[i]
	return nil
}

func (s *hdfsSource) remoteBytes() int64 { return s.remote }

// Close drops the current replica.
func (s *hdfsSource) Close() error {
	if s.replica != nil {
		s.replica.Close()
		s.replica = nil
	}
	return nil
}
