package ipc

import (
	"context"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

func TestCallsShareAConnectionAndPassOneThatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ServerOptions{})
		c := r.client(t, asAnn("password"))
		waiter := tellLater(t.Context(), c, "wait")
		synctest.Wait()
		var callers sync.WaitGroup
		for i := range 50 {
			callers.Go(func() {
				order := strings.Repeat(strconv.Itoa(i), 1+i*1000)
				result, err := tell(t.Context(), c, order)
				assert.NoError(t, err)
				assert.Equal(t, order, result)
			})
		}
		callers.Wait()
		assert.Empty(t, waiter)

		time.Sleep(10 * idleTimeout) // pings keep it open
		close(r.release)
		assert.NoError(t, <-waiter)
		assert.EqualValues(t, 1, r.dials.Load())
	})
}

func TestAFailedCallLeavesTheConnectionUsable(t *testing.T) {
	r := newRig(t, ServerOptions{})
	c := r.client(t, asAnn("password"))
	for order, want := range map[string]struct{ class, text string }{
		"fail":     {Failure, "as told"},
		"stand by": {Standby, "not active"},
		"panic":    {Failure, "internal error in obey: see the server's log"},
	} {
		_, err := tell(t.Context(), c, order)
		assert.EqualError(t, err, want.text)
		assert.True(t, HasClass(err, want.class), order)
		assert.False(t, IsUnserved(err))
	}
	_, err := c.CallRaw(t.Context(), "dance", nil)
	assert.ErrorContains(t, err, "does not serve dance of test.Protocol")
	assert.True(t, IsUnserved(err))
	_, err = c.CallRaw(t.Context(), "obey", []byte{0xff})
	assert.ErrorContains(t, err, "malformed argument of obey")

	result, err := c.CallRaw(t.Context(), "obey", []byte("\x0a\x03who"))
	require.NoError(t, err)
	assert.Equal(t, "\x0a\x03ann", string(result))
	assert.EqualValues(t, 1, r.dials.Load())
}

func TestWaysForAWaitingCallToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ServerOptions{})
		options := asAnn("password")
		options.Timeout = time.Minute
		c := r.client(t, options)
		interrupted := func(ctx context.Context, interrupt func()) error {
			done := tellLater(ctx, c, "wait")
			synctest.Wait()
			interrupt()
			defer synctest.Wait()
			return <-done
		}

		ctx, cancel := context.WithCancel(t.Context())
		assert.Equal(t, context.Canceled, interrupted(ctx, cancel))

		err := interrupted(t.Context(), func() { _ = r.lastConn.Close() })
		assert.EqualError(t, err, "no answer from rig:1: the server closed the connection (EOF)")
		assert.EqualValues(t, 1, r.dials.Load(), "a cancelled call keeps the connection")
		assert.Zero(t, r.waiting.Load(), "handlers end with their connection")

		assert.ErrorIs(t, interrupted(t.Context(), func() {}), os.ErrDeadlineExceeded)
		assert.Equal(t, ErrClosed, interrupted(t.Context(), func() { _ = c.Close() }))
		assert.EqualValues(t, 3, r.dials.Load())
		_, err = tell(t.Context(), c, "who")
		assert.Equal(t, ErrClosed, err)
	})
}

func TestAServerThatClosesLooksLikeAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ServerOptions{})
		done := tellLater(t.Context(), r.client(t, asAnn("password")), "wait")
		synctest.Wait()
		require.NoError(t, r.server.Close())
		var outage *ConnError
		require.ErrorAs(t, <-done, &outage)
		assert.True(t, outage.Sent)
	})
}

func TestAnUnusedConnectionIsClosedAndOpenedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ServerOptions{})
		c := r.client(t, asAnn("password"))
		for range 2 {
			_, err := tell(t.Context(), c, "who")
			require.NoError(t, err)
			time.Sleep(3 * pingInterval)
		}
		assert.EqualValues(t, 2, r.dials.Load())
	})
}

