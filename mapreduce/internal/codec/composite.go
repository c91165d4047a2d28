package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// part is a coder for what lies at an offset within a value.
type part struct {
	coder
	offset uintptr
}

func sequence(parts []part) coder {
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			for i := range parts {
				dst = parts[i].append(dst, unsafe.Add(p, parts[i].offset))
			}
			return dst
		},
		read: func(src []byte, p unsafe.Pointer) []byte {
			for i := range parts {
				src = parts[i].read(src, unsafe.Add(p, parts[i].offset))
			}
			return src
		},
	}
}

func (b builder) structCoder(t reflect.Type, use Use) (coder, error) {
	var parts []part
	for i := range t.NumField() {
		field, fieldUse := t.Field(i), use
		if field.Name == "_" {
			continue
		}
		fieldUse.Last = use.Last && i == t.NumField()-1
		switch tag := field.Tag.Get("mr"); tag {
		case "":
		case "desc":
			fieldUse.Descending = use.Ordered
		default:
			return coder{}, fmt.Errorf(`field %s: the tag mr:%q is unknown; there is only mr:"desc"`, field.Name, tag)
		}
		c, err := b.build(field.Type, fieldUse)
		if err != nil {
			return coder{}, fmt.Errorf("field %s: %w", field.Name, err)
		}
		parts = append(parts, part{c, field.Offset})
	}
	return sequence(parts), nil
}

func (b builder) arrayCoder(t reflect.Type, use Use) (coder, error) {
	if isByte(t.Elem()) {
		return fixedBytes(t.Len()), nil
	}
	element, err := b.build(t.Elem(), use)
	parts := make([]part, t.Len())
	for i := range parts {
		parts[i] = part{element, uintptr(i) * t.Elem().Size()}
	}
	return sequence(parts), err
}

// appendCount stores the length of a slice or map, with -1 for nil.
func appendCount(dst []byte, n int, isNil bool) []byte {
	if isNil {
		n = -1
	}
	return appendInt(dst, int64(n))
}

// readCount reads what appendCount wrote, before items of at least itemSize
// bytes each. A corrupt count must fail here, before memory is set aside for it.
func readCount(src []byte, itemSize int) (int, []byte) {
	n, rest := readInt(src)
	if n < -1 || itemSize > 0 && n > int64(len(rest)/itemSize) {
		fail("a count of %d does not fit the %d bytes that follow it", n, len(rest))
	}
	if itemSize == 0 && n > maxEmptyItems {
		fail("a count of %d is past the limit of %d for items that hold nothing", n, maxEmptyItems)
	}
	return int(n), rest
}

// maxEmptyItems bounds a count that no bytes vouch for, such as that of a []struct{}.
const maxEmptyItems = 1 << 20

// leastSize is a lower bound on the size of a type's encoding within a slice or map.
func leastSize(t reflect.Type) (size int) {
	switch {
	case isTime(t) || MarshalsItself(t):
	case t.Kind() == reflect.Array:
		return t.Len() * leastSize(t.Elem())
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if field.Name != "_" {
				size += leastSize(field.Type)
			}
		}
		return size
	}
	return 1
}

// sliceCoder stores a count and the elements. An ordered slice has instead a 1
// before each element and a 0 at its end, so that its length counts last.
func (b builder) sliceCoder(t reflect.Type, use Use) (coder, error) {
	element, err := b.build(t.Elem(), use)
	size, least := t.Elem().Size(), leastSize(t.Elem())
	at := func(slice unsafe.Pointer, i int) unsafe.Pointer {
		return unsafe.Add(*(*unsafe.Pointer)(slice), uintptr(i)*size)
	}
	length := func(slice unsafe.Pointer) int { return len(*(*[]struct{})(slice)) }
	if use.Ordered {
		return coder{
			append: func(dst []byte, p unsafe.Pointer) []byte {
				for i := range length(p) {
					dst = element.append(append(dst, 1), at(p, i))
				}
				return append(dst, 0)
			},
			read: func(src []byte, p unsafe.Pointer) []byte {
				slice := reflect.NewAt(t, p).Elem()
				slice.SetZero()
				for i := 0; src[0] == 1; i++ {
					if i == slice.Cap() {
						slice.Grow(4) // most keys are short, and this spares them two allocations
					}
					slice.SetLen(i + 1)
					src = element.read(src[1:], at(p, i))
				}
				return src[1:]
			},
		}, err
	}
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			if least == 0 && length(p) > maxEmptyItems {
				fail("a %v of %d items is past the limit of %d for items that hold nothing", t, length(p), maxEmptyItems)
			}
			dst = appendCount(dst, length(p), *(*unsafe.Pointer)(p) == nil)
			for i := range length(p) {
				dst = element.append(dst, at(p, i))
			}
			return dst
		},
		read: func(src []byte, p unsafe.Pointer) []byte {
			n, src := readCount(src, least)
			slice := reflect.NewAt(t, p).Elem()
			slice.SetZero()
			if n >= 0 {
				slice.Grow(max(n, 1))
				slice.SetLen(n)
			}
			for i := 0; i < n && least > 0; i++ {
				src = element.read(src, at(p, i))
			}
			return src
		},
	}, err
}

// pointerCoder stores 0 for nil, or 1 and what is pointed to.
func (b builder) pointerCoder(t reflect.Type, use Use) (coder, error) {
	element, err := b.build(t.Elem(), use)
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			if target := *(*unsafe.Pointer)(p); target != nil {
				return element.append(append(dst, 1), target)
			}
			return append(dst, 0)
		},
		read: func(src []byte, p unsafe.Pointer) []byte {
			if src[0] == 0 {
				*(*unsafe.Pointer)(p) = nil
				return src[1:]
			}
			target := reflect.New(t.Elem()).UnsafePointer()
			*(*unsafe.Pointer)(p) = target
			return element.read(src[1:], target)
		},
	}, err
}

// mapCoder stores a count and the entries. It sorts them, so that a rerun of
// a map task writes the same bytes and its reducers need not rerun.
func (b builder) mapCoder(t reflect.Type, use Use) (coder, error) {
	key, err := b.build(t.Key(), use)
	if err != nil {
		return coder{}, err
	}
	value, err := b.build(t.Elem(), use)
	least := leastSize(t.Key()) + leastSize(t.Elem())
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			m, k, v := reflect.NewAt(t, p).Elem(), reflect.New(t.Key()), reflect.New(t.Elem())
			var encoded []byte
			entries := make([][]byte, 0, m.Len())
			for it := m.MapRange(); it.Next(); {
				k.Elem().SetIterKey(it)
				v.Elem().SetIterValue(it)
				start := len(encoded)
				encoded = value.append(key.append(encoded, k.UnsafePointer()), v.UnsafePointer())
				entries = append(entries, encoded[start:])
			}
			slices.SortFunc(entries, bytes.Compare)
			dst = appendCount(dst, m.Len(), m.IsNil())
			for _, entry := range entries {
				dst = append(dst, entry...)
			}
			return dst
		},
		read: func(src []byte, p unsafe.Pointer) []byte {
			n, src := readCount(src, least)
			if least == 0 && n > 1 {
				fail("a %v cannot have %d entries", t, n)
			}
			m, k, v := reflect.NewAt(t, p).Elem(), reflect.New(t.Key()), reflect.New(t.Elem())
			m.SetZero()
			if n >= 0 {
				m.Set(reflect.MakeMapWithSize(t, n))
			}
			for range n {
				src = value.read(key.read(src, k.UnsafePointer()), v.UnsafePointer())
				m.SetMapIndex(k.Elem(), v.Elem())
			}
			return src
		},
	}, err
}
