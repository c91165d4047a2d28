package kerberos

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// browse gets a path of a ResourceManager's HTTP port.
func (u *user) browse(c *bobbin.Cluster, path string) (status int, body string) {
	u.Helper()
	cli, err := c.As(u.ctx, u.name)
	require.NoError(u, err)
	bearer, err := cli.Run(u.ctx, "token", "bearer")
	require.NoError(u, err)
	request, err := http.NewRequestWithContext(u.ctx, http.MethodGet, "http://"+c.Settings["yarn.resourcemanager.webapp.address"]+path, nil)
	require.NoError(u, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(bearer)))
	response, err := http.DefaultClient.Do(request)
	require.NoError(u, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(u, err)
	return response.StatusCode, string(text)
}

// The later clusters have never heard of the job, and have none of its logs on their nodes.
func TestRecordsOutliveTheTokenAndStayPrivate(t *testing.T) {
	t.Parallel()
	h := privacy.hdfs.Get(t)
	places := hadoop.Settings{"yarn.app.mapreduce.am.staging-dir": "/tmp/records/staging", "yarn.nodemanager.remote-app-log-dir": "/tmp/records/logs"}
	start := func(settings hadoop.Settings) *bobbin.Cluster {
		return ownCluster(t, bobbin.Options{HDFS: h, Settings: places.With(hadoop.Settings{"bobbin.rm.viewers": "carol"}, settings)})
	}
	first := start(nil)
	job := logIn(t, "ada", h, first.Dir).hold("out")
	job.succeeds()
	job.awaitRefusal(cancelled)
	page := "/api/jobs/" + job.id

	for _, c := range []*bobbin.Cluster{first, start(nil)} {
		for _, name := range []string{"ada", "carol"} {
			u := logIn(t, name, h, c.Dir)
			assert.Contains(t, u.bobbin("logs", job.id), "held")
			for _, path := range []string{page, "/api/jobs?user=ada"} {
				status, body := u.browse(c, path)
				assert.Equal(t, http.StatusOK, status, body)
				assert.Contains(t, body, job.id)
			}
		}
		bob := logIn(t, "bob", h, c.Dir)
		assert.Contains(t, bob.refused("logs", job.id), "bob may not")
		for _, path := range []string{page, page + "?user=ada", "/api/jobs?user=ada"} {
			status, body := bob.browse(c, path)
			assert.Equal(t, http.StatusForbidden, status, body)
		}
	}

	for _, name := range []string{"bob", "carol", "yarn/localhost"} {
		cli, err := bobbin.Kinit(h.KDC, name, first.ConfDir)
		require.NoError(t, err)
		for _, dir := range []string{"/tmp/records/staging/ada", "/tmp/records/logs/ada"} {
			_, err := cli.Run(t.Context(), "fs", "-ls", dir)
			assert.ErrorContains(t, err, "Permission denied", "%s lists %s", name, dir)
		}
	}

	t.Run("the doctor names directories that a user could swap", func(t *testing.T) {
		ada := logIn(t, "ada", h, first.Dir)
		assert.Contains(t, ada.bobbin("doctor"), "ada owns /tmp/records/logs, and so could replace")
		for _, dir := range []string{"/tmp/records", "/tmp/records/staging", "/tmp/records/logs"} {
			require.NoError(t, h.Admin.Chown(dir, "hdfs", "supergroup"))
		}
		assert.NotContains(t, ada.bobbin("doctor"), "could replace")
		require.NoError(t, h.Admin.Chmod("/tmp/records", 0o777))
		assert.Contains(t, ada.bobbin("doctor"), "/tmp/records lacks the sticky bit")
	})

	t.Run("a ResourceManager that is no proxy user says so", func(t *testing.T) {
		keytab, err := h.KDC.Keytab("stranger/localhost")
		require.NoError(t, err)
		c := start(hadoop.Settings{"yarn.resourcemanager.principal": "stranger/localhost@" + h.KDC.Realm, "yarn.resourcemanager.keytab": keytab})
		ada := logIn(t, "ada", h, c.Dir)
		_, body := ada.browse(c, page)
		for _, said := range []string{body, ada.refused("logs", job.id), ada.refused("doctor")} {
			assert.Contains(t, said, "hadoop.proxyuser")
		}
	})

	t.Run("old logs are removed", func(t *testing.T) {
		archives, old := "/tmp/records/logs/ada/bobbin-logs/"+applicationOf(job.id), time.Now().Add(-31*24*time.Hour)
		require.NoError(t, h.Admin.Chtimes(archives, old, old))
		logIn(t, "ada", h, start(nil).Dir).await("their removal", func() bool {
			_, err := h.Admin.Stat(archives)
			return errors.Is(err, fs.ErrNotExist)
		})
	})
}
