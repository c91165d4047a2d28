package durable

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// Each record is made once, so a write that was repeated after it had gone through would fail.
func TestWritesOutlastZooKeepersLeader(t *testing.T) {
	if os.Getenv("BOBBIN_TEST_FULL") == "" {
		t.Skip("it starts three ZooKeeper servers; make test-full runs it")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*long)
	defer cancel()
	servers, err := hadoop.StartEnsemble(ctx, hadoop.Require(t))
	hadoop.Check(t, err)
	defer servers.Close()
	cfg := conf.New()
	keys.ZKAddress.Set(cfg, []string{servers[0].Address, servers[1].Address, servers[2].Address})
	keys.ZKTimeout.Set(cfg, 45*time.Second) // of which a server that hangs takes two thirds

	want := map[string]string{}
	takeOver := func() store.Store {
		place, err := Open(cfg, secret, "rm", discard)
		require.NoError(t, err)
		s, contents := acquire(t, place)
		require.Equal(t, want, contents)
		return s
	}
	for _, fault := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		s, leader := takeOver(), -1
		require.NoError(t, servers[0].Await(ctx, "a leader", func() bool {
			leader = slices.IndexFunc(servers, func(z *hadoop.ZooKeeper) bool { return z.Mode() == "leader" })
			return leader >= 0
		}))
		for i := range 100 {
			if i == 20 {
				go servers[leader].Signal(fault)
			}
			key := fmt.Sprint(fault, i)
			want[key] = "once"
			require.NoError(t, s.Write(ctx, []store.Record{put(key, "once")}))
		}
		require.NoError(t, s.Close())
		assert.NoError(t, takeOver().Close(), "while that server is still away")

		require.NoError(t, servers[leader].Restart())
		require.NoError(t, servers[leader].AwaitServing(ctx))
	}
}
