package codec

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"
)

// printer appends the text of the value at p.
type printer func(dst []byte, p unsafe.Pointer) []byte

// Text returns a function that appends a T as people read it. Strings and bytes
// are themselves, and a type with MarshalText or String uses that. A struct is
// its fields with separator between them. Anything else is JSON.
// It returns nil for a struct with no fields, which stands for nothing.
//
// The function is not safe for concurrent use. Text panics with an *Error if
// the text would leave out part of a T, and the function if a value has no text.
func Text[T any](separator string) func(dst []byte, value T) []byte {
	t := reflect.TypeFor[T]()
	write := printerFor(t, separator)
	if write == nil {
		return nil
	}
	in := new(T)
	return func(dst []byte, value T) []byte {
		*in = value
		return write(dst, unsafe.Pointer(in))
	}
}

var (
	textMarshaler = reflect.TypeFor[encoding.TextMarshaler]()
	stringer      = reflect.TypeFor[fmt.Stringer]()
)

func printerFor(t reflect.Type, separator string) printer {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return printTime
	case t.Kind() == reflect.Pointer && (OwnsMethods(t.Elem(), textMarshaler) || OwnsMethods(t.Elem(), stringer)):
		return pointerPrinter(printerFor(t.Elem(), separator))
	case OwnsMethods(t, textMarshaler):
		return printWith(t, func(v any) ([]byte, error) { return v.(encoding.TextMarshaler).MarshalText() })
	case OwnsMethods(t, stringer):
		return printWith(t, func(v any) ([]byte, error) { return []byte(v.(fmt.Stringer).String()), nil })
	case t.Kind() == reflect.String, t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return func(dst []byte, p unsafe.Pointer) []byte { return append(dst, *(*string)(p)...) }
	}
	switch t.Kind() {
	case reflect.Bool:
		return func(dst []byte, p unsafe.Pointer) []byte { return strconv.AppendBool(dst, *(*bool)(p)) }
	case reflect.Int:
		return printInt[int]
	case reflect.Int8:
		return printInt[int8]
	case reflect.Int16:
		return printInt[int16]
	case reflect.Int32:
		return printInt[int32]
	case reflect.Int64:
		return printInt[int64]
	case reflect.Uint:
		return printUint[uint]
	case reflect.Uint8:
		return printUint[uint8]
	case reflect.Uint16:
		return printUint[uint16]
	case reflect.Uint32:
		return printUint[uint32]
	case reflect.Uint64:
		return printUint[uint64]
	case reflect.Float32:
		return printFloat[float32]
	case reflect.Float64:
		return printFloat[float64]
	case reflect.Complex64, reflect.Complex128:
		return func(dst []byte, p unsafe.Pointer) []byte { return fmt.Append(dst, reflect.NewAt(t, p).Elem()) }
	case reflect.Struct:
		return structPrinter(t, separator)
	default:
		if field := HiddenFromJSON(t); field != "" {
			fail("a %v is written as JSON, which would leave out %s: export it, or tag it `json:\"-\"`", t, field)
		}
		return printWith(t, json.Marshal)
	}
}

// HiddenFromJSON names an unexported field within t, if there is one that JSON would drop unasked.
func HiddenFromJSON(t reflect.Type) string { return hiddenFromJSON(t, map[reflect.Type]bool{}) }

func hiddenFromJSON(t reflect.Type, seen map[reflect.Type]bool) string {
	if pointer := reflect.PointerTo(t); seen[t] || pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(textMarshaler) {
		return ""
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return hiddenFromJSON(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("json") == "-" || field.Name == "_" {
				continue
			}
			if !field.IsExported() && !field.Anonymous {
				return fmt.Sprintf("field %s of %v", field.Name, t)
			}
			if hidden := hiddenFromJSON(field.Type, seen); hidden != "" {
				return hidden
			}
		}
	}
	return ""
}

func pointerPrinter(write printer) printer {
	return func(dst []byte, p unsafe.Pointer) []byte {
		if target := *(*unsafe.Pointer)(p); target != nil {
			return write(dst, target)
		}
		return append(dst, "null"...)
	}
}

func printWith(t reflect.Type, marshal func(any) ([]byte, error)) printer {
	return func(dst []byte, p unsafe.Pointer) []byte {
		text, err := marshal(reflect.NewAt(t, p).Interface())
		if err != nil {
			fail("writing a %v as text: %w", t, err)
		}
		return append(dst, text...)
	}
}

// printTime is MarshalText with no allocation.
func printTime(dst []byte, p unsafe.Pointer) []byte {
	dst, err := (*time.Time)(p).AppendText(dst)
	if err != nil {
		fail("writing a time.Time as text: %w", err)
	}
	return dst
}

func printInt[N int | int8 | int16 | int32 | int64](dst []byte, p unsafe.Pointer) []byte {
	return strconv.AppendInt(dst, int64(*(*N)(p)), 10)
}

func printUint[N uint | uint8 | uint16 | uint32 | uint64](dst []byte, p unsafe.Pointer) []byte {
	return strconv.AppendUint(dst, uint64(*(*N)(p)), 10)
}

func printFloat[F float32 | float64](dst []byte, p unsafe.Pointer) []byte {
	return AppendFloat(dst, *(*F)(p))
}

// AppendFloat writes the fewest digits that read back exactly, with an exponent only at the extremes.
func AppendFloat[F float32 | float64](dst []byte, value F) []byte {
	f, format := float64(value), byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 8*int(unsafe.Sizeof(F(0))))
}

func structPrinter(t reflect.Type, separator string) printer {
	var printers []printer
	var offsets []uintptr
	for field := range t.Fields() {
		if field.Name == "_" {
			continue
		}
		if write := printerFor(field.Type, separator); write != nil {
			printers, offsets = append(printers, write), append(offsets, field.Offset)
		}
	}
	if printers == nil {
		return nil
	}
	return func(dst []byte, p unsafe.Pointer) []byte {
		for i, write := range printers {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = write(dst, unsafe.Add(p, offsets[i]))
		}
		return dst
	}
}
