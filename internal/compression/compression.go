// Package compression reads and writes streams as Hadoop's codecs do.
//
// A file's codec is told by its suffix. A reader reads all the streams that are
// joined in its input, and takes no input at all as no data. Input that ends
// anywhere but between streams, or between blocks of snappy or LZ4, is an error.
package compression

import (
	"bufio"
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