func TestARefusedPortIsNamed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	_, err = tell(t.Context(), NewClient(ClientOptions{Address: listener.Addr().String()}), "who")
	assert.ErrorContains(t, err, "cannot connect to "+listener.Addr().String())
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
}

// scripted returns a client whose server does as the script says, once it has read the preamble.
func scripted(t *testing.T, options ClientOptions, script func(net.Conn)) *Client {
	options.Address = "script:1"
	options.Dial = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if _, err := io.ReadFull(far, preamble(0)); err == nil {
				script(far)
			}
		}()
		return near, nil
	}
	c := NewClient(options)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func says(data []byte) func(net.Conn) {
	return func(conn net.Conn) {
		_, _, _ = readRequest(conn)
		go func() { _, _ = io.Copy(io.Discard, conn) }()
		_, _ = conn.Write(data)
	}
}

func TestOtherServersAreRecognised(t *testing.T) {
	_, err := tell(t.Context(), scripted(t, ClientOptions{}, says([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x29org.apache"))), "who")
	assert.ErrorIs(t, err, ErrOldServer)
	_, err = tell(t.Context(), scripted(t, ClientOptions{}, says([]byte("HTTP/1.1 400 Bad Request\r\n"))), "who")
	assert.ErrorContains(t, err, "is the other end speaking Hadoop IPC?")
}

func TestAServerCannotWaiveAuthentication(t *testing.T) {
	waiver := successFrame(saslCallID, mustMarshal(&hadooppb.RpcSasl{State: hadooppb.RpcSasl_SUCCESS.Enum()}))
	_, err := tell(t.Context(), scripted(t, asAnn("password"), says(waiver)), "who")
	assert.EqualError(t, err, "cannot authenticate: the server at script:1 does not take TOKEN, and ipc.client.fallback-to-simple-auth-allowed is false")
}

func TestTriesOfOneCallShareTheirIDs(t *testing.T) {
	headers := make(chan *hadooppb.RpcRequestHeader, 3)
	hangUp := func(conn net.Conn) {
		_, _, _ = readRequest(conn)
		call, _ := readFrame(conn, maxFrame)
		var header hadooppb.RpcRequestHeader
		assert.NoError(t, call.decode(&header))
		headers <- &header
	}
	same := SameCall(t.Context())
	for _, ctx := range []context.Context{same, same, t.Context()} {
		_, err := tell(ctx, scripted(t, ClientOptions{}, hangUp), "who")
		require.Error(t, err)
	}
	first, second, other := <-headers, <-headers, <-headers
	assert.Len(t, first.GetClientId(), 16)
	assert.Equal(t, first.GetClientId(), second.GetClientId())
	assert.Equal(t, first.GetCallId(), second.GetCallId())
	assert.NotEqual(t, first.GetCallId(), other.GetCallId())
	assert.Equal(t, []int32{0, 1, 0}, []int32{first.GetRetryCount(), second.GetRetryCount(), other.GetRetryCount()})
}

func FuzzServerBytes(f *testing.F) {
	offer := &hadooppb.SaslAuth{Method: new("TOKEN"), Mechanism: new("DIGEST-MD5"), Challenge: []byte(`nonce="n"`)}
	step := func(state hadooppb.RpcSasl_SaslState) []byte {
		return successFrame(saslCallID, mustMarshal(&hadooppb.RpcSasl{State: &state, Auths: []*hadooppb.SaslAuth{offer}}))
	}
	f.Add(append(step(hadooppb.RpcSasl_NEGOTIATE), step(hadooppb.RpcSasl_SUCCESS)...))
	f.Add(errorFrame(connectionCallID, &RemoteError{Class: AccessControl}))
	f.Add([]byte{0x7f, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := tell(t.Context(), scripted(t, asAnn("password"), says(data)), "who")
		require.Error(t, err, "a server that does not know the token was believed")

	})
}

func readRequest(r io.Reader) (int32, frame, error) {
	size, err := readRequestSize(r, maxRequest)
	if err != nil {
		return 0, nil, err
	}
	return readRequestBody(r, size)
}
