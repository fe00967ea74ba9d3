// Package triangle reduces the rows of a design, in any number and in any order, to the
// triangular factor of their QR factorization. Q is never held.
//
// Each leaf of rows becomes a [Triangle] by Householder reflections, and a [Cascade] merges
// those: a tall-skinny QR (Demmel, Grigori, Hoemmen and Langou, 2012). Leaves whose rows have
// few entries take a cheaper way that is as accurate (thin.go).
package triangle

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
)

// Triangle has the same least-squares solutions and residual norms as the rows that it was
// made from. The zero value has no rows and no shape.
//
// If the rows are [A y] = Q·[R₁ c; 0 e], then for every x
//
//	‖y − A·x‖² = ‖c − R₁·x‖² + ‖e‖².
//
// R is [R₁ c] and Tail is ‖e‖.
type Triangle struct {
	R     linalg.Dense // a row for each predictor, a column for each of the design's
	Tail  []float64    // the norm of each target's part that R leaves out
	Shift []float64    // the design's
	Rows  int64        // of positive weight
}

// New returns the triangle of no rows.
func New(width, targets int) Triangle {
	return Triangle{R: linalg.New(width, width+targets), Tail: make([]float64, targets)}
}

// Of reduces all the rows of a design. The triangle has a shift of its own choosing.
func Of(ctx context.Context, d *design.Design) (Triangle, error) {
	size := design.EvenLeaves(d.X.Rows, design.LeafRows(d.Width()))
	if d.X.Rows <= size { // too few rows to repay factoring a Gram matrix of thin ones
		var t Triangle
		work := design.Scratches.Get()
		defer design.Scratches.Put(work)
		err := t.reduce(ctx, *d, work)
		return t, err
	}
	var leaves []design.Design
	for lo := 0; lo < d.X.Rows; lo += size {
		leaves = append(leaves, d.Slice(lo, min(d.X.Rows, lo+size)))
	}
	var c Cascade
	if err := c.PushLeaves(ctx, leaves, d.Progress); err != nil {
		return Triangle{}, err
	}
	return c.Total(ctx)
}

// Damped returns the triangle of the given rows, whose first width columns are predictors,
// and of damping times the identity's rows from number first on.
//
// The identity goes in first. Otherwise a heavy damping would leave the targets' small
// remains to cancellation.
func Damped(
	ctx context.Context, rows linalg.Dense, width, first int, damping float64,
) (linalg.Dense, error) {
	t := New(width, rows.Cols-width)
	for j := first; j < width; j++ {
		t.R.Row(j)[j] = damping
	}
	return t.R, t.AddRows(ctx, rows)
}

// AddRows takes in rows that have all of t's columns and its shift. It does not count them.
func (t *Triangle) AddRows(ctx context.Context, rows linalg.Dense) error {
	work := design.Scratches.Get()
	defer design.Scratches.Put(work)
	return t.absorb(ctx, design.Split(rows, t.R.Rows), work)
}

// Finite reports whether t holds neither NaN nor Inf.
func (t *Triangle) Finite() bool { return problem.Finite(t.R.Data) && problem.Finite(t.Tail) }

// WithoutOnes uses t up and returns the triangle of its other columns, unshifted.
func (t *Triangle) WithoutOnes(ctx context.Context) (Triangle, error) {
	// Without the first column, the top row is one more row to take in.
	t.reshift(make([]float64, t.R.Cols))
	rest := Triangle{R: t.R.Slice(1, t.R.Rows, 1, t.R.Cols).Clone(), Tail: t.Tail, Rows: t.Rows}
	if err := rest.AddRows(ctx, t.R.Slice(0, 1, 1, t.R.Cols)); err != nil {
		return Triangle{}, err
	}
	if !rest.Finite() {
		return Triangle{}, problem.OutOfRange("a column's length")
	}
	return rest, nil
}

func (t *Triangle) clone() Triangle {
	return Triangle{t.R.Clone(), slices.Clone(t.Tail), slices.Clone(t.Shift), t.Rows}
}

// reduce makes t the triangle of one leaf, under the leaf's own shift. It reuses t's storage.
//
// The leaf is a copy, so choosing its shift leaves the caller's design alone.
func (t *Triangle) reduce(ctx context.Context, leaf design.Design, work *design.Scratch) error {
	if t.R.Data == nil {
		*t = New(leaf.Width(), leaf.Y.Cols)
	} else {
		clear(t.R.Data)
		clear(t.Tail)
	}
	leaf.ChooseShift()
	t.Shift = leaf.Shift
	t.Rows = leaf.Observations()
	return t.absorb(ctx, &leaf, work)
}

// absorb reflects a design's rows into t.
//
// What the reflections leave of a target is orthogonal to the predictors, and goes to Tail.
func (t *Triangle) absorb(ctx context.Context, d *design.Design, work *design.Scratch) error {
	return d.EachBlock(ctx, work, linalg.AbsorbRows, t.Tail, func(b *linalg.Block) error {
		return b.Absorb(ctx, t.R)
	})
}

// merge adds other's rows to t's. It uses other up, but may leave it storage to reuse.
//
// The triangle of two sets of rows is that of their triangles stacked. Both must first have the
// same shift. The heavier side's means serve, so that a drifting column such as a time stays
// centred as rows arrive.
func (t *Triangle) merge(ctx context.Context, other *Triangle) error {
	// NaN in a row of weight 0 must not be lost.
	if t.Rows == 0 && t.Finite() {
		*t, *other = *other, *t
		return nil
	}
	if t.Shift != nil && other.Rows > 0 {
		// The corner of a triangle is the square root of its rows' total weight.
		heavier := t
		if other.R.Data[0] > t.R.Data[0] {
			heavier = other
		}
		shift := heavier.shiftedMeans()
		t.reshift(shift)
		other.reshift(shift)
	}
	t.Rows += other.Rows
	for target, norm := range other.Tail {
		t.Tail[target] = math.Hypot(t.Tail[target], norm)
	}
	return t.AddRows(ctx, other.R)
}

// shiftedMeans returns the mean of each column that is shifted, and 0 for the others.
func (t *Triangle) shiftedMeans() []float64 {
	// Q's first column is the roots over their length, so the top row holds each column's weighted sum
	// over that length. The corner is the length itself.
	means := slices.Clone(t.Shift)
	top := t.R.Row(0)
	for j, shift := range means {
		if shift != 0 {
			means[j] += top[j] / top[0]
		}
	}
	return means
}

// reshift changes the shift. As the ones come first, only the top row changes.
//
// Adding a multiple of the ones to a column adds that multiple of R's first column, which is
// zero below its corner.
func (t *Triangle) reshift(shift []float64) {
	top := t.R.Row(0)
	for j, s := range shift {
		top[j] += (t.Shift[j] - s) * top[0]
	}
	t.Shift = shift
}
