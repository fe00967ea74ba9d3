package kernel

import "unsafe"

// Prefetch starts to load the first 16 KiB of s into the cache.
func Prefetch[T any](s []T) {
	const most = 16 << 10 // more would push the start out of the first-level cache
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(s)))
	prefetch(unsafe.Slice(start, min(most, len(s)*int(unsafe.Sizeof(s[0])))))
}

func prefetchGo([]byte) {}
