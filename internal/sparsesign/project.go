package sparsesign

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// tileRows is how many dense rows Project transposes into the lanes of a tile.
const tileRows = 32

// Project sets dst, which is zero, to x·Sᵀ. NaN and Inf in x always reach dst. The
// meter, which may be nil, advances by one for each row.
func (s *Operator) Project(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	size := linalg.CeilDiv(x.RowsFor(8*taskValues/len(s.sections)), tileRows) * tileRows
	return parallel.Blocks(ctx, x.Rows, size, func(_, lo, hi int) error {
		defer meter.Add(hi - lo)
		t := tiles.Get()
		defer tiles.Put(t)
		for ; x.Form != matrix.Sparse && hi-lo >= 4; lo = min(hi, lo+tileRows) {
			end := min(hi, lo+tileRows)
			if err := s.projectTile(ctx, t, dst.Slice(lo, end, 0, dst.Cols), x.Slice(lo, end)); err != nil {
				return err
			}
		}
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			s.projectRow(dst.Row(i), x.Row(i, &t.widened))
		}
		return ctx.Err()
	})
}

func (s *Operator) projectRow(dst []float64, r matrix.Row) {
	for k, v := range r.Val {
		if v != 0 {
			s.Spread(dst, r.Col(k), v)
		}
	}
	kernel.Scale(dst, s.Weight(), dst)
}

// Spread adds input j, whose value is v, to its place in each section, without the
// Weight.
func (s *Operator) Spread(dst []float64, j int, v float64) {
	for _, sec := range s.sections {
		at, signed := kernel.Bucket(sec.key.Uint64(uint64(j)), sec.height, v)
		dst[sec.start+at] += signed
	}
}

// projectTile sketches the transpose of a few dense rows.
func (s *Operator) projectTile(ctx context.Context, t *tile, dst linalg.Dense, x matrix.Matrix) error {
	if err := t.start(s.sections, x.Rows); err != nil {
		return err
	}
	for j := 0; j < x.Cols; j += t.block.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		part := x.SliceCols(j, min(x.Cols, j+t.block.Rows))
		linalg.Transpose(t.block, linalg.Of(part.Block(0, x.Rows, &t.widened)))
		t.add(t.block.Data, part.Cols, t.Cols, uint64(j))
	}
	kernel.Scale(t.sums.Data, s.Weight(), t.sums.Data)
	linalg.Transpose(dst, t.sums.Slice(0, s.dim, 0, x.Rows))
	return nil
}
