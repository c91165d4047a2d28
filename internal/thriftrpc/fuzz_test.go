package thriftrpc

import (
	"bytes"
	"context"
	"io"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
)

func framed(payloads ...[]byte) []byte {
	var data bytes.Buffer
	for _, payload := range payloads {
		_ = writeFrame(&data, payload)
	}
	return data.Bytes()
}

// FuzzHandshake plays bytes to each side. Neither may take them for proof, as each chooses a new nonce.
func FuzzHandshake(f *testing.F) {
	hello := slices.Concat([]byte(greeting), make([]byte, nonceSize), []byte("ann"))
	f.Add(framed(hello, proof(keysOf("ann")[0], "client", hello, make([]byte, nonceSize))))
	f.Add(framed(hello, nil))
	f.Add(framed(make([]byte, nonceSize), make([]byte, 32)))
	f.Fuzz(func(t *testing.T, data []byte) {
		peer := func() io.ReadWriter {
			return struct {
				io.Reader
				io.Writer
			}{bytes.NewReader(data), io.Discard}
		}
		_, _, _, err := admit(peer(), keysOf)
		require.Error(t, err)
		_, err = introduce(peer(), "ann", keysOf("ann"))
		require.Error(t, err)
	})
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// FuzzFrame decodes a frame as the services' most nested messages. Whatever sizes
// it claims, the memory taken must follow from the bytes that it has.
func FuzzFrame(f *testing.F) {
	ctx := context.Background()
	messages := func() []thrift.TStruct {
		return []thrift.TStruct{&nodeapi.Registration{}, &taskapi.Ending{}, &taskapi.Order{}, &taskapi.TasksReportArgs{}}
	}
	for _, seed := range []thrift.TStruct{
		&nodeapi.Registration{Host: "a", Capacity: &nodeapi.Resource{}, Health: &nodeapi.Health{}, Applications: []string{"b"}},
		&taskapi.Ending{Status: &taskapi.Status{}, Counters: taskapi.Counters{"group": {"name": 1}}},
		&taskapi.Order{Outputs: []*taskapi.MapOutput{{Address: "a:1"}}},
	} {
		var data bytes.Buffer
		require.NoError(f, seed.Write(ctx, protocolOver(&data)))
		f.Add(framed(data.Bytes()))
	}
	f.Add([]byte{0x03, 0xff, 0xff, 0xff, 0})
	f.Add(framed([]byte{byte(thrift.LIST), 0, 1, byte(thrift.STRUCT), 0, 0x3f, 0xff, 0xff}))
	f.Add(framed([]byte{byte(thrift.MAP), 0, 2, byte(thrift.STRING), byte(thrift.MAP), 0, 0x3f, 0xff, 0xff}))
	f.Add(framed([]byte{byte(thrift.STRING), 0, 1, 0x03, 0xff, 0xff, 0xff}))
	f.Fuzz(func(t *testing.T, data []byte) {
		before := allocated()
		if payload, err := readFrame(bytes.NewReader(data), MaxMessageSize); err == nil {
			for _, message := range messages() {
				_ = message.Read(ctx, protocolOver(bytes.NewBuffer(payload)))
			}
		}
		require.Less(t, allocated()-before, uint64(4<<20+1000*len(data)))
	})
}
