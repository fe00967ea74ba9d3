package index

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// view passes x through the gate. A vector counts as one row, except in a dense
// store of width 1, where it is a column of rows.
func (l *Layout) view(ctx context.Context, name string, x mat.Matrix) (matrix.Matrix, error) {
	if v, ok := x.(mat.Vector); ok && (l.MinCols != 1 || l.Form == matrix.Sparse) {
		return matrix.ViewRow(name, v)
	}
	return matrix.View(ctx, name, x)
}

// checkWidth applies the rule for widths. Sparse input to a sparse store may
// have any width that the store's vocabulary has had or may come to have.
func (l *Layout) checkWidth(name string, width int, sparse bool, cols int) error {
	if width == cols || sparse && l.Form == matrix.Sparse && width >= l.MinCols {
		return nil
	}
	return errs.Inputf("%s has %d columns and the index has %d", name, width, cols)
}

// checkQueries returns x, checked for a store of the given width, with its rows' sizes.
func (l *Layout) checkQueries(ctx context.Context, name string, x mat.Matrix, cols int) (matrix.Matrix, []float64, error) {
	m, err := l.view(ctx, name, x)
	if err == nil {
		err = l.checkWidth(name, m.Cols, m.Form == matrix.Sparse, cols)
	}
	if err != nil {
		return m, nil, err
	}
	sizes, err := l.Kind.Sizes(ctx, name, m)
	return m, sizes, err
}

// admit returns the rows of x, checked, measured, signed and in the store's
// form, as a segment without IDs that may share x's storage.
func (l *Layout) admit(ctx context.Context, x matrix.Matrix) (*Segment, error) {
	entries := x.Entries()
	if l.Form != matrix.Sparse {
		if err := memory.Fits("the index", x.Rows, x.Cols, l.Form.ValueSize()); err != nil {
			return nil, err
		}
		entries = x.Rows * x.Cols
	} else if x.Form != matrix.Sparse {
		entries = 0 // known after conversion, and checked by gather
	}
	if err := l.fits(x.Rows, entries); err != nil {
		return nil, err
	}
	sizes, err := l.Kind.Sizes(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	seg := &Segment{Sizes: sizes}
	if seg.Rows, err = l.convert(&x); err != nil {
		return nil, err
	}
	return seg, l.sign(ctx, seg)
}

func (l *Layout) sign(ctx context.Context, seg *Segment) error {
	if l.words() == 0 {
		return nil
	}
	seg.Sigs = memory.Make[uint64](seg.Rows.Rows * l.words())
	return l.Hasher.Sign(ctx, &seg.Rows, seg.Sigs)
}

// convert returns x in the store's form, refusing to round.
func (l *Layout) convert(x *matrix.Matrix) (matrix.Matrix, error) {
	var buf []float64
	switch l.Form {
	case x.Form:
		return *x, nil
	case matrix.Dense:
		return x.Block(0, x.Rows, &buf), nil
	case matrix.Sparse:
		out := matrix.Matrix{Rows: x.Rows, Cols: x.Cols, Form: matrix.Sparse, Ptr: make([]int, x.Rows+1)}
		for i := range x.Rows {
			out.Ind, out.Val = appendNonZero(out.Ind, out.Val, x.Row(i, &buf).Val)
			out.Ptr[i+1] = len(out.Ind)
		}
		return out, nil
	}
	out := matrix.Matrix{Rows: x.Rows, Cols: x.Cols, Form: matrix.Dense32, Stride: x.Cols, Val32: make([]float32, x.Rows*x.Cols)}
	for i := range x.Rows {
		row := x.Row(i, &buf)
		for k, v := range row.Val {
			if float64(float32(v)) != v {
				return out, fmt.Errorf("x: %w", errs.Inputf("%v at row %d, column %d would be rounded by a float32 index", v, i, row.Col(k)))
			}
			out.Val32[i*x.Cols+row.Col(k)] = float32(v)
		}
	}
	return out, nil
}

func appendNonZero(ind []int, val, dense []float64) ([]int, []float64) {
	for j, v := range dense {
		if v != 0 {
			ind, val = append(ind, j), append(val, v)
		}
	}
	return ind, val
}

// reform returns a query row in the store's form, using the query's buffers. A
// sparse query of a few wide dense rows is quicker to score as it is.
func (s *Snapshot) reform(r matrix.Row, q *Query) matrix.Row {
	rows := float64(s.live)
	switch sparse := s.Form == matrix.Sparse; {
	case r.Sparse == sparse:
		return r
	case r.Sparse && s.Hasher == nil && 2*rows*float64(len(r.Ind)) < float64(s.cols)*(1+rows/300):
		return r
	case sparse:
		q.ind, q.val = appendNonZero(q.ind[:0], q.val[:0], r.Val)
		return matrix.Row{Val: q.val, Ind: q.ind, Sparse: true}
	}
	r.Scatter(memory.Sized(&q.val, s.cols))
	return matrix.Row{Val: q.val}
}
