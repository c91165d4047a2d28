package mapreduce

import (
	"github.com/bobbin/bobbin/internal/compression"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
)

// None is a key or value that is not there. Text output leaves it out, with its separator.
type None = struct{}

// TextOutput writes a line for each record: the key, a tab and the value.
// Strings and bytes are written as they are, and a type with MarshalText or
// String by that. A struct is its fields, between tabs. Anything else is JSON.
func TextOutput[K, V any](file *OutputFile) (func(K, V) error, error) {
	separator := format.TextSeparator.Get(file.task.env.Conf)
	appendKey, appendValue := codec.Text[K](separator), codec.Text[V](separator)
	w, err := file.Create("")
	return func(key K, value V) error {
		line := w.AvailableBuffer()
		if appendKey != nil {
			line = appendKey(line, key)
		}
		if appendKey != nil && appendValue != nil {
			line = append(line, separator...)
		}
		if appendValue != nil {
			line = appendValue(line, value)
		}
		_, err := w.Write(append(line, '\n'))
		return err
	}, err
}

// RawOutput writes each key and then its value, with nothing between or after them.
func RawOutput(file *OutputFile) (func(key, value []byte) error, error) {
	w, err := file.Create("")
	return func(key, value []byte) error {
		_, _ = w.Write(key) // a bufio.Writer keeps its error
		_, err := w.Write(value)
		return err
	}, err
}

// NoOutput discards the records. A job that uses it needs no output directory.
func NoOutput[K, V any](*OutputFile) (func(K, V) error, error) {
	return func(K, V) error { return nil }, nil
}

// LazyOutput is format, except that a task that emits nothing leaves no file.
func LazyOutput[K, V any](format OutputFormat[K, V]) OutputFormat[K, V] {
	return func(file *OutputFile) (func(K, V) error, error) {
		if file.task.rehearsing() { // so that the format is checked
			return format(file)
		}
		var write func(K, V) error
		return func(key K, value V) (err error) {
			if write == nil {
				if write, err = format(file); err != nil {
					return err
				}
			}
			return write(key, value)
		}, nil
	}
}

// Compression is a codec for output.
type Compression string

// The codecs. Hadoop reads them all.
const (
	Gzip    Compression = "gzip"
	Deflate Compression = "deflate"
	Bzip2   Compression = "bzip2"
	Snappy  Compression = "snappy"
	LZ4     Compression = "lz4"
	Zstd    Compression = "zstd"
)

// Compressed is format, compressed whatever the configuration says.
func Compressed[K, V any](format OutputFormat[K, V], with Compression) OutputFormat[K, V] {
	return func(file *OutputFile) (_ func(K, V) error, err error) {
		if file.codec, err = compression.Named(string(with)); err != nil {
			return nil, err
		}
		return format(file)
	}
}

// CompressedOutput is [Definition.Output] of [Compressed], with the format's types inferred.
func (d *Definition[K, V, OutK, OutV]) CompressedOutput(format OutputFormat[OutK, OutV], with Compression) *Definition[K, V, OutK, OutV] {
	return d.Output(Compressed(format, with))
}
