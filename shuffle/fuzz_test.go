package shuffle

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzRequest(f *testing.F) {
	f.Add(fmt.Sprintf("job=%s&reduce=3&map=%s,%s&keepAlive=true", testJob, mapAttempt(0, 0), mapAttempt(7, 1000)))
	f.Add(fmt.Sprintf("job=%s&reduce=-1&map=../%s&map=%%2e", testJob, mapAttempt(0, 0)))
	f.Fuzz(func(t *testing.T, query string) {
		r := &http.Request{URL: &url.URL{RawQuery: query}, Header: http.Header{}}
		setVersion(r.Header)
		req, err := parseRequest(r)
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, req.reducer, 0)
		require.NotEmpty(t, req.maps)
		for _, attempt := range req.maps {
			require.Equal(t, "output", filepath.Dir(outputDir(attempt)))
		}
	})
}

func FuzzSegmentHeader(f *testing.F) {
	f.Add(segmentHeader{mapAttempt(1, 2).String(), 1 << 40, 300, 7}.append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := readSegmentHeader(bufio.NewReader(bytes.NewReader(data)))
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, h.stored, int64(0))
		again, err := readSegmentHeader(bufio.NewReader(bytes.NewReader(h.append(nil))))
		require.NoError(t, err)
		require.Equal(t, h, again)
	})
}

// FuzzBlock seals its input, so that it gets past the checksum to the codecs.
func FuzzBlock(f *testing.F) {
	raw := bytes.Repeat([]byte("abc"), 100)
	for _, codec := range []Codec{None, LZ4, Zstd} {
		f.Add(codec.appendEncoded(nil, raw), uint16(len(raw)), byte(codec))
	}
	f.Fuzz(func(t *testing.T, stored []byte, size uint16, codec byte) {
		block := append(make([]byte, headerSize), stored...)
		seal(block, int(size), Codec(codec), true)
		reader := Run{file: bytes.NewReader(block), Extent: Extent{Stored: int64(len(block))}}.Open()
		contents, err := reader.Next()
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		require.Len(t, contents, int(size))
		_, err = reader.Next()
		require.ErrorIs(t, err, io.EOF)
	})
}
