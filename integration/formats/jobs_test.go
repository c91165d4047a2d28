package formats

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/compression"
	"github.com/bobbin/bobbin/internal/counters"
	mr "github.com/bobbin/bobbin/mapreduce"
)

const maxSplitSize = "mapreduce.input.fileinputformat.split.maxsize"

func TestInputsInRealJobs(t *testing.T) {
	session := connect(t, "")
	run := func(t *testing.T, job mr.Job, files, conf map[string]string) (*mr.Result, string, error) {
		result, err := session.Run(t.Context(), job, mr.Args{Inputs: []string{writeFiles(t, files)}, Output: filepath.Join(t.TempDir(), "out"), Conf: conf})
		if err != nil {
			return nil, "", err
		}
		text, err := session.FS().ReadFile(t.Context(), result.Output.Join("part-r-00000"))
		return result, string(text), err
	}
	gzipped := streams(t, compression.Gzip, "a\n", "b\n")

	t.Run("joined members and empty and hidden files", func(t *testing.T) {
		_, text, err := run(t, sortLines, map[string]string{
			"joined.gz": gzipped, "joined.BZ2": streams(t, compression.Bzip2, "c\n", "d\n"),
			"empty.gz": "", "part-0": "e\n", "_meta": "hidden\n", ".crc": "hidden\n",
		}, nil)
		require.NoError(t, err)
		assert.Equal(t, "a\nb\nc\nd\ne\n", text)
	})
	t.Run("bzip2 is split even within a line's ending", func(t *testing.T) {
		stored := streams(t, compression.Bzip2, "a\r", "\nb\r", "c\n")
		result, text, err := run(t, sortLines, map[string]string{"in.bz2": stored}, map[string]string{maxSplitSize: fmt.Sprint(len(stored)/4 + 1)})
		require.NoError(t, err)
		assert.Equal(t, "a\nb\nc\n", text)
		assert.Equal(t, 4, result.Maps)
	})
	t.Run("a user's format reads every codec", func(t *testing.T) {
		files := map[string]string{}
		for _, codec := range compression.All {
			files["in"+codec.Suffix] = streams(t, codec, "aab", "b")
		}
		result, text, err := run(t, sortWords, files, map[string]string{maxSplitSize: "8"})
		require.NoError(t, err)
		assert.Equal(t, strings.Repeat("aa\n", 6)+strings.Repeat("bb\n", 6), text)
		assert.Equal(t, 6, result.Maps)
	})
	t.Run("a truncated file fails once", func(t *testing.T) {
		_, _, err := run(t, sortLines, map[string]string{"cut.gz": gzipped[:len(gzipped)-1]}, nil)
		require.ErrorContains(t, err, "cut.gz at offset 4, decompressed: the gzip data is cut short")
		failure, ok := errors.AsType[*mr.JobError](err)
		require.True(t, ok)
		assert.EqualValues(t, 1, counters.Values(failure.Counters).Get(counters.LaunchedMaps))
	})
	t.Run("an unknown codec is refused before submission", func(t *testing.T) {
		_, _, err := run(t, sortLines, map[string]string{"in.lzo": "a\n"}, nil)
		require.ErrorContains(t, err, "in.lzo: .lzo files cannot be read")
		_, submitted := errors.AsType[*mr.JobError](err)
		assert.False(t, submitted)
	})
}

func TestSmallFilesOnHDFSShareAMap(t *testing.T) {
	session := connect(t, hdfs.Get(t).ConfDir)
	dir, err := session.FS().Resolve("/small")
	require.NoError(t, err)
	var want strings.Builder
	var size int64
	for i := range 40 {
		name, contents := fmt.Sprint(i), fmt.Sprintf("%02d\n", i)
		if want.WriteString(contents); i%2 == 0 {
			name, contents = name+".gz", streams(t, compression.Gzip, contents)
		}
		size += int64(len(contents))
		require.NoError(t, session.FS().WriteFile(t.Context(), dir.Join(name), []byte(contents), hdfsclient.CreateOptions{}))
	}
	result, err := session.Run(t.Context(), sortLines, mr.Args{Inputs: []string{"/small"}, Output: "/sorted"})
	require.NoError(t, err)
	text, err := session.FS().ReadFile(t.Context(), result.Output.Join("part-r-00000"))
	require.NoError(t, err)
	assert.Equal(t, want.String(), string(text))
	assert.Equal(t, 1, result.Maps)
	assert.Equal(t, size, counters.Values(result.Counters).Get(counters.InputBytes))
}
