package memory

import "unsafe"

// hugePage is the size of a huge page on amd64, and on arm64 with 4 KiB pages.
const hugePage = 2 << 20

// Number is a type of which large buffers are made.
type Number interface {
	byte | int16 | int32 | uint32 | int | int64 | uint64 | float32 | float64
}

// Make is make for a large buffer that is about to be filled. On Linux it backs the buffer
// with huge pages at once: filling it is several times as fast (BenchmarkMake), and scattered
// reads miss the TLB far less. So spare room in it takes real memory.
func Make[T any](n int) []T {
	s := make([]T, n)
	var element T
	if size := n * int(unsafe.Sizeof(element)); size >= hugePage {
		useHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

// Clone is slices.Clone into a buffer from Make, with no spare room.
func Clone[T Number](values []T) []T { return append(Make[T](len(values))[:0], values...) }

// Bytes returns the memory of values, not a copy, in the processor's byte order.
func Bytes[T Number | int8 | uint16](values []T) []byte {
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return unsafe.Slice(start, len(values)*int(unsafe.Sizeof(T(0))))
}
