package sketch

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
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
		return nil, matrix.Errorf("none of the %d weights is positive", len(weights))
	}
	if err := matrix.FitsBytes("the sample", 16*float64(rows)+8*float64(len(weights))); err != nil {
		return nil, err
	}
	upTo, total := make([]float64, len(weights)), 0.0
	for i, w := range weights {
		total += w / largest // the plain sum could overflow
		upTo[i] = total
	}
	s := &RowSampler{len(weights), make([]int, rows), make([]float64, rows)}
	key := random.New(seed, "row sampler")
	for k := range rows {
		// The first sum to reach a positive value belongs to a positive weight.
		i, _ := slices.BinarySearch(upTo, total*key.Float64(uint64(k)))
		s.rows[k], s.scales[k] = i, math.Sqrt(total/(float64(rows)*(weights[i]/largest)))
	}
	return s, nil
}

// Draws returns the row and the factor of each draw: row k of a sketch is row
// rows[k] of x times scales[k]. Use it to sample data that should stay sparse or
// is not in memory.
func (s *RowSampler) Draws() (rows []int, scales []float64) {
	return slices.Clone(s.rows), slices.Clone(s.scales)
}

// Sketch returns the drawn rows of x, which has one row for each weight. Like
// every call, it refuses NaN and Inf anywhere in x, so it reads all of it once.
func (s *RowSampler) Sketch(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if s == nil || s.from == 0 {
		return nil, matrix.Errorf("the RowSampler was not made by NewRowSampler")
	}
	m, out, err := newSketch(x, len(s.rows))
	if err != nil {
		return nil, err
	}
	if m.Rows != s.from {
		return nil, matrix.Errorf("x has %d rows, but the sampler has %d weights", m.Rows, s.from)
	}
	ctx, meter := parallel.Track(ctx, len(s.rows))
	if err := m.CheckFinite(ctx, "x"); err != nil {
		return nil, err
	}
	dst := linalg.Raw(out)
	err = parallel.Blocks(ctx, dst.Rows, 1+(1<<16)/(1+m.Cols), func(_, lo, hi int) error {
		var buf []float64
		for k := lo; k < hi && m.Cols > 0; k++ {
			m.Row(s.rows[k], &buf).Scatter(dst.Row(k))
			kernel.Scale(dst.Row(k), s.scales[k], dst.Row(k))
		}
		meter.Add(hi - lo)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return finishSketch(ctx, &m, out, meter)
}
