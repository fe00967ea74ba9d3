package model

// A sandwich estimate lets the residuals stand in for the noise: C = Σ sᵀ·s over scores s. A
// row's score is its weighted residual times its image (White, 1980), perhaps inflated for its
// leverage (MacKinnon and White, 1985). A cluster's score is the sum of its rows' (Liang and Zeger,
// 1986).
//
// The residuals are known only once the fit is, so this takes a second pass over the rows. A Model
// keeps none of them and cannot compare, so the pass checks what it can: each row's leverage and
// residual, the number of rows, and the norm of all the residuals.

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// secondPass follows a pass over a fit's rows, to see that it meets each of them once.
type secondPass struct {
	*Model
	seen    int64   // rows of positive weight so far
	squares float64 // of the weighted residuals so far, in the unit of residualUnit
}

// residualUnit is what residuals are divided by, so that their squares stay in range.
//
// It is their norm, unless the fit is exact.
func (m *Model) residualUnit() float64 {
	return max(m.Residual[0], m.ResidualError, math.SmallestNonzeroFloat64)
}

// fittedBlock is some rows of the fit.
type fittedBlock struct {
	design   *design.Design // under the fit's shift
	leverage []float64
	residual []float64 // weighted, and divided by residualUnit
}

// check returns a block of rows, or refuses them if they cannot be the fit's.
func (p *secondPass) check(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) (fittedBlock, error) {
	if err := p.NeedEstimate(); err != nil {
		return fittedBlock{}, err
	}
	d, err := p.fittedDesign(ctx, x, y, o)
	if err != nil {
		return fittedBlock{}, err
	}
	if total := p.seen + d.Observations(); total > p.rows {
		return fittedBlock{}, errs.Inputf("%d rows are given, and the fit has %d", total, p.rows)
	}
	b, err := p.evaluate(ctx, d)
	if err != nil {
		return fittedBlock{}, err
	}
	for i := range b.Residual {
		if err := p.CheckFitted(&b, i); err != nil {
			return fittedBlock{}, err
		}
		b.Residual[i] = b.Root(i) * b.Residual[i] / p.residualUnit()
	}
	return fittedBlock{d, b.Leverage, b.Residual}, nil
}

// count records a block that has been taken.
func (p *secondPass) count(b fittedBlock) {
	p.seen += b.design.Observations()
	p.squares += kernel.Dot(b.residual, b.residual)
}

// finish returns the estimate with C = factor·upper, of which only the upper triangle is set, if
// the pass is complete.
func (p *secondPass) finish(
	upper linalg.Dense, factor float64, freedom int64,
) (*Uncertainty, error) {
	if p.seen != p.rows {
		return nil, errs.Inputf("%d rows are given, and the fit has %d", p.seen, p.rows)
	}
	// Other rows, or one row twice in place of another, would hardly give the same norm.
	norm := math.Sqrt(p.squares) * p.residualUnit()
	if math.Abs(norm-p.Residual[0]) > 1e-7*p.Residual[0]+100*p.ResidualError+4*p.rankError {
		return nil, errs.Inputf("these are not the rows of the fit: their residual norm is "+
			"%.9g, not %.9g", norm, p.Residual[0])
	}
	// Mirror the triangle, as products with images read the whole matrix.
	middle := linalg.New(p.Rank, p.Rank)
	trace := 0.0
	for i := range middle.Rows {
		trace += upper.Row(i)[i]
		for j := i; j < middle.Cols; j++ {
			middle.Row(i)[j] = upper.Row(i)[j]
			middle.Row(j)[i] = upper.Row(i)[j]
		}
	}
	// The scores were summed in the residuals' unit, which scale puts back.
	scale := math.Sqrt(factor) * p.residualUnit()
	return &Uncertainty{
		Model: p.Model, Freedom: freedom, scale: scale, middle: middle, extended: middle, trace: trace,
	}, nil
}

