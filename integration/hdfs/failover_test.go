package hdfs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// commitOne does what a task and its commit do. Each step fails if it happens twice.
func (p place) commitOne(ctx context.Context, name string, log *openFile) error {
	data, partial, whole := noise(1000+len(name)), p.dir.Join("_"+name), p.dir.Join(name)
	if err := p.WriteFile(ctx, partial, data, hdfsclient.CreateOptions{Replication: 2}); err != nil {
		return err
	}
	if err := errors.Join(p.Rename(ctx, partial, whole), log.add(10), log.Flush()); err != nil {
		return err
	}
	for file, want := range map[hdfsclient.Path][]byte{whole: data, log.path: log.written} {
		if got, err := p.ReadFile(ctx, file); err != nil || !bytes.Equal(got, want) {
			return errors.Join(fmt.Errorf("%s is not what was written", file), err)
		}
	}
	return p.Remove(ctx, whole)
}

// workThrough keeps several writers busy before, during and after an upheaval, and allows them no error.
func workThrough(t *testing.T, p place, upheaval func()) {
	const writers = 4
	idle := p.begin("idle", hdfsclient.CreateOptions{Replication: 2, BlockSize: blockSize}, 700)
	var (
		group    errgroup.Group
		rounds   atomic.Int32
		over     atomic.Bool
		firstErr atomic.Pointer[error]
	)
	defer over.Store(true)
	for w := range writers {
		log := p.begin(fmt.Sprint("log", w), hdfsclient.CreateOptions{Replication: 2}, 1)
		group.Go(func() error {
			for i := 0; !over.Load(); i++ {
				if err := p.commitOne(t.Context(), fmt.Sprint(w, "-", i), log); err != nil {
					firstErr.CompareAndSwap(nil, &err)
					return err
				}
				rounds.Add(1)
			}
			return log.Close()
		})
	}
	advance := func() {
		goal := rounds.Load() + 3*writers
		require.Eventually(t, func() bool { return rounds.Load() >= goal || firstErr.Load() != nil }, 3*time.Minute, time.Millisecond)
	}
	advance()
	upheaval()
	advance()
	over.Store(true)
	require.NoError(t, group.Wait())

	require.NoError(t, idle.end(2*blockSize))
	idle.requireContent()
	entries, err := p.List(t.Context(), p.dir)
	require.NoError(t, err)
	assert.Len(t, entries, writers+1)
}

func TestNameNodeRestart(t *testing.T) {
	h := plain.Get(t)
	workThrough(t, onHDFS(t, h), func() { require.NoError(t, h.RestartNameNode(t.Context(), h.NameNode)) })
}

func TestOrderlyFailover(t *testing.T) {
	h := pair.Get(t)
	workThrough(t, onHDFS(t, h), func() { require.NoError(t, h.Failover(t.Context())) })
}

func TestFailoverFromAKilledNameNode(t *testing.T) {
	h := pair.Get(t)
	old := h.NameNode
	workThrough(t, onHDFS(t, h), func() {
		old.Kill()
		require.NoError(t, h.Failover(t.Context()))
	})
	onHDFS(t, h).write("by a new client", []byte("x"))
	require.NoError(t, h.RestartNameNode(t.Context(), old))
}

// The one NameNode makes the change and loses its reply, and the other must answer from the edit log.
func TestLostReplyAcrossAFailover(t *testing.T) {
	h := pair.Get(t)
	for _, method := range []string{"create", "addBlock", "complete", "rename2", "delete"} {
		t.Run(method, func(t *testing.T) {
			active, _ := proxyNameNode(t, h)
			viaProxy := hadoop.Settings{}
			for key, value := range h.Settings {
				if value == h.Addr {
					viaProxy[key] = active.Addr().String()
				}
			}
			// The name as a call's header has it. The bare word is in the test's paths too.
			header := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), method)
			var failovers atomic.Int32
			active.set(func(asked, reply []byte, _ int) ([]byte, bool) {
				if !bytes.Contains(asked, header) || failovers.Add(1) > 1 {
					return reply, false
				}
				assert.NoError(t, h.Failover(t.Context()))
				return nil, true
			})
			p := onHDFS(t, h, viaProxy)
			file := p.dir.Join("to")
			require.NoError(t, p.Rename(t.Context(), p.write("from", noise(10)), file))
			p.requireContent(file, noise(10))
			require.NoError(t, p.Remove(t.Context(), file))
			assert.Positive(t, failovers.Load())
		})
	}
}
