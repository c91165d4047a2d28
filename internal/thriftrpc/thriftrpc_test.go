package thriftrpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// text is the argument and the result of a one-method service.
type text string

func (s *text) Write(ctx context.Context, p thrift.TProtocol) error {
	return p.WriteString(ctx, string(*s))
}

func (s *text) Read(ctx context.Context, p thrift.TProtocol) error {
	value, err := p.ReadString(ctx)
	*s = text(value)
	return err
}

type service struct {
	thrift.TProcessor
	handle func(context.Context, text) text
}

func (service) ProcessorMap() map[string]thrift.TProcessorFunction { return nil }

func (s service) Process(ctx context.Context, in, out thrift.TProtocol) (bool, thrift.TException) {
	var arg text
	method, _, sequence, err := in.ReadMessageBegin(ctx)
	if err = errors.Join(err, arg.Read(ctx, in)); err != nil {
		return false, thrift.WrapTException(err)
	}
	result := s.handle(ctx, arg)
	return true, thrift.WrapTException(errors.Join(out.WriteMessageBegin(ctx, method, thrift.REPLY, sequence), result.Write(ctx, out)))
}

var echo = service{handle: func(ctx context.Context, arg text) text {
	if arg == "panic" {
		panic(arg)
	}
	return text(Identity(ctx)) + ":" + arg
}}

func keys(identity string) [][]byte {
	if identity == "nobody" {
		return nil
	}
	return keysOf(identity)
}

func keysOf(identity string) [][]byte { return [][]byte{[]byte("key of " + identity)} }

func serve(t *testing.T, addr string, p thrift.TProcessor) *Server {
	l, err := net.Listen("tcp", addr)
	require.NoError(t, err)
	s := Serve(l, p, ServerOptions{Keys: keys})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

const anyPort = "127.0.0.1:0"

func connect(t *testing.T, s *Server, identity string) *Client {
	key := keysOf(identity)[0]
	c := NewClient(ClientOptions{Addr: s.Addr().String(), Identity: identity, Key: key})
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func call(ctx context.Context, c *Client, arg text) (result text, err error) {
	_, err = c.Call(ctx, "say", &arg, &result)
	return result, err
}

func TestConcurrentCallsGetTheirOwnRepliesAndIdentities(t *testing.T) {
	s := serve(t, anyPort, echo)
	var calls sync.WaitGroup
	for _, name := range []string{"ann", "bob"} {
		c := connect(t, s, name)
		for i := range 50 {
			calls.Go(func() {
				arg := text(strings.Repeat(fmt.Sprint(i), i*1000))
				got, err := call(t.Context(), c, arg)
				assert.NoError(t, err)
				assert.Equal(t, text(name)+":"+arg, got)
			})
		}
	}
	calls.Wait()
}

func TestMessagesAreHiddenAndHoldOnlyOnceAndOneWay(t *testing.T) {
	client, server := net.Pipe()
	defer client.Close()
	admitted := make(chan seals)
	go func() {
		_, _, s, _ := admit(server, keysOf)
		admitted <- s
	}()
	near, err := introduce(client, "ann", keysOf("ann"))
	require.NoError(t, err)
	far := <-admitted
	go func() { _ = (&link{conn: client, seals: near}).write([]byte("a password")) }()
	frame, err := readFrame(server, MaxMessageSize)
	require.NoError(t, err)
	assert.NotContains(t, string(frame), "password")

	_, err = near.in.open(slices.Clone(frame))
	assert.Error(t, err, "sent back")
	message, err := far.in.open(slices.Clone(frame))
	require.NoError(t, err)
	assert.Equal(t, "a password", string(message))
	_, err = far.in.open(frame)
	assert.Error(t, err, "sent again")
}

func TestServicesShareAPort(t *testing.T) {
	mux := thrift.NewTMultiplexedProcessor()
	mux.RegisterProcessor("echo", echo)
	c := connect(t, serve(t, anyPort, mux), "ann")
	c.opts.Service = "echo"
	got, err := call(t.Context(), c, "hi")
	require.NoError(t, err)
	assert.Equal(t, text("ann:hi"), got)
}

func TestWrongKeysAreRefused(t *testing.T) {
	s := serve(t, anyPort, echo)
	wrongKey := connect(t, s, "ann")
	wrongKey.opts.Keys = func() [][]byte { return keysOf("bob") }
	for _, c := range []*Client{wrongKey, connect(t, s, "nobody")} {
		_, err := call(t.Context(), c, "hi")
		assert.ErrorIs(t, err, ErrAuthentication)
		assert.ErrorContains(t, err, s.Addr().String())
	}
}

func TestOneKeyInCommonIsEnoughUntilTheServerDropsIt(t *testing.T) {
	old, fresh := []byte("old"), []byte("new")
	var held atomic.Pointer[[][]byte]
	held.Store(&[][]byte{old})
	listener, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	s := Serve(listener, echo, ServerOptions{Keys: func(string) [][]byte { return *held.Load() }})
	defer s.Close()
	behind, ahead := connect(t, s, "ann"), connect(t, s, "bob")
	behind.opts.Keys = func() [][]byte { return [][]byte{old} }
	ahead.opts.Keys = func() [][]byte { return [][]byte{fresh, old} }
	callBoth := func() (errs [2]error) {
		for i, c := range []*Client{behind, ahead} {
			_, errs[i] = call(t.Context(), c, "hi")
		}
		return errs
	}
	assert.Zero(t, callBoth())

	held.Store(&[][]byte{fresh})
	for _, err := range callBoth() {
		assert.ErrorContains(t, err, "connection lost")
	}
	errs := callBoth()
	assert.ErrorIs(t, errs[0], ErrAuthentication)
	assert.NoError(t, errs[1])
}

func TestClientRefusesAServerThatOnlyEchoesItsProof(t *testing.T) {
	client, server := net.Pipe()
	defer client.Close()
	go func() {
		_, _ = readFrame(server, maxHandshakeFrame)
		clientProof, _ := exchange(server, newNonce())
		_ = writeFrame(server, clientProof)
	}()
	_, err := introduce(client, "ann", keysOf("ann"))
	assert.ErrorIs(t, err, ErrAuthentication)
}

func TestSilentPeerIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := net.Pipe()
		defer client.Close()
		assert.Equal(t, errHandshakeTimeout, handshake(t.Context(), server, func() error {
			_, _, _, err := admit(server, keysOf)
			return err
		}))
	})
}

func TestIdleConnectionIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := net.Pipe()
		go (&Server{open: t.Context()}).serve(server, "ann", nil, seals{})
		_, err := client.Read(make([]byte, 1))
		assert.ErrorIs(t, err, io.EOF)
	})
}

func TestLongPollEndsWithItsCallerOrItsServer(t *testing.T) {
	for ending, want := range map[string]error{"cancel": context.Canceled, "client": net.ErrClosed, "server": nil} {
		t.Run(ending, func(t *testing.T) {
			entered, left := make(chan struct{}), make(chan struct{})
			s := serve(t, anyPort, service{handle: func(ctx context.Context, _ text) text {
				close(entered)
				<-ctx.Done()
				close(left)
				return "bye"
			}})
			c := connect(t, s, "ann")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error)
			go func() {
				_, err := call(ctx, c, "wait")
				done <- err
			}()
			<-entered
			switch ending {
			case "cancel":
				cancel()
			case "client":
				require.NoError(t, c.Close())
			case "server":
				require.NoError(t, s.Close())
			}
			<-left
			assert.ErrorIs(t, <-done, want)
		})
	}
}

func TestClientRecoversFromAPanicAndARestart(t *testing.T) {
	s := serve(t, anyPort, echo)
	c := connect(t, s, "ann")
	_, err := call(t.Context(), c, "panic")
	require.ErrorContains(t, err, "connection lost")
	_, err = call(t.Context(), c, "hi")
	require.NoError(t, err)

	require.NoError(t, s.Close())
	<-c.idle[0].alive.Done()
	serve(t, s.Addr().String(), echo)
	_, err = call(t.Context(), c, "hi")
	assert.NoError(t, err)
}

func TestSizesAreCheckedBeforeAllocation(t *testing.T) {
	_, err := readFrame(bytes.NewReader(binary.BigEndian.AppendUint32(nil, MaxMessageSize+1)), MaxMessageSize)
	assert.ErrorContains(t, err, "exceeds the limit")

	emptyListOfAMillion := binary.BigEndian.AppendUint32([]byte{byte(thrift.STRUCT)}, 1e6)
	_, _, err = protocolOver(bytes.NewBuffer(emptyListOfAMillion)).ReadListBegin(t.Context())
	assert.Error(t, err)

	_, err = call(t.Context(), connect(t, serve(t, anyPort, echo), "ann"), text(make([]byte, MaxMessageSize)))
	assert.ErrorContains(t, err, "exceeds the limit")
}
