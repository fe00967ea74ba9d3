package kernel

import "unsafe"

// Prefetch starts to load the first 4 KiB of s into the cache.
func Prefetch[T int | float32 | float64](s []T) {
	var zero T
	prefetch(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), min(4096, len(s)*int(unsafe.Sizeof(zero)))))
}

func prefetchGo([]byte) {}
