package memory

import (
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

// Clone is slices.Clone with Make's hint, and no spare room.
func Clone[T Number](values []T) []T { return append(Make[T](len(values))[:0], values...) }

// Bytes returns the memory of values.
func Bytes[T Number | int8 | uint16](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
