// Package tfidf weights term counts by their inverse document frequency.
//
// A row is a document and a column a term. A column's document frequency, df, is the number of rows
// in which it is not zero. Fitting keeps only those integers, and a file holds them and not the
// weights, so it is exact and the same on every platform.
package tfidf

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Weights gives each column the weight ln((1 + n) / (1 + df)) + 1, where df of the n fitted
// rows use it. It does not change once made.
type Weights struct {
	rows, cols int   // of the fitted counts
	used       []int // the columns with df > 0, ascending
	df         []int // of each used column

	// The weights of the used columns are in one of these two.
	table     []float64       // indexed by column, up to the last used one
	scattered map[int]float64 // if such a table would be mostly empty
	unseen    float64         // the weight at df = 0
}

// A table may have this many places for each used column, and smallTable more. That bounds
// its memory where few of 2³⁰ hashed columns are in use.
const (
	placesPerColumn = 64
	smallTable      = 4096
)

// New returns the weights of a corpus of the given shape, in which column used[k] has the document
// frequency df[k]. It keeps both slices.
func New(rows, cols int, used, df []int) *Weights {
	w := &Weights{rows: rows, cols: cols, used: used, df: df}
	w.unseen = w.idf(0)
	if len(used) == 0 {
		return w
	}
	// Most terms are rare, so a few logarithms serve most columns.
	var ofRare [32]float64
	for n := range ofRare {
		ofRare[n] = w.idf(n)
	}
	idf := func(df int) float64 {
		if df < len(ofRare) {
			return ofRare[df]
		}
		return w.idf(df)
	}
	last := used[len(used)-1]
	if (last-smallTable)/placesPerColumn > len(used) {
		w.scattered = make(map[int]float64, len(used))
		for k, j := range used {
			w.scattered[j] = idf(df[k])
		}
		return w
	}
	w.table = slices.Repeat([]float64{w.unseen}, last+1)
	for k, j := range used {
		w.table[j] = idf(df[k])
	}
	return w
}

// idf is the weight at a document frequency. Adding 1 to both counts is as if one more row had
// every term, and keeps it finite at df = 0. The last 1 keeps a term that every row has from
// vanishing.
func (w *Weights) idf(df int) float64 {
	return math.Log((1+float64(w.rows))/(1+float64(df))) + 1
}

// Fit learns weights from counts, and returns them with a weighted copy of the counts.
func Fit(ctx context.Context, counts mat.Matrix) (*Weights, matrix.Matrix, error) {
	m, err := copyCounts(ctx, counts)
	if err != nil {
		return nil, m, err
	}
	// A row has each column at most once, so a column's count is its document frequency.
	used, df := distinct.Count(m.Ind, m.Cols)
	w := New(m.Rows, m.Cols, used, df)
	return w, m, w.weigh(ctx, &m)
}

// Transform returns a weighted copy of counts.
func (w *Weights) Transform(ctx context.Context, counts mat.Matrix) (matrix.Matrix, error) {
	m, err := copyCounts(ctx, counts)
	if err != nil {
		return m, err
	}
	if m.Cols != w.cols {
		return m, errs.Inputf("counts has %d columns, but the weights were fitted on %d",
			m.Cols, w.cols)
	}
	return m, w.weigh(ctx, &m)
}

// Cols returns the number of columns.
func (w *Weights) Cols() int { return w.cols }

// Used returns the number of columns that were not empty in fitting.
func (w *Weights) Used() int { return len(w.used) }

// weight returns the weight of any column. Of table and scattered, one or both are empty.
func (w *Weights) weight(j int) float64 {
	if j < len(w.table) {
		return w.table[j]
	}
	if weight, ok := w.scattered[j]; ok {
		return weight
	}
	return w.unseen
}

// weigh turns the counts in m into weights, in place.
func (w *Weights) weigh(ctx context.Context, m *matrix.Matrix) error {
	ctx, meter := parallel.Track(ctx, m.Rows)
	return parallel.Blocks(ctx, m.Rows, m.RowsFor(matrix.PassEntries), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			row := m.Row(i, nil)
			scaleIntoRange(row.Val)
			w.WeighRow(row)
		}
		meter.Add(hi - lo)
		return nil
	})
}

// scaleIntoRange multiplies huge or tiny counts by a power of two, so that their squares
// neither overflow nor vanish. The factor cancels when the row is scaled to length 1.
func scaleIntoRange(counts []float64) {
	switch squares := kernel.Dot(counts, counts); {
	case squares > 0x1p800:
		kernel.Scale(counts, 0x1p-600, counts)
	case squares < 0x1p-800:
		kernel.Scale(counts, 0x1p600, counts)
	}
}

// WeighRow multiplies a sparse row of counts by the weights and scales it to length 1, in
// place. The squares of the counts must be in range. Every weight is at least 1, so only a row
// without entries has length 0, and it has nothing to divide.
func (w *Weights) WeighRow(row matrix.Row) {
	values := row.Val[:len(row.Ind)]
	squares := 0.0
	for k, j := range row.Ind {
		v := values[k] * w.weight(j)
		values[k] = v
		squares += v * v
	}
	kernel.Divide(values, math.Sqrt(squares))
}