// Sandwich sums the scores of single rows, block by block.
type Sandwich struct {
	// OneBlock says that Add gets all the rows at once, which is quicker if they are sparse.
	OneBlock bool

	pass     secondPass
	power    float64 // a residual is divided by this power of 1 − leverage
	rescaled bool    // C is multiplied by rows/freedom

	sum   scoreSum    // C so far, without any rescaling
	blind [][]float64 // the images of the rows of leverage 1
}

// NewSandwich starts a pass. HC0 has the power 0, HC1 is that rescaled, and HC2 and HC3 have the
// powers ½ and 1.
//
// A row of leverage 1 has no residual, whatever its noise. Under a positive power its score is 0/0,
// so the estimate is blind to it.
func (m *Model) NewSandwich(power float64, rescaled bool) *Sandwich {
	return &Sandwich{pass: secondPass{Model: m}, power: power, rescaled: rescaled}
}

// Add takes some of the fit's rows. After an error it has taken none.
func (s *Sandwich) Add(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, o problem.Options,
) error {
	ctx, meter := parallel.Track(ctx, 2)
	b, err := s.pass.check(ctx, x, y, o)
	if err != nil {
		return err
	}
	meter.Add(1)
	var blind [][]float64
	var work design.Scratch
	// A row's score is its image times its factor. Multiplying the row instead gives a design
	// whose images are the scores.
	factors := slices.Clone(b.residual)
	for i, leverage := range b.leverage {
		switch {
		case s.power == 0: // the residual as it is
		case leverage < 1:
			factors[i] /= math.Pow(1-leverage, s.power)
		default: // 0/0
			factors[i] = 0
			row := matrix.Row{Val: b.design.Dense(i, i+1, &work).Row(0)}
			blind = append(blind, s.pass.imageOf(row))
		}
	}
	scaled := *b.design // which multiplies its rows by any Roots, of either sign
	scaled.Roots = factors
	// The factors replace the Roots, so they take them in.
	for i := range factors {
		factors[i] *= b.design.Root(i)
	}
	scores := &scaled
	if s.OneBlock {
		scores, err = s.pass.condensed(ctx, scores)
		if err != nil {
			return err
		}
	}
	sum, err := s.sum.with(ctx, s.pass.Model, scores)
	if err != nil {
		return err
	}
	// Nothing can fail from here on, so the pass may change.
	s.sum = sum
	s.blind = append(s.blind, blind...)
	s.pass.count(b)
	meter.Finish()
	return nil
}

// Finish returns the estimate, once every row of the fit has been added.
func (s *Sandwich) Finish(ctx context.Context) (*Uncertainty, error) {
	// Without any Add, nothing has refused a wide model yet, and its rank squared may not fit.
	if err := s.pass.NeedEstimate(); err != nil {
		return nil, err
	}
	gram, err := s.sum.total(ctx, s.pass.Model)
	if err != nil {
		return nil, err
	}
	freedom, _ := s.pass.Noise()
	factor := 1.0
	if s.rescaled {
		factor = float64(s.pass.rows) / float64(freedom)
	}
	u, err := s.pass.finish(gram, factor, freedom)
	if err != nil {
		return nil, err
	}
	if len(s.blind) > 0 {
		u.extended = withColumns(u.middle, s.blind)
	}
	return u, nil
}

// withColumns returns a copy of m with more columns on its right.
func withColumns(m linalg.Dense, columns [][]float64) linalg.Dense {
	wider := linalg.New(m.Rows, m.Cols+len(columns))
	linalg.Copy(wider, m)
	for k, column := range columns {
		for i, v := range column {
			wider.Row(i)[m.Cols+k] = v
		}
	}
	return wider
}

// Clusters sums the scores of groups of rows, block by block.
//
// It holds a vector for each group until Finish, since a group's rows may come in any block.
type Clusters struct {
	pass   secondPass
	number map[int]int // of each group, in order of appearance
	sums   []float64   // for each group, its rows' predictors times their residuals
}

