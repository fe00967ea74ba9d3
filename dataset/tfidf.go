package dataset

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// TFIDF weights counts by scikit-learn's default formula: a count in a column
// that is non-zero in df of the n fitted rows is multiplied by
//
//	ln((1 + n) / (1 + df)) + 1
//
// and each row is then scaled to length 1. A column that was empty in fitting
// has df = 0, so it still counts towards a row's length. A TFIDF is safe for
// concurrent use.
type TFIDF struct {
	rows, cols int
	used, df   []int // the columns with df > 0, ascending, and their df

	dense  []float64       // the weights of the first columns, or
	wide   map[int]float64 // those of the used ones, if they are far apart
	unseen float64
}

// FitTFIDF learns weights from counts, which has a row for each document and no
// negative value, and returns them with the weighted counts.
func FitTFIDF(ctx context.Context, counts mat.Matrix) (*TFIDF, *sparse.CSR, error) {
	m, err := countsOf(ctx, counts)
	if err != nil {
		return nil, nil, err
	}
	used, df := frequencies(&m)
	w := newTFIDF(m.Rows, m.Cols, used, df)
	if err := w.weigh(ctx, &m); err != nil {
		return nil, nil, err
	}
	return w, m.CSR(), nil
}

// Transform weights other counts with the same columns.
func (w *TFIDF) Transform(ctx context.Context, counts mat.Matrix) (*sparse.CSR, error) {
	if w == nil || w.unseen == 0 {
		return nil, errNoWeights
	}
	m, err := countsOf(ctx, counts)
	if err != nil {
		return nil, err
	}
	if m.Cols != w.cols {
		return nil, errs.Inputf("counts has %d columns, but the weights were fitted on %d", m.Cols, w.cols)
	}
	if err := w.weigh(ctx, &m); err != nil {
		return nil, err
	}
	return m.CSR(), nil
}

// countsOf returns a sparse copy of the non-zero values of x.
func countsOf(ctx context.Context, x mat.Matrix) (matrix.Matrix, error) {
	m, err := matrix.View(ctx, "counts", x)
	if err == nil {
		err = memory.Fits("the row offsets", m.Rows, 8)
	}
	if err != nil {
		return m, err
	}
	if m.Form == matrix.Sparse {
		if out, ok, err := copyPositive(ctx, m); ok || err != nil {
			return out, err
		}
	}
	out := matrix.Matrix{Rows: m.Rows, Cols: m.Cols, Form: matrix.Sparse, Ptr: make([]int, m.Rows+1)}
	eachRow := func(f func(i int, r matrix.Row) error) error {
		return parallel.Blocks(ctx, m.Rows, m.RowsFor(1<<15), func(_, lo, hi int) (err error) {
			var buf []float64
			for i := lo; i < hi && err == nil; i++ {
				err = f(i, m.Row(i, &buf))
			}
			return err
		})
	}
	err = eachRow(func(i int, r matrix.Row) error {
		n := 0
		for k, v := range r.Val {
			if !(v >= 0 && v <= math.MaxFloat64) {
				return errs.Inputf("counts has %v at row %d, column %d; a count is finite and not negative", v, i, r.Col(k))
			}
			if v != 0 {
				n++
			}
		}
		out.Ptr[i+1] = n
		return nil
	})
	if err = firstError(err, allocateRows(&out)); err != nil {
		return out, err
	}
	return out, eachRow(func(i int, r matrix.Row) error {
		at := out.Ptr[i]
		if r.Sparse && out.Ptr[i+1]-at == len(r.Val) {
			copy(out.Ind[at:], r.Ind)
			copy(out.Val[at:], r.Val)
			return nil
		}
		for k, v := range r.Val {
			if v != 0 {
				out.Ind[at], out.Val[at], at = r.Col(k), v, at+1
			}
		}
		return nil
	})
}

// copyPositive copies a sparse matrix, and reports whether every stored value was plainly
// a count above zero.
func copyPositive(ctx context.Context, m matrix.Matrix) (out matrix.Matrix, ok bool, err error) {
	n := m.Entries()
	if err := memory.Fits("the result", n, 16); err != nil {
		return out, false, err
	}
	out = m
	out.Ptr, out.Ind, out.Val = memory.Clone(m.Ptr), memory.Make[int](n), memory.Make[float64](n)
	var other atomic.Bool
	err = parallel.Blocks(ctx, n, 1<<15, func(_, lo, hi int) error {
		copy(out.Ind[lo:hi], m.Ind[lo:])
		values, unusual := out.Val[lo:hi], uint64(0)
		for k, v := range m.Val[lo:][:len(values)] {
			bits := math.Float64bits(v)
			values[k], unusual = v, unusual|bits|(bits-1)|(bits+1<<52) // the top bit shows a sign, 0, Inf or NaN
		}
		if unusual>>63 != 0 {
			other.Store(true)
		}
		return nil
	})
	return out, !other.Load(), err
}

