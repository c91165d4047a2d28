package codec

import (
	"bytes"
	"unsafe"
)

// Bytes that come last are stored as they are. Others follow their length,
// unless they are ordered: then a zero byte is followed by escapedZero, and a
// zero and endMark end them.
const (
	escapedZero = 0xff
	endMark     = 0x01
)

// framing is one of those three ways to store bytes.
type framing struct {
	append func(dst, b []byte) []byte
	read   func(src []byte) (b, rest []byte)
}

func (b builder) framing(use Use) framing {
	switch {
	case use.Last:
		return framing{
			append: func(dst, b []byte) []byte { return append(dst, b...) },
			read:   func(src []byte) ([]byte, []byte) { return src, nil },
		}
	case use.Ordered:
		var scratch []byte
		return framing{append: appendEscaped, read: func(src []byte) ([]byte, []byte) {
			end := bytes.IndexByte(src, 0)
			if src[end+1] == endMark {
				return src[:end:end], src[end+2:]
			}
			scratch, src = unescape(b.reuse(scratch), src)
			return scratch, src
		}}
	default:
		return framing{
			append: func(dst, b []byte) []byte { return append(appendUint(dst, uint64(len(b))), b...) },
			read: func(src []byte) ([]byte, []byte) {
				n, src := readInt(src)
				return src[:n:n], src[n:]
			},
		}
	}
}

func appendEscaped(dst, b []byte) []byte {
	for {
		zero := bytes.IndexByte(b, 0)
		if zero < 0 {
			return append(append(dst, b...), 0, endMark)
		}
		dst, b = append(append(dst, b[:zero+1]...), escapedZero), b[zero+1:]
	}
}

func unescape(dst, src []byte) (plain, rest []byte) {
	for {
		zero := bytes.IndexByte(src, 0)
		if src[zero+1] == endMark {
			return append(dst, src[:zero]...), src[zero+2:]
		}
		dst, src = append(dst, src[:zero+1]...), src[zero+2:]
	}
}

func (b builder) bytesCoder(use Use) coder {
	f := b.framing(use)
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return f.append(dst, *(*[]byte)(p)) },
		read: func(src []byte, p unsafe.Pointer) (rest []byte) {
			*(*[]byte)(p), rest = f.read(src)
			return rest
		},
		raw: use.Last,
	}
}

func (b builder) stringCoder(use Use) coder {
	f := b.framing(use)
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return f.append(dst, Bytes((*string)(p))) },
		read: func(src []byte, p unsafe.Pointer) []byte {
			text, rest := f.read(src)
			*(*string)(p) = b.strings.Copy(text)
			return rest
		},
		raw: use.Last,
	}
}

// StringArena makes strings out of shared chunks, at one allocation for many.
// A chunk is small, since one kept string keeps all of it. It is for one goroutine.
type StringArena struct{ chunk []byte }

const arenaChunk = 1 << 10

// Copy returns text as a string.
func (a *StringArena) Copy(text []byte) string {
	if len(text) == 0 || len(text) > arenaChunk/4 {
		return string(text)
	}
	if len(text) > cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]byte, 0, arenaChunk)
	}
	a.chunk = append(a.chunk, text...)
	return unsafe.String(&a.chunk[len(a.chunk)-len(text)], len(text))
}

func fixedBytes(size int) coder {
	return coder{
		append: func(dst []byte, p unsafe.Pointer) []byte { return append(dst, unsafe.Slice((*byte)(p), size)...) },
		read: func(src []byte, p unsafe.Pointer) []byte {
			return src[copy(unsafe.Slice((*byte)(p), size), src[:size]):]
		},
	}
}
