package kernel

import (
	"math"
	"unsafe"
)

// Centred is what CentreRows is told of a row, and what it finds.
type Centred struct {
	Factor           float64
	Squares, Largest float64 // of the result's values: Σv² and the greatest |v|
	_                float64
}

// CentreRows sets each contiguous row of dst to its Factor times a row of x, less origin.
// It may overwrite the Lanes values after the last.
func CentreRows(dst []float64, x *Rows, origin []float64, rows []Centred) {
	cols := len(origin)
	if len(rows) == 0 || cols == 0 {
		return
	}
	dst, end := dst[:len(rows)*cols+Lanes], (len(rows)-1)*x.Stride+cols
	if notes := unsafe.Slice((*[4]float64)(unsafe.Pointer(&rows[0])), len(rows)); x.Val32 != nil {
		centreRows32(dst, x.Val32[:end], origin, notes, cols, x.Stride)
	} else {
		centreRows64(dst, x.Val[:end], origin, notes, cols, x.Stride)
	}
}

func centreRows64Go(dst, x, origin []float64, rows [][4]float64, cols, stride int) {
	centreRowsGo(dst, x, origin[:cols], rows, stride)
}

func centreRows32Go(dst []float64, x []float32, origin []float64, rows [][4]float64, cols, stride int) {
	centreRowsGo(dst, x, origin[:cols], rows, stride)
}

func centreRowsGo[T float](dst []float64, x []T, origin []float64, rows [][4]float64, stride int) {
	for i := range rows {
		out, factor := dst[i*len(origin):][:len(origin)], rows[i][0]
		for j, v := range x[i*stride:][:len(origin)] {
			out[j] = float64(factor*float64(v)) - origin[j]
		}
		rows[i][1], rows[i][2] = Dot(out, out), MaxAbs(out)
	}
}

// Quantized is what QuantizeRows is told of a row, and what it finds.
type Quantized struct {
	Factor                float64
	Squares, Above, Below float64 // of the errors e = Factor·x − c: Σe², Σmax(e, 0) and Σmax(−e, 0)
}

// QuantizeRows turns each value of the contiguous rows x into the low byte of offset + c,
// where c is its row's Factor times it, rounded to an integer and at most limit. The rows
// are written in turn, each padded to a multiple of Lanes as if x were zero there.
func QuantizeRows(dst []byte, dstStride int, x []float64, cols int, rows []Quantized, limit, offset float64) {
	if len(rows) > 0 {
		notes := unsafe.Slice((*[4]float64)(unsafe.Pointer(&rows[0])), len(rows))
		quantizeRows(dst[:(len(rows)-1)*dstStride+RoundUp(cols, Lanes)], x[:len(rows)*cols], notes, cols, dstStride, limit, offset)
	}
}

func quantizeRowsGo(dst []byte, x []float64, rows [][4]float64, cols, dstStride int, limit, offset float64) {
	for i := range rows {
		var squares, above, below float64
		out := dst[i*dstStride:][:RoundUp(cols, Lanes)]
		for j, v := range x[i*cols:][:cols] {
			v = float64(rows[i][0] * v)
			code := math.RoundToEven(min(v, limit))
			out[j] = byte(int32(code + offset))
			e := v - code
			squares, above, below = squares+e*e, above+max(e, 0), below+max(-e, 0)
		}
		for j := cols; j < len(out); j++ {
			out[j] = byte(offset)
		}
		rows[i][1], rows[i][2], rows[i][3] = squares, above, below
	}
}

// FirstReaching returns the first j at which x[j] + weight·y[j] ≥ bar, or len(x).
func FirstReaching(x, y []float64, weight, bar float64) int {
	from := firstReaching(x, y[:len(x)], weight, bar)
	return from + firstReachingGo(x[from:], y[from:], weight, bar)
}

func firstReachingGo(x, y []float64, weight, bar float64) int {
	for j, v := range x {
		if v+float64(weight*y[j]) >= bar {
			return j
		}
	}
	return len(x)
}

// PackSigns sets bit j%64 of dst[j/64] if values[j] is positive, and clears it otherwise.
func PackSigns(dst []uint64, values []float64) {
	whole := len(values) &^ 63
	packSigns(dst[:whole/64], values)
	if whole < len(values) {
		packSignsGo(dst[whole/64:][:1], values[whole:])
	}
}

func packSignsGo(dst []uint64, values []float64) {
	for i := range dst {
		var word uint64
		for j, v := range values[64*i : min(len(values), 64*i+64)] {
			word |= uint64(OneIf(v > 0)) << (j % 64)
		}
		dst[i] = word
	}
}
