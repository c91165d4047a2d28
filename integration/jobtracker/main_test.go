package jobtracker_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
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
	// patience turns a hang into a failure that shows the command's output.
	patience = 3 * time.Minute
	// trashInterval is a century, in minutes. A NameNode renames .Trash/Current at each multiple of it since 1970.
	trashInterval = "52560000"
)

var (
	// Only the NameNode knows of the trash: clients' files do not mention it.
	hdfs = hadoop.Share(func(ctx context.Context, d *hadoop.Distribution) (*hadoop.HDFS, error) {
		h, err := hadoop.StartHDFS(ctx, d, hadoop.HDFSOptions{Settings: hadoop.Settings{"fs.trash.interval": trashInterval}})
		if err != nil {
			return nil, err
		}
		delete(h.Settings, "fs.trash.interval")
		return h, errors.Join(h.Settings.WriteConfDir(h.ConfDir), h.AddUser(user))
	})

	cluster = hadoop.Share(func(ctx context.Context, d *hadoop.Distribution) (*bobbin.Cluster, error) {
		h, err := hdfs.Start(ctx, d)
		if err != nil {
			return nil, err
		}
		return bobbin.Start(ctx, bobbin.Options{HDFS: h, Hosts: []string{hadoop.Host(0)}, Settings: hadoop.Settings{
			"yarn.nodemanager.resource.memory-mb": "8192", "yarn.nodemanager.resource.cpu-vcores": "4",
		}})
	})
)

func TestMain(m *testing.M) { hadoop.Main(m, bobbin.Build, download) }

// download fills the caches while there is a network. What is missing is for the test that needs it to report.
func download(string) error {
	_, pythonErr := installMrjob()
	_, hadoopErr := hadoop.Install(context.Background(), hadoop2)
	for _, err := range []error{pythonErr, hadoopErr} {
		if err != nil && !errors.Is(err, hadoop.ErrUnavailable) {
			return err
		}
	}
	return nil
}

func newCLI(t *testing.T, confDir string) bobbin.CLI {
	hadoop.Require(t)
	cli, err := bobbin.NewCLI()
	hadoop.Check(t, err)
	cli.ConfDir = confDir
	return cli
}

// asUser is the user's command, on the shared cluster.
func asUser(t *testing.T) bobbin.CLI {
	cli, err := cluster.Get(t).As(t.Context(), user)
	require.NoError(t, err)
	return cli
}

// shim returns cli with one of Hadoop's programs in place of bobbin.
func shim(t *testing.T, cli bobbin.CLI, program string) bobbin.CLI {
	home := filepath.Join(t.TempDir(), "hadoop")
	succeed(t, cli, "shims", home)
	cli.Binary = filepath.Join(home, "bin", program)
	return cli.With("HADOOP_HOME=" + home)
}

// result is how a command ended.
type result struct {
	Status   int
	Out, Err []byte
}

func run(t *testing.T, cli bobbin.CLI, args ...string) result {
	t.Helper()
	return finish(t, cli.Command(patiently(t), args...))
}

func finish(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil {
		var exit *exec.ExitError
		require.ErrorAs(t, err, &exit, errOut.String())
	}
	return result{cmd.ProcessState.ExitCode(), []byte(out.String()), []byte(errOut.String())}
}

// succeed returns the standard output and error of a command that must succeed.
func succeed(t *testing.T, cli bobbin.CLI, args ...string) (stdout, stderr string) {
	t.Helper()
	r := run(t, cli, args...)
	require.Zero(t, r.Status, "%v\n%s%s", args, r.Out, r.Err)
	return string(r.Out), string(r.Err)
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// awaitIdle waits until the ResourceManager has heard how the user's jobs ended. Their clients hear first.
func awaitIdle(t *testing.T, c *bobbin.Cluster, cli bobbin.CLI) {
	t.Helper()
	require.NoError(t, c.ResourceManager.Await(patiently(t), "every application's end", func() bool {
		running, _ := succeed(t, cli, "application", "-list")
		return !strings.Contains(running, "application_")
	}))
}

func writeFile(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// countsWords runs the examples jar's word count as an old script would, and returns what the job logged.
func countsWords(t *testing.T, cli bobbin.CLI, dir string, flags ...string) (log string) {
	t.Helper()
	old := shim(t, cli, "hadoop")
	succeed(t, old, "dfs", "-put", writeFile(t, filepath.Join(t.TempDir(), "text"), "b a b\n"), dir+"/in/text")
	_, log = succeed(t, old, append(append([]string{"jar", "/usr/lib/hadoop/hadoop-examples-1.2.1.jar", "wordcount"}, flags...), dir+"/in", dir+"/out")...)
	counts, _ := succeed(t, old, "dfs", "-cat", dir+"/out/part-*")
	require.ElementsMatch(t, []string{"a\t1", "b\t2"}, strings.Split(strings.TrimSpace(counts), "\n"))
	succeed(t, old, "dfs", "-rmr", dir)
	return log
}
