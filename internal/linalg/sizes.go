package linalg

// Aligned returns n values of *buf that start on a cache line. The contents are
// unspecified.
func Aligned(buf *[]float64, n int) []float64 { return aligned(buf, n) }

// Padded rounds a number of columns up to what the kernels read.
func Padded(cols int) int { return padded(cols) }

// CeilDiv returns n/unit, rounded up.
func CeilDiv(n, unit int) int { return ceilDiv(n, unit) }
