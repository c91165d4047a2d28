package shuffle

import (
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is how a block is compressed.
type Codec byte

// The codecs.
const (
	None Codec = iota
	LZ4        // the fastest
	Zstd       // smaller, for slow networks
)

var lz4Encoders = sync.Pool{New: func() any { return new(lz4.Compressor) }}

// The options are constant and valid, so neither constructor can fail.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

// appendEncoded appends raw to dst, compressed.
func (c Codec) appendEncoded(dst, raw []byte) []byte {
	switch c {
	case LZ4:
		encoder := lz4Encoders.Get().(*lz4.Compressor)
		defer lz4Encoders.Put(encoder)
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(raw)))
		size, _ := encoder.CompressBlock(raw, dst[len(dst):cap(dst)]) // with that much room it cannot fail
		return dst[:len(dst)+size]
	case Zstd:
		return zstdEncoder().EncodeAll(raw, dst)
	default:
		return append(dst, raw...)
	}
}

// decode fills raw, which has the size that the block's header states.
func (c Codec) decode(raw, stored []byte) error {
	var size int
	var err error
	switch c {
	case LZ4:
		size, err = lz4.UncompressBlock(stored, raw)
	case Zstd:
		var decoded []byte
		decoded, err = zstdDecoder().DecodeAll(stored, raw[:0:len(raw)])
		size = len(decoded)
	default:
		return fmt.Errorf("unknown codec %d", c)
	}
	if err == nil && size != len(raw) {
		return fmt.Errorf("a block of %d bytes decodes to %d", len(raw), size)
	}
	return err
}