// NewClusters starts a pass.
func (m *Model) NewClusters() *Clusters {
	return &Clusters{pass: secondPass{Model: m}, number: map[int]int{}}
}

// Add takes some of the fit's rows, with their groups. After an error it has taken none.
func (c *Clusters) Add(
	ctx context.Context, x matrix.Matrix, y linalg.Dense, groups []int, o problem.Options,
) error {
	if len(groups) != x.Rows {
		return errs.Inputf("%d groups are given for %d rows", len(groups), x.Rows)
	}
	ctx, meter := parallel.Track(ctx, 1)
	b, err := c.pass.check(ctx, x, y, o)
	if err != nil {
		return err
	}
	numbers, err := c.makeRoom(groups, b.design)
	if err != nil {
		return err
	}
	// An image is linear in its row, so Finish takes one for each group in place of one a row.
	width := len(c.pass.coef)
	var work design.Scratch
	for lo := 0; lo < x.Rows; lo += runRows {
		a := b.design.Predictors(lo, min(x.Rows, lo+runRows), &work)
		for i := range a.Rows {
			residual := b.residual[lo+i]
			if residual == 0 { // as in a row of weight 0, whose group may have no sum
				continue
			}
			row := a.Row(i, nil)
			sum := c.sums[numbers[lo+i]*width:][:width]
			if !row.Sparse {
				linalg.Axpy(residual, row.Val, sum)
				continue
			}
			for k, j := range row.Ind {
				sum[j] += residual * row.Val[k]
			}
		}
	}
	c.pass.count(b)
	meter.Finish()
	return nil
}

// makeRoom gives a sum to each new group that has a row of positive weight, or to none if they
// would not fit. It returns the number of each such row's group.
func (c *Clusters) makeRoom(groups []int, d *design.Design) ([]int, error) {
	known := len(c.number)
	width := len(c.pass.coef)
	// A group whose rows all have the weight 0 must not count among the G.
	numbers := make([]int, len(groups))
	for i, group := range groups {
		number, ok := c.number[group]
		if !ok && d.Root(i) > 0 {
			number = len(c.number)
			c.number[group] = number
		}
		numbers[i] = number
	}
	if err := memory.Fits("the sums of the clusters", len(c.number), width, 8); err != nil {
		// Forget the new groups, so that the failed call has taken nothing.
		maps.DeleteFunc(c.number, func(_, number int) bool { return number >= known })
		return nil, err
	}
	c.sums = append(c.sums, make([]float64, (len(c.number)-known)*width)...)
	return numbers, nil
}

// Finish returns the estimate, once every row of the fit has been added.
//
// Its degrees of freedom are one less than the groups, as the G scores add up to zero.
func (c *Clusters) Finish(ctx context.Context) (*Uncertainty, error) {
	m := c.pass.Model
	groups := len(c.number)
	if err := m.NeedEstimate(); err != nil {
		return nil, err
	}
	// An incomplete pass is the likelier mistake, and finish reports that.
	if groups < 2 && c.pass.seen == m.rows {
		return nil, errs.Inputf("all the rows are in one group, and clustered errors need at least two")
	}
	// A cluster's score is the image of its sum, so the sums go the way of single rows.
	sums := design.Unlabelled(matrix.General(groups, len(m.coef), c.sums))
	sums, err := m.condensed(ctx, sums)
	if err != nil {
		return nil, err
	}
	sum, err := scoreSum{}.with(ctx, m, sums)
	if err != nil {
		return nil, err
	}
	gram, err := sum.total(ctx, m)
	if err != nil {
		return nil, err
	}
	freedom, _ := m.Noise()
	// The small-sample factor is G/(G − 1) · (n − 1)/(n − rank).
	factor := float64(groups) / float64(groups-1) * float64(m.rows-1) / float64(freedom)
	return c.pass.finish(gram, factor, int64(groups-1))
}
