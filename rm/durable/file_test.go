package durable

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/store"
)

func TestMain(m *testing.M) { hadoop.Main(m) }

var discard = slog.New(slog.DiscardHandler)

// acquire returns the store and what it holds.
func acquire(t *testing.T, place store.Place) (store.Store, map[string]string) {
	t.Helper()
	s, err := place.Acquire(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	records, err := s.Load(t.Context())
	require.NoError(t, err)
	contents := map[string]string{}
	for _, r := range records {
		contents[r.Key] = string(r.Value)
	}
	return s, contents
}

func put(key, value string) store.Record { return store.Record{Key: key, Value: []byte(value)} }

// testWrites holds for any place. Its values and batches are larger than ZooKeeper takes at once.
func testWrites(t *testing.T, place store.Place) {
	large := string(bytes.Repeat([]byte("0123456\n,"), 300_000))
	s, contents := acquire(t, place)
	require.Empty(t, contents)
	want := map[string]string{"node/[::1]:7": "v6", "note/=../é %": "", "grows": large, "shrinks": "small"}
	batch := []store.Record{put("grows", "small"), put("shrinks", large), put("goes", large), put("node/[::1]:7", "v6"), put("note/=../é %", "")}
	for i := range 1500 {
		key := fmt.Sprint("many/", i)
		want[key], batch = large[:1000], append(batch, put(key, large[:1000]))
	}
	require.NoError(t, s.Write(t.Context(), batch))
	require.NoError(t, s.Close())

	s, contents = acquire(t, place)
	require.Len(t, contents["goes"], len(large))
	require.NoError(t, s.Write(t.Context(), []store.Record{
		put("grows", large), put("shrinks", "small"), {Key: "goes"}, {Key: "never was"}, put("brief", "x"), {Key: "brief"},
	}))
	require.NoError(t, s.Close())

	_, contents = acquire(t, place)
	require.True(t, assert.ObjectsAreEqual(want, contents))
}

func TestFile(t *testing.T) {
	place := directory{filepath.Join(t.TempDir(), "parent", "new"), discard}
	testWrites(t, place)
	info, err := os.Stat(filepath.Join(place.path, fileName))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	info, err = os.Stat(filepath.Dir(place.path))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o755), info.Mode().Perm())
	_, err = place.Acquire(t.Context())
	assert.ErrorContains(t, err, "another ResourceManager is using it")
}

// warnings has a value once something has been logged.
type warnings chan struct{}

func (w warnings) Write(line []byte) (int, error) {
	select {
	case w <- struct{}{}:
	default:
	}
	return len(line), nil
}

func TestAWriteWaitsForRoom(t *testing.T) {
	warned := make(warnings, 1)
	place := directory{t.TempDir(), slog.New(slog.NewTextHandler(warned, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	s, _ := acquire(t, place)
	var roomy syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: roomy.Max}))
	written := make(chan error, 1)
	go func() { written <- s.Write(t.Context(), []store.Record{{Key: "large", Value: make([]byte, 2<<20)}}) }()
	var early bool
	select {
	case <-warned:
	case <-written:
		early = true
	}
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	require.False(t, early)
	require.NoError(t, <-written)
	require.NoError(t, s.Close())
	_, contents := acquire(t, place)
	assert.Len(t, contents["large"], 2<<20)
}

func sampleFile(t *testing.T, damage func([]byte) []byte) directory {
	packed, err := os.ReadFile("testdata/state-v1.db.gz")
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	var data bytes.Buffer
	_, err = data.ReadFrom(unpacker)
	require.NoError(t, err)
	place := directory{t.TempDir(), discard}
	require.NoError(t, os.WriteFile(filepath.Join(place.path, fileName), damage(data.Bytes()), 0o600))
	return place
}

func TestADamagedFileIsNamed(t *testing.T) {
	const headers = 2 * 4096
	for name, damage := range map[string]func([]byte) []byte{
		"text":      func([]byte) []byte { return bytes.Repeat([]byte("no store\n"), 5000) },
		"cut short": func(data []byte) []byte { return data[:headers] },
		"overwritten": func(data []byte) []byte {
			return append(data[:headers:headers], bytes.Repeat([]byte{7}, len(data)-headers)...)
		},
	} {
		place := sampleFile(t, damage)
		s, err := place.Acquire(t.Context())
		if err == nil {
			_, err = s.Load(t.Context())
			s.Close()
		}
		assert.ErrorContains(t, err, filepath.Join(place.path, fileName), name)
	}
}

func TestWhereTheFileIs(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	cfg, secret := conf.New(), token.NewSecret()
	dir := func(secret token.Secret) string {
		place, err := Open(cfg, secret, "", discard)
		require.NoError(t, err)
		return place.(directory).path
	}
	assert.Regexp(t, `^/home/ann/.local/state/bobbin/rm-\w{8}$`, dir(secret))
	assert.NotEqual(t, dir(secret), dir(token.NewSecret()))
	keys.TmpDir.Set(cfg, "/data")
	assert.Regexp(t, `^/data/rm-\w{8}$`, dir(secret))
	keys.RMStoreDir.Set(cfg, "/state")
	assert.Equal(t, "/state", dir(secret))

	keys.RMRecovery.Set(cfg, false)
	place, err := Open(cfg, secret, "", discard)
	require.NoError(t, err)
	assert.Nil(t, place)
}

// BenchmarkFileWrite is one commit of an application's record, of which two lie on a job's path.
func BenchmarkFileWrite(b *testing.B) {
	s, err := directory{b.TempDir(), discard}.Acquire(b.Context())
	require.NoError(b, err)
	defer s.Close()
	for b.Loop() {
		require.NoError(b, s.Write(b.Context(), []store.Record{{Key: "application", Value: make([]byte, 2000)}}))
	}
}
