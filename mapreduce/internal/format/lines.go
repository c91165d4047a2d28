package format

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mapreduce/internal/scan"
)

var (
	recordDelimiter = conf.Verbatim("textinputformat.record.delimiter", "",
		"What ends a record of text input, in place of LF, CRLF and CR.")
	keyValueSeparator = conf.Verbatim("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t",
		"The character at which a line of key-value input is cut.")
)

// Lines yields lines, or the records between the configured delimiter.
func Lines(file *File, each func(line []byte) error) error {
	if delimiter := recordDelimiter.Get(file.conf()); delimiter != "" && !file.part.WholeLines {
		return Delimited(file, []byte(delimiter), each)
	}
	return PlainLines(file, each)
}

// KeyValueLines cuts each of Lines at its first separator. With none, the value is empty.
func KeyValueLines(file *File, each func(key, value []byte) error) error {
	separator := []byte(cmp.Or(keyValueSeparator.Get(file.conf()), "\t"))
	_, size := utf8.DecodeRune(separator) // as in Hadoop, the rest does not count
	return Lines(file, func(line []byte) error {
		key, value, _ := bytes.Cut(line, separator[:size])
		return each(slices.Clip(key), value)
	})
}

// PlainLines yields lines without their endings: LF, CRLF or CR. A line belongs to
// the part that holds the byte before it, and the first to the first part.
func PlainLines(file *File, each func(line []byte) error) error {
	w := newTextWindow(file, file.Start)
	defer w.release()
	ours := file.Start == 0 // otherwise the first line began in an earlier part
	if file.part.WholeLines {
		ours, file.End = true, file.part.End-1
	}
	start, searched := 0, 0
	for !w.eof {
		if err := w.slide(start); err != nil {
			return err
		}
		data := w.data
		ends := scan.LineEndsFrom(data, searched)
		for start = 0; start < len(data); {
			end, next := ends.Next()
			if !w.eof && end >= len(data)-1 && (end == len(data) || data[end] == '\r') {
				break // the line, or its CRLF, may go on
			}
			if ours {
				line := data[start:end:end]
				if file.At(w.offset + int64(start)); file.offset == 0 {
					if line = bytes.TrimPrefix(line, byteOrderMark); len(line) == 0 && end == len(data) {
						return nil
					}
				}
				if err := each(line); err != nil {
					return err
				}
			}
			if ours, start = true, next; w.offset+int64(start) > file.End {
				return nil
			}
		}
		searched = max(len(data)-start-1, 0)
		if !ours {
			// None of this line is needed, and if it reaches past the part, nothing is.
			if start, searched = searched, 0; w.offset+int64(start) > file.End {
				return nil
			}
		}
	}
	return nil
}
