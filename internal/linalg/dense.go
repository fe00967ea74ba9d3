// Package linalg holds blocked products and factorizations of row-major float64
// matrices, built on package kernel. Shapes that do not agree are a fault of the
// caller and panic.
//
// The main routines are the product (product.go), the Gram matrix and the QR factor of a tall
// matrix, a [Block] of rows at a time (block.go, householder.go), QR with pivoting (pivoted.go),
// and Cholesky's factorization with triangular solves (triangular.go).
//
// Work is cut at three sizes. A tile is the part of a result that the product kernel keeps in
// registers. A panel is a few adjacent columns, stored so that the kernel reads them in order. A
// block is as many panels as stay in the second-level cache. The kernel reads whole vectors, so the
// rows of a right side are [Padded].
package linalg

import (
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Dense is a row-major view: row i is Data[i*Stride:][:Cols]. It converts to and
// from blas64.General.
type Dense struct {
	Rows, Cols int
	Data       []float64
	Stride     int
}

// New returns a zeroed matrix with contiguous rows.
func New(rows, cols int) Dense { return Wrap(rows, cols, memory.Make[float64](rows*cols)) }

// Wrap views contiguous row-major data.
func Wrap(rows, cols int, data []float64) Dense { return Dense{rows, cols, data, cols} }

// Of views a matrix in the Dense form, such as one that Matrix.Block returns.
func Of(m matrix.Matrix) Dense { return Dense{m.Rows, m.Cols, m.Val, m.Stride} }

// Raw views a gonum matrix.
func Raw(m *mat.Dense) Dense { return Dense(m.RawMatrix()) }

// Row returns row i.
func (d Dense) Row(i int) []float64 {
	// A matrix without columns may have no storage to slice.
	if d.Cols == 0 {
		return nil
	}
	return d.Data[i*d.Stride:][:d.Cols]
}

// Slice views rows [i0, i1) and columns [j0, j1).
func (d Dense) Slice(i0, i1, j0, j1 int) Dense {
	return Dense{i1 - i0, j1 - j0, d.from(i0, j0), d.Stride}
}

// from returns the storage from entry (i, j) on, which is empty past the end.
func (d Dense) from(i, j int) []float64 { return d.Data[min(i*d.Stride+j, len(d.Data)):] }

// Clone returns a copy with contiguous rows.
func (d Dense) Clone() Dense {
	c := New(d.Rows, d.Cols)
	Copy(c, d)
	return c
}

// T returns a transposed copy.
func (d Dense) T() Dense {
	t := New(d.Cols, d.Rows)
	Transpose(t, d)
	return t
}

// Matrix views d as a checked matrix in the Dense form.
func (d Dense) Matrix() matrix.Matrix {
	return matrix.Matrix{Rows: d.Rows, Cols: d.Cols, Stride: d.Stride, Val: d.Data}
}

// Scratch returns a matrix over *buf, which grows as needed. The contents are
// unspecified.
func Scratch(buf *[]float64, rows, cols int) Dense {
	return Wrap(rows, cols, Aligned(buf, rows*cols))
}

// Clear sets every entry to zero.
func (d Dense) Clear() {
	for i := range d.Rows {
		clear(d.Row(i))
	}
}

// Padded rounds a number of columns up to what the product kernel reads.
func Padded(cols int) int { return kernel.RoundUp(cols, kernel.ProductPad) }

// CeilDiv returns n/unit, rounded up.
func CeilDiv(n, unit int) int { return (n + unit - 1) / unit }

// lineValues is the number of values in a cache line.
const lineValues = 8

// Aligned returns n values of *buf that start on a cache line, as a vector that
// straddles two costs two loads. The contents are unspecified.
func Aligned(buf *[]float64, n int) []float64 {
	all := memory.Sized(buf, n+lineValues-1)
	address := uintptr(unsafe.Pointer(&all[0]))
	// Negating an unsigned address gives, modulo the line, the distance to the next boundary.
	skip := int(-address / 8 % lineValues)
	return all[skip : skip+n]
}

// Copy copies src into the top left corner of dst.
func Copy(dst, src Dense) {
	kernel.CopyRows(dst.Data, src.Data, src.Rows, src.Cols, dst.Stride, src.Stride)
}

// Transpose copies srcᵀ into the top left corner of dst.
func Transpose(dst, src Dense) {
	kernel.Transpose(dst.Data, src.Data, src.Rows, src.Cols, dst.Stride, src.Stride)
}
