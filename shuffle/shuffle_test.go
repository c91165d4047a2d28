package shuffle

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/auxservice"
)

var (
	testJob    = ids.Job{ClusterTime: 1, Seq: 1}
	testSecret = []byte("secret")
)

func mapAttempt(index, seq int) ids.TaskAttempt {
	return ids.TaskAttempt{Task: ids.Task{Job: testJob, Type: ids.Map, Index: int32(index)}, Seq: int32(seq)}
}

// node is a real shuffle service that knows testJob.
type node struct {
	auxservice.Service
	address, dir string
}

func startNode(t *testing.T) node {
	c := conf.New()
	keys.ShufflePort.Set(c, 0)
	onLoopback := func(port int) (net.Listener, error) { return net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)) }
	service, err := Start(auxservice.Node{Conf: c, Listen: onLoopback, Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, service.Close()) })
	n := node{service, net.JoinHostPort("127.0.0.1", strconv.Itoa(int(binary.BigEndian.Uint32(service.Metadata())))), t.TempDir()}
	require.NoError(t, service.AddApplication(auxservice.Application{
		ID: testJob.App(), Dirs: []string{t.TempDir(), n.dir}, Data: token.Token{Password: testSecret}.Marshal(),
	}))
	return n
}

// contents is what a map has for reducer 1: some compressible, some not, some empty.
func contents(index int) []byte {
	r := rand.New(rand.NewPCG(7, uint64(index)))
	data := make([]byte, r.IntN(3)*r.IntN(200_000))
	for i := range data {
		data[i] = byte(r.IntN(1 + index%2*255))
	}
	return append(data, strconv.Itoa(index)[:min(len(data), 1)]...)
}

func (n node) write(t *testing.T, attempt ids.TaskAttempt) MapOutput {
	output, err := CreateOutput(n.dir, attempt, Codec(attempt.Task.Index%3))
	require.NoError(t, err)
	for _, data := range [][]byte{[]byte("for reducer 0"), contents(int(attempt.Task.Index))} {
		for _, half := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
			for ; len(half) > 0; half = half[min(len(half), 1000):] {
				output.Append(half[:min(len(half), 1000)])
			}
			output.EndRun()
		}
		output.EndSegment()
	}
	_, err = output.Close()
	require.NoError(t, err)
	return MapOutput{attempt, n.address}
}

func (n node) file(attempt ids.TaskAttempt, name string) string {
	return filepath.Join(n.dir, outputDir(attempt), name)
}

