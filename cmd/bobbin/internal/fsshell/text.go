package fsshell

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/bobbin/bobbin/internal/compression"
	"github.com/bobbin/bobbin/internal/seqfile"
)

const gzipMagic = "\x1f\x8b"

func (c *call) text() error {
	overlap(c, c.items(c.args), fetching, func(it item) step {
		return c.readAhead(it, func(file io.Reader) error {
			if err := decode(c.out, bufio.NewReader(file), it.name); err != nil {
				return problem(it.name, describe(err))
			}
			return nil
		})
	})
	return nil
}

// decode knows gzip and SequenceFile by their first bytes, and other codecs by the file's name.
func decode(w io.Writer, file *bufio.Reader, name string) error {
	start, _ := file.Peek(len(seqfile.Magic) + 1) // Reading on meets any error again.
	codec, err := compression.ForFile(name)
	switch rest, isSequence := strings.CutPrefix(string(start), seqfile.Magic); {
	case len(start) == 0:
		codec, err = nil, nil
	case isSequence && rest != "" && rest[0] < '\t': // a version, and not more text
		return printRecords(w, file)
	case strings.HasPrefix(string(start), gzipMagic):
		codec, err = compression.Gzip, nil
	}
	if err != nil {
		return err
	}
	text := io.NopCloser(file)
	if codec != nil {
		text = codec.NewReader(file)
	}
	defer text.Close()
	_, err = io.Copy(w, text)
	return err
}

func printRecords(w io.Writer, file io.Reader) error {
	records, err := seqfile.NewReader(file)
	if err != nil {
		return err
	}
	printKey, keyErr := seqfile.Printer(records.KeyClass)
	printValue, valueErr := seqfile.Printer(records.ValueClass)
	var line []byte
	for err = errors.Join(keyErr, valueErr); err == nil; {
		var key, value []byte
		if key, value, err = records.Next(); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			line, err = printKey(line[:0], key)
		}
		if err == nil {
			line, err = printValue(append(line, '\t'), value)
		}
		if err == nil {
			line = append(line, '\n')
			_, err = w.Write(line)
		}
	}
	return err
}
