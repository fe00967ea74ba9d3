package direct

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// fitGram factors the Gram matrix. If the factor proves well conditioned, it refines the
// coefficients against the data, which makes them as accurate as QR's. Columns that look
// dependent are fitted in the same way, and count as dependent only if their residuals in
// the data say so.
//
// With RᵀR = AᵀA to rounding, each correction is R⁻¹·R⁻ᵀ·Aᵀ·r for the true
// residual r. It leaves a share of about ε·cond² of the error, so while that is well below 1
// the answer ends as accurate as r is: the corrected seminormal equations (Björck, 1987).
func fitGram(
	ctx context.Context, d *design.Design, s problem.Settings, c Costs,
) (*factor.Fit, error) {
	d.ChooseShift()
	if c.probePays() {
		if err := probe(ctx, d, s, c); err != nil {
			return nil, err
		}
	}
	gram, err := gramOf(ctx, d, c)
	if err != nil {
		return nil, err
	}
	ch, err := factorGram(ctx, gram, d.Shift, s)
	if err != nil {
		return nil, err
	}
	illConditioned := ch.InverseNorm > c.gramLimit(s) || ch.distance <= s.Tolerance
	// A ridge makes the columns independent, unless it is below what the Gram matrix resolves.
	ridgeIsLost := s.Ridge > 0 && ch.Rank < d.Width()
	if illConditioned || ridgeIsLost || !c.dependencePays(len(ch.suspects())) {
		return nil, problem.ErrDeclined
	}
	if err := ch.confirmDependent(ctx, d.WithoutTargets(), s.Tolerance); err != nil {
		return nil, err
	}
	// The normal equations give the first answer, which refinement corrects.
	coef := linalg.New(d.Y.Cols, d.Width())
	for target := range coef.Rows {
		ch.addFitOf(coef.Row(target), d.Width()+target)
	}
	norms, err := ch.refine(ctx, d, coef, s.Ridge)
	if err != nil {
		return nil, err
	}
	return &factor.Fit{
		Factor: ch.Factor, Coef: coef, Residual: norms.after, Method: problem.Cholesky,
	}, nil
}

// gramOf returns a row of the Gram matrix for each predictor, on and above the diagonal. One
// more row follows, with a sum of norms of each target's parts, which shows its magnitude.
func gramOf(ctx context.Context, d *design.Design, c Costs) (linalg.Dense, error) {
	width := d.Width()
	cols := width + d.Y.Cols
	if c.SparseGram < c.DenseGram {
		// A leaf should cost 40 cycles for each entry of its Gram matrix, which must be
		// cleared and added. The comparison lstsq/sparse sets that.
		size := int(min(c.Rows, max(4096, 40*c.Width*c.Width/c.SparseGram)))
		return d.SumLeaves(ctx, size, width+1, cols, addSparseLeaf)
	}
	return d.SumLeaves(ctx, 2*design.LeafRows(width), width+1, cols, addDenseLeaf)
}

// addDenseLeaf adds products of blocks of rows, in which sparse rows are made dense.
func addDenseLeaf(
	ctx context.Context, leaf *design.Design, gram linalg.Dense, work *design.Scratch,
) error {
	width := leaf.Width()
	magnitudes := gram.Row(width)[width:]
	return leaf.EachBlock(ctx, work, linalg.GramRows, magnitudes, func(b *linalg.Block) error {
		return b.Gram(ctx, linalg.Add, gram.Slice(0, width, 0, gram.Cols))
	})
}

// addSparseLeaf takes time in the square of each row's number of entries, whatever the width.
func addSparseLeaf(
	ctx context.Context, leaf *design.Design, gram linalg.Dense, work *design.Scratch,
) error {
	return leaf.EachRun(ctx, work, func(a *matrix.Matrix, y linalg.Dense) {
		addSparseRows(gram, a, y)
	})
}

// addSparseRows adds the product of each pair of a row's entries.
func addSparseRows(gram linalg.Dense, a *matrix.Matrix, y linalg.Dense) {
	// The indices ascend, so entry k and a later one meet on or above the diagonal.
	magnitudes := gram.Row(a.Cols)[a.Cols:]
	for i := range a.Rows {
		ind := a.Ind[a.Ptr[i]:a.Ptr[i+1]]
		val := a.Val[a.Ptr[i]:][:len(ind)]
		targets := y.Row(i)
		for k, j := range ind {
			v := val[k]
			row := gram.Data[j*gram.Stride:][:gram.Cols]
			for later := k; later < len(ind); later++ {
				row[ind[later]] += v * val[later]
			}
			for target, t := range targets {
				row[a.Cols+target] += v * t
			}
		}
		for target, t := range targets {
			magnitudes[target] += math.Abs(t)
		}
	}
}

// probeRows is enough rows for a sample's conditioning to resemble the whole's.
func probeRows(width int) int { return 2*width + 200 }

// probe factors evenly spaced rows, and declines if the Gram matrix would be of no use. A
// wrong answer costs only time.
//
// A sample can miss the few rows that make a column independent, so its limits are looser than
// those for the whole.
func probe(ctx context.Context, d *design.Design, s problem.Settings, c Costs) error {
	work := design.Scratches.Get()
	defer design.Scratches.Put(work)
	rows := linalg.New(probeRows(d.Width()), d.Width())
	step := d.X.Rows / rows.Rows
	for i := range rows.Rows {
		copy(rows.Row(i), d.Dense(i*step, i*step+1, work).Row(0))
	}
	sample := design.Unlabelled(rows.Matrix())
	gram, err := gramOf(ctx, sample, CostsOf(sample))
	if err != nil {
		return err
	}
	// The sample's Gram matrix is smaller than the whole's by this factor.
	s.Ridge /= float64(step)
	ch, err := factorGram(ctx, gram, nil, s)
	if problem.Declined(err) {
		return nil // the sample may be all zeros where the design is not
	}
	if err != nil {
		return err
	}
	// A few dependent columns in a sample say nothing, unless the others lead up to them.
	suspects := len(ch.suspects())
	// They do if some basis column is itself almost at the floor, as in a polynomial fit: the suspects
	// are then ill conditioned, not dependent.
	graded := suspects > 1 && ch.InverseNorm*ch.InverseNorm*pivotFloor > 0.1
	if graded || ch.InverseNorm > 3*c.gramLimit(s) || !c.dependencePays(suspects) {
		return problem.ErrDeclined
	}
	return nil
}
