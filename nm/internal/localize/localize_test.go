package localize

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/account"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/nm/internal/disks"
)

var ada = User{Name: "ada", Rights: account.Self()}

func newCache(t *testing.T) (cache *Cache, scopeDir string) {
	root := t.TempDir()
	dirs, err := disks.Open("local", []string{root}, disks.Limits{MaxUsed: 100}, nil)
	require.NoError(t, err)
	cache = NewCache(conf.New(), "localhost", dirs, slog.Default())
	t.Cleanup(dirs.Close)
	t.Cleanup(cache.Close)
	return cache, filepath.Join(root, "scope")
}

func source(t *testing.T, name string, kind Kind, content []byte) Resource {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	info, err := os.Stat(path)
	require.NoError(t, err)
	return Resource{Source: hdfsclient.LocalPath(path), ModTime: info.ModTime().UnixMilli(), Kind: kind, Scope: "scope"}
}

func get(t *testing.T, cache *Cache, r Resource) *Lease {
	lease, err := cache.Get(t.Context(), r, ada)
	require.NoError(t, err)
	return lease
}

func copies(scopeDir string) int {
	entries, _ := os.ReadDir(scopeDir)
	return len(entries)
}

func TestOneDownloadIsShared(t *testing.T) {
	cache, dir := newCache(t)
	r := source(t, "big", File, make([]byte, 8<<20))
	leases := make([]*Lease, 16)
	var group sync.WaitGroup
	for i := range leases {
		group.Go(func() { leases[i], _ = cache.Get(t.Context(), r, ada) })
	}
	group.Wait()
	downloads := 0
	for _, lease := range leases {
		assert.Equal(t, leases[0].Path, lease.Path)
		if !lease.Cached {
			downloads++
		}
	}
	assert.Equal(t, 1, downloads)
	assert.Equal(t, 1, copies(dir))
}

func TestEviction(t *testing.T) {
	cache, _ := newCache(t)
	targetSizeMB.Set(cache.conf, 3)
	megabyte := func() Resource { return source(t, "f", File, make([]byte, 1<<20)) }
	held, reused := get(t, cache, megabyte()), megabyte()
	get(t, cache, reused).Release()
	stale := get(t, cache, megabyte())
	stale.Release()
	recent := get(t, cache, reused)
	recent.Release()
	get(t, cache, megabyte())
	cache.Close()
	assert.NoFileExists(t, stale.Path)
	assert.FileExists(t, recent.Path)
	assert.FileExists(t, held.Path, "the oldest is in use")
}

func TestGivingUp(t *testing.T) {
	cache, dir := newCache(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	stuck, err := hdfsclient.ParsePath("hdfs://" + silent.Addr().String() + "/f")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = cache.Get(ctx, Resource{Source: stuck, Scope: "scope"}, ada)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	cache.Close()
	assert.Zero(t, copies(dir)+copies(filepath.Join(dir, "..", IncomingDir)), "the only one who wanted it gave up")

	r := source(t, "big", File, make([]byte, 8<<20))
	first, second := cache.lease(r, ada), cache.lease(r, ada)
	first.Release()
	<-second.entry.done
	assert.NoError(t, second.entry.err, "another still wanted it")
}

func TestLostCopyIsFetchedAgain(t *testing.T) {
	cache, dir := newCache(t)
	r := source(t, "f", File, []byte("x"))
	get(t, cache, r).Release()
	require.NoError(t, os.RemoveAll(dir))
	assert.FileExists(t, get(t, cache, r).Path)
	assert.EqualValues(t, 1, cache.size)
}

func TestAStagedBinaryIsCheckedAgainstItsHash(t *testing.T) {
	cache, dir := newCache(t)
	name := fmt.Sprintf(".bobbin/binaries/%x/bobbin-job", sha256.Sum256([]byte("staged")))
	_, err := cache.Get(t.Context(), source(t, name, File, []byte("forged")), ada)
	assert.ErrorContains(t, err, name+": it is not the program that was staged")
	assert.Zero(t, copies(dir)+copies(filepath.Join(dir, "..", IncomingDir)))
	assert.FileExists(t, get(t, cache, source(t, name, File, []byte("staged"))).Path)
}

func TestCloseWaitsForInheritedDescriptors(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	out, err := newTarget(root, false, 0)
	require.NoError(t, err)
	defer out.root.Close()
	file, err := out.root.Create("program")
	require.NoError(t, err)
	inherited, err := syscall.Dup(int(file.Fd()))
	require.NoError(t, err)
	closed := make(chan error, 1)
	go func() { closed <- out.closeEverywhere("program", file) }()
	assert.Never(t, func() bool { return len(closed) > 0 }, 50*time.Millisecond, time.Millisecond)
	require.NoError(t, syscall.Close(inherited))
	assert.NoError(t, <-closed)
}

// pack makes an archive, of the format that name says, from entries written as
// "file=content", "dir/", "link->destination" or "hardlink=>file".
func pack(t *testing.T, name string, entries ...string) []byte {
	var packed bytes.Buffer
	zipped, tarred := zip.NewWriter(&packed), new(bytes.Buffer)
	tarWriter := tar.NewWriter(tarred)
	for _, entry := range entries {
		header, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o644}, ""
		if name, to, ok := strings.Cut(entry, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, to, tar.TypeSymlink
		} else if name, to, ok := strings.Cut(entry, "=>"); ok {
			header.Name, header.Linkname, header.Typeflag = name, to, tar.TypeLink
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			header.Name, header.Size, header.Typeflag, content = name, int64(len(text)), tar.TypeReg, text
		}
		require.NoError(t, tarWriter.WriteHeader(header))
		_, err := tarWriter.Write([]byte(content))
		require.NoError(t, err)
		zipHeader := &zip.FileHeader{Name: header.Name, Method: zip.Deflate}
		zipHeader.SetMode(header.FileInfo().Mode())
		w, err := zipped.CreateHeader(zipHeader)
		require.NoError(t, err)
		_, err = w.Write([]byte(content + header.Linkname))
		require.NoError(t, err)
	}
	require.NoError(t, zipped.Close())
	require.NoError(t, tarWriter.Close())
	switch strings.ToLower(filepath.Ext(name)) {
	case ".tar":
		return tarred.Bytes()
	case ".gz", ".tgz":
		packed.Reset()
		w := gzip.NewWriter(&packed)
		_, err := tarred.WriteTo(w)
		require.NoError(t, err)
		require.NoError(t, w.Close())
	}
	return packed.Bytes()
}

