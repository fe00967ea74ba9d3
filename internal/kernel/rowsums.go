package kernel

import "math"

// Rows is rows of float64 or, if Val32 is not nil, of float32. With a Stride of 0
// every row is the same one.
type Rows struct {
	Val    []float64
	Val32  []float32
	Stride int // values from the start of one row to that of the next
}

// RowSums sets dst[i] to the Dot, or under Least the SumMin, of the first cols
// values of row i of x and of y, with those functions' bits. If y is float32, x is.
func RowSums(op Op, dst []float64, x, y *Rows, cols int) {
	if len(dst) == 0 || cols == 0 {
		clear(dst)
		return
	}
	xEnd, yEnd := (len(dst)-1)*x.Stride+cols, (len(dst)-1)*y.Stride+cols
	switch {
	case x.Val32 == nil && op == Times:
		rowDots64x64(dst, x.Val[:xEnd], y.Val[:yEnd], cols, x.Stride, y.Stride)
	case x.Val32 == nil:
		rowMins64x64(dst, x.Val[:xEnd], y.Val[:yEnd], cols, x.Stride, y.Stride)
	case y.Val32 == nil && op == Times:
		rowDots32x64(dst, x.Val32[:xEnd], y.Val[:yEnd], cols, x.Stride, y.Stride)
	case y.Val32 == nil:
		rowMins32x64(dst, x.Val32[:xEnd], y.Val[:yEnd], cols, x.Stride, y.Stride)
	case op == Times:
		rowDots32x32(dst, x.Val32[:xEnd], y.Val32[:yEnd], cols, x.Stride, y.Stride)
	default:
		rowMins32x32(dst, x.Val32[:xEnd], y.Val32[:yEnd], cols, x.Stride, y.Stride)
	}
}

// PairSums returns the Dot, or under Least the SumMin, of x with y, of x with itself
// and of y with itself. Under Least, a negative value makes xy NaN, and -0 may.
func PairSums(op Op, x, y []float64) (xy, xx, yy float64) {
	if op == Times {
		return pairDots(x, y[:len(x)])
	}
	return pairMins(x, y[:len(x)])
}

// float is a type of stored value.
type float interface{ float32 | float64 }

// rowSumsGo widens runs of a multiple of Lanes values, so that each term keeps its lane.
func rowSumsGo[X, Y float](op Op, dst []float64, x []X, y []Y, cols, xStride, yStride int) {
	var bufs [2][4 * Lanes]float64
	for i := range dst {
		var s [Lanes]float64
		for j := 0; j < cols; j += len(bufs[0]) {
			n := min(len(bufs[0]), cols-j)
			xRun := widened(bufs[0][:n], x[i*xStride+j:])
			yRun := widened(bufs[1][:n], y[i*yStride+j:])
			addTerms(op, &s, xRun, yRun)
		}
		dst[i] = (*Sums)(&s).Fold()
	}
}

// widened returns the first len(buf) values of x, in buf unless they are float64.
func widened[T float](buf []float64, x []T) []float64 {
	if wide, ok := any(x).([]float64); ok {
		return wide[:len(buf)]
	}
	for j, v := range x[:len(buf)] {
		buf[j] = float64(v)
	}
	return buf
}

func pairDotsGo(x, y []float64) (xy, xx, yy float64) {
	return dotGo(x, y), dotGo(x, x), dotGo(y, y)
}

func pairMinsGo(x, y []float64) (xy, xx, yy float64) {
	xy = sumMinGo(x, y)
	for j := range x {
		if x[j] < 0 || y[j] < 0 {
			xy = math.NaN()
		}
	}
	return xy, sumMinGo(x, x), sumMinGo(y, y)
}

// The dispatch code needs a portable version under each routine's own name.

func rowDots64x64Go(dst, x, y []float64, cols, xStride, yStride int) {
	rowSumsGo(Times, dst, x, y, cols, xStride, yStride)
}

func rowMins64x64Go(dst, x, y []float64, cols, xStride, yStride int) {
	rowSumsGo(Least, dst, x, y, cols, xStride, yStride)
}

func rowDots32x64Go(dst []float64, x []float32, y []float64, cols, xStride, yStride int) {
	rowSumsGo(Times, dst, x, y, cols, xStride, yStride)
}

func rowMins32x64Go(dst []float64, x []float32, y []float64, cols, xStride, yStride int) {
	rowSumsGo(Least, dst, x, y, cols, xStride, yStride)
}

func rowDots32x32Go(dst []float64, x, y []float32, cols, xStride, yStride int) {
	rowSumsGo(Times, dst, x, y, cols, xStride, yStride)
}

func rowMins32x32Go(dst []float64, x, y []float32, cols, xStride, yStride int) {
	rowSumsGo(Least, dst, x, y, cols, xStride, yStride)
}
