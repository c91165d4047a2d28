package security

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/rm/client"
)

var sharedKDC = hadoop.SharedKDC()

// kinit returns a user who has a ticket and no token, though it could read the one in the configuration directory.
func (c *cluster) kinit(kdc *hadoop.KDC, name string) user {
	cache, err := kdc.Kinit(name)
	require.NoError(c.t, err)
	u := user{CLI: bobbin.CLI{Binary: c.Binary, ConfDir: c.ConfDir, Env: kdc.Env(cache)}, name: name}
	c.t.Setenv("KRB5CCNAME", cache)
	u.rm, err = client.New(c.conf, client.Options{})
	require.NoError(c.t, err)
	c.t.Cleanup(func() { u.rm.Close() })
	return u
}

// curl returns the headers and the body of the answers.
func (c *cluster) curl(u user, args ...string) string {
	cmd := exec.CommandContext(c.ctx, "curl", append([]string{"-q", "-sSi", "--noproxy", "*", "--negotiate", "-u", ":"}, args...)...)
	cmd.Env = u.Env
	out, err := cmd.CombinedOutput()
	require.NoError(c.t, err, "%s", out)
	return string(out)
}

func TestAPairTakesKerberosInPlaceOfTokens(t *testing.T) {
	kdc := sharedKDC.Get(t)
	t.Setenv("KRB5_CONFIG", kdc.ConfFile)
	keytab, err := kdc.Keytab("rm/localhost")
	require.NoError(t, err)
	webKeytab, err := kdc.Keytab("HTTP/localhost")
	require.NoError(t, err)
	// curl asks for the host as it is written, and Bobbin for the name that an address resolves to.
	require.NoError(t, kdc.Admin("addprinc -randkey HTTP/127.0.0.1"))
	require.NoError(t, kdc.Admin("ktadd -k "+webKeytab+" HTTP/127.0.0.1"))
	auditFile := filepath.Join(t.TempDir(), "audit")
	c := startCluster(t, bobbin.Options{KDC: kdc, ZooKeeper: zooKeeper.Get(t), Settings: hadoop.Settings{
		"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": "privacy", "hadoop.zk.timeout-ms": "5000",
		"yarn.resourcemanager.principal": "rm/_HOST@" + kdc.Realm, "yarn.resourcemanager.keytab": keytab,
		"yarn.resourcemanager.webapp.spnego-keytab-file": webKeytab,
		"bobbin.rm.audit.file":                           auditFile,
		"yarn.client.failover-sleep-base-ms":             "100", "yarn.client.failover-sleep-max-ms": "500",
	}})
	bob := c.kinit(kdc, "bob")
	ann := c.kinit(kdc, "ann")
	run := func(u user, args ...string) string {
		out, err := u.Run(c.ctx, args...)
		require.NoError(t, err)
		return string(out)
	}
	job, ended := c.startJob(ann, "nap", "-m", "1", "-r", "0", "-mt", "600000")
	id := job.ID.String()
	assert.Equal(t, "ann", job.User)

	assert.Contains(t, run(ann, "application", "-list"), id)
	assert.Contains(t, run(ann, "job", "-status", job.ID.Job().String()), "RUNNING")
	assert.Contains(t, run(ann, "node", "-list"), "RUNNING")
	assert.Contains(t, run(ann, "queue", "-list", "all"), "root.default")
	assert.Contains(t, run(ann, "logs", id, "--list"), "stderr")
	assert.Regexp(t, `(?s)ok +Kerberos +ann@BOBBIN.TEST is the user ann.*ok +keytabs .*HTTP/localhost@.*rm/localhost@.*takes ann.*0 faults`, run(ann, "doctor"))
	for _, args := range [][]string{{"application", "-kill", id}, {"logs", id}} {
		_, err = bob.Run(c.ctx, args...)
		assert.ErrorContains(t, err, "bob may not")
		_, err = bob.With(kdc.Env("")...).Run(c.ctx, args...)
		assert.ErrorContains(t, err, "Kerberos: no ticket")
	}
	_, err = bob.Run(c.ctx, "application", "-list", "--conf-dir", t.TempDir(),
		"--rm", keys.RMAddresses(c.conf, keys.RMAddress)[c.active()])
	assert.ErrorContains(t, err, "a ticket from kinit")

	web := keys.RMAddresses(c.conf, keys.RMWebAddress)
	active, standby := "http://"+web[c.active()], "http://"+web[1-c.active()]
	app := "/ws/v1/cluster/apps/" + id
	assert.Regexp(t, `(?s)200 OK.*Www-Authenticate: Negotiate \S.*"user":"ann"`, c.curl(ann, active+app))
	assert.Contains(t, c.curl(bob, active+app), "403 Forbidden")
	assert.Contains(t, c.curl(ann, "--location-trusted", standby+app), `"user":"ann"`)
	assert.Contains(t, c.curl(ann, standby+"/metrics"), "bobbin_rm_active 0")
	assert.Contains(t, c.curl(ann, "-X", "PUT", "-d", `{"state":"KILLED"}`, "-H", "Origin: http://elsewhere.test", active+app+"/state"), "cross-origin")
	status, _ := c.send(t, http.MethodGet, active+app, "", http.Header{"Authorization": {"Negotiate YWJj"}})
	assert.Equal(t, http.StatusUnauthorized, status)

	_, code, _ := strings.Cut(strings.TrimSpace(run(ann, "ui")), "?code=")
	_, answer := c.send(t, http.MethodPost, active+"/api/sessions", `{"code":"`+code+`"}`, http.Header{})
	var signedIn struct{ Session string }
	require.NoError(t, json.Unmarshal([]byte(answer), &signedIn))
	_, answer = c.send(t, http.MethodGet, active+"/api/caller", "", http.Header{"Authorization": {"Bearer " + signedIn.Session}})
	assert.Contains(t, answer, `"user":"ann"`)
	status, _ = c.send(t, http.MethodGet, active+"/debug/pprof/", "", http.Header{"Authorization": {"Bearer " + signedIn.Session}})
	assert.Equal(t, http.StatusForbidden, status)

	c.ResourceManagers[c.active()].Kill()
	c.active()
	assert.Contains(t, run(ann, "application", "-list"), id)
	java := hadoop.Client{Distribution: hadoop.Require(t), ConfDir: c.ConfDir, Env: ann.Env}
	out, err := java.Run(c.ctx, hadoop.ApplicationCLI, "application", "-kill", id)
	require.NoError(t, err)
	assert.Contains(t, out, "Killing application "+id)
	assert.ErrorContains(t, <-ended, "killed by ann")

	audited, err := os.ReadFile(auditFile)
	require.NoError(t, err)
	for way, record := range map[string]string{
		"Go's RPC":   `"submit","outcome":"done","user":"ann","principal":"ann@BOBBIN.TEST"`,
		"Java's RPC": `"kill","outcome":"done","user":"ann","principal":"ann@BOBBIN.TEST"`,
		"HTTP":       `"view","outcome":"denied","user":"bob","principal":"bob@BOBBIN.TEST"`,
		"a session":  `"request","outcome":"denied","user":"ann","principal":"ann@BOBBIN.TEST"`,
	} {
		assert.Contains(t, string(audited), record, way)
	}
	assert.NotRegexp(t, `"user":"(ann|bob)","from"`, string(audited))
}

func (c *cluster) active() int {
	active, err := c.Active(c.ctx)
	require.NoError(c.t, err)
	return active
}
