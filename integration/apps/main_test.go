package apps_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

const (
	// user is not HDFS's superuser.
	user = "alice"
	// patience turns a hang into a failure that shows the logs.
	patience = 15 * time.Minute
	// quickJVM makes a JVM start sooner, and run slower.
	quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
)

var (
	full = os.Getenv("BOBBIN_TEST_FULL") != ""

	hdfs    = hadoop.SharedHDFS(hadoop.HDFSOptions{})
	apache  = hadoop.SharedYARN(hdfs, hadoop.YARNOptions{Settings: hadoop.Settings{"yarn.nodemanager.vmem-check-enabled": "true"}})
	cluster = hadoop.Share(func(ctx context.Context, d *hadoop.Distribution) (*bobbin.Cluster, error) {
		return startCluster(ctx, d, bobbin.Options{})
	})
)

func TestMain(m *testing.M) {
	hadoop.Main(m, bobbin.Build, func(dir string) error {
		if full {
			_, _ = hadoop.InstallSpark() // its test reports a failure
		}
		return bobbin.BuildCommand(dir, "examples/custommaster")
	})
}

func needFull(t *testing.T) {
	if !full {
		t.Skip("set BOBBIN_TEST_FULL to run it")
	}
}

// startCluster starts two nodes over the shared HDFS.
func startCluster(ctx context.Context, d *hadoop.Distribution, opts bobbin.Options) (_ *bobbin.Cluster, err error) {
	if opts.HDFS, err = hdfs.Start(ctx, d); err != nil {
		return nil, err
	}
	if err := opts.HDFS.AddUser(user); err != nil {
		return nil, err
	}
	opts.Hosts, opts.Java = []string{hadoop.Host(0), hadoop.Host(1)}, true
	opts.Settings = hadoop.Settings{
		"yarn.nodemanager.resource.memory-mb":            "4096",
		"yarn.nodemanager.resource.cpu-vcores":           "2",
		"yarn.log-aggregation-enable":                    "false", // so that a failure can show them
		"yarn.resourcemanager.connect.retry-interval.ms": "200",
	}.With(opts.Settings)
	return bobbin.Start(ctx, opts)
}

// session is the user at work on a Bobbin cluster, for one test.
type session struct {
	*testing.T
	ctx     context.Context
	cluster *bobbin.Cluster
	hdfs    *hadoop.HDFS
	cli     bobbin.CLI
	// dir is on HDFS, and tag marks the test's applications.
	dir, tag string
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func newSession(t *testing.T, c *bobbin.Cluster) *session {
	s := &session{T: t, ctx: patiently(t), cluster: c, hdfs: hdfs.Get(t), tag: strings.ToLower(strings.ReplaceAll(t.Name(), "/", "-"))}
	var err error
	s.cli, err = c.As(s.ctx, user)
	require.NoError(t, err)
	s.dir = path.Join("/user", user, s.tag)
	require.NoError(t, errors.Join(s.hdfs.Admin.MkdirAll(s.dir, 0o755), s.hdfs.Admin.Chown(s.dir, user, user)))
	started := time.Now()
	t.Cleanup(func() {
		if t.Failed() {
			s.showLogs(started)
		}
	})
	return s
}

func (s *session) showLogs(since time.Time) {
	daemons, _ := filepath.Glob(filepath.Join(s.cluster.Dir, "*.log"))
	containers, _ := filepath.Glob(filepath.Join(s.cluster.Dir, "nm*", "logs", "*", "*", "*"))
	for _, name := range slices.Concat(daemons, containers) {
		if info, err := os.Stat(name); err == nil && info.Size() > 0 && info.ModTime().After(since) {
			text, _ := os.ReadFile(name)
			s.Logf("%s:\n%s", name, text[max(0, len(text)-8000):])
		}
	}
}

func (s *session) bobbin(args ...string) string {
	s.Helper()
	out, err := s.cli.Command(s.ctx, args...).Output()
	require.NoError(s, err, "%v: %s", args, out)
	return string(out)
}

// application is what the ResourceManager says of one.
type application struct{ ID, Type, User, State, FinalState, Diagnostics string }

// awaitEnd returns the last application that the flags choose, once it has ended.
func (s *session) awaitEnd(flags ...string) application {
	s.Helper()
	var all []application
	await(s.T, "the application's end", func() bool {
		list := s.bobbin(slices.Concat([]string{"application", "-list", "-appStates", "ALL", "--json"}, flags)...)
		require.NoError(s, json.Unmarshal([]byte(list), &all))
		require.NotEmpty(s, all)
		return all[len(all)-1].FinalState != "UNDEFINED"
	})
	return all[len(all)-1]
}

func await(t *testing.T, what string, ready func() bool) {
	t.Helper()
	for ctx := patiently(t); !ready(); time.Sleep(100 * time.Millisecond) {
		require.NoError(t, ctx.Err(), "waiting for %s", what)
	}
}

func (s *session) write(name, text string) string {
	name = path.Join(s.dir, name)
	require.NoError(s, s.hdfs.WriteFile(name, []byte(text)))
	return name
}

// output joins the part files of a directory that has its _SUCCESS.
func (s *session) output(dir string) (text string) {
	s.Helper()
	_, err := s.hdfs.Admin.Stat(path.Join(dir, "_SUCCESS"))
	require.NoError(s, err)
	entries, err := s.hdfs.Admin.ReadDir(dir)
	require.NoError(s, err)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "part-") {
			part, err := s.hdfs.Admin.ReadFile(path.Join(dir, entry.Name()))
			require.NoError(s, err)
			text += string(part)
		}
	}
	return text
}

func writeLocal(t *testing.T, name, text string) string {
	name = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(name, []byte(text), 0o755))
	return name
}

// zipOf packs a directory.
func zipOf(t *testing.T, name, dir string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()))
	return writeLocal(t, name, packed.String())
}
