package bobbin_test

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

const (
	million       = "1000000"
	millionReport = "checksum\t7a27e2d0d55de\n"
	remoteBytes   = "Input bytes read from other hosts"
)

// sortAMillion generates, sorts and validates in dir, and returns what the sort printed.
func sortAMillion(t *testing.T, cli bobbin.CLI, dir string, sortFlags ...string) bobbin.Output {
	succeed(t, cli, "teragen", "-Dmapreduce.job.maps=3", million, dir+"/in")
	sorted := succeed(t, cli, append([]string{"terasort", "-Dmapreduce.job.reduces=3", dir + "/in", dir + "/out"}, sortFlags...)...)
	assert.Subset(t, list(t, dir+"/out"), []string{"_SUCCESS", "part-r-00000", "part-r-00001", "part-r-00002"})
	assert.NotContains(t, list(t, dir+"/out"), "_temporary")
	assert.EqualValues(t, 1e6, sorted.Counter("Reduce output records"), sorted)
	assert.Positive(t, sorted.Counter("Reduce shuffle bytes"), sorted)
	assert.Less(t, sorted.Counter("Reduce shuffle bytes"), int64(60e6), "the shuffle is compressed")
	assert.Zero(t, sorted.Counter("Failed map tasks")+sorted.Counter("Failed reduce tasks"), sorted)

	succeed(t, cli, "teravalidate", dir+"/out", dir+"/report")
	assert.Equal(t, millionReport, read(t, dir+"/report/part-r-00000"))
	return sorted
}

// hadoopExample runs one of Hadoop's examples as the user, with Hadoop's local runner.
func hadoopExample(t *testing.T, args ...string) {
	client := hdfs.Get(t).Client
	client.User = user
	cmd := client.Command(patiently(t), hadoop.Examples, args...)
	cmd.Dir = t.TempDir() // the local runner leaves links there
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestTeraSortOnThreeNodesIsLocalAndSatisfiesHadoop(t *testing.T) {
	dir := workDir(t)
	sorted := sortAMillion(t, asUser(t), dir, "-Dmapreduce.map.speculative=false") // a backup runs on another host than the one replica
	assert.GreaterOrEqual(t, sorted.Counter("Launched map tasks"), int64(3), sorted)
	// With one replica chance gives a third. Not all need be local: on a busy machine a remote read can be quicker.
	assert.Greater(t, sorted.Counter("Data-local map tasks"), sorted.Counter("Launched map tasks")/2, sorted)

	part, err := hdfs.Get(t).Admin.Stat(dir + "/out/part-r-00000")
	require.NoError(t, err)
	assert.Equal(t, user, part.(interface{ Owner() string }).Owner())

	hadoopExample(t, "teravalidate", dir+"/out", dir+"/hadoop-report")
	assert.Equal(t, millionReport, read(t, dir+"/hadoop-report/part-r-00000"))
}

// awaitReplicas waits for the DataNodes' reports of a directory's blocks. A file is complete after the first.
func awaitReplicas(t *testing.T, cli bobbin.CLI, dir string, replicas int) {
	cfg, err := cli.Conf()
	require.NoError(t, err)
	files := hdfsclient.New(cfg, hdfsclient.Options{User: user})
	defer files.Close()
	path, err := files.Resolve(dir)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		entries, err := files.ListLocated(t.Context(), path)
		require.NoError(c, err)
		for _, entry := range entries {
			for _, block := range entry.Blocks {
				assert.Len(c, block.Replicas, replicas, entry.Path)
			}
		}
	}, patience, pollInterval)
}

func TestWithThreeReplicasEveryMapReadsItsOwnHosts(t *testing.T) {
	cli, dir := asUser(t), workDir(t)
	succeed(t, cli, "teragen", "-Ddfs.replication=3", "-Dmapreduce.job.maps=6", "60000", dir+"/in")
	awaitReplicas(t, cli, dir+"/in", 3)
	sorted := succeed(t, cli, "terasort", dir+"/in", dir+"/out")
	assert.Positive(t, sorted.Counter("Data-local map tasks"), sorted)
	assert.Equal(t, sorted.Counter("Launched map tasks"), sorted.Counter("Data-local map tasks"), sorted)
	assert.Zero(t, sorted.Counter(remoteBytes), sorted)
}

func TestTeraGenAndTeraValidateAgreeWithHadoop(t *testing.T) {
	cli, dir := asUser(t), workDir(t)
	hadoopExample(t, "teragen", million, dir+"/theirs") // the local runner makes one file
	succeed(t, cli, "teragen", "-Dmapreduce.job.maps=1", million, dir+"/ours")
	require.Equal(t, list(t, dir+"/theirs"), list(t, dir+"/ours"))
	for _, name := range list(t, dir+"/theirs") {
		assert.Equal(t, sha256.Sum256([]byte(read(t, dir+"/theirs/"+name))), sha256.Sum256([]byte(read(t, dir+"/ours/"+name))), name)
	}

	hadoopExample(t, "terasort", "-Dmapreduce.job.reduces=2", dir+"/theirs", dir+"/sorted")
	succeed(t, cli, "teravalidate", dir+"/sorted", dir+"/report")
	assert.Equal(t, millionReport, read(t, dir+"/report/part-r-00000"))

	assert.Contains(t, fail(t, cli, "teravalidate", dir+"/theirs", dir+"/unsorted-report"), "order")
}

func TestTeraSortOnApacheYARN(t *testing.T) {
	yarn, err := hadoop.StartYARN(t.Context(), hadoop.Require(t), hadoop.YARNOptions{
		HDFS: hdfs.Get(t), Nodes: 2,
		Settings: hadoop.Settings{
			"yarn.nodemanager.vmem-check-enabled": "true",  // Apache's default
			"bobbin.shuffle.read-local":           "false", // so that Apache's ShuffleHandler serves every byte
		},
	})
	hadoop.Check(t, err)
	defer func() { assert.NoError(t, yarn.Close()) }()

	cli := unconfigured(t).With("HADOOP_USER_NAME=" + user)
	cli.ConfDir = yarn.ConfDir
	sortAMillion(t, cli, workDir(t))

	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		finished, err := yarn.Run(t.Context(), hadoop.ApplicationCLI, "application", "-list", "-appStates", "FINISHED")
		require.NoError(c, err)
		assert.Regexp(c, `(?s)(MAPREDUCE\s+`+user+`\s.*?SUCCEEDED.*){3}`, finished)
	}, patience, pollInterval)
}

func TestBenchNeedsNoClusterAndLeavesNothing(t *testing.T) {
	tmp := t.TempDir()
	out := succeed(t, unconfigured(t).With("TMPDIR="+tmp), "bench", "terasort", "--size", "20m")
	assert.Contains(t, string(out), "embedded")
	assert.Empty(t, filesUnder(t, tmp))
}

// filesUnder lists what is in a local directory, at any depth.
func filesUnder(t require.TestingT, dir string) (paths []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}
