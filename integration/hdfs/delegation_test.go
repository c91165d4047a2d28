package hdfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/token"
)

// token fetches the place's delegation token.
func (p place) token(renewer string) token.Credentials {
	credentials := token.Credentials{Tokens: map[string]token.Token{}}
	require.NoError(p.t, p.AddTokens(p.t.Context(), credentials, renewer, p.dir, hdfsclient.LocalPath("/"), p.dir.Dir()))
	return credentials
}

func only(t *testing.T, credentials token.Credentials) token.Token {
	require.Len(t, credentials.Tokens, 1)
	held, _ := credentials.Find(token.KindHDFS)
	return held
}

func withToken(t *testing.T, h *hadoop.HDFS, credentials token.Credentials, settings ...hadoop.Settings) place {
	return onHDFSAs(t, h, hdfsclient.Options{Credentials: &credentials}, settings...)
}

// present makes a new connection with some tokens.
func present(t *testing.T, h *hadoop.HDFS, credentials token.Credentials) error {
	client := newClient(t, h, hdfsclient.Options{Credentials: &credentials})
	defer client.Close()
	root, err := client.Resolve("/")
	require.NoError(t, err)
	return errorOf(client.Stat(t.Context(), root))
}

func TestTokenIsRenewedAndCancelledByItsRenewerAlone(t *testing.T) {
	h := kerberized.Get(t)
	ada := onHDFS(t, h)
	credentials := ada.token("yarn/localhost@" + h.KDC.Realm)
	held := only(t, credentials)
	assert.Equal(t, h.Addr, held.Service)
	holder := withToken(t, h, credentials)
	assert.Equal(t, user, holder.User())
	assert.ErrorIs(t, errorOf(holder.RenewToken(t.Context(), held)), errors.ErrUnsupported)
	assert.ErrorIs(t, errorOf(ada.RenewToken(t.Context(), held)), fs.ErrPermission)

	rm := asResourceManager(t, h, "")
	expires, err := rm.RenewToken(t.Context(), held)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), expires, time.Hour)
	require.NoError(t, rm.CancelToken(t.Context(), held))
	assert.ErrorIs(t, present(t, h, credentials), hdfsclient.ErrInvalidToken)
	assert.ErrorIs(t, errorOf(rm.RenewToken(t.Context(), held)), hdfsclient.ErrInvalidToken)
	assert.ErrorIs(t, rm.CancelToken(t.Context(), held), hdfsclient.ErrInvalidToken)
}

func TestClientWithTokensNeverUsesTheTicket(t *testing.T) {
	h := kerberized.Get(t)
	kinit(t, h, user)
	err := present(t, h, token.Credentials{})
	assert.ErrorIs(t, err, fs.ErrPermission)
	assert.ErrorContains(t, err, "no delegation token for "+h.Addr)
}

func TestTokenIsFoundByNameOrAddress(t *testing.T) {
	h := kerberized.Get(t)
	_, port, _ := net.SplitHostPort(h.Addr)
	byName := hadoop.Settings{"fs.defaultFS": "hdfs://LocalHost:" + port}
	for useIP, service := range map[string]string{"true": h.Addr, "false": "localhost:" + port} {
		credentials := onHDFS(t, h, byName, hadoop.Settings{"hadoop.security.token.service.use_ip": useIP}).token("yarn")
		assert.Equal(t, service, only(t, credentials).Service)
		withToken(t, h, credentials, byName)
		// This renewer knows the NameNode only from the token.
		elsewhere := asResourceManager(t, h, "", hadoop.Settings{"fs.defaultFS": "file:///"})
		assert.NoError(t, errorOf(elsewhere.RenewToken(t.Context(), only(t, credentials))))
	}
}

func TestRenewerTakesNoNameServiceForAnAddress(t *testing.T) {
	h := kerberized.Get(t)
	held := only(t, onHDFS(t, h).token("yarn"))
	rm := asResourceManager(t, h, "")
	for _, name := range []string{"unknown", h.Addr} {
		held.Service = "ha-hdfs:" + name
		assert.ErrorContains(t, errorOf(rm.RenewToken(t.Context(), held)), "dfs.ha.namenodes."+name)
	}
}

func TestRenewerKnowsAnotherPortOfItsNameNodesHostOnlyIfItIsConfigured(t *testing.T) {
	h := kerberized.Get(t)
	held := only(t, onHDFS(t, h).token("yarn"))
	held.Service = startProxy(t, net.JoinHostPort(hadoop.Localhost, "0"), h.Addr).Addr().String()
	wary := hdfsclient.Options{Login: resourceManagerLogin(t, h), KnownIssuersOnly: true}
	assert.ErrorIs(t, errorOf(newClient(t, h, wary).RenewToken(t.Context(), held)), hdfsclient.ErrUnknownIssuer)
	rm := newClient(t, h, wary, hadoop.Settings{"dfs.namenode.rpc-address.second": held.Service})
	assert.NoError(t, errorOf(rm.RenewToken(t.Context(), held)))
}

