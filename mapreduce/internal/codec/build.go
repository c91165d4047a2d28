package codec

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// coder encodes the value at p, and decodes into it, overwriting all of it.
type coder struct {
	append func(dst []byte, p unsafe.Pointer) []byte
	read   func(src []byte, p unsafe.Pointer) (rest []byte)
	raw    bool
}

// maxDepth bounds the nesting of a recursive type's values, and so catches cycles.
const maxDepth = 10_000

// builder makes the coders of one Codec.
type builder struct {
	building map[usedType]*coder // the types being built, for those that contain themselves
	strings  *StringArena
	// repeated is set inside slices, arrays, maps and pointers, where one coder
	// may decode several values that must all stay valid.
	repeated bool
}

type usedType struct {
	reflect.Type
	Use
	repeated bool
}

func newBuilder() builder { return builder{building: map[usedType]*coder{}, strings: new(StringArena)} }

func (b builder) build(t reflect.Type, use Use) (coder, error) {
	if use.Descending {
		use.Descending, use.Last = false, false
		c, err := b.build(t, use)
		return b.inverted(c), err
	}
	used := usedType{t, use, b.repeated}
	if outer := b.building[used]; outer != nil {
		return recursive(t, outer), nil
	}
	c := new(coder)
	b.building[used] = c
	defer delete(b.building, used)
	var err error
	*c, err = b.byKind(t, use)
	return *c, err
}

func (b builder) byKind(t reflect.Type, use Use) (coder, error) {
	if isTime(t) {
		return timeCoder(use), nil
	}
	if MarshalsItself(t) {
		return b.marshalerCoder(t, use), nil
	}
	if c, ok := numberCoder(t.Kind(), use); ok {
		return c, nil
	}
	switch t.Kind() {
	case reflect.String:
		return b.stringCoder(use), nil
	case reflect.Struct:
		if use.Ordered && t.PkgPath() == "math/big" {
			return coder{}, fmt.Errorf("%v does not sort by value: give the job a codec", t)
		}
		return b.structCoder(t, use)
	}
	if t.Kind() == reflect.Slice && isByte(t.Elem()) {
		return b.bytesCoder(use), nil
	}
	b.repeated, use.Last = true, false
	switch t.Kind() {
	case reflect.Array:
		return b.arrayCoder(t, use)
	case reflect.Slice:
		return b.sliceCoder(t, use)
	case reflect.Pointer:
		return b.pointerCoder(t, use)
	case reflect.Map:
		if use.Ordered {
			return coder{}, fmt.Errorf("%v has no order, so it cannot be sorted by", t)
		}
		return b.mapCoder(t, use)
	default:
		return coder{}, fmt.Errorf("%v cannot be encoded: use a concrete type, or give the job a codec", t)
	}
}

func isTime(t reflect.Type) bool { return t.ConvertibleTo(reflect.TypeFor[time.Time]()) }

func isByte(t reflect.Type) bool { return t.Kind() == reflect.Uint8 && !MarshalsItself(t) }

// recursive calls a coder that is not yet complete.
func recursive(t reflect.Type, c *coder) coder {
	depth := 0
	deeper := func(step func([]byte, unsafe.Pointer) []byte, b []byte, p unsafe.Pointer) []byte {
		if depth == maxDepth {
			fail("a %v is nested more than %d deep, or contains itself", t, maxDepth)
		}
		depth++
		defer func() { depth-- }() // a reader may go on after a corrupt value
		return step(b, p)
	}
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return deeper(c.append, dst, p) },
		read:   func(src []byte, p unsafe.Pointer) []byte { return deeper(c.read, src, p) },
	}
}

// inverted reverses a coder's order by flipping every bit.
func (b builder) inverted(c coder) coder {
	var scratch []byte
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			start := len(dst)
			dst = c.append(dst, p)
			invert(dst[start:])
			return dst
		},
		read: func(src []byte, p unsafe.Pointer) []byte {
			plain := append(b.reuse(scratch), src...)
			scratch = plain
			invert(plain)
			return src[len(src)-len(c.read(plain, p)):]
		},
	}
}

// reuse returns scratch emptied, where the last value decoded into it is no longer needed.
func (b builder) reuse(scratch []byte) []byte {
	if b.repeated {
		return nil
	}
	return scratch[:0]
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}