// fetch runs reducer 1, whose lost maps are rerun on spare. It checks the bytes, and returns what was reported lost.
func fetch(t *testing.T, outputs []MapOutput, memory int, spare node, localDirs ...string) map[ids.TaskAttempt]error {
	news, lost := make(chan []MapOutput, len(outputs)+1), make(chan map[ids.TaskAttempt]error, 1)
	news <- outputs
	lost <- map[ids.TaskAttempt]error{}
	store := NewStore(make([]byte, memory), t.TempDir())
	defer store.Close()
	runs, err := (&Fetcher{
		Reducer: ids.Task{Job: testJob, Type: ids.Reduce, Index: 1}, Maps: len(outputs), Secret: testSecret, Parallel: 3, Store: store, LocalDirs: localDirs,
		Timeouts: Timeouts{Connect: time.Minute, Silence: time.Minute, Outage: 200 * time.Millisecond},
		Await: func(ctx context.Context) ([]MapOutput, error) {
			select {
			case outputs := <-news:
				return outputs, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
		Unfetchable: func(_ context.Context, output MapOutput, cause error) error {
			all := <-lost
			all[output.Attempt] = cause
			lost <- all
			news <- []MapOutput{spare.write(t, mapAttempt(int(output.Attempt.Task.Index), 1))}
			return nil
		},
		Fetched: func(int64) {}, Beat: func() {},
	}).Fetch(t.Context())
	require.NoError(t, err)

	var want, got []byte
	for i, output := range outputs {
		if output.Address != "" {
			want = append(want, contents(i)...)
		}
	}
	for _, run := range runs {
		reader := run.Open()
		for block, err := reader.Next(); !errors.Is(err, io.EOF); block, err = reader.Next() {
			require.NoError(t, err)
			got = append(got, block...)
		}
	}
	require.True(t, bytes.Equal(want, got), "fetched %d bytes of %d", len(got), len(want))
	return <-lost
}

func TestFetchesEachMapOnceIntoMemoryAndDisk(t *testing.T) {
	nodes := []node{startNode(t), startNode(t)}
	outputs := make([]MapOutput, 2*mapsPerRequest+9)
	for i := range outputs {
		outputs[i] = nodes[i%2].write(t, mapAttempt(i, 0))
	}
	outputs[5].Address = "" // a tolerated failure
	for _, memory := range []int{0, 1 << 20, 64 << 20} {
		assert.Empty(t, fetch(t, outputs, memory, nodes[0]))
	}
}

func TestOnlyTheDamagedMapIsRerun(t *testing.T) {
	flipLastByte := func(path string) error {
		data, err := os.ReadFile(path)
		data[len(data)-1] ^= 1
		return errors.Join(err, os.WriteFile(path, data, 0o600))
	}
	outside := filepath.Join(t.TempDir(), "outside")
	for name, c := range map[string]struct {
		file   string
		damage func(path string) error
		cause  string
	}{
		"flipped data":  {dataFile, flipLastByte, "corrupt map output"},
		"flipped index": {indexFile, flipLastByte, "its index fails its checksum"},
		"truncated":     {dataFile, func(path string) error { return os.Truncate(path, 20) }, "fewer than its index says"},
		"deleted":       {indexFile, os.Remove, "no such file"},
		"linked out":    {dataFile, func(path string) error { return errors.Join(os.Rename(path, outside), os.Symlink(outside, path)) }, "escapes"},
	} {
		t.Run(name, func(t *testing.T) {
			n := startNode(t)
			outputs := make([]MapOutput, 7)
			for i := range outputs {
				outputs[i] = n.write(t, mapAttempt(i, 0))
			}
			require.NoError(t, c.damage(n.file(outputs[3].Attempt, c.file)))
			lost := fetch(t, outputs, 100_000, startNode(t))
			require.Len(t, lost, 1)
			assert.ErrorContains(t, lost[outputs[3].Attempt], c.cause)

			lost = fetch(t, outputs, 100_000, n, n.dir) // as a reducer on the same node
			require.Len(t, lost, 1)
			assert.ErrorContains(t, lost[outputs[3].Attempt], c.cause)
		})
	}
}

func TestOutputsStayOpenWithinTheirRoomUntilTheJobEnds(t *testing.T) {
	n := startNode(t)
	s := n.Service.(*service)
	const room = 3
	s.room = semaphore.NewWeighted(room * leastKept)
	kept := s.jobs[testJob].kept
	kept.room = s.room
	outputs := make([]MapOutput, 2*room)
	for i := range outputs {
		outputs[i] = n.write(t, mapAttempt(i, 0))
	}
	for range 2 {
		assert.Empty(t, fetch(t, outputs, 1<<20, n))
	}
	require.Len(t, kept.outputs, room)

	require.NoError(t, os.Remove(n.file(outputs[0].Attempt, dataFile)))
	require.NoError(t, os.Truncate(n.file(outputs[1].Attempt, dataFile), 20))
	lost := fetch(t, outputs, 1<<20, n)
	assert.ErrorContains(t, lost[outputs[0].Attempt], "no such file")
	assert.ErrorContains(t, lost[outputs[1].Attempt], "fewer than its index says")

	open := kept.get(outputs[2].Attempt).data
	n.RemoveApplication(testJob.App())
	assert.ErrorIs(t, open.Close(), os.ErrClosed)
	assert.True(t, s.room.TryAcquire(room*leastKept))
}

func TestSegmentsBeforeAnUnreadableOneAreSent(t *testing.T) {
	n := startNode(t)
	s := n.Service.(*service)
	segments := make([]segment, 2)
	for i := range segments {
		var err error
		segments[i], err = s.jobs[testJob].locate(n.write(t, mapAttempt(i, 0)).Attempt, 0)
		require.NoError(t, err)
	}
	require.NoError(t, segments[1].output.data.Close()) // as a bad disk would, this fails only its reads
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		assert.ErrorIs(t, s.send(w, segments), os.ErrClosed)
	}))
	defer server.Close()

	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	require.NoError(t, err)
	reply, err := server.Client().Do(req)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(body), len(segments[0].header)+int(segments[0].Stored))
}

