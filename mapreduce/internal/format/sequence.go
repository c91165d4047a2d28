package format

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/seqfile"
)

var (
	compressionType = conf.String("mapreduce.output.fileoutputformat.compress.type", "RECORD",
		"What a compressed SequenceFile compresses: each RECORD's value, a BLOCK of records, or NONE.")
	sequenceBlockSize = conf.Size("io.seqfile.compress.blocksize", 1_000_000,
		"How many bytes of keys and values make a block of a SequenceFile.")
)

// Sequence yields a SequenceFile's keys and values, as they are stored, to the
// function that start returns for its header. Any range of such a file can be
// read, and its suffix means nothing.
func Sequence(file *File, start func(*seqfile.Header) (each func(key, value []byte) error, err error)) error {
	if AsStored(file); file.Size == 0 {
		return nil
	}
	file.At(0)
	r, err := seqfile.NewReader(file.From(0))
	if err != nil {
		return file.Malformed(err)
	}
	each, err := start(&r.Header)
	if err != nil {
		return file.Malformed(err)
	}
	r.End, r.Limit = file.End, maxRecordSize.Get(file.conf())
	if file.Start > 0 {
		if err := r.SkipTo(file.From(file.Start), file.Start); err != nil {
			return err
		}
	}
	for {
		key, value, err := r.Next()
		if file.At(r.Offset()); err != nil {
			if errors.Is(err, io.EOF) {
				return file.readErr
			}
			return file.Malformed(err)
		}
		if err := each(key, value); err != nil {
			return err
		}
	}
}

// Printer appends the text of a key or value that is stored as some class.
type Printer = func(dst, stored []byte) ([]byte, error)

// SequenceAsText yields a SequenceFile's keys and values as text, such as that of seqfile.Printer.
func SequenceAsText(file *File, printerOf func(class string) (Printer, error), each func(key, value []byte) error) error {
	return Sequence(file, func(header *seqfile.Header) (func(key, value []byte) error, error) {
		printKey, keyErr := printerOf(header.KeyClass)
		printValue, valueErr := printerOf(header.ValueClass)
		var keyText, valueText []byte
		return func(key, value []byte) error {
			keyText, keyErr = printKey(keyText[:0], key)
			valueText, valueErr = printValue(valueText[:0], value)
			if err := cmp.Or(keyErr, valueErr); err != nil {
				return file.Malformed(err)
			}
			return each(keyText, valueText)
		}, cmp.Or(keyErr, valueErr)
	})
}

// NewSequenceWriter starts a SequenceFile that is compressed as the
// configuration says, or in blocks if header has a codec. Its name has no
// suffix. The seed, such as an attempt's id, makes the sync mark.
func NewSequenceWriter(c *conf.Config, w *bufio.Writer, header seqfile.Header, seed string) (_ *seqfile.Writer, err error) {
	if header.Blocks = header.Codec != nil; !header.Blocks {
		if header.Codec, err = OutputCodec(c); err != nil {
			return nil, err
		}
		switch strings.ToUpper(compressionType.Get(c)) {
		case "NONE":
			header.Codec = nil
		case "BLOCK":
			header.Blocks = true
		case "RECORD":
		default:
			return nil, c.Invalid(compressionType.Name, errors.New("want NONE, RECORD or BLOCK"))
		}
	}
	sum := sha256.Sum256([]byte(seed))
	header.Sync = [16]byte(sum[:])
	writer := seqfile.NewWriter(w, header)
	writer.BlockSize = int(sequenceBlockSize.Get(c))
	return writer, nil
}
