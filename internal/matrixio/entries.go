// Package matrixio reads and writes the file formats of matrices: triplets and their groups,
// Matrix Market, svmlight, NumPy's .npy and SciPy's .npz. Package dataset documents them.
//
// Memory grows with the data that arrives, never with what a header or an id claims, and each
// call charges all that it holds to one [input.Budget].
//
// Each format has a file of its name. Triplets, labels and Matrix Market leave their lines to
// package table, and .npz leaves its arrays to the .npy reader. The sparse readers end in this
// file, which turns entries in any order into sorted, compressed rows.
//
// An id is a number as the file writes it. An index or position counts from 0.
package matrixio

import (
	"cmp"
	"context"
	"math"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Empty rows cost memory but no input, so their number is limited: to freeRows, and rowsPerEntry
// more for each entry. Otherwise one line with a huge id could claim gigabytes of offsets.
const (
	freeRows     = 1 << 22
	rowsPerEntry = 64
)

var errComplex = errs.Inputf("the values are complex; save their real part or their modulus")

// Shape is the size that the caller gives a matrix. A negative side is taken from the data.
type Shape struct{ Rows, Cols int }

// covering returns s with the sides that were not given set to those that a file declares. A side
// that was given may be larger than the file's, but not smaller.
func (s Shape) covering(rows, cols, entries int) (Shape, error) {
	if s.Rows >= 0 && s.Rows < rows || s.Cols >= 0 && s.Cols < cols {
		return s, errs.Inputf("the file's shape, %d × %d, does not fit in the one given", rows, cols)
	}
	full := Shape{max(s.Rows, rows), max(s.Cols, cols)}
	if s.Rows >= 0 {
		// The caller has asked for these rows, so their limit does not apply.
		return full, nil
	}
	return full, checkRows(rows, entries)
}

// checkRows applies the limit on empty rows. It divides, as the product could overflow.
func checkRows(rows, entries int) error {
	if (rows-freeRows)/rowsPerEntry > entries {
		return errs.TooLargef("%d rows for %d entries is past the limit of %d and %d more "+
			"for each entry (WithShape lifts it)", rows, entries, freeRows, rowsPerEntry)
	}
	return nil
}

// checkEmpty limits the other side of an array without values, which costs no input but would
// cost its user time.
func checkEmpty(rows, cols int) error {
	if min(rows, cols) == 0 && max(rows, cols) > freeRows {
		return errs.TooLargef("an empty array of %d × %d is past the limit of %d a side",
			rows, cols, freeRows)
	}
	return nil
}

// Entries holds the entries of a sparse matrix in any order. The zero value is empty.
type Entries struct {
	is, js []int // entry k is in row is[k] and column js[k]
	values []float64
}

// entryBytes is what Entries holds for each entry: two indices and a value.
const entryBytes = 24

// Add appends an entry, which is checked when the matrix is made.
func (e *Entries) Add(i, j int, v float64) {
	if len(e.is) == cap(e.is) {
		// Room grows fourfold while it is small, and then doubles. With append's smaller steps most
		// of the time goes to copying.
		e.grow(max(256, len(e.is), min(3*len(e.is), 1<<20)))
	}
	e.is = append(e.is, i)
	e.js = append(e.js, j)
	e.values = append(e.values, v)
}

// grow makes room for n more entries.
func (e *Entries) grow(n int) {
	room := len(e.is) + n
	e.is = append(memory.Make[int](room)[:0], e.is...)
	e.js = append(memory.Make[int](room)[:0], e.js...)
	e.values = append(memory.Make[float64](room)[:0], e.values...)
}

// CSR returns the matrix, and leaves e as it is.
func (e *Entries) CSR(shape Shape) (*sparse.CSR, error) {
	return e.build(context.Background(), shape, new(input.Budget), false)
}

// build makes the matrix. If consume is set, it may take e's storage.
func (e *Entries) build(
	ctx context.Context, shape Shape, budget *input.Budget, consume bool,
) (*sparse.CSR, error) {
	// One pass finds the least shape that holds the entries, and whether their rows never fall.
	var rows, cols int
	byRow := true
	for k, i := range e.is {
		j := e.js[k]
		// As a uint a negative index is huge. The largest int is refused too, as the size is one
		// more.
		if uint(i) >= math.MaxInt || uint(j) >= math.MaxInt {
			return nil, errs.Inputf("row %d, column %d is outside any matrix", i, j)
		}
		byRow = byRow && i+1 >= rows
		rows = max(rows, i+1)
		cols = max(cols, j+1)
	}
	if shape.Cols < 0 {
		shape.Cols = cols
	}
	if shape.Rows < 0 {
		shape.Rows = rows
		if err := checkRows(rows, len(e.is)); err != nil {
			return nil, err
		}
	}
	// Entries that are in order of row lack only the offsets.
	inPlace := byRow && rows <= shape.Rows && cols <= shape.Cols
	copied := len(e.is)
	if inPlace && consume {
		copied = 0
	}
	// An offset for each row, and an index and a value for each entry that is copied.
	if err := cmp.Or(budget.Spend(shape.Rows, 8), budget.Spend(copied, 16)); err != nil {
		return nil, err
	}
	if !inPlace {
		// This also names an entry that is outside the shape.
		m, err := matrix.FromTriplets(shape.Rows, shape.Cols, e.is, e.js, e.values)
		if err != nil {
			return nil, err
		}
		return finiteCSR(ctx, &m)
	}
	ind, values := e.js, e.values
	if !consume {
		ind, values = memory.Clone(ind), memory.Clone(values)
	}
	return sortedCSR(ctx, shape, rowOffsets(e.is, shape.Rows), ind, values)
}

// rowOffsets returns where each row starts among entries whose rows never fall.
func rowOffsets(rowOf []int, rows int) []int {
	ptr := make([]int, rows+1)
	// A row's last entry writes last, which leaves the row's end.
	for k, i := range rowOf {
		ptr[i+1] = k + 1
	}
	for i := range rows {
		ptr[i+1] = max(ptr[i+1], ptr[i]) // an empty row ends where it starts
	}
	return ptr
}

// sortedCSR takes over compressed rows whose indices are in range, sorts each and sums repeats.
func sortedCSR(
	ctx context.Context, shape Shape, ptr, ind []int, values []float64,
) (*sparse.CSR, error) {
	m := matrix.Matrix{
		Rows: shape.Rows, Cols: shape.Cols, Form: matrix.Sparse, Ptr: ptr, Ind: ind, Val: values,
	}
	if !m.Sorted() {
		// The longest row is sorted in two copies of 16 bytes an entry, beside the matrix.
		longest := 0
		for i := range shape.Rows {
			longest = max(longest, ptr[i+1]-ptr[i])
		}
		if err := memory.Fits("sorting the rows", len(ind)+2*longest, 16); err != nil {
			return nil, err
		}
		m.Canonicalize()
	}
	return finiteCSR(ctx, &m)
}

// finiteCSR returns m unless a value is not finite, which a sum of repeats can cause too.
func finiteCSR(ctx context.Context, m *matrix.Matrix) (*sparse.CSR, error) {
	if err := m.CheckFinite(ctx, "the matrix"); err != nil {
		return nil, err
	}
	return m.CSR(), nil
}
