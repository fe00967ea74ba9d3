package sparsesign

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkProject in package projection sets these sizes.
const (
	tileRows      = 32      // dense rows that are transposed into the lanes of a tile
	taskAdditions = 1 << 18 // in one task
)

// Project sets dst to x·Sᵀ, for an x that has some columns. NaN and Inf in x always reach dst.
// The meter, which may be nil, advances by one for each row.
func (s *Operator) Project(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	project := s.projectDense
	if x.Form == matrix.Sparse {
		project = s.projectSparse
	}
	taskRows := kernel.RoundUp(x.RowsFor(taskAdditions/len(s.sections)), tileRows)
	return parallel.Blocks(ctx, x.Rows, taskRows, func(_, lo, hi int) error {
		defer meter.Add(hi - lo)
		return project(ctx, dst.Slice(lo, hi, 0, dst.Cols), x.Slice(lo, hi))
	})
}

// projectSparse is Project on the calling goroutine, one entry at a time.
func (s *Operator) projectSparse(ctx context.Context, dst linalg.Dense, x matrix.Matrix) error {
	for i := range x.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		out := dst.Row(i)
		clear(out)
		for k := x.Ptr[i]; k < x.Ptr[i+1]; k++ {
			s.Spread(out, x.Ind[k], x.Val[k])
		}
		kernel.Scale(out, s.Weight(), out)
	}
	return nil
}

// Spread adds input j, whose value is v, to its place in each section, without the
// Weight.
//
// It is the definition of S's column j: one random word for each section gives the place and the
// sign.
func (s *Operator) Spread(dst []float64, j int, v float64) {
	for _, sec := range s.sections {
		at, signed := kernel.Bucket(sec.key.Uint64(uint64(j)), sec.height, v)
		dst[sec.start+at] += signed
	}
}

// projectDense is Project on the calling goroutine. Dense rows all send column j to the same
// places, so it works on several at once: x·Sᵀ is the transpose of the sketch S·xᵀ.
func (s *Operator) projectDense(ctx context.Context, dst linalg.Dense, x matrix.Matrix) error {
	t := tiles.Get()
	defer tiles.Put(t)
	for lo := 0; lo < x.Rows; lo += tileRows {
		hi := min(x.Rows, lo+tileRows)
		if err := t.start(s.sections, hi-lo); err != nil {
			return err
		}
		for j := 0; j < x.Cols; j += blockRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			// Each column of the part becomes a row of the block, with a lane for each of x's rows.
			part := x.SliceCols(j, min(x.Cols, j+blockRows))
			linalg.Transpose(t.block, linalg.Of(part.Block(lo, hi, &t.widened)))
			t.add(t.block.Data, part.Cols, t.Cols, uint64(j))
		}
		kernel.Scale(t.sums.Data, s.Weight(), t.sums.Data)
		linalg.Transpose(dst.Slice(lo, hi, 0, s.dim), t.sums.Slice(0, s.dim, 0, hi-lo))
	}
	return nil
}
