package model

// The scores here are those of a sandwich estimate (sandwich.go), not leverage scores.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// scoreSum is Σ sᵀ·s over the images s of some rows. Rows wait until they fill a leaf, and
// leaves are added in order, so the bits depend neither on the workers nor on how the rows arrive.
// The zero value has no rows.
type scoreSum struct {
	done    linalg.Dense // the upper triangle for the whole leaves; empty before the first
	waiting []float64    // the predictors of the other rows
}

// with returns the sum with a design's rows too. The receiver stays valid.
//
// It only appends to the waiting rows and sums into a copy, so a caller can keep the old value
// after an error.
func (s scoreSum) with(ctx context.Context, m *Model, d *design.Design) (scoreSum, error) {
	if m.Rank == 0 { // an image has no entries
		return s, ctx.Err()
	}
	width := len(m.coef)
	size := design.LeafRows(m.Rank)
	var work design.Scratch
	wait := func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s.waiting = append(s.waiting, d.Dense(i, i+1, &work).Row(0)...)
		}
	}

	// The first rows top up the waiting ones, whole leaves follow, and the rest will wait.
	next := min(d.X.Rows, (size-len(s.waiting)/width)%size)
	wait(0, next)
	var leaves []design.Design
	if len(s.waiting) == size*width {
		leaves = append(leaves, s.waitingLeaf(width))
		s.waiting = nil
	}
	for ; next+size <= d.X.Rows; next += size {
		leaves = append(leaves, d.Slice(next, next+size))
	}
	wait(next, d.X.Rows)
	if len(leaves) == 0 {
		return s, ctx.Err()
	}
	var err error
	s.done, err = m.plusLeaves(ctx, s.done, leaves)
	return s, err
}

// waitingLeaf returns the waiting rows, which are shifted and weighted already.
func (s scoreSum) waitingLeaf(width int) design.Design {
	return *design.Unlabelled(matrix.General(len(s.waiting)/width, width, s.waiting))
}

// total returns the upper triangle of the sum.
func (s scoreSum) total(ctx context.Context, m *Model) (linalg.Dense, error) {
	if m.Rank == 0 {
		return linalg.Dense{}, ctx.Err()
	}
	return m.plusLeaves(ctx, s.done, []design.Design{s.waitingLeaf(len(m.coef))})
}

// plusLeaves returns a copy of sum, which may be empty, with the leaves' scores added.
func (m *Model) plusLeaves(
	ctx context.Context, sum linalg.Dense, leaves []design.Design,
) (linalg.Dense, error) {
	total := linalg.New(m.Rank, m.Rank)
	copy(total.Data, sum.Data)
	return total, design.Pass[linalg.Dense]{
		Leaves: len(leaves),
		Values: m.Rank * m.Rank,
		Sum: func(ctx context.Context, i int, part *linalg.Dense, work *design.Scratch) error {
			if part.Data == nil {
				*part = linalg.New(m.Rank, m.Rank)
			}
			part.Clear()
			return m.addLeaf(ctx, *part, &leaves[i], work)
		},
		Combine: func(_ context.Context, part *linalg.Dense) error {
			linalg.Axpy(1, part.Data, total.Data)
			return nil
		},
	}.Run(ctx)
}

// addLeaf adds a leaf's scores to sum. Sparse rows go the dense way too, as rows that waited do.
func (m *Model) addLeaf(
	ctx context.Context, sum linalg.Dense, leaf *design.Design, work *design.Scratch,
) error {
	var scores linalg.Block
	for lo := 0; lo < leaf.X.Rows; lo += runRows {
		hi := min(leaf.X.Rows, lo+runRows)
		scores.Reset(hi-lo, m.Rank)
		scores.Set(0, 0, m.rowMap.Images(leaf.Dense(lo, hi, work).Matrix(), work))
		if err := scores.Gram(ctx, linalg.Add, sum); err != nil {
			return err
		}
	}
	return nil
}

// condensed returns d or, as images are dense, a few rows whose scores have the same sum as its
// many sparse ones. That rounds differently for other blocks, so it is only for all the rows at
// once.
func (m *Model) condensed(ctx context.Context, d *design.Design) (*design.Design, error) {
	if d.X.Rows == 0 || m.Rank == 0 {
		return d, nil
	}
	few, err := direct.Condense(ctx, d, m.dependentTerms())
	if problem.Declined(err) {
		return d, nil
	}
	return design.Unlabelled(few.Matrix()), err
}

// dependentTerms returns those outside the fit's basis, which add nothing to an image.
//
// Their rows of the whitener are zero. Leaving them out spares Condense a singular matrix.
func (m *Model) dependentTerms() []int {
	var terms []int
	for j := range m.rowMap.W.Rows {
		if kernel.MaxAbs(m.rowMap.W.Row(j)) == 0 {
			terms = append(terms, j)
		}
	}
	return terms
}
