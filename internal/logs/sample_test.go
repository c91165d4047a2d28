package logs

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testdata/v1 is an archive root, which must never change.
func TestAnArchiveOfVersion1IsFoundAndRead(t *testing.T) {
	data, err := os.ReadFile(filepath.Join("testdata/v1", ArchiveDir("ada", sampleContainer.Attempt.App), ArchiveName("host1:8041")))
	require.NoError(t, err)
	archive, err := OpenArchive(bytes.NewReader(data), int64(len(data)), IndexRoom)
	require.NoError(t, err)
	assert.Equal(t, []Container{{ID: sampleContainer, Node: "host1:8041", Failed: true, Files: []File{
		{Name: "stderr", Size: 57}, {Name: "stdout", Size: 114, Gap: Span{4, 102}},
	}}}, archive.Containers)

	stderr, err := archive.Log(sampleContainer, "stderr")
	require.NoError(t, err)
	assert.Equal(t, "starting\n==== bobbin: a ====\none\n==== bobbin: b ====\ntwo\n", read(t, stderr, Query{}))
	assert.Equal(t, "one\n", read(t, stderr, Query{Section: "a"}))

	stdout, err := archive.Log(sampleContainer, "stdout")
	require.NoError(t, err)
	assert.Equal(t, "abc\n==== bobbin: 98 bytes are missing here ====\nm\nthe cause\n", read(t, stdout, Query{}))
	assert.Equal(t, "the cause\n", read(t, stdout, Query{Offset: 104}))
}
