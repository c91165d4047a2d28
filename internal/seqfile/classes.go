package seqfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/bobbin/bobbin/internal/writable"
)

// The common Writable classes. Each function that reads one is for one goroutine.
const (
	Text    = "org.apache.hadoop.io.Text"
	Bytes   = "org.apache.hadoop.io.BytesWritable"
	Null    = "org.apache.hadoop.io.NullWritable"
	Boolean = "org.apache.hadoop.io.BooleanWritable"
	Byte    = "org.apache.hadoop.io.ByteWritable"
	Short   = "org.apache.hadoop.io.ShortWritable"
	Int     = "org.apache.hadoop.io.IntWritable"
	Long    = "org.apache.hadoop.io.LongWritable"
	VInt    = "org.apache.hadoop.io.VIntWritable"
	VLong   = "org.apache.hadoop.io.VLongWritable"
	Float   = "org.apache.hadoop.io.FloatWritable"
	Double  = "org.apache.hadoop.io.DoubleWritable"
)

var errSize = errors.New("the SequenceFile is corrupt: a key or value has the wrong length for its class")

// Contents returns the function that unwraps a Text or a BytesWritable, or nil for another class.
func Contents(class string) func(stored []byte) ([]byte, error) {
	switch class {
	case Text:
		return func(stored []byte) ([]byte, error) {
			var space [9]byte
			for n := 1; n <= min(len(stored), 5); n++ { // the sizes that a vint can have
				if bytes.Equal(stored[:n], writable.AppendVLong(space[:0], int64(len(stored)-n))) {
					return stored[n:], nil
				}
			}
			return nil, errSize
		}
	case Bytes:
		return func(stored []byte) ([]byte, error) {
			if len(stored) < 4 || int(binary.BigEndian.Uint32(stored)) != len(stored)-4 {
				return nil, errSize
			}
			return stored[4:], nil
		}
	}
	return nil
}

var integerSizes = map[string]int{Byte: 1, Short: 2, Int: 4, Long: 8}

// Integer returns the function that reads a class of whole numbers, or nil for another class.
func Integer(class string) func(stored []byte) (int64, error) {
	if size, ok := integerSizes[class]; ok {
		return bigEndian(size)
	}
	if class != VInt && class != VLong {
		return nil
	}
	r := new(bytes.Reader)
	return func(stored []byte) (int64, error) {
		r.Reset(stored)
		n, err := writable.ReadVLong(r)
		if err != nil || r.Len() > 0 {
			return 0, errSize
		}
		return n, nil
	}
}

func bigEndian(size int) func([]byte) (int64, error) {
	return func(stored []byte) (int64, error) {
		if len(stored) != size {
			return 0, errSize
		}
		n := int64(int8(stored[0]))
		for _, c := range stored[1:] {
			n = n<<8 | int64(c)
		}
		return n, nil
	}
}

// Real returns the function that reads a FloatWritable or a DoubleWritable, or nil for another class.
func Real(class string) func(stored []byte) (float64, error) {
	switch class {
	case Float:
		return then(bigEndian(4), func(n int64) float64 { return float64(math.Float32frombits(uint32(n))) })
	case Double:
		return then(bigEndian(8), func(n int64) float64 { return math.Float64frombits(uint64(n)) })
	}
	return nil
}

// Truth reads a BooleanWritable.
var Truth = then(bigEndian(1), func(n int64) bool { return n != 0 })

func then[A, B any](read func([]byte) (A, error), convert func(A) B) func([]byte) (B, error) {
	return func(stored []byte) (B, error) {
		value, err := read(stored)
		return convert(value), err
	}
}
