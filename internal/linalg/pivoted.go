package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Pivoting says how a pivoted QR factorization picks columns.
type Pivoting struct {
	// Order lists the columns that may be picked. It is rearranged so that the
	// picked ones come first, in their order.
	Order []int
	// Fixed is how many of the first in Order are tried before the others.
	Fixed int
	// Floor is the distance from the span of the picked columns that another
	// must exceed, and Most is the most to pick.
	Floor float64
	Most  int
}

// Factor applies Householder reflections to a matrix whose columns are the rows
// of at, each time picking the column farthest from the span of those picked
// (Businger and Golub, 1965), and returns how many it picked. Those form an upper
// triangle. The columns must have lengths near 1 or less.
//
// Every row of at is reflected, also those that Order leaves out, such as targets. So each ends up
// starting with its coordinates in Q.
func (p Pivoting) Factor(ctx context.Context, at Dense) (int, error) {
	columns := newPivotColumns(at)
	floor := max(p.Floor*p.Floor, 0x1p-600) // smaller squares have lost digits to underflow
	most := min(p.Most, len(p.Order), at.Cols)
	for k := range most {
		best := k
		if k >= p.Fixed {
			best += columns.farthest(p.Order[k:])
		}
		pivot := p.Order[best]
		if columns.squares[pivot] <= floor {
			return k, nil
		}
		p.Order[k], p.Order[best] = p.Order[best], p.Order[k]
		if err := columns.reflect(ctx, pivot, k); err != nil {
			return 0, err
		}
	}
	return most, nil
}

// pivotColumns are the columns of a pivoted factorization in progress.
type pivotColumns struct {
	at       Dense     // a row for each
	picked   []bool    // whether each has been a pivot
	squares  []float64 // each one's squared distance from the span of those picked
	measured []float64 // that value when it was last summed in full
}

func newPivotColumns(at Dense) *pivotColumns {
	c := &pivotColumns{at: at, picked: make([]bool, at.Rows), squares: make([]float64, at.Rows)}
	for j := range c.squares {
		c.squares[j] = kernel.Dot(at.Row(j), at.Row(j))
	}
	c.measured = slices.Clone(c.squares)
	return c
}

// farthest returns the position in list of the column farthest from those picked.
func (c *pivotColumns) farthest(list []int) int {
	best := 0
	for i, j := range list {
		if c.squares[j] > c.squares[list[best]] {
			best = i
		}
	}
	return best
}

// reflect zeroes the pivot's entries after number k, and reflects the unpicked columns alike.
func (c *pivotColumns) reflect(ctx context.Context, pivot, k int) error {
	const taskValues = 1 << 17 // repay starting a goroutine
	c.picked[pivot] = true
	// The reflector is I + gain·v·vᵀ. The diagonal's sign keeps v[0] from cancelling.
	v := c.at.Row(pivot)[k:]
	diagonal := -math.Copysign(Norm(v), v[0])
	v[0] -= diagonal
	gain := 1 / (diagonal * v[0])
	err := parallel.Blocks(ctx, c.at.Rows, 1+taskValues/len(v), func(_, lo, hi int) error {
		for j := lo; j < hi; j++ {
			if c.picked[j] {
				continue
			}
			column := c.at.Row(j)[k:]
			kernel.Axpy(gain*kernel.Dot(v, column), v, column)
			// Entry k has joined the triangle, and so no longer counts towards the distance.
			c.squares[j] -= column[0] * column[0]
			if c.squares[j] <= 1e-6*c.measured[j] { // too much has cancelled
				c.squares[j] = kernel.Dot(column[1:], column[1:])
				c.measured[j] = c.squares[j]
			}
		}
		return nil
	})
	// The reflector is not kept. The pivot's column becomes what it would have made of it.
	clear(v)
	v[0] = diagonal
	return err
}
