package streaming

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/seqfile"
	"github.com/bobbin/bobbin/mapreduce/internal/format"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
)

// input is one of Hadoop's input formats.
type input struct {
	read func(file *format.File, out emit) error
	// readValues, if not nil, is a faster read for a mapper that is given no keys.
	readValues func(file *format.File, out emit) error
	cut        cutter
	// stored means that a file's suffix names no codec.
	stored bool
	// plainText means that by default a script is given no keys.
	plainText bool
	offsets   bool // the keys are offsets
}

type cutter = func(ctx context.Context, env program.Env, files []hdfsclient.FileInfo, workers int) ([]split.Split, error)

var inputFormats = map[string]input{
	"TextInputFormat":               {read: withOffsets(format.Lines), readValues: bareLines, cut: byGoal(format.LinesDivisible), plainText: true, offsets: true},
	"CombineTextInputFormat":        {read: withOffsets(format.Lines), readValues: bareLines, cut: packed, offsets: true},
	"NLineInputFormat":              {read: withOffsets(format.PlainLines), cut: byLines, offsets: true},
	"KeyValueTextInputFormat":       {read: format.KeyValueLines, cut: byGoal(format.LinesDivisible)},
	"StreamInputFormat":             {read: format.KeyValueLines, cut: byGoal(format.LinesDivisible)},
	"SequenceFileAsTextInputFormat": {read: sequenceAsText, cut: byGoal(always), stored: true},
	"SequenceFileInputFormat":       {read: sequenceRecords, cut: byGoal(always), stored: true},
	"AutoInputFormat":               {read: textOrSequence, cut: byGoal(format.LinesDivisible)},
}

func newInput(c *conf.Config) (input, error) {
	name := className(inputFormat.Get(c))
	if !recordReader.IsSet(c) || inputFormat.IsSet(c) && name != "StreamInputFormat" && name != "KeyValueTextInputFormat" {
		return chooseClass(c, inputFormat, inputFormats)
	}
	xml, err := chooseClass(c, recordReader, map[string]bool{"StreamXmlRecordReader": true, "LineRecordReader": false})
	switch begin, end := recordBegin.Get(c), recordEnd.Get(c); {
	case !xml:
		return inputFormats["StreamInputFormat"], err
	case begin == "" || end == "":
		return input{}, errors.New("StreamXmlRecordReader needs begin=TEXT and end=TEXT")
	case slowMatch.Get(c):
		return input{}, c.Invalid(slowMatch.Name, errors.New("begin and end can only be plain text"))
	default:
		return input{read: between([]byte(begin), []byte(end)), cut: byGoal(format.LinesDivisible)}, nil
	}
}

func (in *input) list(ctx context.Context, env program.Env) ([]hdfsclient.FileInfo, error) {
	files, err := split.List(ctx, env, program.Inputs(env.Conf))
	for _, file := range files {
		if err == nil && !in.stored {
			_, err = format.Compressed(file)
		}
	}
	return files, err
}

func always(hdfsclient.FileInfo) bool { return true }

// byGoal cuts as Hadoop's old API does: at blocks, or finer to reach the wished-for number of maps. No split has two files.
func byGoal(divisible func(hdfsclient.FileInfo) bool) cutter {
	const usualMaps = 2
	return func(_ context.Context, env program.Env, files []hdfsclient.FileInfo, _ int) (splits []split.Split, err error) {
		var goal int64
		for _, file := range files {
			goal += file.Size
		}
		if split.Maps.IsSet(env.Conf) {
			goal /= int64(max(split.Maps.Get(env.Conf), 1))
		} else {
			goal /= usualMaps
		}
		least, localBlock := split.MinSize.Get(env.Conf), localBlockSize.Get(env.Conf)
		for _, file := range files {
			if file.Path.IsLocal() {
				file.BlockSize = localBlock
			}
			switch size := max(least, min(goal, file.BlockSize), 1); {
			case !divisible(file):
				splits = append(splits, split.Of(file, 0, file.Size, false))
			case int64(len(splits))+file.Size/size > split.MaxTasks:
				return nil, fmt.Errorf("splits of %d bytes would make more than %d maps: raise %s", size, split.MaxTasks, split.MinSize.Name)
			default:
				splits = append(splits, split.Evenly(file, size)...)
			}
		}
		return splits, nil
	}
}

func packed(_ context.Context, env program.Env, files []hdfsclient.FileInfo, workers int) ([]split.Split, error) {
	return split.Cut(env.Conf, files, split.Goal{Workers: workers}, format.LinesDivisible)
}

func byLines(ctx context.Context, env program.Env, files []hdfsclient.FileInfo, _ int) ([]split.Split, error) {
	return format.CutByLines(ctx, env, files, format.LinesPerMap.Get(env.Conf))
}

func bareLines(file *format.File, out emit) error {
	return format.Lines(file, func(line []byte) error { return out(nil, line) })
}

func withOffsets(lines func(*format.File, func([]byte) error) error) func(*format.File, emit) error {
	return func(file *format.File, out emit) error {
		var key []byte
		return lines(file, func(line []byte) error {
			key = strconv.AppendInt(key[:0], file.Offset(), 10)
			return out(key, line)
		})
	}
}

func sequenceAsText(file *format.File, out emit) error {
	return format.SequenceAsText(file, seqfile.Printer, out)
}

// sequenceRecords differs from sequenceAsText in that a BytesWritable is its bytes, and not their hex.
func sequenceRecords(file *format.File, out emit) error {
	return format.SequenceAsText(file, func(class string) (format.Printer, error) {
		if contents := seqfile.Contents(class); contents != nil {
			return func(_, stored []byte) ([]byte, error) { return contents(stored) }, nil
		}
		return seqfile.Printer(class)
	}, out)
}

func textOrSequence(file *format.File, out emit) error {
	if compressed, _ := format.Compressed(hdfsclient.FileInfo{Path: file.Path}); !compressed {
		head, err := io.ReadAll(io.LimitReader(file.From(0), int64(len(seqfile.Magic))))
		if err != nil {
			return err
		}
		if string(head) == seqfile.Magic {
			return sequenceRecords(file, out)
		}
	}
	return withOffsets(format.Lines)(file, out)
}

// between yields, as keys, the stretches from each begin to the next end.
func between(begin, end []byte) func(*format.File, emit) error {
	return func(file *format.File, out emit) error {
		var record []byte
		return format.Delimited(file, end, func(text []byte) error {
			start := bytes.Index(text, begin)
			if start < 0 {
				return nil
			}
			if file.Unended {
				return file.Malformed(fmt.Errorf("the file ends before %q", end))
			}
			record = append(append(record[:0], text[start:]...), end...)
			return out(record, nil)
		})
	}
}
