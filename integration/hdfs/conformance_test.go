package hdfs_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
)

// TestConformance holds every file system to the same promises.
func TestConformance(t *testing.T) {
	fileSystems := map[string]func(*testing.T) place{
		"disk":      onDisk,
		"hdfs":      func(t *testing.T) place { return onHDFS(t, plain.Get(t)) },
		"encrypted": func(t *testing.T) place { return onHDFS(t, encrypted.Get(t)) },
		"kerberos":  func(t *testing.T) place { return onHDFS(t, kerberized.Get(t), protectedBy("integrity")) },
	}
	promises := map[string]func(*testing.T, place){
		"sizes": sizes, "ranges": ranges, "flush": flush, "abort": abort, "cancel": cancellation,
		"missing": missing, "taken": taken, "race": race, "rename": rename, "remove": remove,
		"list": list, "attributes": attributes, "glob": glob,
	}
	for fileSystem, newPlace := range fileSystems {
		for name, promise := range promises {
			t.Run(fileSystem+"/"+name, func(t *testing.T) { promise(t, newPlace(t)) })
		}
	}
}

func sizes(t *testing.T, p place) {
	for _, size := range []int{0, 1, 511, 512, 513, 65535, 65536, 65537, blockSize, blockSize + 1, 2*blockSize + 70001} {
		data := noise(size)
		file := p.write(fmt.Sprint("deep/er/é ", size, "%20#?"), data)
		p.requireContent(file, data)
		assert.EqualValues(t, size, p.stat(file).Size)

		blocks, err := p.Blocks(t.Context(), file)
		require.NoError(t, err)
		var end int64
		for _, block := range blocks {
			assert.Equal(t, end, block.Offset)
			end += block.Length
		}
		assert.EqualValues(t, size, end)
	}
}

func ranges(t *testing.T, p place) {
	data := noise(2*blockSize + 777)
	file := p.write("f", data)
	random := rand.New(rand.NewPCG(1, 2))
	nearEdge := func() int64 {
		edges := []int64{0, 512, 65536, blockSize, 2 * blockSize, int64(len(data))}
		return max(0, edges[random.IntN(len(edges))]+[]int64{0, 0, -1, 1, -300, 300, 70000}[random.IntN(7)])
	}
	for i := range 90 {
		offset, length := nearEdge(), nearEdge()-int64(i%2)
		want := data[min(offset, int64(len(data))):]
		if length >= 0 {
			want = want[:min(length, int64(len(want)))]
		}
		r, err := p.OpenRange(t.Context(), file, offset, length)
		require.NoError(t, err)
		assert.EqualValues(t, len(data), r.Size())
		var got bytes.Buffer
		switch i % 3 {
		case 0:
			_, err = r.WriteTo(&got)
		case 1:
			_, err = got.ReadFrom(r)
		case 2:
			_, err = got.ReadFrom(iotest.OneByteReader(r))
		}
		require.NoError(t, err, "%d bytes from %d", length, offset)
		requireSame(t, want, got.Bytes())
		require.NoError(t, r.Close())
		require.NoError(t, r.Close())
	}
}

func flush(t *testing.T, p place) {
	file, data := p.dir.Join("f"), noise(blockSize+100_000)
	w, err := p.Create(t.Context(), file, hdfsclient.CreateOptions{})
	require.NoError(t, err)
	written := 0
	for _, end := range []int{0, 1, 1, 100, 700, 70_000, blockSize, blockSize + 3, len(data)} {
		_, err := w.Write(data[written:end])
		require.NoError(t, err)
		require.NoError(t, w.Flush())
		written = end
		p.requireContent(file, data[:end])
	}
	require.NoError(t, w.Close())
	require.NoError(t, w.Close())
	require.NoError(t, w.Abort())
	p.requireContent(file, data)
	_, err = w.Write([]byte("late"))
	assert.ErrorIs(t, err, fs.ErrClosed)
}

