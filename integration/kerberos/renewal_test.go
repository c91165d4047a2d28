package kerberos

import (
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/token"
)

// interval is how long a token of the hasty site lasts unless it is renewed.
const interval = 10 * time.Second

var (
	hasty     = newSite(nil, secured(hadoop.Security{TokenRenewal: interval}))
	zooKeeper = hadoop.SharedZooKeeper()
)

// outlast returns once a token that is issued now, and that nobody renews, has lapsed.
func (u *user) outlast(name string) {
	u.Helper()
	control := u.submit(name, "-Dmapreduce.job.hdfs-servers.token-renewal.exclude="+hadoop.Localhost)
	if control.awaitMap() { // On a busy machine the token may lapse first.
		control.awaitRefusal(lapsed)
	}
	assert.ErrorContains(u, control.release(), lapsed)
}

func TestAJobOutlivesItsTokensIntervalAndItsResourceManager(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"restart", "failover"} {
		t.Run(fault, func(t *testing.T) {
			opts := bobbin.Options{HDFS: hasty.hdfs.Get(t)}
			if fault == "failover" {
				needFull(t)
				opts.ZooKeeper, opts.Settings = zooKeeper.Get(t), hadoop.Settings{"hadoop.zk.timeout-ms": "4000"}
			}
			c := ownCluster(t, opts)
			ada := logIn(t, "ada", opts.HDFS, c.Dir)
			job := ada.hold("out")
			active, err := c.Active(ada.ctx)
			require.NoError(t, err)
			require.NoError(t, c.ResourceManagers[active].AwaitLog(ada.ctx, "renewed an HDFS token"))
			if c.ResourceManagers[active].Kill(); fault == "restart" {
				require.NoError(t, c.ResourceManagers[active].Restart())
			}
			_, err = c.Active(ada.ctx)
			require.NoError(t, err)

			ada.outlast("control")
			job.succeeds()
			job.awaitRefusal(cancelled)
			assert.NotEmpty(t, job.archives())
		})
	}
}

func TestOtherClustersRenewToo(t *testing.T) {
	t.Parallel()
	// Apache renews when only a tenth of the interval is left.
	for kind, s := range map[string]site{"embedded": hasty, "Apache": newSite(t, secured(hadoop.Security{TokenRenewal: 4 * interval}))} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			if kind == "Apache" {
				needFull(t)
			}
			ada := s.ada(t, kind)
			job := ada.hold("out")
			ada.outlast("control")
			job.succeeds()
			job.awaitRefusal(cancelled)
		})
	}
}

func TestATokenThatCannotBeRenewedIsRefused(t *testing.T) {
	t.Parallel()
	ada := privacy.ada(t, "Bobbin")
	// The pattern lets the client reach a ResourceManager that is not who it takes it for.
	refusal := ada.refused("pi", "-Dyarn.resourcemanager.principal=other@"+ada.hdfs.KDC.Realm, "-Dyarn.resourcemanager.principal.pattern=*", "1", "1")
	assert.Regexp(t, `ResourceManager failed in renewing the HDFS_DELEGATION_TOKEN.*non-matching renewer other.*yarn.resourcemanager.principal`, refusal)
}

func TestATokenForAnAddressThatIsNotConfiguredIsRefusedUncalled(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Bobbin", "embedded"} {
		t.Run(kind, func(t *testing.T) {
			ada := privacy.ada(t, kind)
			job := ada.hold("out")
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(hadoop.Host(0))})
			require.NoError(t, err)
			defer listener.Close()
			tokens, address := job.tokens(), listener.Addr().String()
			elsewhere := tokens[ada.hdfs.Addr]
			elsewhere.Service = address
			tokens[address] = elsewhere
			file := filepath.Join(t.TempDir(), "tokens")
			require.NoError(t, token.Credentials{Tokens: tokens}.WriteFile(file))

			heir := *ada
			heir.cli = ada.cli.With(token.FileVariable + "=" + file)
			assert.Contains(t, heir.refused("pi", "1", "1"), `"`+address+`" is not one: put that address in its dfs.namenode.rpc-address.NAME`)
			// Connections are accepted in order, so the first is ours only if the ResourceManager has made none.
			ours, err := net.Dial("tcp", address)
			require.NoError(t, err)
			defer ours.Close()
			first, err := listener.Accept()
			require.NoError(t, err)
			defer first.Close()
			assert.Equal(t, ours.LocalAddr().String(), first.RemoteAddr().String())
			job.succeeds()
		})
	}
}

