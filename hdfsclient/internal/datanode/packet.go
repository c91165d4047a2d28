package datanode

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// A packet, with integers big-endian:
//
//	+----------------+---------------+--------+------------------------+------+
//	| payload length | header length | header | a CRC-32C for each chunk | data |
//	+----------------+---------------+--------+------------------------+------+
//	        4                2           25
//
// The payload is the checksums, the data and its own length.
const (
	lengthsSize  = 6
	headerSize   = 25
	checksumSize = 4
	// maxData is four times that of Hadoop's client, as both ends pay for each packet. A DataNode takes up to 16 MiB.
	maxData = 256 << 10
	// dataStart leaves room before the data, so that a packet is sealed without moving it.
	dataStart = lengthsSize + headerSize + maxData/ChunkSize*checksumSize

	heartbeatNumber = -1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type packet struct {
	number int64
	offset int64 // within the block
	size   int   // of the data
	last   bool
	wire   []byte // set by seal
	buffer [dataStart + maxData]byte
}

var packets = sync.Pool{New: func() any { return new(packet) }}

func newPacket(number, offset int64) *packet {
	p := packets.Get().(*packet)
	p.number, p.offset, p.size, p.last = number, offset, 0, false
	return p
}

func (p *packet) end() int64 { return p.offset + int64(p.size) }

// room is how much more data the packet takes. One that starts within a chunk must not pass its end.
func (p *packet) room() int {
	if within := int(p.offset % ChunkSize); within > 0 {
		return ChunkSize - within - p.size
	}
	return maxData - p.size
}

// fill takes what fits, and returns the rest.
func (p *packet) fill(b []byte) []byte {
	n := copy(p.buffer[dataStart+p.size:][:p.room()], b)
	p.size += n
	return b[n:]
}

func (p *packet) seal() *packet {
	chunks := (p.size + ChunkSize - 1) / ChunkSize
	start := dataStart - chunks*checksumSize - headerSize - lengthsSize
	wire := binary.BigEndian.AppendUint32(p.buffer[start:start], uint32(4+chunks*checksumSize+p.size))
	wire = binary.BigEndian.AppendUint16(wire, headerSize)
	wire, _ = proto.MarshalOptions{}.MarshalAppend(wire, &hdfspb.PacketHeader{ // It is complete.
		OffsetInBlock: &p.offset, Seqno: &p.number, LastPacketInBlock: &p.last, DataLen: new(int32(p.size)),
	})
	for chunk := range slices.Chunk(p.buffer[dataStart:][:p.size], ChunkSize) {
		wire = binary.BigEndian.AppendUint32(wire, crc32.Checksum(chunk, castagnoli))
	}
	p.wire = p.buffer[start : dataStart+p.size]
	return p
}

var heartbeat = sync.OnceValue(func() []byte { return slices.Clone(newPacket(heartbeatNumber, 0).seal().wire) })
