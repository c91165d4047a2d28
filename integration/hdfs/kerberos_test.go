package hdfs_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/kerberos"
)

// kinit gives this process a principal's ticket for the rest of the test. With "" it has none.
func kinit(t testing.TB, h *hadoop.HDFS, principal string) {
	var cache string
	if principal != "" {
		var err error
		cache, err = h.KDC.Kinit(principal)
		require.NoError(t, err)
	}
	for _, pair := range h.KDC.Env(cache) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// resourceManagerLogin logs in from that daemon's keytab, in a process with no ticket.
func resourceManagerLogin(t *testing.T, h *hadoop.HDFS, settings ...hadoop.Settings) *kerberos.Login {
	kinit(t, h, "")
	login, err := kerberos.ResourceManager.Login(configOf(t, h, settings...), "localhost")
	require.NoError(t, err)
	return login
}

func asResourceManager(t *testing.T, h *hadoop.HDFS, proxyFor string, settings ...hadoop.Settings) *hdfsclient.Client {
	return newClient(t, h, hdfsclient.Options{Login: resourceManagerLogin(t, h, settings...), User: proxyFor}, settings...)
}

func protectedBy(level string) hadoop.Settings {
	return hadoop.Settings{"hadoop.rpc.protection": level, "dfs.data.transfer.protection": level}
}

func startOwn(t *testing.T, opts hadoop.HDFSOptions) *hadoop.HDFS {
	onlyInFull(t, "it needs an HDFS of its own")
	h, err := hadoop.StartHDFS(t.Context(), hadoop.Require(t), opts)
	hadoop.Check(t, err)
	t.Cleanup(func() { h.Close() })
	return h
}

// wiretap keeps what passes through some proxies.
type wiretap struct {
	sync.Mutex
	asked, answered []byte
}

func tap(proxies ...*proxy) *wiretap {
	w := &wiretap{}
	for _, p := range proxies {
		p.set(func(asked, piece []byte, _ int) ([]byte, bool) {
			w.Lock()
			defer w.Unlock()
			w.asked, w.answered = append(w.asked, asked...), append(w.answered, piece...)
			return piece, false
		})
	}
	return w
}

// saw reports whether a text went plain to a server, and whether from one.
func (w *wiretap) saw(text string) [2]bool {
	w.Lock()
	defer w.Unlock()
	return [2]bool{bytes.Contains(w.asked, []byte(text)), bytes.Contains(w.answered, []byte(text))}
}

// requireProtection writes and reads through wiretaps, by a ticket and by a token.
func requireProtection(t *testing.T, h *hadoop.HDFS, level string) {
	const name, secret = "a-telling-name", "the-secret-content"
	data, plain := append(noise(blockSize+70_000), secret...), level != "privacy"
	dataNodes := proxyDataNodes(t, h)
	nameNode, viaProxy := proxyNameNode(t, h)
	settings := viaProxy.With(viaProxies, protectedBy(level))
	byTicket := onHDFS(t, h, settings)
	for _, p := range []place{byTicket, withToken(t, h, byTicket.token(""), settings)} {
		calls, transfers := tap(nameNode), tap(dataNodes...)
		file := p.write(name, data)
		p.requireContent(file, data)
		entries, err := p.List(t.Context(), p.dir)
		require.NoError(t, err)
		assert.Equal(t, user, entries[0].Owner)
		assert.Equal(t, [2]bool{plain, plain}, calls.saw(name))
		assert.Equal(t, [2]bool{plain, plain}, transfers.saw(secret))
		require.NoError(t, p.Remove(t.Context(), file))
	}

	// Its length takes a call to a DataNode, at a port that has no proxy.
	open := onHDFS(t, h, protectedBy(level)).begin("open", hdfsclient.CreateOptions{}, 700)
	open.requireContent()
	require.NoError(t, open.Close())
}

func TestEachLevelOfProtection(t *testing.T) {
	for level := range strings.SplitSeq(everyLevel, ",") {
		t.Run(level, func(t *testing.T) { requireProtection(t, kerberized.Get(t), level) })
	}
}

func TestPrivacyWithoutAES(t *testing.T) {
	h := startOwn(t, hadoop.HDFSOptions{Security: &hadoop.Security{RPC: "privacy", Transfer: "privacy"}})
	t.Run("privacy", func(t *testing.T) { requireProtection(t, h, "privacy") })

	p := onHDFS(t, h, hadoop.Settings{"dfs.data.transfer.protection": "", "ignore.secure.ports.for.testing": "false"})
	file := p.write("the DataNode's level is taken", noise(100))
	_, err := onHDFS(t, h, hadoop.Settings{"dfs.data.transfer.protection": "integrity"}).ReadFile(t.Context(), file)
	assert.ErrorContains(t, err, `dfs.data.transfer.protection): the server offers the protection "privacy"`)
	_, err = newClient(t, h, hdfsclient.Options{}, protectedBy("integrity")).Stat(t.Context(), file)
	assert.ErrorContains(t, err, "hadoop.rpc.protection")
}

func TestPrivilegedPortsNeedNoSASL(t *testing.T) {
	h := startOwn(t, hadoop.HDFSOptions{Security: &hadoop.Security{PrivilegedPorts: true}})
	p := onHDFS(t, h, hadoop.Settings{"dfs.data.transfer.protection": "authentication"})
	p.requireContent(p.write("f", noise(100_000)), noise(100_000))
}

func TestIntegrityRefusesAChangedByte(t *testing.T) {
	h := kerberized.Get(t)
	file := onHDFS(t, h).write("f", noise(3000))
	for _, dataNode := range proxyDataNodes(t, h) {
		dataNode.set(damageAt(2000, false))
	}
	_, err := onHDFS(t, h, viaProxies, protectedBy("integrity")).ReadFile(t.Context(), file)
	assert.ErrorContains(t, err, "signature")
}

func TestTicketDecidesWhoTheClientIs(t *testing.T) {
	h := kerberized.Get(t)
	file := onHDFS(t, h).write("f", []byte("x"), hdfsclient.CreateOptions{Mode: 0o600})

	kinit(t, h, "bob")
	t.Setenv("HADOOP_USER_NAME", user)
	bob := newClient(t, h, hdfsclient.Options{})
	assert.Equal(t, "bob", bob.User())
	assert.ErrorIs(t, errorOf(bob.ReadFile(t.Context(), file)), fs.ErrPermission)
	assert.ErrorIs(t, errorOf(newClient(t, h, hdfsclient.Options{User: user}).ReadFile(t.Context(), file)), hdfsclient.ErrNoProxy)

	kinit(t, h, "")
	assert.ErrorContains(t, errorOf(newClient(t, h, hdfsclient.Options{}).Stat(t.Context(), file)), "kinit")
	simple := newClient(t, h, hdfsclient.Options{}, hadoop.Settings{"hadoop.security.authentication": "simple"})
	assert.ErrorContains(t, errorOf(simple.Stat(t.Context(), file)), "HDFS requires Kerberos")
}

func TestDaemonActsOnlyForThoseWhomHDFSAllows(t *testing.T) {
	h := kerberized.Get(t)
	file := onHDFS(t, h).write("f", []byte("x"), hdfsclient.CreateOptions{Mode: 0o600})
	place{asResourceManager(t, h, user), t, file.Dir()}.requireContent(file, []byte("x"))
	for _, itself := range []string{"", "yarn"} {
		assert.ErrorIs(t, errorOf(asResourceManager(t, h, itself).ReadFile(t.Context(), file)), fs.ErrPermission)
	}
	_, err := asResourceManager(t, h, "hdfs").ReadFile(t.Context(), file)
	assert.ErrorIs(t, err, hdfsclient.ErrNoProxy)
	assert.ErrorContains(t, err, "hadoop.proxyuser")
}

func TestFallingBackTakesHadoopsKey(t *testing.T) {
	kinit(t, kerberized.Get(t), user)
	h, secured := plain.Get(t), protectedBy("privacy").With(hadoop.Settings{"hadoop.security.authentication": "kerberos"})
	p := onHDFS(t, h, secured, hadoop.Settings{"ipc.client.fallback-to-simple-auth-allowed": "true"})
	file := p.write("f", noise(100))
	p.requireContent(file, noise(100))
	assert.Equal(t, user, p.stat(file).Owner)
	assert.Empty(t, p.token("").Tokens)

	_, err := newClient(t, h, hdfsclient.Options{}, secured).Stat(t.Context(), file)
	assert.ErrorContains(t, err, "ipc.client.fallback-to-simple-auth-allowed")
}

func TestTransfersOutliveTheirBlockTokens(t *testing.T) {
	h := startOwn(t, hadoop.HDFSOptions{DataNodes: 2, Security: &hadoop.Security{BlockTokenLifetime: time.Minute}})
	p, data := onHDFS(t, h), noise(3*blockSize)
	twice := hdfsclient.CreateOptions{Replication: 2, BlockSize: blockSize}
	file := p.write("read", data, twice)
	p.awaitReplicas(file, 2)
	r, err := p.Open(t.Context(), file)
	require.NoError(t, err)
	defer r.Close()
	got := make([]byte, len(data))
	require.NoError(t, errorOf(io.ReadFull(r, got[:blockSize])))
	w := p.begin("written", twice, 700)

	time.Sleep(61 * time.Second) // Hadoop's clock is not the test's to set.
	require.NoError(t, errorOf(io.ReadFull(r, got[blockSize:])))
	requireSame(t, data, got)
	assert.Zero(t, r.RemoteBytes())
	assert.NotContains(t, h.DataNodes[0].Log(), "is expired", "the reader showed an old token")

	h.DataNodes[0].Kill() // The pipeline has to be made again.
	require.NoError(t, w.end(blockSize))
	w.requireContent()
}

func TestEncryptionZoneIsRefused(t *testing.T) {
	onlyInFull(t, "it needs an HDFS of its own")
	keys := "jceks://file" + t.TempDir() + "/keys.jceks"
	_, err := hadoop.Client{Distribution: hadoop.Require(t)}.Run(t.Context(), "org.apache.hadoop.crypto.key.KeyShell", "create", "k", "-provider", keys)
	require.NoError(t, err)
	h := startOwn(t, hadoop.HDFSOptions{Security: &hadoop.Security{}, Settings: hadoop.Settings{"hadoop.security.key.provider.path": keys}})
	p := onHDFS(t, h)
	theirs, ours := p.dir.Join("theirs"), p.dir.Join("ours")
	require.NoError(t, errorOf(h.Run(t.Context(), "org.apache.hadoop.hdfs.tools.CryptoAdmin", "-createZone", "-keyName", "k", "-path", p.dir.Path())))
	require.NoError(t, errorOf(h.FS(t.Context(), "-put", h.KDC.ConfFile, theirs.Path())))

	for _, err := range []error{errorOf(p.ReadFile(t.Context(), theirs)), p.WriteFile(t.Context(), ours, []byte("x"), hdfsclient.CreateOptions{})} {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, "encryption zones")
	}
	assert.ErrorIs(t, errorOf(p.Stat(t.Context(), ours)), fs.ErrNotExist)
}
