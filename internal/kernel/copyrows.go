package kernel

// CopyRows copies a rows × cols matrix between two strided layouts that do not
// overlap. On short rows it saves the cost of one call of copy for each.
func CopyRows(dst, src []float64, rows, cols, dstStride, srcStride int) {
	if rows > 0 && cols > 0 {
		_, _ = dst[(rows-1)*dstStride+cols-1], src[(rows-1)*srcStride+cols-1]
		copyRows(dst, src, rows, cols, dstStride, srcStride)
	}
}

func copyRowsGo(dst, src []float64, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}
