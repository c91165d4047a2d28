package durable

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/store"
)

var (
	zooKeeper = hadoop.SharedZooKeeper()
	secret    = token.NewSecret()
)

// long is a lease that no test outlasts, however busy the machine.
const long = 2 * time.Minute

// candidate is a ResourceManager's view of the test's own cluster.
func candidate(t *testing.T, id string, timeout time.Duration) *ensemble {
	return candidateOf(t, secret, id, timeout)
}

func candidateOf(t *testing.T, secret token.Secret, id string, timeout time.Duration) *ensemble {
	cfg := conf.New()
	keys.ZKAddress.Set(cfg, []string{zooKeeper.Get(t).Address + "/chroot"})
	keys.RMClusterID.Set(cfg, t.Name())
	keys.ZKTimeout.Set(cfg, timeout)
	place, err := Open(cfg, secret, id, discard)
	require.NoError(t, err)
	return place.(*ensemble)
}

// connect is another client of the test's ZooKeeper, with the cluster's password or none.
func connect(t *testing.T, password string) *zk.Conn {
	conn, _, err := zk.Connect([]string{zooKeeper.Get(t).Address}, long, zk.WithLogInfo(false))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	if password != "" {
		require.NoError(t, conn.AddAuth("digest", []byte(zkUser+":"+password)))
	}
	return conn
}

func TestZooKeeper(t *testing.T) {
	place := candidate(t, "a", long)
	testWrites(t, place)
	names, _, err := connect(t, place.password).Children(place.root)
	require.NoError(t, err)
	assert.Len(t, names, 1504+10, "only the one large value has pieces")
}

func TestAStandbyWaitsForTheLease(t *testing.T) {
	first, _ := acquire(t, candidate(t, "a", long))
	require.NoError(t, first.Write(t.Context(), []store.Record{put("by", "a")}))

	second := candidate(t, "b", minTimeout) // the holder's duration counts, not its own
	ctx, cancel := context.WithTimeout(t.Context(), 3*minTimeout)
	defer cancel()
	_, err := second.Acquire(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	second.timeout = long
	time.AfterFunc(minTimeout, func() { first.Close() })
	began := time.Now()
	_, contents := acquire(t, second)
	assert.Equal(t, map[string]string{"by": "a"}, contents)
	assert.Less(t, time.Since(began), long, "it was handed back")
}

func TestTheFenceNeedsNoClock(t *testing.T) {
	a := candidate(t, "a", long)
	first, _ := acquire(t, a)
	// Its lease is made to read as short, as if its clock had stood still.
	hasty := candidate(t, "a", long)
	hasty.timeout = time.Millisecond
	_, err := first.(*znodes).conn.Set(a.root, hasty.leaseData("a"), -1)
	require.NoError(t, err)
	first.(*znodes).version++

	second, _ := acquire(t, candidate(t, "b", long))
	require.True(t, first.Held(), "it has no idea")
	require.ErrorIs(t, first.Write(t.Context(), []store.Record{put("by", "a")}), errDeposed)
	assert.False(t, first.Held())
	<-first.Lost()
	require.NoError(t, first.Close())

	require.NoError(t, second.Write(t.Context(), []store.Record{put("and", "b")}))
	require.NoError(t, second.Close())
	_, contents := acquire(t, a)
	assert.Equal(t, map[string]string{"and": "b"}, contents)
}

// relay passes connections on to ZooKeeper, and cuts one in place of passing on the next message in a direction.
type relay struct {
	address              string
	cutRequest, cutReply atomic.Bool
	down                 atomic.Bool
	// hang makes it leave the next connection unanswered.
	hang atomic.Bool
}

func startRelay(t *testing.T) *relay {
	target := zooKeeper.Get(t).Address
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	r := &relay{address: listener.Addr().String()}
	pipe := func(to, from net.Conn, cut *atomic.Bool) {
		defer to.Close()
		defer from.Close()
		for buffer := make([]byte, 1<<16); ; {
			n, err := from.Read(buffer)
			if err != nil || r.down.Load() || cut.Swap(false) {
				return
			}
			_, _ = to.Write(buffer[:n])
		}
	}
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			if r.hang.Swap(false) {
				defer in.Close()
			} else if out, err := net.Dial("tcp", target); assert.NoError(t, err) {
				go pipe(out, in, &r.cutRequest)
				go pipe(in, out, &r.cutReply)
			}
		}
	}()
	return r
}