func abort(t *testing.T, p place) {
	for _, size := range []int{0, 200_000} {
		w, err := p.Create(t.Context(), p.dir.Join("f"), hdfsclient.CreateOptions{})
		require.NoError(t, err)
		_, err = w.Write(noise(size))
		require.NoError(t, err)
		require.NoError(t, w.Abort())
		assert.ErrorIs(t, w.Close(), fs.ErrClosed)
		_, err = p.Stat(t.Context(), p.dir.Join("f"))
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
}

func cancellation(t *testing.T, p place) {
	ctx, cancel := context.WithCancel(t.Context())
	r, err := p.Open(ctx, p.write("in", noise(2*blockSize)))
	require.NoError(t, err)
	defer r.Close()
	_, err = r.Read(make([]byte, 10))
	require.NoError(t, err)
	w, err := p.Create(ctx, p.dir.Join("out"), hdfsclient.CreateOptions{})
	require.NoError(t, err)
	_, err = w.Write(noise(200_000))
	require.NoError(t, err)

	cancel()
	_, err = io.Copy(io.Discard, r)
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, w.Close(), context.Canceled)
	require.NoError(t, w.Abort())
	_, err = p.Stat(t.Context(), p.dir.Join("out"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func errorOf[T any](_ T, err error) error { return err }

func missing(t *testing.T, p place) {
	ctx := t.Context()
	for _, gone := range []hdfsclient.Path{p.dir.Join("gone"), p.write("file", nil).Join("a/b")} {
		for _, err := range []error{
			errorOf(p.Stat(ctx, gone)), errorOf(p.List(ctx, gone)), errorOf(p.Blocks(ctx, gone)),
			errorOf(p.Open(ctx, gone)), errorOf(p.Glob(ctx, gone)), errorOf(p.Glob(ctx, gone.Join("*"))),
			p.Remove(ctx, gone), p.Chmod(ctx, gone, 0o600), p.SetTimes(ctx, gone, time.Now(), time.Now()),
		} {
			assert.ErrorIs(t, err, fs.ErrNotExist)
			assert.ErrorContains(t, err, gone.String())
		}
		assert.NoError(t, p.RemoveAll(ctx, gone))
		assert.NoError(t, p.CheckWritable(ctx, gone))
	}
	assert.ErrorContains(t, errorOf(p.Open(ctx, p.dir)), "is a directory")
	assert.ErrorContains(t, errorOf(p.Blocks(ctx, p.dir)), "is a directory")
}

func taken(t *testing.T, p place) {
	ctx, file := t.Context(), p.write("file", []byte("mine"))
	none := hdfsclient.CreateOptions{}
	assert.ErrorIs(t, p.WriteFile(ctx, file, []byte("yours"), none), fs.ErrExist)
	assert.ErrorIs(t, p.WriteFile(ctx, p.dir, nil, none), fs.ErrExist)
	assert.ErrorIs(t, p.Mkdirs(ctx, file, 0), fs.ErrExist)
	assert.ErrorContains(t, p.Mkdirs(ctx, file.Join("a/b"), 0), "not a directory")
	assert.ErrorContains(t, p.WriteFile(ctx, file.Join("a"), nil, none), "not a directory")
	assert.NoError(t, p.Mkdirs(ctx, p.dir, 0))
	p.requireContent(file, []byte("mine"))
}

func race(t *testing.T, p place) {
	var created, renamed atomic.Int32
	count := func(wins *atomic.Int32, err error) {
		if err == nil {
			wins.Add(1)
		} else {
			assert.ErrorIs(t, err, fs.ErrExist)
		}
	}
	var racers sync.WaitGroup
	for i := range 8 {
		own := p.write(fmt.Sprint(i), nil)
		racers.Go(func() {
			count(&created, p.WriteFile(t.Context(), p.dir.Join("created"), []byte("x"), hdfsclient.CreateOptions{}))
			count(&renamed, p.Rename(t.Context(), own, p.dir.Join("renamed")))
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, created.Load())
	assert.EqualValues(t, 1, renamed.Load())
}

func rename(t *testing.T, p place) {
	ctx := t.Context()
	file, other, full, empty := p.write("file", []byte("1")), p.write("other", []byte("2")), p.write("full/x", []byte("3")).Dir(), p.dir.Join("empty")
	require.NoError(t, p.Mkdirs(ctx, empty, 0))
	for _, from := range []hdfsclient.Path{file, full} {
		for _, to := range []hdfsclient.Path{file, other, full, empty} {
			assert.ErrorIs(t, p.Rename(ctx, from, to), fs.ErrExist)
		}
	}
	assert.ErrorIs(t, p.Rename(ctx, p.dir.Join("gone"), p.dir.Join("new")), fs.ErrNotExist)
	assert.ErrorIs(t, p.Rename(ctx, file, p.dir.Join("gone/new")), fs.ErrNotExist)
	assert.Error(t, p.Rename(ctx, full, full.Join("inside")))
	p.requireContent(other, []byte("2"))

	require.NoError(t, p.Rename(ctx, full, empty.Join("moved")))
	p.requireContent(empty.Join("moved/x"), []byte("3"))
	assert.ErrorIs(t, errorOf(p.Stat(ctx, full)), fs.ErrNotExist)
}

func remove(t *testing.T, p place) {
	ctx, file := t.Context(), p.write("a/b/file", nil)
	assert.ErrorIs(t, p.Remove(ctx, file.Dir()), hdfsclient.ErrNotEmpty)
	require.NoError(t, p.Remove(ctx, file))
	require.NoError(t, p.Remove(ctx, file.Dir()))
	p.write("a/c/file", nil)
	require.NoError(t, p.RemoveAll(ctx, p.dir.Join("a")))
	entries, err := p.List(ctx, p.dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func (p place) names(entries []hdfsclient.FileInfo) string {
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimPrefix(entry.Path.String(), p.dir.String()+"/"))
	}
	return strings.Join(names, " ")
}

func list(t *testing.T, p place) {
	for name := range strings.FieldsSeq("j i h g f e/x d c b B _a .z") { // More than two pages.
		p.write(name, []byte(name))
	}
	entries, err := p.ListLocated(t.Context(), p.dir)
	require.NoError(t, err)
	assert.Equal(t, ".z B _a b c d e f g h i j", p.names(entries))
	for _, entry := range entries {
		if entry.IsDir {
			assert.Equal(t, "e", entry.Path.Base())
			assert.Empty(t, entry.Blocks)
			continue
		}
		require.Len(t, entry.Blocks, 1)
		assert.EqualValues(t, len(entry.Path.Base()), entry.Blocks[0].Length)
	}
	entries, err = p.List(t.Context(), p.dir.Join("b"))
	require.NoError(t, err)
	assert.Equal(t, "b", p.names(entries))
}

func attributes(t *testing.T, p place) {
	ctx, file, dir := t.Context(), p.write("f", nil, hdfsclient.CreateOptions{Mode: 0o667}), p.dir.Join("a/b")
	assert.Equal(t, fs.FileMode(0o667), p.stat(file).Mode)
	assert.Equal(t, p.User(), p.stat(file).Owner)
	require.NoError(t, p.Mkdirs(ctx, dir, 0o777|fs.ModeSticky))
	assert.Equal(t, 0o777|fs.ModeSticky, p.stat(dir).Mode)
	require.NoError(t, p.Chmod(ctx, dir, 0o700))
	assert.Equal(t, fs.FileMode(0o700), p.stat(dir).Mode)

	modified, accessed := time.UnixMilli(1_500_000_000_123), time.UnixMilli(1_600_000_000_456)
	require.NoError(t, p.SetTimes(ctx, file, modified, time.Time{}))
	require.NoError(t, p.SetTimes(ctx, file, time.Time{}, accessed))
	assert.Equal(t, modified, p.stat(file).ModTime)
	assert.Equal(t, accessed, p.stat(file).AccessTime)
}

const globFiles = "a1 a2 ab b1 c* d/x d/y e/x e/z/x run[1]/x {k,l}"

// hadoopGlobs are matched by Hadoop's own client too.
var hadoopGlobs = map[string]string{
	"a*": "a1 a2 ab", "?1": "a1 b1", "a[1-2]": "a1 a2", "a[!1]": "a2 ab", "a[^1-9]": "ab", `c\*`: "c*",
	"{a,b,gone}1": "a1 b1", "{a{1,b},b?}": "a1 ab b1", "[de]/x": "d/x e/x", "{d/y,e/z/x}": "d/y e/z/x",
	"*/*/x": "e/z/x", "e/**": "e/x e/z", "d": "d", `\{k,l\}`: "{k,l}",
}

func glob(t *testing.T, p place) {
	for name := range strings.FieldsSeq(globFiles) {
		p.write(name, nil)
	}
	ours := map[string]string{"run[1]/*": "run[1]/x", "{k,l}": "{k,l}", "{a1,a?}": "a1 a2 ab"}
	for _, globs := range []map[string]string{hadoopGlobs, ours} {
		for pattern, want := range globs {
			matches, err := p.Glob(t.Context(), p.dir.Join(pattern))
			require.NoError(t, err)
			assert.Equal(t, want, p.names(matches), pattern)
		}
	}
	assert.ErrorIs(t, errorOf(p.Glob(t.Context(), p.dir.Join("z*"))), fs.ErrNotExist)
	assert.ErrorIs(t, errorOf(p.Glob(t.Context(), p.dir.Join("a1/*"))), fs.ErrNotExist)
	assert.ErrorContains(t, errorOf(p.Glob(t.Context(), p.dir.Join("a["))), "syntax error")
}
