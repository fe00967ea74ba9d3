package svd

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// fixSigns makes the largest entry of each column positive. Of entries that are nearly as
// large the first counts, so that rounding does not decide between (1, −1) and (−1, 1).
//
// A singular vector is defined only up to its sign, which would otherwise depend on the seed.
func fixSigns(ctx context.Context, v linalg.Dense) error {
	const nearly = 1 - 1e-6
	if v.Cols == 0 {
		return nil
	}
	taskSize := max(1, matrix.PassEntries/v.Cols)
	largest := linalg.New(linalg.CeilDiv(v.Rows, taskSize), v.Cols) // magnitudes, for each task
	err := parallel.Blocks(ctx, v.Rows, taskSize, func(_, lo, hi int) error {
		most := largest.Row(lo / taskSize)
		for i := lo; i < hi; i++ {
			for j, entry := range v.Row(i)[:len(most)] {
				if math.Abs(entry) > most[j] {
					most[j] = math.Abs(entry)
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	signs := make([]float64, v.Cols)
	byColumn := largest.T()
	// The tasks' maxima lead to the first task that has such an entry, and only its rows are searched.
	for j := range signs {
		least := nearly * floats.Max(byColumn.Row(j))
		task := 0
		for byColumn.Row(j)[task] < least {
			task++
		}
		i := task * taskSize
		for math.Abs(v.Row(i)[j]) < least {
			i++
		}
		signs[j] = math.Copysign(1, v.Row(i)[j])
	}
	return parallel.Blocks(ctx, v.Rows, taskSize, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			floats.Mul(v.Row(i), signs)
		}
		return nil
	})
}
