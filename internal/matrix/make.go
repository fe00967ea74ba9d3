package matrix

import "unsafe"

// hugePage is the size from which Make asks for huge pages.
const hugePage = 2 << 20

// Make is make for a large buffer that is about to be filled. On Linux it asks
// for transparent huge pages, as NumPy does: filling takes several times fewer
// faults, and scattered reads miss the TLB far less.
func Make[T byte | int16 | int32 | uint32 | int | int64 | uint64 | float32 | float64](n int) []T {
	s := make([]T, n)
	var zero T
	if size := n * int(unsafe.Sizeof(zero)); size >= hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}
