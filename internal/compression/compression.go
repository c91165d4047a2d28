// Package compression reads and writes streams as Hadoop's codecs do.
//
// A file's codec is told by its suffix. A reader reads all the streams that are
// joined in its input, and takes no input at all as no data. Input that ends
// anywhere but between streams, or between blocks of snappy or LZ4, is an error.
package compression

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
)

// Codec is a kind of compression. It is safe for concurrent use.
type Codec struct {
	Name   string
	Suffix string // of the files that are written
	Class  string // Hadoop's

	aliases    []string // further suffixes and names
	newDecoder func() decoder
	newEncoder func() encoder
	// Both are dear to make, and files and records can be many and small.
	decoders, encoders sync.Pool
}

type decoder interface {
	io.Reader
	Reset(*bufio.Reader) error
}

type encoder interface {
	io.WriteCloser
	Reset(io.Writer)
}

const classPrefix = "org.apache.hadoop.io.compress."

// The codecs.
var (
	Gzip = &Codec{
		Name: "gzip", Suffix: ".gz", Class: classPrefix + "GzipCodec", aliases: []string{".gzip"},
		newDecoder: newGzipDecoder, newEncoder: newGzipEncoder,
	}
	Deflate = &Codec{
		Name: "deflate", Suffix: ".deflate", Class: classPrefix + "DefaultCodec", aliases: []string{"default"},
		newDecoder: newZlibDecoder, newEncoder: newZlibEncoder,
	}
	Bzip2 = &Codec{
		Name: "bzip2", Suffix: ".bz2", Class: classPrefix + "BZip2Codec", aliases: []string{".bzip2"},
		newDecoder: newBzip2Decoder, newEncoder: newBzip2Encoder,
	}
	Snappy = &Codec{
		Name: "snappy", Suffix: ".snappy", Class: classPrefix + "SnappyCodec",
		newDecoder: newSnappyDecoder, newEncoder: newSnappyEncoder,
	}
	LZ4 = &Codec{
		Name: "lz4", Suffix: ".lz4", Class: classPrefix + "Lz4Codec",
		newDecoder: newLZ4Decoder, newEncoder: newLZ4Encoder,
	}
	Zstd = &Codec{
		Name: "zstd", Suffix: ".zst", Class: classPrefix + "ZStandardCodec", aliases: []string{".zstd", "zstandard"},
		newDecoder: newZstdDecoder, newEncoder: newZstdEncoder,
	}

	All = []*Codec{Gzip, Deflate, Bzip2, Snappy, LZ4, Zstd}
)

// unreadable is the suffixes of other compressed files, and of compressed archives.
var unreadable = strings.Fields(".7z .br .lz .lzf .lzma .lzo .lzo_deflate .rar .sz .tbz .tbz2 .tgz .txz .xz .z .zip .zlib .zz")

const supported = "the codecs are gzip, deflate, bzip2, snappy, lz4 and zstd"

// ForFile returns the codec that a file's suffix names in any case, or nil if it is not compressed.
func ForFile(name string) (*Codec, error) {
	suffix := strings.ToLower(path.Ext(name))
	for _, c := range All {
		if suffix == c.Suffix || slices.Contains(c.aliases, suffix) {
			return c, nil
		}
	}
	if slices.Contains(unreadable, suffix) {
		return nil, fmt.Errorf("%s files cannot be read: %s", suffix, supported)
	}
	return nil, nil
}

// Named returns a codec by its name or by Hadoop's class, in any case.
func Named(name string) (*Codec, error) {
	short := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), classPrefix), "codec")
	for _, c := range All {
		if short == c.Name || slices.Contains(c.aliases, short) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("codec %q is unknown: %s", name, supported)
}

// NewReader returns the decompressed bytes of r. Closing it does not close r.
func (c *Codec) NewReader(r io.Reader) io.ReadCloser {
	d := c.takeDecoding()
	d.source.Reset(r)
	return &reader{d}
}

// reader lends a decoding until it is closed.
type reader struct{ *decoding }

func (r *reader) Read(p []byte) (int, error) {
	if r.decoding == nil {
		return 0, io.ErrClosedPipe
	}
	return r.decoding.Read(p)
}

func (r *reader) Close() error {
	if r.decoding != nil {
		r.release()
		r.decoding = nil
	}
	return nil
}

// decoding is all that reading needs, so that a record can be decompressed with no allocation.
type decoding struct {
	codec   *Codec
	decoder decoder
	source  *bufio.Reader
	started bool
	err     error

	record  bytes.Reader
	limited io.LimitedReader
}

func (c *Codec) takeDecoding() *decoding {
	if d, ok := c.decoders.Get().(*decoding); ok {
		return d
	}
	return &decoding{codec: c, decoder: c.newDecoder(), source: bufio.NewReaderSize(nil, 64<<10)}
}

func (d *decoding) release() {
	d.source.Reset(nil)
	d.record.Reset(nil)
	d.started, d.err = false, nil
	d.codec.decoders.Put(d)
}

func (d *decoding) Read(p []byte) (n int, err error) {
	for n == 0 && d.err == nil && len(p) > 0 {
		if !d.started {
			d.err = d.startStream()
			continue
		}
		if n, d.err = d.decoder.Read(p); errors.Is(d.err, io.EOF) {
			d.started, d.err = false, nil
		}
	}
	switch {
	case d.err == nil || errors.Is(d.err, io.EOF):
		return n, d.err
	case errors.Is(d.err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("the %s data is cut short: %w", d.codec.Name, d.err)
	default:
		return n, fmt.Errorf("reading %s data: %w", d.codec.Name, d.err)
	}
}

func (d *decoding) startStream() error {
	if _, err := d.source.Peek(1); err != nil {
		return err
	}
	d.started = true
	return midStream(d.decoder.Reset(d.source))
}

func midStream(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// NewWriter returns a writer that compresses to w. Close ends the stream, and does not close w.
func (c *Codec) NewWriter(w io.Writer) io.WriteCloser { return &writer{c, c.takeEncoder(w)} }

func (c *Codec) takeEncoder(w io.Writer) encoder {
	e, ok := c.encoders.Get().(encoder)
	if !ok {
		e = c.newEncoder()
	}
	e.Reset(w)
	return e
}

type writer struct {
	codec *Codec
	encoder
}

func (w *writer) Close() error {
	if w.encoder == nil {
		return nil
	}
	err := w.encoder.Close()
	w.codec.encoders.Put(w.encoder)
	w.encoder = nil
	return err
}

// Compress replaces the contents of dst by src as one stream.
func (c *Codec) Compress(dst *bytes.Buffer, src []byte) error {
	dst.Reset()
	e := c.takeEncoder(dst)
	defer c.encoders.Put(e)
	_, err := e.Write(src)
	return errors.Join(err, e.Close())
}

// Decompress replaces the contents of dst by what src holds, which must be at most limit bytes.
func (c *Codec) Decompress(dst *bytes.Buffer, src []byte, limit int64) error {
	d := c.takeDecoding()
	defer d.release()
	d.record.Reset(src)
	d.source.Reset(&d.record)
	d.limited = io.LimitedReader{R: d, N: limit + 1}
	dst.Reset()
	n, err := dst.ReadFrom(&d.limited)
	if n > limit {
		return fmt.Errorf("the data decompresses to more than the limit of %d bytes", limit)
	}
	return err
}
