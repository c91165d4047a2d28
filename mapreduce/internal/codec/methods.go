package codec

import (
	"encoding"
	"reflect"
	"unsafe"
)

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// MarshalsItself reports whether a type is encoded by its own MarshalBinary.
func MarshalsItself(t reflect.Type) bool {
	return OwnsMethods(t, reflect.TypeFor[marshaler]())
}

// OwnsMethods reports whether a *t has an interface's methods. It is false for a struct
// that embeds such a type beside other fields: the promoted methods would drop those.
func OwnsMethods(t, methods reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for field := range t.Fields() {
			if field.Anonymous && (field.Type.Implements(methods) || reflect.PointerTo(field.Type).Implements(methods)) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(methods)
}

func (b builder) marshalerCoder(t reflect.Type, use Use) coder {
	f := b.framing(use)
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			encoded, err := reflect.NewAt(t, p).Interface().(marshaler).MarshalBinary()
			if err != nil {
				fail("encoding a %v: %w", t, err)
			}
			return f.append(dst, encoded)
		},
		read: func(src []byte, p unsafe.Pointer) []byte {
			encoded, rest := f.read(src)
			value := reflect.NewAt(t, p)
			value.Elem().SetZero()
			if err := value.Interface().(marshaler).UnmarshalBinary(encoded); err != nil {
				fail("decoding a %v: %w", t, err)
			}
			return rest
		},
	}
}