func TestAWriteOutlastsItsConnection(t *testing.T) {
	r, place := startRelay(t), candidate(t, "a", long)
	place.servers = []string{r.address}
	s, _ := acquire(t, place)
	want := map[string]string{}
	for i, cut := range []*atomic.Bool{&r.cutRequest, &r.cutReply} {
		cut.Store(true)
		want[fmt.Sprint(i)] = "once"
		require.NoError(t, s.Write(t.Context(), []store.Record{put(fmt.Sprint(i), "once")}))
		require.False(t, cut.Load())
	}
	require.NoError(t, s.Close())
	_, contents := acquire(t, place)
	assert.Equal(t, want, contents)
}

func TestOneBadServerHoldsNothingUp(t *testing.T) {
	hangs := startRelay(t)
	hangs.hang.Store(true)
	for name, servers := range map[string][]string{
		"hangs":       {hangs.address},
		"has no name": {"not..a..name:2181", zooKeeper.Get(t).Address},
	} {
		t.Run(name, func(t *testing.T) {
			place := candidate(t, "a", long)
			place.servers = servers
			ctx, cancel := context.WithTimeout(t.Context(), long)
			defer cancel()
			s, err := place.Acquire(ctx)
			require.NoError(t, err)
			assert.NoError(t, s.Close())
		})
	}
}

func TestAHolderThatIsCutOffGivesUp(t *testing.T) {
	r, place := startRelay(t), candidate(t, "a", time.Second)
	place.servers = []string{r.address}
	first, err := place.Acquire(t.Context())
	require.NoError(t, err)
	defer first.Close()
	r.down.Store(true)
	acquire(t, candidate(t, "b", long))
	assert.False(t, first.Held(), "before the other has taken over")
	assert.Error(t, first.Write(t.Context(), []store.Record{put("by", "a")}))
}

func TestOtherClientsAreKeptOut(t *testing.T) {
	place := candidate(t, "a", long)
	s, _ := acquire(t, place)
	require.NoError(t, s.Write(t.Context(), []store.Record{put("key", "a user's credentials")}))
	child, stranger := place.root+"/key", connect(t, "")
	_, _, readErr := stranger.Get(child)
	_, _, listErr := stranger.Children(place.root)
	_, leaseErr := stranger.Set(place.root, nil, -1)
	_, createErr := stranger.Create(place.root+"/new", nil, 0, zk.WorldACL(zk.PermAll))
	for _, err := range []error{readErr, listErr, leaseErr, createErr, stranger.Delete(child, -1), stranger.Delete(place.root, -1)} {
		assert.ErrorIs(t, err, zk.ErrNoAuth)
	}
	_, err := candidateOf(t, token.NewSecret(), "b", long).Acquire(t.Context())
	assert.ErrorContains(t, err, "another secret")

	// Whoever reads ZooKeeper's disk or traffic, and so has the password, can neither read nor forge a record.
	insider := connect(t, place.password)
	data, _, err := insider.Get(child)
	require.NoError(t, err)
	assert.NotContains(t, string(data), "credentials")
	_, err = insider.Create(place.root+"/other", data, 0, place.acl())
	require.NoError(t, err)
	_, err = s.Load(t.Context())
	assert.ErrorContains(t, err, place.root+"/other is damaged")
}

func TestZnodesThatAreNotOursAreRefused(t *testing.T) {
	place := candidate(t, "a", long)
	s, _ := acquire(t, place)
	require.NoError(t, s.Close())
	insider := connect(t, place.password)

	_, err := insider.Set(place.root, []byte(`{"Layout":2}`), -1)
	require.NoError(t, err)
	_, err = place.Acquire(t.Context())
	assert.ErrorContains(t, err, "has layout 2, and this Bobbin reads layout 1")

	_, err = insider.SetACL(place.root, zk.WorldACL(zk.PermAll), -1)
	require.NoError(t, err)
	_, err = place.Acquire(t.Context())
	assert.ErrorContains(t, err, "somebody else made it")
}

func TestPiecesOfATornWriteAreSwept(t *testing.T) {
	place := candidate(t, "a", long)
	s, _ := acquire(t, place)
	require.NoError(t, s.Write(t.Context(), []store.Record{put("key", "old")}))
	z := s.(*znodes)
	ops := z.appendOps(nil, put("key", strings.Repeat("new", maxPiece)))
	require.NoError(t, z.commitAll(ops[:len(ops)-1]))
	require.NoError(t, s.Close())

	_, contents := acquire(t, place)
	assert.Equal(t, map[string]string{"key": "old"}, contents)
	names, _, err := connect(t, place.password).Children(place.root)
	require.NoError(t, err)
	assert.Equal(t, []string{"key"}, names)
}