func TestRenewerNeverFallsBackAtAnUnknownAddress(t *testing.T) {
	h := kerberized.Get(t)
	held := only(t, onHDFS(t, h).token("yarn"))
	held.Service = plain.Get(t).Addr
	rm := asResourceManager(t, h, "", hadoop.Settings{"ipc.client.fallback-to-simple-auth-allowed": "true"})
	assert.ErrorContains(t, errorOf(rm.RenewToken(t.Context(), held)), "does not take KERBEROS")
}

func openSockets(t *testing.T) (n int) {
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	require.NoError(t, err)
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

func TestSeveralUsersTokensInOneProcess(t *testing.T) {
	h := kerberized.Get(t)
	before := openSockets(t)
	users := map[string]place{}
	for i := range 3 {
		name := fmt.Sprint("user", i)
		byTicket := onHDFSAs(t, h, hdfsclient.Options{User: name})
		users[name] = withToken(t, h, byTicket.token(""))
		require.NoError(t, byTicket.Close())
	}
	for name, p := range users {
		p.dir = p.dir.Dir()
		file := p.write(name+".private", []byte(name), hdfsclient.CreateOptions{Mode: 0o600})
		for reader, q := range users {
			_, err := q.ReadFile(t.Context(), file)
			assert.Equal(t, reader != name, errors.Is(err, fs.ErrPermission), "%s reads %s's: %v", reader, name, err)
		}
	}
	for _, p := range users {
		require.NoError(t, p.Close())
	}
	assert.LessOrEqual(t, openSockets(t), before)
}

// requireTokensPassBetweenJavaAndGo has each use a token that the other fetched, from the file that a container gets.
func requireTokensPassBetweenJavaAndGo(t *testing.T, h *hadoop.HDFS) {
	p, ours, theirs := onHDFS(t, h), filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs")
	file, credentials := p.write("f", []byte("text"), hdfsclient.CreateOptions{Mode: 0o600}), p.token("yarn")
	require.NoError(t, credentials.WriteFile(ours))
	java, err := h.As(user)
	require.NoError(t, err)
	_, err = java.Run(t.Context(), "org.apache.hadoop.hdfs.tools.DelegationTokenFetcher", "--renewer", "yarn", theirs)
	require.NoError(t, err)
	fetched, err := token.ReadFile(theirs)
	require.NoError(t, err)
	assert.Equal(t, slices.Collect(maps.Keys(fetched.Tokens)), slices.Collect(maps.Keys(credentials.Tokens)))

	java.Env = append(h.KDC.Env(""), token.FileVariable+"="+ours)
	out, err := java.FS(t.Context(), "-cat", file.Path())
	require.NoError(t, err)
	assert.Equal(t, "text", out)

	kinit(t, h, "")
	t.Setenv(token.FileVariable, theirs)
	place{newClient(t, h, hdfsclient.Options{}), t, p.dir}.requireContent(file, []byte("text"))
}

func TestTokensPassBetweenJavaAndGo(t *testing.T) {
	onlyInFull(t, "it starts Java twice")
	requireTokensPassBetweenJavaAndGo(t, kerberized.Get(t))
}

func TestTokenOfAPairHoldsAcrossAFailover(t *testing.T) {
	h := startOwn(t, hadoop.HDFSOptions{DataNodes: 2, HA: true, Security: &hadoop.Security{RPC: "privacy", Transfer: "privacy", AES: true}})
	t.Run("java", func(t *testing.T) { requireTokensPassBetweenJavaAndGo(t, h) })
	credentials := onHDFS(t, h).token("yarn")
	assert.Equal(t, "ha-hdfs:pair", only(t, credentials).Service)
	workThrough(t, withToken(t, h, credentials), func() { require.NoError(t, h.Failover(t.Context())) })

	// New clients meet the standby first.
	require.NoError(t, present(t, h, credentials))
	rm := asResourceManager(t, h, "")
	require.NoError(t, errorOf(rm.RenewToken(t.Context(), only(t, credentials))))
	require.NoError(t, rm.CancelToken(t.Context(), only(t, credentials)))
	assert.ErrorIs(t, present(t, h, credentials), hdfsclient.ErrInvalidToken)
}

func TestTokenLapsesUnlessItIsRenewed(t *testing.T) {
	h := startOwn(t, hadoop.HDFSOptions{Security: &hadoop.Security{TokenRenewal: 5 * time.Second}})
	ada := onHDFS(t, h)
	kept, left := ada.token("yarn"), ada.token("yarn")
	rm := asResourceManager(t, h, "")
	require.Eventually(t, func() bool {
		assert.NoError(t, errorOf(rm.RenewToken(t.Context(), only(t, kept))))
		return errors.Is(present(t, h, left), hdfsclient.ErrInvalidToken)
	}, time.Minute, 200*time.Millisecond)
	assert.NoError(t, present(t, h, kept))
}
