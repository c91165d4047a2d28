package mapreduce

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/bobbin/bobbin/internal/compression"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
)

// OutputFormat starts one output file, and returns the function that writes a
// record to it. It is also called once in the client, as a check, with a file that keeps nothing.
type OutputFormat[K, V any] = func(file *OutputFile) (write func(K, V) error, err error)

// OutputFile is a file of a job's output, for an [OutputFormat] to create.
type OutputFile struct {
	task    *Task
	name    string             // within the output directory
	codec   *compression.Codec // the job's own choice, if it made one
	created *format.Created
	finish  func() error
}

// Task returns the task that writes the file.
func (f *OutputFile) Task() *Task { return f.task }

// Create creates the file, with an extension such as ".csv" or none. If output is
// to be compressed, the codec's suffix follows. The task flushes and closes the file.
func (f *OutputFile) Create(extension string) (_ *bufio.Writer, err error) {
	codec := f.codec
	if codec == nil {
		if codec, err = format.OutputCodec(f.task.env.Conf); err != nil {
			return nil, err
		}
	}
	return f.create(extension, codec)
}

func (f *OutputFile) create(extension string, codec *compression.Codec) (*bufio.Writer, error) {
	t := f.task
	if keys.OutputDir.Get(t.env.Conf) == "" {
		return nil, errors.New("the job writes output, and was given no output directory")
	}
	if t.rehearsing() {
		return bufio.NewWriter(io.Discard), nil
	}
	created, err := format.CreateCompressed(t.ctx, t.env, &t.attempt.Counters, t.dirs.Output.Join(f.name+extension), codec)
	if err != nil {
		return nil, err
	}
	f.created = created
	return created.Writer, nil
}

// BeforeClose sets a function to call after the last record, such as one that writes a trailer.
func (f *OutputFile) BeforeClose(finish func() error) { f.finish = finish }

// close completes the file. A second call does nothing.
func (f *OutputFile) close() error {
	if finish := f.finish; finish != nil {
		f.finish = nil
		if err := finish(); err != nil {
			return err
		}
	}
	if f.created != nil {
		if err := f.created.Close(); err != nil {
			return err
		}
		f.created = nil
	}
	return nil
}

func (f *OutputFile) abort() {
	if f.created != nil {
		f.created.Abort()
	}
}

// newOutputFile names the task's file as prefix-r-00000.
func (t *Task) newOutputFile(prefix string) *OutputFile {
	id := t.attempt.ID.Task
	file := &OutputFile{task: t, name: fmt.Sprintf("%s-%c-%05d", prefix, id.Type, id.Index)}
	t.outputs = append(t.outputs, file)
	return file
}

// writeTo starts a file, and returns the Out that writes to it.
func writeTo[K, V any](file *OutputFile, format OutputFormat[K, V], records counters.Name) (*Out[K, V], error) {
	write, err := format(file)
	if err != nil {
		return nil, err
	}
	t := file.task
	written := t.tally(records)
	return &Out[K, V]{t, func(key K, value V) {
		if err := write(key, value); err != nil {
			t.abort(err)
		}
		written.n++
		t.checkpoint()
	}}, nil
}
