// Keysort sorts TeraGen's rows by 16 of their bytes, as a []byte or as a struct, so that the two can be compared.
// It also sorts pairs: lines that have a key, a tab and a value.
package main

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/bobbin/bobbin/examples/terasort"
	mr "github.com/bobbin/bobbin/mapreduce"
)

const keySize = 16

type key struct {
	Region uint32
	Name   string
	Time   int64
}

var rows = mr.FixedLength(terasort.RowSize)

var jobs = map[string]mr.Job{
	"bytes":  mr.New("bytes", rows, byBytes, mr.Identity[[]byte, []byte]).TotalOrder().Output(mr.RawOutput),
	"struct": mr.New("struct", rows, byStruct, mr.Identity[key, []byte]).TotalOrder().Output(asRows),
	"pairs":  mr.New("pairs", mr.KeyValueLines, byKey, mr.Identity[[]byte, []byte]).TotalOrder(),
}

func byKey(line mr.Pair[[]byte, []byte], out *mr.Out[[]byte, []byte]) error {
	out.Emit(line.Key, line.Value)
	return nil
}

func byBytes(row []byte, out *mr.Out[[]byte, []byte]) error {
	out.Emit(row[:keySize], row[keySize:])
	return nil
}

// byStruct flips the time's sign bit, so that both jobs give the same order.
func byStruct(row []byte, out *mr.Out[key, []byte]) error {
	out.Emit(key{binary.BigEndian.Uint32(row), string(row[4:8]), int64(binary.BigEndian.Uint64(row[8:]) ^ 1<<63)}, row[keySize:])
	return nil
}

func asRows(file *mr.OutputFile) (func(key, []byte) error, error) {
	write, err := mr.RawOutput(file)
	var b []byte
	return func(k key, rest []byte) error {
		b = append(binary.BigEndian.AppendUint32(b[:0], k.Region), k.Name...)
		b = binary.BigEndian.AppendUint64(b, uint64(k.Time)^1<<63)
		return write(b, rest)
	}, err
}

func main() {
	mr.MainFunc("bytes|struct|pairs IN OUT", func(ctx context.Context, session *mr.Session, args []string) error {
		job, ok := jobs[args[0]]
		if !ok {
			return fmt.Errorf("no key is called %q", args[0])
		}
		_, err := session.Run(ctx, job, mr.Args{Inputs: args[1:2], Output: args[2]})
		return err
	}, jobs["bytes"], jobs["struct"], jobs["pairs"])
}
