// Package datanode moves one block at a time to and from DataNodes.
//
// Reads go through colinmarc/hdfs. The library has no call for one block, and
// its own NameNode client cannot be made to retry safely, to choose a replica or
// to stop at an offset. So each read gets a library client of its own, whose
// NameNode is a script in memory that describes a file of just that block. The
// socket to the DataNode is ours, which is how it gets deadlines, a buffer,
// SASL and reuse.
//
// Writes are ours throughout, since the library cannot carry one past a
// DataNode's death. A pipeline is the chain of DataNodes that a block is written
// through, in packets. A packet is kept until every one of them has acknowledged
// it. When a pipeline breaks, its survivors get a new stamp (the block's
// generation, which outdates the other replicas) and then those packets again.
package datanode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// ChunkSize is how many written bytes share a checksum.
const ChunkSize = 512

// suspectTime is how long a DataNode that has failed is tried last by readers.
const suspectTime = 30 * time.Second

// ErrNone says that the NameNode names no DataNode for a block.
var ErrNone = errors.New("the NameNode has no live DataNode for it")

// Options configures a [Client].
type Options struct {
	User        string
	Host        string // whose replicas are local
	UseHostname bool   // reach DataNodes by name, not IP address

	ConnectTimeout, IdleTimeout time.Duration
	// ShunTime is how long a DataNode that failed a write gets no new block.
	ShunTime time.Duration

	// NameNode calls the NameNode, on which Holder holds the files that are written.
	NameNode func(ctx context.Context, method string, request, response proto.Message) error
	Holder   string
	// Demands is asked before each new connection for a transfer. Policy is for calls to a DataNode.
	Demands func(context.Context) (Demands, error)
	Policy  ipc.Policy
}

// Client reaches the DataNodes of one file system. It is safe for concurrent use.
type Client struct {
	opts     Options
	idle     pool
	failedAt sync.Map // from address to time.Time
	shunned  sync.Map // from address to shunning
	doubted  sync.Map // the addresses whose last new pipeline failed
}

// NewClient does no I/O.
func NewClient(opts Options) *Client { return &Client{opts: opts} }

// Close drops idle connections.
func (c *Client) Close() { c.idle.close() }

func (c *Client) address(node *hdfspb.DatanodeInfo, port uint32) string {
	if c.opts.UseHostname {
		return hostPort(node.GetId().GetHostName(), port)
	}
	return hostPort(node.GetId().GetIpAddr(), port)
}

// TransferAddress is where the client reads from and writes to a DataNode.
func (c *Client) TransferAddress(node *hdfspb.DatanodeInfo) string {
	return c.address(node, node.GetId().GetXferPort())
}

func hostPort(host string, port uint32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// isLocal also takes a short name for the full one, as machines and DataNodes
// often differ in that.
func (c *Client) isLocal(node *hdfspb.DatanodeInfo) bool {
	ours, theirs := strings.ToLower(c.opts.Host), strings.ToLower(node.GetId().GetHostName())
	return ours == theirs || strings.HasPrefix(theirs, ours+".") || strings.HasPrefix(ours, theirs+".") ||
		ours == node.GetId().GetIpAddr()
}

// ByPreference returns replicas in the order to try them: this host's first,
// those that failed lately last, and otherwise as the NameNode gave them.
func (c *Client) ByPreference(nodes []*hdfspb.DatanodeInfo) []*hdfspb.DatanodeInfo {
	rank := func(node *hdfspb.DatanodeInfo) int {
		if at, ok := c.failedAt.Load(c.TransferAddress(node)); ok && time.Since(at.(time.Time)) < suspectTime {
			return 2
		}
		if c.isLocal(node) {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *hdfspb.DatanodeInfo) int {
		return cmp.Compare(rank(a), rank(b))
	})
}

// VisibleLength returns how many bytes of an open block can be read.
func (c *Client) VisibleLength(ctx context.Context, block *hdfspb.LocatedBlock) (uint64, error) {
	if len(block.GetLocs()) == 0 {
		return 0, ErrNone
	}
	var failures []error
	for _, node := range c.ByPreference(block.GetLocs()) {
		options := ipc.ClientOptions{
			Address: c.address(node, node.GetId().GetIpcPort()), User: c.opts.User, Timeout: c.opts.IdleTimeout,
			Protocol: "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol", Policy: c.opts.Policy,
		}
		if token := block.GetBlockToken(); len(token.GetIdentifier()) > 0 {
			options.Auth = []sasl.Mechanism{sasl.Token(token.GetIdentifier(), token.GetPassword())}
		}
		client := ipc.NewClient(options)
		var response hdfspb.GetReplicaVisibleLengthResponse
		err := client.Call(ctx, "getReplicaVisibleLength", &hdfspb.GetReplicaVisibleLengthRequest{Block: block.GetB()}, &response)
		client.Close()
		if err == nil && int64(response.GetLength()) < 0 {
			err = fmt.Errorf("DataNode %s has restarted since the block was written", options.Address)
		}
		if err == nil {
			return response.GetLength(), nil
		}
		if !ipc.HasClass(err, "org.apache.hadoop.hdfs.server.datanode.ReplicaNotFoundException") {
			failures = append(failures, err)
		}
	}
	// If every DataNode says that it has no replica, the writer never reached them.
	return 0, errors.Join(failures...)
}
