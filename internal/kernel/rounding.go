package kernel

// This file holds the passes that turn rows into bytes: CentreRows scales and shifts them, and
// QuantizeRows rounds them and measures what that lost, for the bounds of an exact search.

import (
	"math"
	"unsafe"
)

// Centred is what CentreRows is told of a row, and what it finds.
type Centred struct {
	Factor           float64
	Squares, Largest float64 // of the result's values: Σv² and the greatest |v|
	_                float64 // the assembly takes four values a row
}

// CentreRows sets each contiguous row of dst to its Factor times a row of x, less origin.
// It may overwrite the Lanes values after the last.
func CentreRows(dst []float64, x *Rows, origin []float64, rows []Centred) {
	cols := len(origin)
	if len(rows) == 0 || cols == 0 {
		return
	}
	dst = dst[:len(rows)*cols+Lanes]
	end := (len(rows)-1)*x.Stride + cols
	records := asArrays(rows)
	if x.Val32 != nil {
		centreRows32(dst, x.Val32[:end], origin, records, cols, x.Stride)
	} else {
		centreRows64(dst, x.Val[:end], origin, records, cols, x.Stride)
	}
}

// asArrays returns the rows' records as the generator takes them, which is without structs.
func asArrays[T Centred | Quantized](rows []T) [][4]float64 {
	return unsafe.Slice((*[4]float64)(unsafe.Pointer(&rows[0])), len(rows))
}

func centreRows64Go(dst, x, origin []float64, rows [][4]float64, cols, stride int) {
	centreRowsGo(dst, x, origin[:cols], rows, stride)
}

func centreRows32Go(
	dst []float64, x []float32, origin []float64, rows [][4]float64, cols, stride int,
) {
	centreRowsGo(dst, x, origin[:cols], rows, stride)
}

// centreRowsGo takes each record as a Centred: Factor, Squares and Largest.
func centreRowsGo[T float](dst []float64, x []T, origin []float64, rows [][4]float64, stride int) {
	for i := range rows {
		out := dst[i*len(origin):][:len(origin)]
		factor := rows[i][0]
		for j, v := range x[i*stride:][:len(origin)] {
			out[j] = float64(factor*float64(v)) - origin[j]
		}
		rows[i][1] = Dot(out, out)
		rows[i][2] = MaxAbs(out)
	}
}

// Quantized is what QuantizeRows is told of a row, and what it finds.
type Quantized struct {
	Factor float64

	// Of the errors e = Factor·x − c: Σe², Σmax(e, 0) and Σmax(−e, 0).
	Squares, Above, Below float64
}

// QuantizeRows turns each value of the contiguous rows x into the low byte of offset + c,
// where c is its row's Factor times it, rounded to an integer and at most limit. The rows
// are written in turn, each padded to a multiple of Lanes as if x were zero there.
func QuantizeRows(
	dst []byte, dstStride int, x []float64, cols int, rows []Quantized, limit, offset float64,
) {
	if len(rows) == 0 {
		return
	}
	dst = dst[:(len(rows)-1)*dstStride+RoundUp(cols, Lanes)]
	quantizeRows(dst, x[:len(rows)*cols], asArrays(rows), cols, dstStride, limit, offset)
}

// quantizeRowsGo takes each record as a Quantized: Factor, Squares, Above and Below.
func quantizeRowsGo(
	dst []byte, x []float64, rows [][4]float64, cols, dstStride int, limit, offset float64,
) {
	for i := range rows {
		var squares, above, below float64
		out := dst[i*dstStride:][:RoundUp(cols, Lanes)]
		for j, v := range x[i*cols:][:cols] {
			v = float64(rows[i][0] * v)
			code := math.RoundToEven(min(v, limit))
			out[j] = byte(int32(code + offset))
			e := v - code
			squares += e * e
			above += max(e, 0)
			below += max(-e, 0)
		}
		for j := cols; j < len(out); j++ {
			out[j] = byte(offset)
		}
		rows[i][1], rows[i][2], rows[i][3] = squares, above, below
	}
}

// FirstReaching returns the first j at which x[j] + weight·y[j] ≥ threshold, or len(x).
func FirstReaching(x, y []float64, weight, threshold float64) int {
	// The assembly finds only the block of Lanes values in which to look.
	from := firstReaching(x, y[:len(x)], weight, threshold)
	return from + firstReachingGo(x[from:], y[from:], weight, threshold)
}

func firstReachingGo(x, y []float64, weight, threshold float64) int {
	for j, v := range x {
		if v+float64(weight*y[j]) >= threshold {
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
