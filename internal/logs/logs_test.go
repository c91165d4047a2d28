package logs

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bobbin/bobbin/internal/ids"
	_ "github.com/bobbin/bobbin/internal/seeded"
)

func logOf(text string, limit int64) Log {
	size := int64(len(text))
	return Log{Size: size, Gap: GapOf(size, limit), From: func(offset int64) (io.Reader, error) { return strings.NewReader(text[offset:]), nil }}
}

func read(t require.TestingT, l Log, q Query) string {
	chunk, err := l.Read(q)
	require.NoError(t, err)
	return string(chunk.Text)
}

const unlimited = 1 << 40

func TestASectionIsWhatFollowsItsMarks(t *testing.T) {
	l := logOf("starting\n"+string(Mark("a"))+"one\nno newline"+string(Mark("b"))+"other\n"+string(Mark("a"))+"two\n", unlimited)
	assert.Equal(t, "one\nno newlinetwo\n", read(t, l, Query{Section: "a"}))
	assert.Equal(t, "other\n", read(t, l, Query{Section: "b"}))
	assert.Empty(t, read(t, l, Query{Section: "c"}))
	assert.Equal(t, "netwo\n", read(t, l, Query{Section: "a", Offset: -6}))
	assert.Equal(t, "wo\n", read(t, l, Query{Offset: -3}))
	assert.Equal(t, "art", read(t, l, Query{Offset: 2, Length: 3}))
	assert.Len(t, read(t, l, Query{Offset: -1000}), int(l.Size))
}

func TestAFollowerSeesEachByteOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		section := rapid.SampledFrom([]string{"", "a"}).Draw(t, "section")
		var text, want, got, current string
		var offset int64
		for range rapid.IntRange(1, 20).Draw(t, "writes") {
			piece := strings.Repeat("x", rapid.SampledFrom([]int{1, 7, 32700, 70000}).Draw(t, "length")) + rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end")
			isMark := rapid.Bool().Draw(t, "mark")
			if isMark {
				current = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name")
				piece = string(Mark(current))
			}
			if text += piece; section == "" || current == section && !isMark {
				want += piece
			}
			if rapid.Bool().Draw(t, "read") {
				chunk, err := logOf(text, unlimited).Read(Query{Section: section, Offset: offset})
				require.NoError(t, err)
				got, offset = got+string(chunk.Text), chunk.Next
			}
		}
		got += read(t, logOf(text, unlimited), Query{Section: section, Offset: offset})
		require.True(t, want == got, "%d bytes instead of %d", len(got), len(want)) //nolint:testifylint // Equal would print megabytes.
	})
}

func TestALongLogComesInChunks(t *testing.T) {
	l := logOf(strings.Repeat("0123456789abcde\n", MaxChunk/16+1), unlimited)
	first, err := l.Read(Query{})
	require.NoError(t, err)
	assert.Len(t, first.Text, MaxChunk)
	assert.False(t, first.Complete)
	second, err := l.Read(Query{Offset: first.Next})
	require.NoError(t, err)
	assert.Equal(t, Chunk{[]byte("0123456789abcde\n"), l.Size, true}, second)
	l.Growing = true
	second, err = l.Read(Query{Offset: first.Next})
	require.NoError(t, err)
	assert.False(t, second.Complete)
}

func TestALogOverItsLimitKeepsItsStartAndEnd(t *testing.T) {
	l := logOf("abc\n"+string(Mark("a"))+strings.Repeat("spam\n", 20)+"the cause\n", 16)
	whole := "abc\n==== bobbin: 118 bytes are missing here ====\nm\nthe cause\n"
	assert.Equal(t, whole, read(t, l, Query{}))
	assert.Equal(t, whole[4:], read(t, l, Query{Section: "a"}))
	assert.Equal(t, "==== bobbin: 22 bytes are missing here ====\nm\nthe cause\n", read(t, l, Query{Offset: 100}))
}

var sampleContainer = ids.NewContainer(ids.AppAttempt{App: ids.Application{ClusterTime: 1700000000000, Seq: 1}, Seq: 1}, 0, 2)

func TestAnArchiveHoldsWhatWasWritten(t *testing.T) {
	data := archiveOf(t, logOf("hello world\n", unlimited))
	archive, err := OpenArchive(bytes.NewReader(data), int64(len(data)), IndexRoom)
	require.NoError(t, err)
	assert.Equal(t, []Container{{ID: sampleContainer, Node: "host1:8041", Failed: true, Files: []File{{Name: "stderr", Size: 12}}}}, archive.Containers)
	l, err := archive.Log(sampleContainer, "stderr")
	require.NoError(t, err)
	assert.Equal(t, "world\n", read(t, l, Query{Offset: 6}))
	_, err = archive.Log(sampleContainer, "../"+indexName)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func archiveOf(t *testing.T, l Log) []byte {
	var data bytes.Buffer
	listed := []Container{{ID: sampleContainer, Node: "host1:8041", Failed: true, Files: []File{{Name: "stderr"}}}}
	require.NoError(t, WriteArchive(&data, listed, func(_ ids.Container, _ string, use func(Log) error) error { return use(l) }))
	return data.Bytes()
}

func TestOffsetsMeanTheSameInAnArchive(t *testing.T) {
	live := logOf("abc\n"+strings.Repeat("spam\n", 20)+"the cause\n", 16)
	data := archiveOf(t, live)
	archive, err := OpenArchive(bytes.NewReader(data), int64(len(data)), IndexRoom)
	require.NoError(t, err)
	archived, err := archive.Log(sampleContainer, "stderr")
	require.NoError(t, err)
	for offset := range live.Size {
		assert.Equal(t, read(t, live, Query{Offset: offset}), read(t, archived, Query{Offset: offset}), "from %d", offset)
	}
}

func withIndex(t *testing.T, text string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	entry, err := archive.Create(indexName)
	require.NoError(t, err)
	_, err = io.WriteString(entry, text)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return data.Bytes()
}

func TestALaterVersionIsRefusedByName(t *testing.T) {
	data := withIndex(t, `{"version":2,"containers":{}}`)
	_, err := OpenArchive(bytes.NewReader(data), int64(len(data)), IndexRoom)
	assert.ErrorContains(t, err, "format version 2")
}

func TestAnArchiveThatListsTooMuchIsRefused(t *testing.T) {
	const room = 64 << 10
	var entries bytes.Buffer
	archive := zip.NewWriter(&entries)
	for range room / 40 {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: "a"})
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	for name, data := range map[string][]byte{
		"entries": entries.Bytes(),
		"items":   withIndex(t, `{"version":1,"containers":[`+strings.Repeat("{},", room/roomPerItem)+`{}]}`),
		"text":    withIndex(t, strings.Repeat(" ", room+1)),
	} {
		_, err := OpenArchive(bytes.NewReader(data), int64(len(data)), room)
		assert.ErrorIs(t, err, ErrTooLarge, name)
	}
	data := withIndex(t, `{"version":1,"containers":[null]}`)
	_, err := OpenArchive(bytes.NewReader(data), int64(len(data)), room)
	assert.ErrorContains(t, err, "a container has no id")
}
