package mapreduce

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
)

// Pair is a record that has a key and a value.
type Pair[K, V any] struct {
	Key   K `json:"key"`
	Value V `json:"value"`
}

// Lines reads text. A record is a line without its ending, which is LF, CRLF or
// CR unless textinputformat.record.delimiter is set. A UTF-8 byte-order mark at
// the start of a file is dropped, and UTF-16 is refused. The bytes are not validated.
var Lines = textFormat(format.Lines)

// textFormat is the format of a reader that is built on lines or delimiters.
func textFormat[R any](read func(*FilePart, func(R) error) error) FileFormat[R] {
	return FileFormat[R]{Read: read, Splittable: true, splitsBzip2: true}
}

// Delimited is [Lines] for records that end with a delimiter, such as "\n\n" or "</page>".
func Delimited(delimiter string) FileFormat[[]byte] {
	if delimiter == "" {
		return FileFormat[[]byte]{unfit: errors.New("the records' delimiter is empty")}
	}
	return textFormat(func(part *FilePart, each func([]byte) error) error {
		return format.Delimited(part, []byte(delimiter), each)
	})
}

// KeyValueLines is [Lines], each cut at its first tab. With no tab, the value is empty.
// Another character can be set in mapreduce.input.keyvaluelinerecordreader.key.value.separator.
var KeyValueLines = textFormat(func(part *FilePart, each func(Pair[[]byte, []byte]) error) error {
	return format.KeyValueLines(part, func(key, value []byte) error { return each(Pair[[]byte, []byte]{key, value}) })
})

// NLines is [Lines] with n lines for each map, for input in which a line stands for much work.
// If n is 0, it is mapreduce.input.lineinputformat.linespermap.
func NLines(n int) FileFormat[[]byte] {
	return FileFormat[[]byte]{Read: format.PlainLines, cut: func(t *Task, files []hdfsclient.FileInfo) ([]split.Split, error) {
		return format.CutByLines(t.ctx, t.env, files, cmp.Or(n, format.LinesPerMap.Get(t.env.Conf)))
	}}
}

// WholeFiles reads each file as one record. [Task.Input] names the file.
var WholeFiles = FileFormat[[]byte]{Read: func(part *FilePart, each func([]byte) error) error {
	contents, err := format.Whole(part)
	if err != nil {
		return err
	}
	return each(contents)
}}

// FixedLength reads records of size bytes each. A file that ends with a partial record is refused.
func FixedLength(size int) FileFormat[[]byte] {
	if size <= 0 {
		return FileFormat[[]byte]{unfit: fmt.Errorf("a record cannot be %d bytes long", size)}
	}
	return FileFormat[[]byte]{
		Splittable: true,
		Read: func(part *FilePart, each func([]byte) error) error {
			return format.FixedLength(part, size, each)
		},
		Check: func(file hdfsclient.FileInfo) error {
			if rest := file.Size % int64(size); rest != 0 {
				return fmt.Errorf("at offset %d %w", file.Size-rest, format.PartialRecord(rest, size))
			}
			return nil
		},
	}
}
