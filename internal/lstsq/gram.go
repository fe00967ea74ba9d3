package lstsq

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
)

// pivotFloor is the relative squared distance from the earlier columns at which a
// Gram matrix can no longer tell whether a column is dependent.
const pivotFloor = 1e-11

// fitGram factors the Gram matrix. If the factor proves well conditioned, it
// refines the coefficients against the data, which makes them as accurate as
// QR's. Columns that look dependent are fitted in the same way, and count as
// dependent only if their residuals in the data say so.
func (d *design) fitGram(ctx context.Context, s settings, c costs) (*fit, error) {
	w := scratches.Get()
	d.chooseShift(w)
	scratches.Put(w)
	if c.probePays() {
		if bad, err := d.looksIllConditioned(ctx, s, c); bad || err != nil {
			return nil, err
		}
	}
	g, err := d.gram(ctx, c)
	if err != nil {
		return nil, err
	}
	ch, err := factorGram(ctx, g, d.shift, s)
	if ch == nil || ch.inverseNorm > c.gramLimit(s) || ch.distance <= s.tolerance {
		return nil, err
	}
	suspects := ch.suspects()
	if ch.rank < d.width() && s.ridge > 0 || !c.dependencePays(len(suspects)) {
		return nil, nil
	}
	if confirmed, err := d.confirmDependent(ctx, ch, suspects, s); !confirmed {
		return nil, err
	}
	f := &fit{factor: ch.factor, coef: linalg.New(d.y.Cols, d.width()), method: Cholesky}
	for l := range d.y.Cols {
		ch.addColumn(f.coef.Row(l), d.width()+l)
	}
	r, err := d.refine(ctx, ch, f.coef, true, s)
	if r == nil {
		return nil, err
	}
	f.residual = r.after
	return f, nil
}

// gram returns a row of the Gram matrix for each predictor, and then one with
// the sum of each target's norms over the leaves, which shows its magnitude.
func (d *design) gram(ctx context.Context, c costs) (linalg.Dense, error) {
	width, cols := d.width(), d.width()+d.y.Cols
	if c.sparseGram < c.denseGram {
		size := int(min(c.rows, max(4096, 40*c.width*c.width/c.sparseGram)))
		return d.sumLeaves(ctx, size, width+1, cols, func(ctx context.Context, leaf *design, g linalg.Dense, w *scratch) error {
			return leaf.eachRun(ctx, w, func(x *matrix.Matrix, y linalg.Dense) { addSparseGram(g, x, y) })
		})
	}
	return d.sumLeaves(ctx, 2*leafRows(width), width+1, cols, func(ctx context.Context, leaf *design, g linalg.Dense, w *scratch) error {
		return leaf.eachBlock(ctx, w, linalg.GramRows, g.Row(width)[width:], func(b *linalg.Block) error {
			return b.Gram(ctx, linalg.Add, g.Slice(0, width, 0, cols))
		})
	})
}

func addSparseGram(g linalg.Dense, x *matrix.Matrix, y linalg.Dense) {
	sizes := g.Row(x.Cols)[x.Cols:]
	for i := range x.Rows {
		ind, targets := x.Ind[x.Ptr[i]:x.Ptr[i+1]], y.Row(i)
		val := x.Val[x.Ptr[i]:][:len(ind)]
		for k, j := range ind {
			v, row := val[k], g.Data[j*g.Stride:][:g.Cols]
			for l := k; l < len(ind); l++ {
				row[ind[l]] += v * val[l]
			}
			for l, t := range targets {
				row[x.Cols+l] += v * t
			}
		}
		for l, t := range targets {
			sizes[l] += math.Abs(t)
		}
	}
}

// cholesky is a factor that comes from a Gram matrix.
type cholesky struct {
	*factor
	columns linalg.Dense // of the Cholesky factor, without its zero rows; the predictors' are scaled
	lengths []float64    // of the shifted predictors

	distance    float64 // the least of a basis column from the span of the others
	inverseNorm float64 // for columns scaled by lengths, as the Gram matrix's errors are
}

