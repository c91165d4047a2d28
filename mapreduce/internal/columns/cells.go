package columns

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/bobbin/bobbin/mapreduce/internal/codec"
)

type arena = *codec.StringArena

// cell reads and writes the value at p.
type cell struct {
	parse func(p unsafe.Pointer, text []byte, strings arena) error
	print func(dst []byte, p unsafe.Pointer) ([]byte, error)
}

type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

var cellsByKind = map[reflect.Kind]cell{
	reflect.Int: intCell[int](), reflect.Int8: intCell[int8](), reflect.Int16: intCell[int16](),
	reflect.Int32: intCell[int32](), reflect.Int64: intCell[int64](),
	reflect.Uint: uintCell[uint](), reflect.Uint8: uintCell[uint8](), reflect.Uint16: uintCell[uint16](),
	reflect.Uint32: uintCell[uint32](), reflect.Uint64: uintCell[uint64](),
	reflect.Float32: floatCell[float32](), reflect.Float64: floatCell[float64](),
	reflect.Bool: trimmed(parseBool, strconv.AppendBool),
	reflect.String: {
		func(p unsafe.Pointer, text []byte, strings arena) error {
			*(*string)(p) = strings.Copy(text)
			return nil
		},
		printBytes,
	},
}

func cellOf(t reflect.Type, layout string) (cell, bool) {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return timeCell(layout), true
	case t == reflect.TypeFor[time.Duration]():
		return trimmed(time.ParseDuration, func(dst []byte, d time.Duration) []byte { return append(dst, d.String()...) }), true
	case codec.OwnsMethods(t, reflect.TypeFor[textual]()):
		return textualCell(t), true
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		target, ok := cellOf(t.Elem(), layout)
		return pointerCell(t.Elem(), target), ok
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return cell{func(p unsafe.Pointer, text []byte, _ arena) error {
			*(*[]byte)(p) = text
			return nil
		}, printBytes}, true
	}
	c, ok := cellsByKind[t.Kind()]
	return c, ok
}

// printBytes serves a []byte too, which starts as a string does.
func printBytes(dst []byte, p unsafe.Pointer) ([]byte, error) {
	return append(dst, *(*string)(p)...), nil
}

var errEmpty = errors.New("for a cell that may be empty, make the field a pointer")

// trimmed is the cell of a type around whose text spaces do not count. Parse must not keep the text.
func trimmed[T any](parse func(string) (T, error), spell func([]byte, T) []byte) cell {
	return cell{
		func(p unsafe.Pointer, text []byte, _ arena) (err error) {
			if text = bytes.TrimSpace(text); len(text) == 0 {
				return errEmpty
			}
			*(*T)(p), err = parse(unsafe.String(&text[0], len(text)))
			return err
		},
		func(dst []byte, p unsafe.Pointer) ([]byte, error) { return spell(dst, *(*T)(p)), nil },
	}
}

// decimal reads the common spelling of a number, as digits / 10^scale. A scale of -1 means no point.
func decimal(text []byte) (digits int64, scale int, ok bool) {
	// Any 15 digits are exact as a float64.
	if len(text) == 0 || len(text) > 15 {
		return 0, 0, false
	}
	scale = -1
	for i, c := range text {
		if d := c - '0'; d <= 9 {
			digits = digits*10 + int64(d)
		} else if c == '.' && scale < 0 && i > 0 {
			scale = len(text) - i - 1
		} else {
			return 0, 0, false
		}
	}
	return digits, scale, true
}

// withDigits gives the cell of a whole number a short way for plain digits.
func withDigits[N ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](c cell) cell {
	return cell{func(p unsafe.Pointer, text []byte, _ arena) error {
		if n, scale, ok := decimal(text); ok && scale < 0 && int64(N(n)) == n {
			*(*N)(p) = N(n)
			return nil
		}
		return c.parse(p, text, nil)
	}, c.print}
}

func intCell[N int | int8 | int16 | int32 | int64]() cell {
	return withDigits[N](trimmed(func(text string) (N, error) {
		n, err := strconv.ParseInt(withoutZeroFraction(text), 10, bitsOf[N]())
		return N(n), numberError[N](err, "a whole number such as -1234")
	}, func(dst []byte, n N) []byte { return strconv.AppendInt(dst, int64(n), 10) }))
}

func uintCell[N uint | uint8 | uint16 | uint32 | uint64]() cell {
	return withDigits[N](trimmed(func(text string) (N, error) {
		n, err := strconv.ParseUint(withoutZeroFraction(text), 10, bitsOf[N]())
		return N(n), numberError[N](err, "a whole number such as 1234")
	}, func(dst []byte, n N) []byte { return strconv.AppendUint(dst, uint64(n), 10) }))
}

// withoutZeroFraction takes 12.0 and 12.00, as data frames and spreadsheets write them. 12.000 might be thousands.
func withoutZeroFraction(text string) string {
	if whole, fraction, _ := strings.Cut(text, "."); fraction == "0" || fraction == "00" {
		return whole
	}
	return text
}

func floatCell[F float32 | float64]() cell {
	c := trimmed(func(text string) (F, error) {
		f, err := strconv.ParseFloat(text, bitsOf[F]())
		return F(f), numberError[F](err, "a number such as -1234.5")
	}, codec.AppendFloat[F])
	if bitsOf[F]() == 32 { // the short way would round twice
		return c
	}
	return cell{func(p unsafe.Pointer, text []byte, _ arena) error {
		if n, scale, ok := decimal(text); ok {
			*(*float64)(p) = float64(n) / math.Pow10(max(scale, 0))
			return nil
		}
		return c.parse(p, text, nil)
	}, c.print}
}

func bitsOf[N any]() int { return 8 * int(unsafe.Sizeof(*new(N))) }

func numberError[N any](err error, want string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("it is out of range for %T", *new(N))
	}
	return errors.New("want " + want)
}

func parseBool(text string) (bool, error) {
	for i, word := range [...]string{"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y"} {
		if strings.EqualFold(text, word) {
			return i%2 == 1, nil
		}
	}
	return false, errors.New("want true or false")
}

func textualCell(t reflect.Type) cell {
	return cell{
		func(p unsafe.Pointer, text []byte, _ arena) error {
			value := reflect.NewAt(t, p)
			value.Elem().SetZero()
			return value.Interface().(textual).UnmarshalText(text)
		},
		func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			text, err := reflect.NewAt(t, p).Interface().(textual).MarshalText()
			return append(dst, text...), err
		},
	}
}

// pointerCell has an empty cell stand for nil.
func pointerCell(t reflect.Type, target cell) cell {
	return cell{
		func(p unsafe.Pointer, text []byte, strings arena) error {
			if *(*unsafe.Pointer)(p) = nil; len(bytes.TrimSpace(text)) == 0 {
				return nil
			}
			*(*unsafe.Pointer)(p) = reflect.New(t).UnsafePointer()
			return target.parse(*(*unsafe.Pointer)(p), text, strings)
		},
		func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			if p = *(*unsafe.Pointer)(p); p == nil {
				return dst, nil
			}
			return target.print(dst, p)
		},
	}
}
