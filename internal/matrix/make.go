package matrix

import (
	"strings"
	"unsafe"
)

// hugePage is the size from which a buffer asks for huge pages.
const hugePage = 2 << 20

// Number is a type of which large buffers are made.
type Number interface {
	byte | int16 | int32 | uint32 | int | int64 | uint64 | float32 | float64
}

// Make is make for a large buffer that is about to be filled. On Linux it asks
// for transparent huge pages, as NumPy does: filling takes several times fewer
// faults, and scattered reads miss the TLB far less.
func Make[T any](n int) []T {
	s := make([]T, n)
	if n > 0 && n*int(unsafe.Sizeof(s[0])) >= hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), n*int(unsafe.Sizeof(s[0]))))
	}
	return s
}

// Unset is Make for a buffer whose every element the caller sets. It spares the
// clearing, which runs on one core and costs as much as a copy.
func Unset[T Number](n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	if size <= 32<<10 { // larger blocks start on a page
		return poisoned(make([]T, n))
	}
	var block strings.Builder // the only uncleared memory that the standard library offers
	block.Grow(size)
	block.WriteByte(0)
	s := unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(block.String()))), n)
	if size >= hugePage {
		adviseHuge(Bytes(s))
	}
	return poisoned(s)
}

// Clone is slices.Clone with Make's hint, and no spare room.
func Clone[T Number](values []T) []T { return append(Unset[T](len(values))[:0], values...) }

// poisoned fills s with NaN or -1 under the race detector, so that tests show an
// element that was never set.
func poisoned[T Number](s []T) []T {
	if raw := Bytes(s); poison && len(raw) > 0 {
		raw[0] = 0xff
		for done := 1; done < len(raw); done *= 2 {
			copy(raw[done:], raw[:done])
		}
	}
	return s
}

// Bytes returns the memory of values.
func Bytes[T Number | int8 | uint16](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
