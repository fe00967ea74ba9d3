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
func (p Pivoting) Factor(ctx context.Context, at Dense) (int, error) {
	squares, picked := make([]float64, at.Rows), make([]bool, at.Rows)
	for j := range squares {
		squares[j] = kernel.Dot(at.Row(j), at.Row(j))
	}
	measured := slices.Clone(squares) // each one's value when it was last summed in full
	floor := max(p.Floor*p.Floor, 0x1p-600)
	for k := 0; ; k++ {
		if k == min(p.Most, len(p.Order), at.Cols) {
			return k, nil
		}
		best := k
		for i := k + 1; i < len(p.Order) && k >= p.Fixed; i++ {
			if squares[p.Order[i]] > squares[p.Order[best]] {
				best = i
			}
		}
		pivot := p.Order[best]
		if squares[pivot] <= floor {
			return k, nil
		}
		p.Order[k], p.Order[best], picked[pivot] = pivot, p.Order[k], true

		v := at.Row(pivot)[k:]
		diagonal := -math.Copysign(Norm(v), v[0])
		v[0] -= diagonal
		gain := 1 / (diagonal * v[0])
		err := parallel.Blocks(ctx, at.Rows, 1+(1<<17)/len(v), func(_, lo, hi int) error {
			for j := lo; j < hi; j++ {
				if col := at.Row(j)[k:]; !picked[j] {
					kernel.Axpy(gain*kernel.Dot(v, col), v, col)
					if squares[j] -= col[0] * col[0]; squares[j] <= 1e-6*measured[j] { // too much has cancelled
						squares[j] = kernel.Dot(col[1:], col[1:])
						measured[j] = squares[j]
					}
				}
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
		clear(v)
		v[0] = diagonal
	}
}
