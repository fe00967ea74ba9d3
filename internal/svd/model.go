package svd

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/operator"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Model is the map x ↦ (x − Mean)·V. Nothing changes it once it is fitted or loaded.
type Model struct {
	Rows, Cols int       // of the matrix that was fitted
	Values     []float64 // the singular values, in descending order
	Norm       float64   // the root of the matrix's sum of squares, after any centring

	// Columns lists the columns that the model knows, in ascending order. The others count
	// for nothing. nil means all. A column's position is its place in this list.
	Columns []int
	Mean    []float64 // by position; nil if there is no centring

	components linalg.Dense       // V, with a padded row for each position
	positions  distinct.Numbering // of Columns

	// To keep a row sparse, the image of the mean is subtracted from the row's. That would
	// cancel the digits of a column with a large offset, so those columns are centred first.
	meanImage []float64 // of the mean without those columns
	offsets   []int32   // their positions
}

// Components returns V, with a row for each position. The caller must not change it.
func (m *Model) Components() linalg.Dense { return m.components }

// index fills in the fields that follow from the others.
func (m *Model) index() {
	if m.Columns != nil {
		m.positions, _, _ = distinct.Number(m.Columns)
	}
	if m.Mean == nil {
		return
	}
	// Up to three digits of a typical centred row may cancel.
	//
	// Norm/√Rows is the length of such a row.
	large := 1e3 * m.Norm / math.Sqrt(float64(m.Rows))
	m.meanImage = make([]float64, len(m.Values))
	for p, mean := range m.Mean {
		if math.Abs(mean) > large {
			m.offsets = append(m.offsets, int32(p))
		} else {
			kernel.Axpy(mean, m.components.Row(p), m.meanImage)
		}
	}
}

// taskEntries make one task of projecting sparse rows. BenchmarkFit sets it.
const taskEntries = 1 << 15

// Project sets dst to the image of x, which has Cols columns. A row's result has the same
// bits in any batch. NaN and Inf reach dst, unless they lie in a column that is left out. The
// meter, which may be nil, advances by one for each row.
func (m *Model) Project(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	if x.Form != matrix.Sparse && m.Columns == nil {
		return m.projectDense(ctx, dst, x, meter)
	}
	return parallel.Blocks(ctx, x.Rows, min(1024, x.RowsFor(taskEntries)), func(_, lo, hi int) error {
		defer meter.Add(hi - lo)
		b := batches.Get()
		defer batches.Put(b)
		b.load(m, x.Slice(lo, hi))
		b.project(m, dst.Slice(lo, hi, 0, dst.Cols))
		return nil
	})
}

// projectDense is Project for dense rows, all of whose columns the model knows.
func (m *Model) projectDense(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	const tileCols = 1024 // with cachedRows, well within a second-level cache
	// Dense rows lose nothing by being centred outright, a tile at a time.
	a := operator.Dense{X: x, Options: operator.Options{Centre: m.Mean}}
	return parallel.Blocks(ctx, x.Rows, cachedRows, func(_, lo, hi int) error {
		defer meter.Add(hi - lo)
		w := workspaces.Get()
		defer workspaces.Put(w)
		out := dst.Slice(lo, hi, 0, dst.Cols)
		out.Clear()
		for first := 0; first < x.Cols; first += tileCols {
			end := min(x.Cols, first+tileCols)
			tile := a.Tile(lo, hi, first, end, &w.tile)
			linalg.Product(linalg.Add, out, tile, m.components.Slice(first, end, 0, dst.Cols))
		}
		return nil
	})
}

// batch is some rows as entries at the model's positions.
//
// Sparse rows take this form for the kernel, and so do dense ones if the model leaves columns out.
type batch struct {
	rows    kernel.SparseRows
	widened []float64 // a float32 row, as float64
	sums    []float64 // the images, with padded rows
}

var batches memory.Pool[batch]

// load makes the batch x. Each row starts with the columns that have a large offset, centred.
func (b *batch) load(m *Model, x matrix.Matrix) {
	ptr := append(b.rows.Ptr[:0], 0)
	ind, val := b.rows.Ind[:0], b.rows.Val[:0]
	for i := range x.Rows {
		start := len(val)
		// Such a column holds −mean until the row turns out to have a value there.
		for _, p := range m.offsets {
			ind = append(ind, p)
			val = append(val, -m.Mean[p])
		}
		row := x.Row(i, &b.widened)
		next := 0 // both the entries and the offsets are in ascending order
		for k, v := range row.Val {
			p := m.position(row.Col(k))
			if p < 0 {
				continue
			}
			for next < len(m.offsets) && m.offsets[next] < p {
				next++
			}
			if next < len(m.offsets) && m.offsets[next] == p {
				val[start+next] += v
			} else {
				ind = append(ind, p)
				val = append(val, v)
			}
		}
		ptr = append(ptr, len(val))
	}
	// The kernel reads indices past the last entry, to prefetch their components.
	ind = append(ind, make([]int32, kernel.SparseAhead)...)
	b.rows = kernel.SparseRows{Ptr: ptr, Ind: ind, Val: val}
}

// position returns that of column j, or -1 if it is left out.
func (m *Model) position(j int) int32 {
	if m.Columns == nil {
		return int32(j)
	}
	return m.positions.Number(j)
}

// project sets dst to the batch's image.
func (b *batch) project(m *Model, dst linalg.Dense) {
	sums := linalg.PaddedScratch(&b.sums, dst.Rows, dst.Cols)
	// The kernel keeps a row's sums in registers, so it takes the components a strip at a time.
	for first := 0; first < sums.Stride; first += kernel.MaxSparseCols {
		width := min(kernel.MaxSparseCols, sums.Stride-first)
		strip := m.components.Slice(0, m.components.Rows, first, first+width)
		b.rows.Mul(sums.Data[first:], sums.Stride, strip.Data, strip.Stride, width)
	}
	linalg.Copy(dst, sums)
	for i := range dst.Rows {
		// Without centring the mean's image is nil, which changes nothing.
		kernel.Axpy(-1, m.meanImage, dst.Row(i))
	}
}
