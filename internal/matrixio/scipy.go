package matrixio

import (
	"cmp"
	"context"
	"slices"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Compressed rows are the result's own form, and are taken over without a copy. Every other format
// is first listed as entries. A file can be made by hand or damaged before it was zipped, so no
// offset or index is used before it is checked.

// scipyMatrix is a sparse matrix as SciPy holds it. Its arrays are not yet checked.
type scipyMatrix struct {
	format     string // a key of npzIndexes
	rows, cols int
	vector     bool // it has one dimension, and is stored as a row
	boolean    bool // data was stored as booleans
	data       []float64
	dataShape  []int    // which has three dimensions for bsr and two for dia
	index      [2][]int // as npzIndexes names them
}

// csr checks the arrays against the stored shape, and converts them to the given one.
func (s *scipyMatrix) csr(
	ctx context.Context, shape Shape, budget *input.Budget,
) (x *sparse.CSR, err error) {
	if s.format == "csr" && shape.Rows < 0 {
		shape.Rows = s.rows // the file pays for each row with an offset
	}
	if shape, err = shape.covering(s.rows, s.cols, len(s.data)); err != nil {
		return nil, err
	}
	if s.format == "csr" && shape.Rows == s.rows {
		x, err = s.asStored(ctx, shape.Cols)
	} else {
		x, err = s.converted(ctx, shape, budget)
	}
	if err == nil && s.boolean { // repeats of True add up to True
		values := x.RawMatrix().Data
		for k, v := range values {
			values[k] = min(v, 1)
		}
	}
	return x, err
}

// asStored takes over compressed rows, and gives them cols columns, which may be more than stored.
func (s *scipyMatrix) asStored(ctx context.Context, cols int) (*sparse.CSR, error) {
	if err := s.trimToOffsets(s.rows, 1); err != nil {
		return nil, err
	}
	m := matrix.Matrix{
		Rows: s.rows, Cols: s.cols, Form: matrix.Sparse,
		Ptr: s.index[1], Ind: s.index[0], Val: s.data,
	}
	if !m.Sorted() { // which also checks the range of the indices
		if isOutside(m.Ind, m.Cols) {
			return nil, s.misfit()
		}
		m.Canonicalize()
	}
	m.Cols = cols
	return finiteCSR(ctx, &m)
}

// converted makes the matrix from a list of its entries.
func (s *scipyMatrix) converted(
	ctx context.Context, shape Shape, budget *input.Budget,
) (*sparse.CSR, error) {
	// Compressed formats give one index outright, and the other is the range that holds the entry.
	var e Entries
	var err error
	switch s.format {
	case "csr":
		e.is, err = s.owners(s.rows, 1, budget)
		e.js, e.values = s.index[0], s.data
	case "csc":
		e.js, err = s.owners(s.cols, 1, budget)
		e.is, e.values = s.index[0], s.data
	case "coo":
		e = Entries{is: s.index[0], js: s.index[1], values: s.data}
	case "bsr":
		err = s.addBlocks(&e, budget)
	case "dia":
		err = s.addDiagonals(&e, budget)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	// The stored shape is the test, so that a larger one from the caller does not hide damage.
	if len(e.is) != len(e.values) || len(e.js) != len(e.values) ||
		isOutside(e.is, s.rows) || isOutside(e.js, s.cols) {
		return nil, s.misfit()
	}
	return e.build(ctx, shape, budget, true)
}

// misfit is the error for arrays that do not belong together.
func (s *scipyMatrix) misfit() error {
	return errs.Damagedf("the indices do not fit %d values in a %d × %d matrix",
		len(s.data), s.rows, s.cols)
}

// isOutside reports whether any index is outside [0, n). As a uint, a negative one is huge.
func isOutside(indices []int, n int) bool {
	return slices.ContainsFunc(indices, func(i int) bool { return uint(i) >= uint(n) })
}

// trimToOffsets checks that indptr has n ranges of indices, each with a block of so many values.
// Like SciPy, it drops the spare entries after the last range.
func (s *scipyMatrix) trimToOffsets(n, block int) error {
	// ptr rises from 0 and ends within ind, which puts every range within it.
	ind, ptr := s.index[0], s.index[1]
	if len(ind)*block != len(s.data) {
		return s.misfit()
	}
	if len(ptr)-1 != n || ptr[0] != 0 || ptr[n] > len(ind) || !slices.IsSorted(ptr) {
		return errs.Damagedf("indptr is not %d offsets that rise from 0 to at most %d", n+1, len(ind))
	}
	s.index[0] = ind[:ptr[n]]
	s.data = s.data[:ptr[n]*block]
	return nil
}

// owners is trimToOffsets that returns, for each index, which range holds it.
func (s *scipyMatrix) owners(n, block int, budget *input.Budget) ([]int, error) {
	if err := cmp.Or(s.trimToOffsets(n, block), budget.Spend(len(s.index[0]), 8)); err != nil {
		return nil, err
	}
	ptr := s.index[1]
	owners := make([]int, ptr[n])
	for i := range n {
		for k := ptr[i]; k < ptr[i+1]; k++ {
			owners[k] = i
		}
	}
	return owners, nil
}

// addBlocks adds the entries of the bsr format: compressed rows of dense blocks.
func (s *scipyMatrix) addBlocks(e *Entries, budget *input.Budget) error {
	if len(s.dataShape) != 3 || s.dataShape[0] != len(s.index[0]) ||
		s.dataShape[1] == 0 || s.dataShape[2] == 0 {
		return s.misfit()
	}
	height, width := s.dataShape[1], s.dataShape[2]
	blockRows, err := s.owners(s.rows/height, height*width, budget)
	if err := cmp.Or(err, budget.Spend(len(s.data), entryBytes)); err != nil {
		return err
	}
	blockCols := s.index[0]
	if isOutside(blockCols, s.cols/width) {
		return s.misfit()
	}
	e.grow(len(s.data))
	for k, v := range s.data {
		// data has the shape (blocks, height, width). Zeros only fill a block, and are not entries.
		block := k / width / height
		if v != 0 {
			e.Add(blockRows[block]*height+k/width%height, blockCols[block]*width+k%width, v)
		}
	}
	return nil
}

// addDiagonals adds the entries of the dia format: data[d, j] is in row j − offsets[d].
func (s *scipyMatrix) addDiagonals(e *Entries, budget *input.Budget) error {
	offsets := s.index[0]
	if len(s.dataShape) != 2 || s.dataShape[0] != len(offsets) {
		return s.misfit()
	}
	if err := budget.Spend(len(s.data), entryBytes); err != nil {
		return err
	}
	e.grow(len(s.data))
	for k, v := range s.data {
		j := k % s.dataShape[1]
		i := j - offsets[k/s.dataShape[1]]
		// The ends of a diagonal that lie outside the matrix are padding.
		if v != 0 && i >= 0 && i < s.rows && j < s.cols {
			e.Add(i, j, v)
		}
	}
	return nil
}
