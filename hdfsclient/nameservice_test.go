package hdfsclient_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func listen(t *testing.T, serve func(net.Conn)) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	return l
}

// throwing starts a NameNode that answers each call with an exception.
func throwing(t *testing.T, exception func() (class, message string)) string {
	return listen(t, func(conn net.Conn) {
		r := bufio.NewReader(conn)
		_, _ = r.Discard(len("hrpc") + 3)
		for size := uint32(0); binary.Read(r, binary.BigEndian, &size) == nil; {
			frame, _ := io.ReadAll(io.LimitReader(r, int64(size)))
			var call hadooppb.RpcRequestHeader
			if protodelim.UnmarshalFrom(bytes.NewReader(frame), &call) != nil || call.GetCallId() < 0 {
				continue
			}
			class, message := exception()
			var reply bytes.Buffer
			_, _ = protodelim.MarshalTo(&reply, &hadooppb.RpcResponseHeader{
				CallId: new(uint32(call.GetCallId())), Status: hadooppb.RpcStatus_ERROR.Enum(), ExceptionClassName: &class, ErrorMsg: &message,
			})
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(reply.Len())), reply.Bytes()...))
		}
	}).Addr().String()
}

func statRoot(ctx context.Context, c *hdfsclient.Client, authority string) error {
	root, err := hdfsclient.ParsePath("hdfs://" + authority)
	if err == nil {
		_, err = c.Stat(ctx, root)
	}
	return err
}

func TestFailoverIsWaitedOut(t *testing.T) {
	var calls atomic.Int32
	stays := throwing(t, func() (string, string) { return ipc.Standby, "standby" })
	takesOver := throwing(t, func() (string, string) {
		classes := []string{ipc.Standby, ipc.Standby, ipc.Retriable, "java.io.FileNotFoundException"}
		return classes[calls.Add(1)-1], "second"
	})
	c := newClient(t, hdfsclient.Options{}, "dfs.ha.namenodes.pair", "a,b",
		"dfs.namenode.rpc-address.pair.a", stays, "dfs.namenode.rpc-address.pair.b", takesOver)
	assert.ErrorIs(t, statRoot(t.Context(), c, "pair"), fs.ErrNotExist)
	assert.EqualValues(t, 4, calls.Load())
}

func TestUnreachableNameNodeIsReportedUnlessPatient(t *testing.T) {
	silent := listen(t, func(net.Conn) {}).Addr().String()
	// Nothing listens on the near end of a connection, and nothing can begin to.
	held, err := net.Dial("tcp", silent)
	require.NoError(t, err)
	t.Cleanup(func() { held.Close() })
	for want, nameNode := range map[string]struct{ address, timeout string }{
		"connection refused": {held.LocalAddr().String(), "1m"},
		"timed out":          {silent, "600"},
	} {
		for _, patient := range []bool{false, true} {
			t.Run(want, func(t *testing.T) {
				t.Parallel()
				limit := map[bool]time.Duration{false: time.Minute, true: 2 * time.Second}[patient]
				ctx, cancel := context.WithTimeout(t.Context(), limit)
				defer cancel()
				err := statRoot(ctx, newClient(t, hdfsclient.Options{Patient: patient}, "bobbin.hdfs.connect-timeout", nameNode.timeout), nameNode.address)
				if patient {
					assert.ErrorIs(t, err, context.DeadlineExceeded)
				} else {
					assert.Regexp(t, "no active NameNode: .*"+nameNode.address+".*"+want, err)
				}
			})
		}
	}
}

func TestRefusals(t *testing.T) {
	secured := throwing(t, func() (string, string) {
		return ipc.AccessControl, "SIMPLE authentication is not enabled.  Available:[TOKEN, KERBEROS]"
	})
	old := listen(t, func(conn net.Conn) { _, _ = conn.Write(bytes.Repeat([]byte{0xff}, 8)) }).Addr().String()
	c := newClient(t, hdfsclient.Options{})
	for want, err := range map[string]error{
		"set hadoop.security.authentication=kerberos": statRoot(t.Context(), c, secured),
		"Hadoop 1": statRoot(t.Context(), c, old),
	} {
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	}
	incomplete := newClient(t, hdfsclient.Options{}, "dfs.ha.namenodes.pair", "a")
	assert.ErrorContains(t, statRoot(t.Context(), incomplete, "pair"), "dfs.namenode.rpc-address.pair.a is not set")
}