func TestTokensThatOthersNeedAreNotCancelled(t *testing.T) {
	t.Parallel()
	c := ownCluster(t, bobbin.Options{HDFS: privacy.hdfs.Get(t), Settings: hadoop.Settings{"yarn.nodemanager.resource.cpu-vcores": "4"}})
	ada := logIn(t, "ada", privacy.hdfs.Get(t), c.Dir)
	kept := ada.hold("kept", "-Dmapreduce.job.complete.cancel.delegation.tokens=false")
	kept.succeeds()

	// A job that is submitted with a token file runs on that token, and may outlast the job that it came from.
	parent := ada.hold("parent")
	heir := *ada
	heir.cli = ada.cli.With("HADOOP_TOKEN_FILE_LOCATION=" + parent.tokenFile())
	child := heir.hold("child")
	assert.Equal(t, parent.tokens(), child.tokens())
	parent.succeeds()

	last := ada.hold("last")
	last.succeeds()
	last.awaitRefusal(cancelled)
	child.succeeds()
	assert.Empty(t, kept.refusal())
	assert.Equal(t, 1, strings.Count(c.ResourceManager.Log(), "cancelled an HDFS token"))
}

func TestATokenWaitsForANodeThatIsDown(t *testing.T) {
	needFull(t)
	t.Parallel()
	for fate, wait := range map[string]string{"returns": "600000", "lost": "3000"} {
		t.Run(fate, func(t *testing.T) {
			c := ownCluster(t, bobbin.Options{HDFS: hasty.hdfs.Get(t), Settings: hadoop.Settings{"yarn.log-aggregation-status.time-out.ms": wait}})
			ada := logIn(t, "ada", hasty.hdfs.Get(t), c.Dir)
			job := ada.hold("out")
			for _, node := range c.NodeManagers {
				node.Kill()
			}
			ada.bobbin("application", "-kill", applicationOf(job.id))
			require.Error(t, <-job.ended)
			if fate == "lost" {
				job.awaitRefusal(cancelled)
				assert.Empty(t, job.archives())
				return
			}
			renewals := func() int { return strings.Count(c.ResourceManager.Log(), "renewed an HDFS token") }
			before := renewals()
			ada.await("renewals after the job's end", func() bool { return renewals() > before+2 })
			for _, node := range c.NodeManagers {
				require.NoError(t, node.Restart())
			}
			job.awaitRefusal(cancelled)
			assert.NotEmpty(t, job.archives())
			left, _ := filepath.Glob(filepath.Join(c.Dir, "nm*", "logs", "application_*"))
			assert.Empty(t, left)
			assert.Contains(t, ada.bobbin("logs", job.id), "held")
		})
	}
}

func TestATokenWaitsForANodeThatIsStillMovingLogs(t *testing.T) {
	needFull(t)
	t.Parallel()
	const root = "/tmp/full-logs"
	h := hasty.hdfs.Get(t)
	c := ownCluster(t, bobbin.Options{HDFS: h, Settings: hadoop.Settings{
		"yarn.log-aggregation-status.time-out.ms": "5000", "yarn.nodemanager.remote-app-log-dir": root,
	}})
	ada := logIn(t, "ada", h, c.Dir)
	require.NoError(t, errors.Join(h.Admin.MkdirAll(root, 0o777), h.Admin.Chmod(root, 0o1777)))
	_, err := h.Run(ada.ctx, hadoop.DFSAdmin, "-setQuota", "1", root) // Nodes try again while there is no room.
	require.NoError(t, err)
	job := ada.hold("out")
	job.succeeds()

	renewals := func() int { return strings.Count(c.ResourceManager.Log(), "renewed an HDFS token") }
	before := renewals()
	ada.await("renewals after the wait for a silent node", func() bool {
		require.Empty(t, job.refusal())
		return renewals() > before+2
	})
	_, err = h.Run(ada.ctx, hadoop.DFSAdmin, "-clrQuota", root)
	require.NoError(t, err)
	job.awaitRefusal(cancelled)
	left, _ := filepath.Glob(filepath.Join(c.Dir, "nm*", "logs", "application_*"))
	assert.Empty(t, left)
	assert.Contains(t, ada.bobbin("logs", job.id), "held")
}

func TestAJobFailsAtItsTokensMaximumLifetime(t *testing.T) {
	needFull(t)
	t.Parallel()
	mortal := newSite(t, secured(hadoop.Security{TokenRenewal: interval, TokenLifetime: 3 * interval}))
	ada := mortal.ada(t, "Bobbin")
	job := ada.hold("out")
	job.awaitRefusal(lapsed)
	assert.Contains(t, mortal.bobbin.Get(t).ResourceManager.Log(), "dfs.namenode.delegation.token.max-lifetime")
	assert.ErrorContains(t, job.release(), lapsed)
	_, err := ada.hdfs.Admin.Stat(ada.dir + "/out")
	assert.Error(t, err, "it leaves no output")
}