func TestLocalOutputNeedsNoService(t *testing.T) {
	here, there := startNode(t), startNode(t)
	outputs := []MapOutput{here.write(t, mapAttempt(0, 0)), there.write(t, mapAttempt(1, 0)), here.write(t, mapAttempt(2, 0))}
	require.NoError(t, here.Close())
	assert.Empty(t, fetch(t, outputs, 1<<20, there, here.dir))
}

func TestAnUnreachableServiceIsNamed(t *testing.T) {
	gone, alive := startNode(t), startNode(t)
	outputs := []MapOutput{gone.write(t, mapAttempt(0, 0)), alive.write(t, mapAttempt(1, 0)), gone.write(t, mapAttempt(2, 0))}
	require.NoError(t, gone.Close())
	lost := fetch(t, outputs, 1<<20, alive)
	require.Len(t, lost, 2)
	assert.ErrorContains(t, lost[mapAttempt(2, 0)], "fetching from "+gone.address)
}

func TestTheServiceRefusesWhatIsNotSignedOrNotAnID(t *testing.T) {
	n := startNode(t)
	n.write(t, mapAttempt(0, 0))
	status := func(secret []byte, maps string) int {
		query := fmt.Sprintf("job=%s&reduce=0&map=%s", testJob, maps)
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+n.address+requestPath+"?"+query, nil)
		require.NoError(t, err)
		setVersion(req.Header)
		req.Header.Set(urlHashHeader, urlHash(secret, req.URL.Port(), query))
		reply, err := client.Do(req)
		require.NoError(t, err)
		defer reply.Body.Close()
		return reply.StatusCode
	}
	id := mapAttempt(0, 0).String()
	assert.Equal(t, http.StatusOK, status(testSecret, id))
	assert.Equal(t, http.StatusUnauthorized, status([]byte("another"), id))
	assert.Equal(t, http.StatusBadRequest, status(testSecret, "../output/"+id))
	n.RemoveApplication(testJob.App())
	assert.Equal(t, http.StatusUnauthorized, status(testSecret, id))
}

func TestHashesMatchHadoops(t *testing.T) {
	hash := urlHash(testSecret, "13562", "job=job_1_0001&reduce=0&map=attempt_1_0001_m_000000_0")
	assert.Equal(t, "h7JhRRGIi2BtCiSfabak5CPLuLM=", hash)
	assert.Equal(t, "mI8W83sxzAODfk6Kcf4Eiy3y/G0=", sign(testSecret, hash))
}

func FuzzSegment(f *testing.F) {
	for _, codec := range []Codec{None, LZ4, Zstd} {
		var segment bytes.Buffer
		w := NewWriter(&segment, codec)
		w.Append(bytes.Repeat([]byte("abc"), 100))
		w.EndRun()
		require.NoError(f, w.Flush())
		f.Add(segment.Bytes(), int64(300))
	}
	f.Fuzz(func(t *testing.T, segment []byte, raw int64) {
		runs, err := NewStore(make([]byte, len(segment)), "").Add(bytes.NewReader(segment), int64(len(segment)), raw)
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		for _, run := range runs {
			raw -= run.Raw
		}
		require.Zero(t, raw)
	})
}

func FuzzIndex(f *testing.F) {
	f.Add(encodeIndex([]Extent{{0, 5, 4}, {4, 9, 7}}), uint8(1))
	f.Fuzz(func(t *testing.T, stored []byte, reducer uint8) {
		index, _ := parseIndex(stored) // a damaged one has no entries
		if extent, err := index.find(int(reducer)); err == nil {
			require.Equal(t, encodeIndex([]Extent{extent})[:indexEntrySize], stored[int(reducer)*indexEntrySize:][:indexEntrySize])
		}
	})
}
