package datanode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

const (
	// window is how many packets may await their acknowledgements.
	window = 8
	// hopTime is how much longer each DataNode waits than the next one does, so
	// that the one before a silent DataNode is the first to give up, and names it.
	hopTime = 5 * time.Second
	// maxHeartbeatGap is half of the time for which a DataNode, by default, awaits a packet.
	maxHeartbeatGap = 30 * time.Second
)

// writeBlock is the protocol's version and the operation's code.
var writeBlock = []byte{0, 28, 80}

// target is a place for a replica: a DataNode, and one of its disks.
type target struct {
	*hdfspb.DatanodeInfo
	storageType hdfspb.StorageType
	storageID   string
}

// fault is how a pipeline broke.
type fault struct {
	err error
	// node is the index of the target to blame. Unless it is certain, that is the
	// first, which stands for the connection to it and for all that lies behind it.
	node    int
	certain bool
}

func (f *fault) silent() bool { return errors.Is(f.err, os.ErrDeadlineExceeded) }

// pipeline is one connection to a block's targets. A goroutine of its own reads
// the acknowledgements, and a timer keeps it from looking idle.
type pipeline struct {
	socket  *socket
	unwatch func() bool
	acks    chan int64 // the numbers of packets; closed once broken is set
	broken  *fault

	sending   sync.Mutex
	heartbeat *time.Timer // nil once nothing more may be sent
}

// connect sends a request that lacks only its targets.
func (c *Client) connect(ctx context.Context, exchange sasl.ClientExchange, request *hdfspb.OpWriteBlock, targets []target) (*pipeline, *fault) {
	request.PipelineSize = new(uint32(len(targets)))
	request.StorageType, request.StorageId = &targets[0].storageType, &targets[0].storageID
	for _, t := range targets[1:] {
		request.Targets = append(request.Targets, t.DatanodeInfo)
		request.TargetStorageTypes = append(request.TargetStorageTypes, t.storageType)
		request.TargetStorageIds = append(request.TargetStorageIds, t.storageID)
	}
	s, err := c.dial(ctx, c.TransferAddress(targets[0].DatanodeInfo), exchange)
	if err != nil {
		return nil, &fault{err: err, certain: true}
	}
	if len(targets) > 1 {
		s.timeout += hopTime * time.Duration(len(targets))
	}
	p := &pipeline{socket: s, unwatch: context.AfterFunc(ctx, func() { s.Close() }), acks: make(chan int64, window)}
	var response hdfspb.BlockOpResponse
	if err := ask(s, s.reader, writeBlock, request, &response); err != nil {
		p.close()
		return nil, &fault{err: err}
	}
	if response.GetStatus() != hdfspb.Status_SUCCESS {
		p.close()
		return nil, refusal(&response, targets)
	}
	s.untimed = true
	go p.readAcks(len(targets))
	p.startHeartbeats(min(c.opts.IdleTimeout/2, maxHeartbeatGap))
	return p, nil
}

func refusal(response *hdfspb.BlockOpResponse, targets []target) *fault {
	node := slices.IndexFunc(targets, func(t target) bool {
		id := t.GetId()
		return response.GetFirstBadLink() == fmt.Sprintf("%s:%d", id.GetIpAddr(), id.GetXferPort())
	})
	err := fmt.Errorf("it did not take the block (%v)", response.GetStatus())
	if message := response.GetMessage(); message != "" {
		err = fmt.Errorf("%w: %s", err, message)
	}
	return &fault{err: err, node: max(node, 0), certain: true}
}

func (p *pipeline) startHeartbeats(gap time.Duration) {
	p.sending.Lock()
	defer p.sending.Unlock()
	p.heartbeat = time.AfterFunc(gap, func() {
		p.sending.Lock()
		defer p.sending.Unlock()
		if p.heartbeat == nil {
			return
		}
		if _, err := p.socket.Write(heartbeat()); err != nil {
			p.socket.Close() // Part of it may have gone.
			return
		}
		p.heartbeat.Reset(gap)
	})
}

// stopHeartbeats is for a caller that holds the mutex.
func (p *pipeline) stopHeartbeats() {
	if p.heartbeat != nil {
		p.heartbeat.Stop()
		p.heartbeat = nil
	}
}

func (p *pipeline) readAcks(targets int) {
	defer close(p.acks)
	defer p.socket.Close() // That ends a write which waits for room.
	var ack hdfspb.PipelineAck
	for {
		if err := protodelim.UnmarshalFrom(p.socket.reader, &ack); err != nil {
			p.broken = &fault{err: err}
			return
		}
		for node, status := range slices.Backward(ack.GetReply()) {
			if status != hdfspb.Status_SUCCESS {
				p.broken = &fault{err: fmt.Errorf("it dropped out of the pipeline (%v)", status), node: min(node, targets-1), certain: true}
				return
			}
		}
		if ack.GetSeqno() == heartbeatNumber {
			continue
		}
		select {
		case p.acks <- ack.GetSeqno():
		default:
			p.broken = &fault{err: errors.New("it acknowledged packets that were never sent"), certain: true}
			return
		}
	}
}

func (p *pipeline) send(packet *packet) *fault {
	p.sending.Lock()
	defer p.sending.Unlock()
	if packet.last {
		p.stopHeartbeats()
	}
	_, err := p.socket.Write(packet.wire)
	if err == nil {
		return nil
	}
	p.socket.Close()
	for range p.acks { //nolint:revive // The reader may know the cause, once it has ended.
	}
	if p.broken.certain || !errors.Is(err, os.ErrDeadlineExceeded) {
		return p.broken
	}
	return &fault{err: err}
}

// await returns once a packet, the oldest that has not been, is acknowledged.
func (p *pipeline) await(packet *packet) *fault {
	var silence <-chan time.Time
	if len(p.acks) == 0 {
		silence = time.After(p.socket.timeout)
	}
	select {
	case number, open := <-p.acks:
		if !open {
			return p.broken
		}
		if number != packet.number {
			return &fault{err: fmt.Errorf("it acknowledged packet %d in place of %d", number, packet.number), certain: true}
		}
		return nil
	case <-silence:
		return &fault{err: fmt.Errorf("no acknowledgement for %v: %w", p.socket.timeout, os.ErrDeadlineExceeded)}
	}
}

func (p *pipeline) close() {
	p.unwatch()
	p.socket.Close()
	p.sending.Lock()
	defer p.sending.Unlock()
	p.stopHeartbeats()
}
