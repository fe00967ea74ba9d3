package kernel

// A transpose works on bands of bandRows rows and at most bandCols columns, so that
// both sides use whole cache lines while they are in the cache.
const bandRows, bandCols = 8, 128

// Transpose copies the transpose of a rows × cols matrix to dst, which does not
// overlap it.
func Transpose(dst, src []float64, rows, cols, dstStride, srcStride int) {
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = dst[(cols-1)*dstStride+rows-1], src[(rows-1)*srcStride+cols-1]
	// The assembly takes whole bands, two columns at a time.
	wholeRows := rows &^ (bandRows - 1)
	wholeCols := cols &^ 1
	for j := 0; j < wholeCols; j += bandCols {
		width := min(bandCols, wholeCols-j)
		for i := 0; i < wholeRows; i += bandRows {
			transposeBand(dst[j*dstStride+i:], src[i*srcStride+j:], width, dstStride, srcStride)
		}
		if wholeRows < rows {
			to, from := dst[j*dstStride+wholeRows:], src[wholeRows*srcStride+j:]
			TransposeAny(to, from, rows-wholeRows, width, dstStride, srcStride)
		}
	}
	// An odd last column.
	if wholeCols < cols {
		for i := range rows {
			dst[wholeCols*dstStride+i] = src[i*srcStride+wholeCols]
		}
	}
}

// TransposeAny is Transpose for either precision, without vector code.
func TransposeAny[T float32 | float64](dst, src []T, rows, cols, dstStride, srcStride int) {
	for j0 := 0; j0 < cols; j0 += bandCols {
		for i0 := 0; i0 < rows; i0 += bandRows {
			for i := i0; i < min(rows, i0+bandRows); i++ {
				out := dst[j0*dstStride+i:]
				for j, v := range src[i*srcStride+j0 : i*srcStride+min(cols, j0+bandCols)] {
					out[j*dstStride] = v
				}
			}
		}
	}
}

func transposeBandGo(dst, src []float64, cols, dstStride, srcStride int) {
	TransposeAny(dst, src, bandRows, cols, dstStride, srcStride)
}
