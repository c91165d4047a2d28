package streaming

import (
	"fmt"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/seqfile"
	"github.com/bobbin/bobbin/internal/writable"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
)

// output is one of Hadoop's output formats.
type output struct {
	// create starts a part file. It is nil if nothing is written.
	create func(a *attempt, path hdfsclient.Path, records shape) (*partFile, error)
	lazy   bool // there is no file until there is a record
}

// partFile is a part file being written.
type partFile struct {
	*format.Created
	write  emit
	finish func() error // if not nil, comes before Close
}

var outputFormats = map[string]output{
	"TextOutputFormat":         {create: createText},
	"MultipleTextOutputFormat": {create: createText, lazy: true},
	"SequenceFileOutputFormat": {create: createSequence},
	"NullOutputFormat":         {},
}

func newOutput(c *conf.Config) (output, error) {
	if _, err := format.OutputCodec(c); err != nil {
		return output{}, err
	}
	out, err := chooseClass(c, outputFormat, outputFormats)
	out.lazy = out.lazy || lazyOutput.Get(c)
	return out, err
}

// writePart writes the task's part file, with the records that in yields.
func (a *attempt) writePart(records shape, counter counters.Name, in feed) (err error) {
	written := a.tally(counter)
	if a.output.create == nil {
		return in(func(_, _ []byte) error { return written.add() })
	}
	var file *partFile
	defer func() {
		if file != nil {
			file.Abort()
		}
	}()
	create := func() (err error) {
		file, err = a.output.create(a, a.dirs.Output.Join(fmt.Sprintf("part-%05d", a.ID.Task.Index)), records)
		return err
	}
	if !a.output.lazy {
		if err := create(); err != nil {
			return err
		}
	}
	err = in(func(key, value []byte) error {
		if file == nil {
			if err := create(); err != nil {
				return err
			}
		}
		if err := written.add(); err != nil {
			return err
		}
		return file.write(key, value)
	})
	if err != nil || file == nil {
		return err
	}
	if file.finish != nil {
		if err := file.finish(); err != nil {
			return err
		}
	}
	return file.Close()
}

func createText(a *attempt, path hdfsclient.Path, records shape) (*partFile, error) {
	codec, err := format.OutputCodec(a.env.Conf)
	if err != nil {
		return nil, err
	}
	file, err := format.CreateCompressed(a.ctx, a.env, &a.Counters, path, codec)
	if err != nil {
		return nil, err
	}
	separator, trailingTab := []byte(format.TextSeparator.Get(a.env.Conf)), !noTrailingTab.Get(a.env.Conf)
	switch {
	case records.noKey && records.noValue:
		return &partFile{Created: file, write: func(_, _ []byte) error { return nil }}, nil
	case records.noKey || records.noValue:
		separator = nil
	}
	return &partFile{Created: file, write: func(key, value []byte) error {
		line := append(file.AvailableBuffer(), key...)
		if trailingTab || len(value) > 0 {
			line = append(append(line, separator...), value...)
		}
		_, err := file.Write(append(line, '\n'))
		return err
	}}, nil
}

func createSequence(a *attempt, path hdfsclient.Path, records shape) (*partFile, error) {
	file, err := format.Create(a.ctx, a.env, &a.Counters, path)
	if err != nil {
		return nil, err
	}
	header := seqfile.Header{KeyClass: seqfile.Text, ValueClass: seqfile.Text}
	if records.noValue {
		header.ValueClass = seqfile.Null
	}
	w, err := format.NewSequenceWriter(a.env.Conf, file.Writer, header, a.ID.String())
	if err != nil {
		file.Abort()
		return nil, err
	}
	var storedKey, storedValue []byte
	return &partFile{Created: file, finish: w.Close, write: func(key, value []byte) error {
		storedKey = writable.AppendText(storedKey[:0], key)
		if !records.noValue {
			storedValue = writable.AppendText(storedValue[:0], value)
		}
		return w.Append(storedKey, storedValue)
	}}, nil
}
