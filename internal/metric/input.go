package metric

// Values are checked in the pass that finds each row's Size: NaN and Inf make it OutOfRange,
// and only such rows are looked at value by value.

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Vector checks v for this metric and makes it p; see matrix.Vector.
func (k Kind) Vector(p *Point, name string, v mat.Vector, buf *[]float64) error {
	if err := p.View(name, v, buf); err != nil {
		return err
	}
	return k.measureVector(p, name)
}

// measureVector sets the Size of a vector's point, and checks its values.
func (k Kind) measureVector(p *Point, name string) error {
	p.Size = k.Size(&p.Row)
	at, why := k.firstRefused(p)
	if at < 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", name, errs.Inputf("%v at column %d%s", p.Val[at], p.Col(at), why))
}

// firstRefused returns the position of the first value that the metric refuses, or -1, and
// a reason unless that is plain.
func (k Kind) firstRefused(p *Point) (at int, why string) {
	// A size that is in range shows that every value is finite.
	if p.Size != OutOfRange && (k != Jaccard || matrix.FirstNegative(p.Val) < 0) {
		return -1, ""
	}
	for at, v := range p.Val {
		if !matrix.IsFinite(v) {
			return at, ""
		}
		if k == Jaccard && v < 0 {
			return at, ": Jaccard weights cannot be negative"
		}
	}
	return -1, ""
}

// Sizes checks the values of m, which may come from matrix.View, for this metric and
// returns the Size of each row.
func (k Kind) Sizes(ctx context.Context, name string, m matrix.Matrix) ([]float64, error) {
	if err := memory.Fits("the row sizes", m.Rows, 8); err != nil {
		return nil, err
	}
	sizes := memory.Make[float64](m.Rows)
	return sizes, k.MeasureAll(ctx, name, &m, sizes)
}

// MeasureAll is Sizes into the caller's memory.
func (k Kind) MeasureAll(
	ctx context.Context, name string, m *matrix.Matrix, sizes []float64,
) error {
	// One task needs no closure, so adding a row to an index allocates nothing here.
	if m.Entries() <= matrix.PassEntries && ctx.Err() == nil {
		return k.Measure(name, m, 0, sizes)
	}
	all := *m // keeps m off the heap
	return parallel.Blocks(ctx, all.Rows, all.RowsFor(matrix.PassEntries), func(_, lo, hi int) error {
		return k.Measure(name, &all, lo, sizes[lo:hi])
	})
}

// Measure is Sizes for the rows from first on, on the caller's goroutine.
func (k Kind) Measure(name string, m *matrix.Matrix, first int, sizes []float64) error {
	// Vector code sums dense rows together, which leaves only the unusual ones to the loop.
	summed := m.Form != matrix.Sparse && m.Entries() > 0
	if summed && k == Jaccard {
		summed = !mayHaveNegative(m, first, first+len(sizes))
	}
	if summed {
		rows := m.From(first)
		kernel.RowSums(k.Op(), sizes, rows, rows, m.Cols)
	}
	var buf []float64
	for i := range sizes {
		if summed && Ordinary(sizes[i]) {
			continue
		}
		p := k.Point(m.Row(first+i, &buf))
		if at, why := k.firstRefused(&p); at >= 0 {
			err := errs.Inputf("%v at row %d, column %d%s", p.Val[at], first+i, p.Col(at), why)
			return fmt.Errorf("%s: %w", name, err)
		}
		sizes[i] = p.Size
	}
	return nil
}

// widened holds runs of float32 rows as float64.
var widened memory.Pool[[]float64]

// mayHaveNegative looks at rows [lo, hi) of a dense matrix. A NaN may hide a negative value
// from it, but shows in that row's size.
func mayHaveNegative(m *matrix.Matrix, lo, hi int) bool {
	const runValues = 1 << 11 // fits the first-level cache
	buf := widened.Get()
	defer widened.Put(buf)
	// Rows are taken one at a time if there are gaps between them.
	step := 1
	if m.Stride == m.Cols {
		step = m.RowsFor(runValues)
	}
	for ; lo < hi; lo += step {
		run := m.Block(lo, min(hi, lo+step), buf)
		lowest, _ := kernel.Range(run.Val[:run.Entries()])
		if !(lowest >= 0) {
			return true
		}
	}
	return false
}
