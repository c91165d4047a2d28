package mapreduce

import (
	"errors"
	"fmt"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Input is where a job's records come from: a [FileFormat] or a [Generator].
type Input[R any] interface {
	splitter
	read(t *Task, split []byte, each func(R) error) error
}

// splitter is the part of an Input that does not depend on the type of its records.
type splitter interface {
	readsFiles() bool
	plan(t *Task, paths []string, goal split.Goal) ([]task.Split, error)
	// narrow returns a split for what lies between two shares of another, or the same split.
	narrow(split []byte, from, to float64) []byte
}

// Source is an input together with its mapper.
type Source[K, V any] struct {
	splitter
	// run maps a split's records. It calls next before each, and stops if that says no.
	run func(t *Task, split []byte, out *Out[K, V], next func() bool) error
	// lending returns the source as Try runs it.
	lending func(endLoan) Source[K, V]
}

var errEnough = errors.New("enough records have been read")

// From pairs an input with its mapper, for [Join].
func From[R, K, V any](input Input[R], mapper Mapper[R, K, V]) Source[K, V] {
	source := Source[K, V]{splitter: input}
	source.lending = func(end endLoan) Source[K, V] { return From(input, lendToMapper(mapper, end)) }
	source.run = func(t *Task, split []byte, out *Out[K, V], next func() bool) error {
		records := t.tally(counters.MapInputRecords)
		err := input.read(t, split, func(record R) error {
			if next != nil && !next() {
				return errEnough
			}
			records.n++
			t.checkpoint()
			return mapper(record, out)
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	}
	return source
}

// FilePart is the part of a file whose records a [FileFormat] is to yield. It has
// the file's Path and Size, and the part's Start and End. From returns the file's
// bytes from an offset on, and At notes where the next record lies. Malformed
// makes an error that names that place, and so does BadRecord, unless the job
// skips bad records.
//
// A compressed file is one part, and is decompressed. Its Size and End are not
// known, and are larger than any file: read until io.EOF.
type FilePart = format.File

// FileFormat is an Input that reads files. It knows a compressed one by its suffix.
type FileFormat[R any] struct {
	// Read calls each for the records of a part, and returns the first error.
	Read func(part *FilePart, each func(R) error) error
	// Splittable means that a part may be any range of a file, and not only all of
	// it. Read must then yield each record in exactly one part, wherever the cuts fall.
	Splittable bool
	// Raw means that files are read as they are stored, whatever their suffix.
	Raw bool
	// Check, if not nil, can refuse a file before the job is submitted. It does not see files that will be decompressed.
	Check func(file hdfsclient.FileInfo) error

	splitsBzip2 bool
	skipBad     bool
	// cut, if not nil, divides the files in place of the usual way.
	cut func(t *Task, files []hdfsclient.FileInfo) ([]split.Split, error)
	// unfit is why the format can read nothing.
	unfit error
}

// SkipBadRecords returns the format, changed to pass over records that it cannot
// parse. It counts them in SKIPPED_RECORDS of the group Bobbin, and logs the first few.
func (f FileFormat[R]) SkipBadRecords() FileFormat[R] {
	f.skipBad = true
	return f
}

func (FileFormat[R]) readsFiles() bool { return true }

func (f FileFormat[R]) plan(t *Task, paths []string, goal split.Goal) ([]task.Split, error) {
	if f.unfit != nil {
		return nil, f.unfit
	}
	files, err := split.List(t.ctx, t.env, paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		compressed, err := f.decompresses(file)
		if err != nil {
			return nil, err
		}
		if f.Check != nil && !compressed {
			if err := f.Check(file); err != nil {
				return nil, fmt.Errorf("input %s: %w", file.Path, err)
			}
		}
	}
	var splits []split.Split
	if f.cut != nil {
		splits, err = f.cut(t, files)
	} else {
		splits, err = split.Cut(t.env.Conf, files, goal, f.divisible)
	}
	return split.ForMaster(splits), err
}

func (f FileFormat[R]) decompresses(file hdfsclient.FileInfo) (bool, error) {
	if f.Raw {
		return false, nil
	}
	return format.Compressed(file)
}

func (f FileFormat[R]) divisible(file hdfsclient.FileInfo) bool {
	compressed, _ := f.decompresses(file) // plan has met the error
	return f.Splittable && (!compressed || f.splitsBzip2 && format.LinesDivisible(file))
}

func (FileFormat[R]) narrow(data []byte, from, to float64) []byte {
	return split.ForMaster([]split.Split{{Parts: []split.Part{split.Window(split.Decode(data), from, to)}}})[0].Data
}

func (f FileFormat[R]) read(t *Task, data []byte, each func(R) error) error {
	t.score, t.reading.SkipBad = t.reading.Score, f.skipBad
	return t.reading.Each(t.ctx, split.Decode(data), func(part *FilePart) error {
		if f.Raw {
			format.AsStored(part)
		}
		return f.Read(part, each)
	})
}