// allocateRows turns the row lengths in m.Ptr[1:] into offsets, and makes room
// for the entries.
func allocateRows(m *matrix.Matrix) error {
	total := 0.0
	for i := range m.Rows {
		total += float64(m.Ptr[i+1])
		m.Ptr[i+1] += m.Ptr[i]
	}
	if err := memory.FitsBytes("the result", 16*total); err != nil {
		return err
	}
	m.Ind, m.Val = memory.Make[int](m.Ptr[m.Rows]), memory.Make[float64](m.Ptr[m.Rows])
	return nil
}

// fewEnough reports whether a table with a place for each of cols columns is
// small beside the given number of entries.
func fewEnough(cols, entries int) bool { return (cols-4096)/16 <= entries }

// frequencies returns the columns that m uses and how many rows use each.
func frequencies(m *matrix.Matrix) (used, df []int) {
	last := -1
	for i := range m.Rows {
		if end := m.Ptr[i+1]; end > m.Ptr[i] {
			last = max(last, m.Ind[end-1])
		}
	}
	if !fewEnough(last, len(m.Ind)/4) {
		counts := map[int]int{}
		for _, j := range m.Ind {
			counts[j]++
		}
		used = slices.Sorted(maps.Keys(counts))
		for _, j := range used {
			df = append(df, counts[j])
		}
		return used, df
	}
	counts := make([]int, last+1)
	for _, j := range m.Ind {
		counts[j]++
	}
	used, found := make([]int, min(len(counts), len(m.Ind)+1)), 0
	for j, n := range counts {
		used[found], counts[found] = j, n
		found += kernel.OneIf(n > 0)
	}
	return slices.Clone(used[:found]), slices.Clone(counts[:found])
}

func newTFIDF(rows, cols int, used, df []int) *TFIDF {
	var rare [256]float64 // most terms are rare, and a logarithm is slow
	idf := func(df int) float64 {
		if df < len(rare) && rare[df] != 0 {
			return rare[df]
		}
		v := math.Log((1+float64(rows))/(1+float64(df))) + 1
		if df < len(rare) {
			rare[df] = v
		}
		return v
	}
	w := &TFIDF{rows: rows, cols: cols, used: used, df: df, unseen: idf(0)}
	if n := len(used); n > 0 && fewEnough(used[n-1], 4*n) {
		w.dense = slices.Repeat([]float64{w.unseen}, used[n-1]+1)
		for k, j := range used {
			w.dense[j] = idf(df[k])
		}
	} else if n > 0 {
		w.wide = make(map[int]float64, n)
		for k, j := range used {
			w.wide[j] = idf(df[k])
		}
	}
	return w
}

func (w *TFIDF) weight(j int) float64 {
	if j < len(w.dense) {
		return w.dense[j]
	}
	if v, ok := w.wide[j]; ok {
		return v
	}
	return w.unseen
}

// weigh turns the counts in m into weights, in place.
func (w *TFIDF) weigh(ctx context.Context, m *matrix.Matrix) error {
	ctx, meter := parallel.Track(ctx, m.Rows)
	return parallel.Blocks(ctx, m.Rows, m.RowsFor(1<<15), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			w.weighRow(m.Row(i, nil))
		}
		meter.Add(hi - lo)
		return nil
	})
}

func (w *TFIDF) weighRow(r matrix.Row) {
	if size := linalg.Dot(r.Val, r.Val); size > 0x1p800 {
		linalg.Scale(0x1p-600, r.Val) // keeps the squares in range
	} else if size < 0x1p-800 {
		linalg.Scale(0x1p600, r.Val)
	}
	values, sum := r.Val[:len(r.Ind)], 0.0
	for k, j := range r.Ind {
		v := values[k] * w.weight(j)
		values[k], sum = v, sum+v*v
	}
	kernel.Divide(values, math.Sqrt(sum))
}
