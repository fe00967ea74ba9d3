package dataset

import (
	"context"
	"math"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Empty rows cost memory but no input, so their number is limited.
const (
	freeRows     = 1 << 22
	rowsPerEntry = 64
)

// Builder collects the entries of a sparse matrix in any order. The zero value
// is empty and ready to use.
type Builder struct {
	is, js []int
	vals   []float64
}

// Add adds v to the entry at row i and column j, both counted from 0. CSR
// reports anything wrong with it.
func (b *Builder) Add(i, j int, v float64) {
	if len(b.is) == cap(b.is) {
		b.grow()
	}
	// One statement each, or the compiler stores the three pointers again.
	b.is = append(b.is, i)
	b.js = append(b.js, j)
	b.vals = append(b.vals, v)
}

// grow takes fewer and larger steps than append, and leaves the new room uncleared.
func (b *Builder) grow() {
	room := max(64, 2*len(b.is))
	if room < 1<<20 {
		room *= 2
	}
	b.is, b.js = append(memory.Make[int](room)[:0], b.is...), append(memory.Make[int](room)[:0], b.js...)
	b.vals = append(memory.Make[float64](room)[:0], b.vals...)
}

// CSR returns the matrix, with each row sorted by column and repeated entries
// summed in the order they were added. It is just large enough for its entries
// unless [WithShape] is given. The builder is unchanged and can be added to.
func (b *Builder) CSR(opts ...Option) (*sparse.CSR, error) {
	s, err := newSettings("Builder.CSR", forShape, opts)
	if err != nil {
		return nil, err
	}
	return b.build(context.Background(), s, false)
}

func (b *Builder) reserve(n int, done float64) error {
	if err := memory.Fits("the entries read so far", len(b.is)+n, 24); err != nil {
		return err
	}
	return firstError(reserve(&b.is, n, done), reserve(&b.js, n, done), reserve(&b.vals, n, done))
}

// build makes the matrix. If spend is set, it may take the builder's storage.
func (b *Builder) build(ctx context.Context, s *settings, spend bool) (*sparse.CSR, error) {
	rows, cols, inOrder := 0, 0, true
	for k, i := range b.is {
		j := b.js[k]
		if uint(i) >= math.MaxInt || uint(j) >= math.MaxInt {
			return nil, errs.Inputf("row %d, column %d is outside any matrix", i, j)
		}
		inOrder = inOrder && i+1 >= rows
		rows, cols = max(rows, i+1), max(cols, j+1)
	}
	inside := (s.rows < 0 || rows <= s.rows) && (s.cols < 0 || cols <= s.cols)
	if s.cols >= 0 {
		cols = s.cols
	}
	if s.rows >= 0 {
		rows = s.rows
	} else if err := checkRows(rows, len(b.is)); err != nil {
		return nil, err
	}
	var m matrix.Matrix
	var err error
	if inOrder && inside {
		m, err = b.inOrder(rows, cols, spend)
	} else {
		m, err = matrix.FromTriplets(rows, cols, b.is, b.js, b.vals)
	}
	if err != nil {
		return nil, err
	}
	return finiteCSR(ctx, &m)
}

// inOrder makes the matrix from entries whose rows never fall.
func (b *Builder) inOrder(rows, cols int, spend bool) (matrix.Matrix, error) {
	m := matrix.Matrix{Rows: rows, Cols: cols, Form: matrix.Sparse, Ind: b.js, Val: b.vals}
	if err := memory.FitsBytes("the matrix", 8*float64(rows)+16*float64(len(b.is)*kernel.OneIf(!spend))); err != nil {
		return m, err
	}
	if !spend {
		m.Ind, m.Val = memory.Clone(b.js), memory.Clone(b.vals)
	}
	m.Ptr = make([]int, rows+1)
	for k, i := range b.is {
		m.Ptr[i+1] = k + 1
	}
	for i := range rows {
		m.Ptr[i+1] = max(m.Ptr[i+1], m.Ptr[i])
	}
	if !m.Sorted() {
		m.Canonicalize()
	}
	return m, nil
}

// finiteCSR returns m, whose repeats have been summed, unless a value is not finite.
func finiteCSR(ctx context.Context, m *matrix.Matrix) (*sparse.CSR, error) {
	if err := m.CheckFinite(ctx, "the matrix"); err != nil {
		return nil, err
	}
	return m.CSR(), nil
}

func checkRows(rows, entries int) error {
	if (rows-freeRows)/rowsPerEntry > entries {
		return tooLargef("%d rows for %d entries is past the limit of %d and %d more for each entry (WithShape lifts it)",
			rows, entries, freeRows, rowsPerEntry)
	}
	return nil
}