var formats = []string{"a.tar", "a.tar.gz", "a.TGZ", "a.zip", "a.jar"}

func TestArchives(t *testing.T) {
	cache, _ := newCache(t)
	for _, name := range formats {
		content := pack(t, name, "./", "empty/", "bin/tool=old", "./bin/tool=new", "alias->bin/tool", "bin/python->/usr/bin/python3")
		lease := get(t, cache, source(t, name, Archive, content))
		text, err := os.ReadFile(filepath.Join(lease.Path, "alias"))
		require.NoError(t, err, name)
		assert.Equal(t, "new", string(text))
		assert.DirExists(t, filepath.Join(lease.Path, "empty"))
		assert.Equal(t, 1, copies(filepath.Dir(lease.Path)), "the packed file is not kept")
		assert.FileExists(t, get(t, cache, source(t, name, File, content)).Path)
	}
	assert.FileExists(t, get(t, cache, source(t, "a.rar", Archive, []byte("copied"))).Path)
}

func TestArchivesCannotEscape(t *testing.T) {
	cache, dir := newCache(t)
	outside := t.TempDir()
	for _, name := range formats {
		for _, entries := range [][]string{
			{"../f=x"}, {"a/../../f=x"}, {outside + "/f=x"}, {"up->..", "up/f=x"}, {"out->" + outside, "out/f=x"}, {"out->" + outside, "out/d/"},
		} {
			_, err := cache.Get(t.Context(), source(t, name, Archive, pack(t, name, entries...)), ada)
			assert.Error(t, err, "%s %q", name, entries)
		}
	}
	_, err := cache.Get(t.Context(), source(t, "a.tar", Archive, pack(t, "a.tar", "f=>../../../.local.lock")), ada)
	assert.ErrorContains(t, err, "escapes")
	cache.Close()
	assert.Zero(t, copies(dir))

	lease := get(t, cache, source(t, "a.tar", Archive, pack(t, "a.tar", "f->"+outside+"/f", "f=x")))
	info, err := os.Lstat(filepath.Join(lease.Path, "f"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o500), info.Mode(), "the file replaces the link")
	assert.Zero(t, copies(outside))
}

func TestBrokenAndOversizedArchives(t *testing.T) {
	cache, _ := newCache(t)
	maxSize.Set(cache.conf, 10000)
	for _, name := range formats {
		_, err := cache.Get(t.Context(), source(t, name, Archive, pack(t, name, "f="+strings.Repeat("0", 10001))), ada)
		assert.ErrorContains(t, err, maxSize.Name)
		whole := pack(t, name, "f="+strings.Repeat("0", 5000))
		_, err = cache.Get(t.Context(), source(t, name, Archive, whole[:len(whole)/2]), ada)
		assert.ErrorContains(t, err, name+": unpack")
	}
	flipped := pack(t, "a.tgz", "f=x")
	flipped[len(flipped)-6]++
	_, err := cache.Get(t.Context(), source(t, "a.tgz", Archive, flipped), ada)
	assert.ErrorContains(t, err, "checksum")
}
