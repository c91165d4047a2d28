package web_test

import (
	"bufio"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/client"
)

func TestMetricsFollowTheCluster(t *testing.T) {
	c := startStanding(t, hadoop.Settings{"yarn.resourcemanager.max-completed-applications": "1"})
	for range 3 {
		require.NoError(t, c.run("ann", client.Application{}, "", 0).Finish(t.Context(), client.OutcomeFailed, ""))
	}
	c.run("ann", client.Application{}, "", 10)
	for _, line := range []string{
		`bobbin_rm_active 1`,
		`bobbin_rm_nodes{state="RUNNING"} 1`,
		`bobbin_rm_capacity_vcores 8`,
		`bobbin_rm_applications_ended_total{status="FAILED"} 3`,
		`bobbin_rm_containers_granted_total 8`,
		`bobbin_rm_queue_used_memory_bytes{queue="root"} 8.589934592e+09`,
		`bobbin_rm_queue_containers{queue="root.default",state="pending"} 2`,
		`bobbin_rm_queue_applications{queue="root",state="RUNNING"} 1`,
		`bobbin_rm_queue_applications_waiting{cause="no-room",queue="root.default"} 1`,
	} {
		c.await("/metrics", "\n"+line+"\n")
	}
	var nodes struct {
		Nodes struct {
			Node []struct{ NodeHTTPAddress string }
		}
	}
	c.get(rest+"/nodes", &nodes)
	node := c.yarn
	node.url = "http://" + nodes.Nodes.Node[0].NodeHTTPAddress
	manual := string(must(os.ReadFile("../../docs/monitoring.md")))
	for _, daemon := range []yarn{c.yarn, node} {
		_, metrics := daemon.send("bob", "GET /metrics", "")
		assert.Contains(t, metrics, "\ngo_goroutines ")
		assert.Empty(t, must(promlint.New(strings.NewReader(metrics)).Lint()))
		for line := range strings.Lines(metrics) {
			if fields := strings.Fields(line); strings.HasPrefix(line, "# TYPE bobbin_") {
				assert.Contains(t, manual, "`"+strings.TrimSuffix(strings.TrimSuffix(fields[2], "_memory_bytes"), "_vcores"))
			}
		}
		daemon.await("/debug/pprof/goroutine?debug=1", "KeepTime")
		status, _ := daemon.send("", "GET /metrics", "")
		assert.Equal(t, http.StatusUnauthorized, status)
	}
}

func TestAStandbyPointsToTheActiveResourceManager(t *testing.T) {
	c, err := bobbin.Start(t.Context(), bobbin.Options{ZooKeeper: zooKeeper.Get(t)})
	hadoop.Check(t, err)
	t.Cleanup(func() { c.Close() })
	cfg := must(conf.Load(c.ConfDir))
	addresses, secret := keys.RMAddresses(cfg, keys.RMWebAddress), must(token.LoadSecret(cfg))
	for range 2 {
		i := must(c.Active(t.Context()))
		active, standby := yarn{t, cfg, "http://" + addresses[i], &secret}, yarn{t, cfg, "http://" + addresses[1-i], &secret}
		active.await("/readyz", "ok")
		active.await(rest+"/info", `"haState":"ACTIVE"`)
		standby.await(rest+"/info", `"haState":"STANDBY"`)
		standby.await("/metrics", "\nbobbin_rm_active 0\n")
		standby.await(rest+"/metrics", "clusterMetrics") // by way of the redirect
		for path, expected := range map[string]int{"/healthz": 200, "/readyz": 503, "/debug/pprof/heap": 200} {
			status, _ := standby.send(owner, "GET "+path, "")
			assert.Equal(t, expected, status, path)
		}
		status, _ := standby.send("stranger", "GET /debug/pprof/heap", "")
		assert.Equal(t, 403, status, "profiles are for administrators")
		page, err := http.Get(standby.url + "/")
		require.NoError(t, err)
		page.Body.Close()
		assert.Equal(t, addresses[i], page.Request.URL.Host)
		assert.Contains(t, must(c.Run(t.Context(), "ui")), active.url+"/#/?code=")

		c.ResourceManagers[i].Stop(patience)
		standby.await("/readyz", "ok")
		require.NoError(t, c.ResourceManagers[i].Restart())
		require.NoError(t, c.ResourceManagers[i].AwaitLog(t.Context(), "ResourceManager started"))
	}
}

func TestResourceManagerAdvertisesLogsAndStops(t *testing.T) {
	cli, err := bobbin.NewCLI()
	hadoop.Check(t, err)
	const advertised, bound = "127.0.0.77", "127.0.0.78"
	dir, port := filepath.Join(t.TempDir(), "conf"), hadoop.FreePort(bound)
	_, err = cli.Run(t.Context(), append(hadoop.Settings{
		keys.RMBindHost.Name: bound, keys.RMWebAddress.Name: net.JoinHostPort(advertised, port),
		"hadoop.tmp.dir": t.TempDir(), "bobbin.log.format": "json",
	}.Flags(), "init", "--fs", "file:///", "--rm", advertised, dir)...)
	require.NoError(t, err)
	cli.ConfDir = dir

	cmd := cli.Command(context.Background(), "rm")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer cmd.Process.Kill() //nolint:errcheck // It has exited, unless the test failed.
	lines := bufio.NewScanner(stderr)
	awaitRecord := func(field string, value any) {
		for lines.Scan() {
			var record map[string]any
			require.NoError(t, json.Unmarshal(lines.Bytes(), &record), lines.Text())
			if record[field] == value {
				return
			}
		}
		t.Fatalf("no record has %s=%v", field, value)
	}
	awaitRecord("web", net.JoinHostPort(advertised, port))

	y := yarn{t: t, url: "http://" + net.JoinHostPort(bound, port)}
	y.await("/healthz", "ok")
	y.await("/readyz", "ok")
	_, err = cli.Run(t.Context(), "ui")
	assert.ErrorContains(t, err, advertised+":"+port+" ("+keys.RMWebAddress.Name+")")

	silent, err := net.Dial("tcp", net.JoinHostPort(bound, port))
	require.NoError(t, err)
	defer silent.Close()
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	awaitRecord("msg", "ResourceManager stopped")
	assert.NoError(t, cmd.Wait())
}
