package jobtracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// hadoop2 is the last release of Hadoop 2.
var hadoop2 = hadoop.Release{Version: "2.10.2", Artifacts: []string{"org.apache.hadoop:hadoop-minicluster:2.10.2"}}

func TestJobOnHDFS2(t *testing.T) {
	t.Parallel()
	cli := newCLI(t, "").With("HADOOP_USER_NAME=" + user)
	d, err := hadoop.Install(t.Context(), hadoop2)
	hadoop.Check(t, err)
	h, err := hadoop.StartHDFS(patiently(t), d, hadoop.HDFSOptions{Settings: hadoop.Settings{"fs.trash.interval": trashInterval}})
	require.NoError(t, err)
	defer h.Close()
	require.Contains(t, h.NameNode.Log(), "version = 2.10.2")
	require.NoError(t, h.AddUser(user))

	cli.ConfDir = h.ConfDir
	assert.Contains(t, countsWords(t, cli, "job"), "HDFS: Number of bytes read=6")
	usage, _ := succeed(t, cli, "fs", "-du", "-s", ".Trash/Current/user/alice/job/in")
	assert.Equal(t, "6  6  .Trash/Current/user/alice/job/in\n", usage)

	// Whole packets, which are larger than Hadoop's own.
	succeed(t, cli, "teragen", "30k", "rows")
	succeed(t, cli, "terasort", "rows", "sorted")
	report, _ := succeed(t, cli, "teravalidate", "sorted", "report")
	assert.Contains(t, report, "30000 rows in order")
}
