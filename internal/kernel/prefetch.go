package kernel

import "unsafe"

// Prefetch starts to load the first 16 KiB of s into the cache.
func Prefetch[T int | int16 | uint32 | float32 | float64](s []T) {
	var zero T
	prefetch(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), min(16<<10, len(s)*int(unsafe.Sizeof(zero)))))
}

func prefetchGo([]byte) {}
