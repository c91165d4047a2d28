package bobbin_test

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// Two clusters that start in one millisecond give out the same ids.
func TestAJobPassesOverIDsThatAnotherClusterHasUsed(t *testing.T) {
	t.Parallel()
	dir := workDir(t)
	own, err := bobbin.Start(t.Context(), bobbin.Options{HDFS: hdfs.Get(t), Hosts: []string{hadoop.Host(0)}})
	require.NoError(t, err)
	defer own.Close()
	cli, err := own.As(t.Context(), user)
	require.NoError(t, err)
	input := write(t, dir+"/in", "to be\n")
	count := func(output string) (job string) {
		printed := succeed(t, cli, "wordcount", "-Dyarn.app.mapreduce.am.staging-dir="+dir+"/staging", input, output)
		assert.Equal(t, "be\t1\nto\t1\n", read(t, output+"/part-r-00000"))
		return regexp.MustCompile(`job_\d+_\d+`).FindString(string(printed))
	}

	stem := strings.TrimSuffix(count(dir+"/first"), "1")
	jobs := path.Join(dir, "staging", user, ".bobbin/jobs")
	taken := []string{write(t, path.Join(jobs, stem+"2/job.xml"), "theirs"), write(t, path.Join(jobs, stem+"3/job.xml"), "theirs")}
	for _, file := range taken {
		require.NoError(t, hdfs.Get(t).Admin.Chown(path.Dir(file), user, user))
	}
	assert.Equal(t, stem+"4", count(dir+"/second"))
	for _, file := range taken {
		assert.Equal(t, "theirs", read(t, file))
	}
}
