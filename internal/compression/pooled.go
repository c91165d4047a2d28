package compression

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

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
