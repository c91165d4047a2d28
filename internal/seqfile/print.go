package seqfile

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Printer returns the function that appends a stored key or value as Java's toString spells it.
func Printer(class string) (func(dst, stored []byte) ([]byte, error), error) {
	switch class {
	case Text:
		return printing(Contents(class), func(dst, text []byte) []byte { return append(dst, text...) }), nil
	case Bytes:
		return printing(Contents(class), appendSpacedHex), nil
	case Null:
		return func(dst, _ []byte) ([]byte, error) { return append(dst, "(null)"...), nil }, nil
	case Boolean:
		return printing(Truth, strconv.AppendBool), nil
	case Float:
		return printing(Real(class), func(dst []byte, f float64) []byte { return AppendJavaFloat(dst, f, 32) }), nil
	case Double:
		return printing(Real(class), func(dst []byte, f float64) []byte { return AppendJavaFloat(dst, f, 64) }), nil
	}
	if read := Integer(class); read != nil {
		return printing(read, func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }), nil
	}
	return nil, fmt.Errorf("only Java can turn a %s into text", class)
}

func printing[T any](read func([]byte) (T, error), spell func([]byte, T) []byte) func(dst, stored []byte) ([]byte, error) {
	return func(dst, stored []byte) ([]byte, error) {
		value, err := read(stored)
		return spell(dst, value), err
	}
}

func appendSpacedHex(dst, data []byte) []byte {
	for i := range data {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, data[i:i+1])
	}
	return dst
}

// AppendJavaFloat appends a float of 32 or 64 bits as Java spells it: 1.0, 0.001, 1.0E7.
func AppendJavaFloat(dst []byte, f float64, bits int) []byte {
	size, format := math.Abs(f), byte('f')
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-3 || size >= 1e7):
		format = 'E'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(f, format, -1, bits), "E")
	if dst = append(dst, digits...); !strings.Contains(digits, ".") {
		dst = append(dst, ".0"...)
	}
	if scientific {
		power, _ := strconv.ParseInt(exponent, 10, 0) // strconv wrote it
		dst = strconv.AppendInt(append(dst, 'E'), power, 10)
	}
	return dst
}