// factorGram returns nil if the Gram matrix may have overflowed or underflowed.
func factorGram(ctx context.Context, g linalg.Dense, shift []float64, s settings) (*cholesky, error) {
	width := g.Rows - 1
	ch := &cholesky{lengths: make([]float64, width)}
	for j := range width {
		if j >= s.fixed {
			g.Row(j)[j] += s.ridge
		}
		ch.lengths[j] = math.Sqrt(g.Row(j)[j])
	}
	if !allSafe(ch.lengths...) || !allSafe(g.Row(width)[width:]...) {
		return nil, nil
	}
	if err := linalg.Cholesky(ctx, g.Slice(0, width, 0, g.Cols), pivotFloor); err != nil {
		return nil, err
	}
	var basis, others []int
	for j := range width {
		if g.Row(j)[j] == 0 {
			others = append(others, j)
		} else {
			copy(g.Row(len(basis)), g.Row(j))
			basis = append(basis, j)
		}
	}
	if len(basis) == 0 || basis[0] != 0 && s.fixed > 0 {
		return nil, nil
	}
	ch.columns = g.Slice(0, len(basis), 0, g.Cols).T()
	ch.factor = newFactor(ch.columns.Slice(0, width, 0, len(basis)), shift, s)
	ch.order = append(basis, others...)
	ch.scaleColumns(ch.columns)
	var err error
	if _, ch.distance, err = ch.setBasis(ctx, len(basis), ch.columns); err != nil || ch.distance == 0 {
		return nil, err
	}
	weights := make([]float64, len(basis))
	for k, j := range basis {
		weights[k] = ch.lengths[j] / ch.scale[j]
	}
	ch.inverseNorm = linalg.Spectral(ch.inverse, weights, ch.work)
	return ch, nil
}

// suspects returns the columns that look dependent, but not zero.
func (ch *cholesky) suspects() []int {
	return slices.DeleteFunc(slices.Clone(ch.order[ch.rank:]), func(j int) bool { return ch.lengths[j] == 0 })
}

// addColumn adds to x the normal equations' coefficients for column j.
func (ch *cholesky) addColumn(x []float64, j int) { ch.addSolution(x, ch.columns.Row(j)) }

func probeRows(width int) int { return 2*width + 200 }

// looksIllConditioned factors evenly spaced rows, to save forming a Gram matrix
// that would be of no use. A few dependent columns in the sample say nothing,
// unless the others lead up to them. A wrong answer costs only time.
func (d *design) looksIllConditioned(ctx context.Context, s settings, c costs) (bool, error) {
	w := scratches.Get()
	defer scratches.Put(w)
	n := probeRows(d.width())
	rows, step := linalg.New(n, d.width()), d.x.Rows/n
	for i := range n {
		copy(rows.Row(i), d.dense(i*step, i*step+1, w).Row(0))
	}
	sample := unlabelled(rows.Matrix())
	g, err := sample.gram(ctx, sample.costs())
	if err != nil {
		return false, err
	}
	s.ridge /= float64(step)
	ch, err := factorGram(ctx, g, nil, s)
	if ch == nil {
		return false, err
	}
	suspects := len(ch.suspects())
	graded := suspects > 1 && ch.inverseNorm*ch.inverseNorm*pivotFloor > 0.1
	return ch.inverseNorm > 3*c.gramLimit(s) || graded || !c.dependencePays(suspects), nil
}

// confirmDependent sets the factor's dependent columns, and reports whether the
// data bear them out. Those other than the suspects had a Gram entry of zero.
func (d *design) confirmDependent(ctx context.Context, ch *cholesky, suspects []int, s settings) (bool, error) {
	others := ch.order[ch.rank:]
	if len(others) > len(suspects) {
		if zero, err := d.reallyZero(ctx, ch.lengths); !zero {
			return false, err
		}
	}
	null := linalg.New(len(suspects), d.width())
	for k, j := range suspects {
		ch.addColumn(null.Row(k), j)
		null.Row(k)[j] = -1 / ch.scale[j]
	}
	var r *refined
	for try := 0; r == nil || kernel.MaxAbs(r.before) > s.tolerance; try++ {
		if try == 2 || r != nil && kernel.MaxAbs(r.after) > 1e3*s.tolerance {
			return false, nil
		}
		var err error
		if r, err = d.refine(ctx, ch, null, false, s); r == nil {
			return false, err
		}
	}
	ch.dependent, ch.gap = linalg.New(len(others), ch.rank), make([]float64, len(others))
	for k, j := range suspects {
		at, _ := slices.BinarySearch(others, j)
		ch.gap[at] = r.before[k]
		for i, b := range ch.order[:ch.rank] {
			ch.dependent.Row(at)[i] = null.Row(k)[b] * ch.scale[b]
		}
	}
	return true, nil
}

// reallyZero tells columns of zeros from columns whose squares underflowed, by a
// magnified mixture of those whose length came out as zero.
func (d *design) reallyZero(ctx context.Context, lengths []float64) (bool, error) {
	mixture := linalg.New(1, len(lengths))
	for j, length := range lengths {
		if length == 0 {
			mixture.Data[j] = 0x1p600 * math.Sqrt(math.Pi+float64(j))
		}
	}
	sums, err := d.residuals(ctx, mixture, false)
	return err == nil && sums.Data[len(lengths)] == 0, err
}
