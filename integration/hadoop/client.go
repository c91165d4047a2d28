package hadoop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Main classes of Hadoop's command-line programs, for [Client.Run].
const (
	FsShell          = "org.apache.hadoop.fs.FsShell"
	DFSAdmin         = "org.apache.hadoop.hdfs.tools.DFSAdmin"
	Examples         = "org.apache.hadoop.examples.ExampleDriver"
	Streaming        = "org.apache.hadoop.streaming.HadoopStreaming"
	ApplicationCLI   = "org.apache.hadoop.yarn.client.cli.ApplicationCLI"
	NodeCLI          = "org.apache.hadoop.yarn.client.cli.NodeCLI"
	DistributedShell = "org.apache.hadoop.yarn.applications.distributedshell.Client"
)

// quickStart makes a JVM start sooner, and run slower.
var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

// A Client runs Java programs on Hadoop's class path. Copy one to change a field.
type Client struct {
	*Distribution
	ConfDir   string   // may be empty, for Hadoop's defaults
	User      string   // HADOOP_USER_NAME; empty for this process's user, who is HDFS's superuser
	Env       []string // further NAME=value pairs
	FullSpeed bool     // leave the JVM's compiler and collector alone, as a benchmark must
}

// Command prepares a JVM. main is a class name or the path of a .java file; JVM options may come before it.
func (c Client) Command(ctx context.Context, main string, args ...string) *exec.Cmd {
	jvm := []string{"--add-opens", "java.base/java.lang=ALL-UNNAMED", "-Djava.io.tmpdir=" + os.TempDir(),
		"-cp", strings.TrimPrefix(c.ConfDir+":"+c.Lib+"/*", ":")}
	if !c.FullSpeed {
		jvm = append(jvm, quickStart...)
	}
	cmd := exec.CommandContext(ctx, filepath.Join(c.JavaHome, "bin", "java"), slices.Concat(jvm, []string{main}, args)...)
	cmd.Env = append(Environ(), "JAVA_HOME="+c.JavaHome, "HADOOP_HOME="+filepath.Dir(c.Lib))
	if c.User != "" {
		cmd.Env = append(cmd.Env, "HADOOP_USER_NAME="+c.User)
	}
	cmd.Env = append(cmd.Env, c.Env...)
	return cmd
}

// Environ is this process's environment without the variables that would lead to the developer's own cluster.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "HADOOP_") || strings.HasPrefix(pair, "YARN_") || strings.HasPrefix(pair, "KRB5")
	})
}

// Run runs a class or a .java file and returns its standard output. An error carries the end of its standard error.
func (c Client) Run(ctx context.Context, main string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := c.Command(ctx, main, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s", main, strings.Join(args, " "), err, tail(stderr.String()))
	}
	return stdout.String(), nil
}

// FS is `hadoop fs`.
func (c Client) FS(ctx context.Context, args ...string) (string, error) {
	return c.Run(ctx, FsShell, args...)
}

// Example is `hadoop jar hadoop-mapreduce-examples.jar`. With no YARN configured, the job runs inside the client.
func (c Client) Example(ctx context.Context, args ...string) (string, error) {
	return c.Run(ctx, Examples, args...)
}

func tail(log string) string {
	const most = 6000
	return log[max(0, len(log)-most):]
}
