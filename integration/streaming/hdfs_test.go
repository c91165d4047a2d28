package streaming

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/streaming"
)

var hdfs = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 1})

func TestSplitsAtBlocksAndRunsAScriptFromHDFS(t *testing.T) {
	h := hdfs.Get(t)
	t.Setenv("HADOOP_CONF_DIR", "")
	const blockSize = 1 << 20
	// Admin gives up if the NameNode has yet to hear of an earlier block.
	cfg, err := conf.Load(h.ConfDir)
	require.NoError(t, err)
	files := hdfsclient.New(cfg, hdfsclient.Options{})
	defer files.Close()
	in, err := files.Resolve("/in")
	require.NoError(t, err)
	text := strings.Repeat("fifteen letters\n", 7*blockSize/2/16)
	require.NoError(t, files.WriteFile(t.Context(), in, []byte(text), hdfsclient.CreateOptions{BlockSize: blockSize}))
	require.NoError(t, h.WriteFile("/count.sh", []byte("#!/bin/sh\necho $map_input_file $map_input_start $(wc -l)\n")))

	var log strings.Builder
	args := words("-cacheFile /count.sh#count -input /in -output /out -mapper count -noTrailingTab")
	require.Zero(t, streaming.Main(t.Context(), mr.Options{ConfDir: h.ConfDir}, args, io.Discard, &log), &log)
	var want []string
	for block, lines := range []int{65537, 65536, 65536, 32767} { // a line that starts a block is the earlier split's
		want = append(want, fmt.Sprintf("%s/in %d %d\n", h.URI, block*blockSize, lines))
	}
	slices.Sort(want)
	got, err := h.Admin.ReadFile("/out/part-00000")
	require.NoError(t, err)
	require.Equal(t, strings.Join(want, ""), string(got))
}
