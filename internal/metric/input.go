package metric

import (
	"context"
	"fmt"
	"math"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Check refuses a nil metric.
func Check(m Metric) error {
	if errs.IsNil(m) {
		return errs.Inputf("the metric is nil")
	}
	return nil
}

// Vector checks v for this metric and makes it p; see matrix.Vector.
func (k Kind) Vector(p *Point, name string, v mat.Vector, buf *[]float64) error {
	if err := p.View(name, v, buf); err != nil {
		return err
	}
	return k.check(p, name)
}

// check sets the Size of a vector's point, and checks its values.
func (k Kind) check(p *Point, name string) error {
	p.Size = k.Size(&p.Row)
	if at, why := k.firstBad(p); at >= 0 {
		return fmt.Errorf("%s: %w", name, errs.Inputf("%v at column %d%s", p.Val[at], p.Col(at), why))
	}
	return nil
}

// firstBad returns the position of the first value that the metric refuses, or
// -1, and a reason unless that is plain.
func (k Kind) firstBad(p *Point) (at int, why string) {
	if p.Size != OutOfRange && (k != Jaccard || matrix.FirstNegative(p.Val) < 0) {
		return -1, ""
	}
	for at, v := range p.Val {
		if v-v != 0 {
			return at, ""
		}
		if k == Jaccard && v < 0 {
			return at, ": Jaccard weights cannot be negative"
		}
	}
	return -1, ""
}

// Sizes checks the values of m, which may come from matrix.View, for this metric
// and returns the Size of each row.
func (k Kind) Sizes(ctx context.Context, name string, m matrix.Matrix) ([]float64, error) {
	if err := memory.Fits("the row sizes", m.Rows, 8); err != nil {
		return nil, err
	}
	sizes := memory.Make[float64](m.Rows)
	return sizes, k.MeasureAll(ctx, name, &m, sizes)
}

// MeasureAll is Sizes into the caller's memory.
func (k Kind) MeasureAll(ctx context.Context, name string, m *matrix.Matrix, sizes []float64) error {
	if m.Entries() <= matrix.PassEntries && ctx.Err() == nil {
		return k.Measure(name, m, 0, sizes)
	}
	all := *m // keeps m off the heap
	return parallel.Blocks(ctx, all.Rows, all.RowsFor(matrix.PassEntries), func(_, lo, hi int) error {
		return k.Measure(name, &all, lo, sizes[lo:hi])
	})
}

var widened memory.Pool[[]float64]

// Measure is Sizes for the rows from first on, on the caller's goroutine.
func (k Kind) Measure(name string, m *matrix.Matrix, first int, sizes []float64) error {
	plain := m.Form != matrix.Sparse && m.Entries() > 0 && (k != Jaccard || !hasNegative(m, first, first+len(sizes)))
	if plain {
		rows := m.From(first)
		kernel.RowSums(k.Op(), sizes, rows, rows, m.Cols)
	}
	var buf []float64
	for i, size := range sizes {
		if plain && Ordinary(size) {
			continue
		}
		p := k.Point(m.Row(first+i, &buf))
		if at, why := k.firstBad(&p); at >= 0 {
			return fmt.Errorf("%s: %w", name, errs.Inputf("%v at row %d, column %d%s", p.Val[at], first+i, p.Col(at), why))
		}
		sizes[i] = p.Size
	}
	return nil
}

// hasNegative looks at rows [lo, hi) of a dense matrix. A NaN may hide one.
func hasNegative(m *matrix.Matrix, lo, hi int) bool {
	buf := widened.Get()
	defer widened.Put(buf)
	step := 1
	if m.Stride == m.Cols {
		step = m.RowsFor(1 << 11)
	}
	for ; lo < hi; lo += step {
		run := m.Block(lo, min(hi, lo+step), buf)
		if lowest, _ := kernel.Range(run.Val[:run.Entries()]); !(lowest >= 0) {
			return true
		}
	}
	return false
}

// Caller hands rows to a user's metric as vectors, without allocating.
type Caller struct {
	dense  [2]mat.VecDense
	sparse [2]sparse.Vector
}

// Score returns m's similarity of two rows of the given width. NaN, which has
// no rank, is an error.
func (c *Caller) Score(m Metric, x, y *matrix.Row, cols int) (float64, error) {
	s, err := m.Similarity(c.vector(0, x, cols), c.vector(1, y, cols))
	if err == nil && math.IsNaN(s) {
		err = errs.Inputf("the metric returned NaN")
	}
	return s, err
}

func (c *Caller) vector(side int, r *matrix.Row, cols int) mat.Vector {
	n := len(r.Val)
	if r.Sparse {
		c.sparse[side] = *sparse.NewVector(cols, r.Ind[:n:n], r.Val[:n:n])
		return &c.sparse[side]
	}
	c.dense[side].SetRawVector(blas64.Vector{N: n, Inc: 1, Data: r.Val[:n:n]})
	return &c.dense[side]
}
