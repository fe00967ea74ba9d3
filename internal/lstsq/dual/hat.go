package dual

// The leverage of a row x is the least value of ‖α‖² + ‖x − Aᵀ·α‖²/ridge, which
// α = M⁻¹·A·x attains, with M as in system.go. That least value is also
//
//	(‖x‖² − xᵀ·Aᵀ·α)/ridge,
//
// but this would cancel, while in the sum an error in α counts only by its square. Explicit
// columns add a term of their own, by block elimination. Without a ridge, a row of the row space
// has the leverage ‖α‖².

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Hat gives the leverage of any row in a wide fit. It holds a copy of the fit's rows, and
// does not change.
type Hat struct {
	// Error bounds the rounding error of a leverage near 1.
	Error float64

	transposed matrix.Matrix // Aᵀ, in storage of its own
	scales     []float64     // of A's columns in M: the System's, or without a ridge 1/length
	whitener   linalg.Dense  // times its transpose, it is M⁻¹
	ridge      float64

	explicit         []int        // as in the System; there are none without a ridge
	explicitWhitener linalg.Dense // with the shares folded in
}

// Hat declines unless the leverages would be accurate. Without a ridge it also declines if
// rows are dependent: residuals then remain, whose statistics need the other factor.
func (f *Fit) Hat(ctx context.Context) (*Hat, error) {
	h := &Hat{transposed: f.wide.transposed, ridge: f.settings.Ridge}
	var m *factor.Factor
	if h.ridge > 0 {
		m = f.System.Factor
		h.scales = f.System.Scales
		h.explicit = f.System.Explicit
		var err error
		h.explicitWhitener, err = f.System.explicitWhitener(ctx)
		if err != nil {
			return nil, err
		}
		for k, share := range f.System.Shares {
			linalg.Scale(share, h.explicitWhitener.Row(k))
		}
	} else {
		if int64(f.Rank) < f.wide.design.Observations() {
			return nil, problem.ErrDeclined
		}
		m = f.unitFactor
		h.scales = f.wide.unitScales()
	}

	// α comes from the normal equations, so it has the square of the factor's condition number.
	h.Error = max(1e-13, 16*problem.Epsilon*m.Cond*m.Cond)
	if h.ridge > 0 {
		// This is how far the error in α can move Aᵀ·α.
		moved := 8 * problem.Epsilon * m.Cond * linalg.WeightedNorm(f.wide.lengths, h.scales)
		h.Error = max(h.Error, moved*moved/h.ridge)
	}
	// Ten digits are wanted if the design can be factored as it is, and otherwise four will do.
	if h.Error > 1e-4 || h.Error > 1e-10 && !f.wide.lastResort {
		return nil, problem.ErrDeclined
	}
	var err error
	h.whitener, err = m.Whitener()
	return h, err
}

// Leverages sets dst to the leverage of each row of a design with the fit's shift. If outside
// is not nil, it gets each row's distance from the fit's row space, relative to its length;
// that has a meaning only without a ridge.
func (h *Hat) Leverages(ctx context.Context, d *design.Design, dst, outside []float64) error {
	const blockValues = 1 << 22 // of each dense matrix below
	width := h.transposed.Rows
	size := max(1, min(d.X.Rows, 256, blockValues/width))
	work := design.Scratches.Get()
	defer design.Scratches.Put(work)
	var rowsBuf, productsBuf []float64
	done := d.Progress.Pass(linalg.CeilDiv(d.X.Rows, size))
	for lo := 0; lo < d.X.Rows; lo += size {
		hi := min(d.X.Rows, lo+size)
		// Three products for each block: A·x, M⁻¹ times that, and Aᵀ·α.
		rows := d.Dense(lo, hi, work)
		alpha, err := h.combinations(ctx, rows, linalg.Scratch(&rowsBuf, rows.Rows, width))
		if err != nil {
			return err
		}
		misses := linalg.Scratch(&productsBuf, rows.Rows, width)
		if err := timesTransposed(ctx, misses, alpha, h.transposed); err != nil {
			return err
		}
		for i := range rows.Rows {
			miss := misses.Row(i)
			kernel.Axpy(-1, rows.Row(i), miss)
			dst[lo+i] = h.leverage(alpha.Row(i), miss)
			if outside != nil {
				outside[lo+i] = h.distance(rows.Row(i), miss)
			}
		}
		done(lo / size)
	}
	return nil
}

// combinations returns α = M⁻¹·A·diag(scales)²·x for each row x. scaled is room like rows.
func (h *Hat) combinations(ctx context.Context, rows, scaled linalg.Dense) (linalg.Dense, error) {
	for i := range rows.Rows {
		out := scaled.Row(i)
		for j, v := range rows.Row(i) {
			out[j] = v * h.scales[j] * h.scales[j]
		}
	}
	alpha := linalg.New(rows.Rows, h.transposed.Cols)
	if err := times(ctx, alpha, scaled, h.transposed); err != nil {
		return alpha, err
	}
	half := linalg.New(rows.Rows, h.whitener.Cols)
	if err := linalg.Mul(ctx, half, alpha, h.whitener); err != nil {
		return alpha, err
	}
	return alpha, linalg.MulT(ctx, alpha, half, h.whitener)
}

// leverage takes a row's α, and miss = Aᵀ·α − x.
func (h *Hat) leverage(alpha, miss []float64) float64 {
	leverage := linalg.Dot(alpha, alpha)
	if h.ridge == 0 {
		return leverage
	}
	image := make([]float64, h.explicitWhitener.Cols)
	for k, j := range h.explicit {
		linalg.Axpy(miss[j], h.explicitWhitener.Row(k), image)
	}
	distance := math.Hypot(linalg.WeightedNorm(miss, h.scales), linalg.Norm(image))
	return leverage + distance*distance/h.ridge
}

// distance returns the length of miss relative to that of its row, or 1 if the row uses a
// column that was zero in the fit.
//
// Both lengths are taken with unit columns, so that it does not depend on their units.
func (h *Hat) distance(row, miss []float64) float64 {
	for j, scale := range h.scales {
		if scale == 0 && row[j] != 0 {
			return 1
		}
	}
	length := linalg.WeightedNorm(row, h.scales)
	if length == 0 {
		return 0
	}
	return linalg.WeightedNorm(miss, h.scales) / length
}

// Undetermined reports, for a fit without a ridge, whether each predictor takes part in a
// dependence. One that does not has the leverage 1 as a row of the transpose.
func (h *Hat) Undetermined(ctx context.Context) ([]bool, error) {
	d := design.Unlabelled(h.transposed)
	d.Roots = h.scales
	leverages := make([]float64, d.X.Rows)
	if err := d.RowNorms(ctx, design.NewRowMap(h.whitener), leverages); err != nil {
		return nil, err
	}
	flags := make([]bool, len(leverages))
	for j, leverage := range leverages {
		flags[j] = leverage < 1-h.Error
	}
	return flags, nil
}
