package sketch

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// RowSampler is a Sketcher that keeps rescaled rows of x, drawn independently and
// so with repeats. With leverage scores as the weights, a least-squares fit to
// the sample is close to the fit to all the rows.
type RowSampler struct {
	from   int // the number of weights
	rows   []int
	scales []float64
}

// NewRowSampler makes the given number of draws. Each takes row i with the
// probability p = weights[i]/Σweights, and multiplies it by 1/√(rows·p). The
// weights are finite, not negative and not all zero; they are not kept.
func NewRowSampler(weights []float64, rows int, seed uint64) (*RowSampler, error) {
	if err := checkSketchRows(rows); err != nil {
		return nil, err
	}
	if err := matrix.CheckWeights("weights", weights); err != nil {
		return nil, err
	}
	largest := kernel.MaxAbs(weights)
	if largest == 0 {
		return nil, errs.Inputf("none of the %d weights is positive", len(weights))
	}
	if err := memory.FitsBytes("the sample", 16*float64(rows)+8*float64(len(weights))); err != nil {
		return nil, err
	}
	// A draw is the first row whose running sum reaches a uniform share of the total.
	upTo := memory.Make[float64](len(weights))
	total := 0.0
	for i, w := range weights {
		total += w / largest // the plain sum could overflow
		upTo[i] = total
	}
	s := &RowSampler{from: len(weights), rows: make([]int, rows), scales: make([]float64, rows)}
	key := random.New(seed, "row sampler")
	for k := range rows {
		// The first sum to reach a positive value belongs to a positive weight.
		i, _ := slices.BinarySearch(upTo, total*key.Float64(uint64(k)))
		s.rows[k] = i
		s.scales[k] = math.Sqrt(total / (float64(rows) * (weights[i] / largest)))
	}
	return s, nil
}

// Draws returns the row and the factor of each draw: row k of a sketch is row
// rows[k] of x times scales[k]. Use it to sample data that should stay sparse or
// is not in memory.
func (s *RowSampler) Draws() (rows []int, scales []float64) {
	if s == nil {
		return nil, nil
	}
	return slices.Clone(s.rows), slices.Clone(s.scales)
}

// Sketch returns the drawn rows of x, which has one row for each weight. Like
// every call, it refuses NaN and Inf anywhere in x, so it reads all of it once.
func (s *RowSampler) Sketch(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if s == nil || s.from == 0 {
		return nil, errs.Inputf("the RowSampler was not made by NewRowSampler")
	}
	m, err := matrix.InPlace("x", x)
	if err != nil {
		return nil, err
	}
	rows, cols := m.Dims()
	if rows != s.from {
		return nil, errs.Inputf("x has %d rows, but the sampler has %d weights", rows, s.from)
	}
	out, err := matrix.NewDense("the sketch", len(s.rows), cols)
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, 2)
	if err := m.CheckFinite(ctx, "x"); err != nil {
		return nil, err
	}
	meter.Add(1)
	if cols > 0 {
		if err := s.fill(ctx, linalg.Raw(out), &m); err != nil {
			return nil, err
		}
	}
	meter.Finish()
	return out, nil
}

// fill sets dst, which has columns, to the rescaled draws from x.
func (s *RowSampler) fill(ctx context.Context, dst linalg.Dense, x *matrix.Stored) error {
	if x.Transposed && x.Form == matrix.Sparse {
		s.drawFromColumns(dst, &x.Matrix)
	}
	size := 1 + matrix.PassEntries/dst.Cols
	return parallel.Blocks(ctx, dst.Rows, size, func(_, lo, hi int) error {
		s.draw(dst, x, lo, hi)
		for k := lo; k < hi; k++ {
			linalg.Scale(s.scales[k], dst.Row(k))
		}
		if !problem.Finite(dst.Data[lo*dst.Stride : hi*dst.Stride]) {
			return matrix.Overflow("x")
		}
		return nil
	})
}

// draw copies draws [lo, hi) to dst, unless x is stored as CSC.
func (s *RowSampler) draw(dst linalg.Dense, x *matrix.Stored, lo, hi int) {
	var buf []float64
	switch {
	case !x.Transposed:
		for k := lo; k < hi; k++ {
			x.Row(s.rows[k], &buf).Scatter(dst.Row(k))
		}
	case x.Form == matrix.Dense:
		gatherColumns(dst.Slice(lo, hi, 0, dst.Cols), x.Val, x.Stride, s.rows[lo:hi])
	case x.Form == matrix.Dense32:
		gatherColumns(dst.Slice(lo, hi, 0, dst.Cols), x.Val32, x.Stride, s.rows[lo:hi])
	}
}

// gatherColumns sets each row of dst to the picked column of src.
func gatherColumns[T float32 | float64](dst linalg.Dense, src []T, stride int, picks []int) {
	const band = 8 // rows of src that are read together, to fill a cache line of dst
	for first := 0; first < dst.Cols; first += band {
		for k, pick := range picks {
			out := dst.Row(k)[first:min(dst.Cols, first+band)]
			for j := range out {
				out[j] = float64(src[(first+j)*stride+pick])
			}
		}
	}
}

// drawFromColumns copies all the draws from a matrix with a sparse row for each of x's
// columns.
func (s *RowSampler) drawFromColumns(dst linalg.Dense, columns *matrix.Matrix) {
	clear(dst.Data)
	// The draws of each row form a chain. They are numbered from 1, so that 0 ends it.
	last := make([]int, s.from)
	earlier := make([]int, len(s.rows))
	for k, i := range s.rows {
		earlier[k] = last[i]
		last[i] = k + 1
	}
	for j := range columns.Rows {
		column := columns.Row(j, nil)
		for at, i := range column.Ind {
			for k := last[i]; k > 0; k = earlier[k-1] {
				dst.Row(k - 1)[j] = column.Val[at]
			}
		}
	}
}
