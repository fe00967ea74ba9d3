package sparsesign

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// tileRows is how many dense rows Project transposes into the lanes of a tile.
const tileRows = 32

// Project sets dst to x·Sᵀ. NaN and Inf in x always reach dst. The meter, which may be
// nil, advances by one for each row.
func (s *Operator) Project(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	size := kernel.RoundUp(x.RowsFor(8*taskValues/len(s.sections)), tileRows)
	if x.Rows <= size {
		return s.project(ctx, dst, x)
	}
	return parallel.Blocks(ctx, x.Rows, size, func(_, lo, hi int) error {
		defer meter.Add(hi - lo)
		return s.project(ctx, dst.Slice(lo, hi, 0, dst.Cols), x.Slice(lo, hi))
	})
}

func (s *Operator) project(ctx context.Context, dst linalg.Dense, x matrix.Matrix) error {
	t := tiles.Get()
	defer tiles.Put(t)
	lo := 0
	for ; x.Form != matrix.Sparse && x.Rows-lo >= 4; lo = min(x.Rows, lo+tileRows) {
		end := min(x.Rows, lo+tileRows)
		if err := s.projectTile(ctx, t, dst.Slice(lo, end, 0, dst.Cols), x.Slice(lo, end)); err != nil {
			return err
		}
	}
	for i := lo; i < x.Rows && ctx.Err() == nil; i++ {
		out, r := dst.Row(i), x.Row(i, &t.widened)
		if clear(out); r.Sparse {
			for k, j := range r.Ind {
				s.Spread(out, j, r.Val[k])
			}
		} else {
			s.spreadDense(out, r.Val, memory.Sized(&t.words, min(len(r.Val), 256)))
		}
		kernel.Scale(out, s.Weight(), out)
	}
	return ctx.Err()
}

// spreadDense is Spread for every input, with room for some of their random words.
func (s *Operator) spreadDense(dst, values []float64, words []uint64) {
	for first := 0; first < len(values); first += len(words) {
		run := values[first:min(len(values), first+len(words))]
		for _, sec := range s.sections {
			sec.key.Fill(words[:len(run)], uint64(first))
			sums := dst[sec.start:][:sec.height]
			for k, word := range words[:len(run)] {
				at, signed := kernel.Bucket(word, len(sums), run[k])
				sums[at] += signed
			}
		}
	}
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
	if err := t.start(s.sections, x.Rows, x.Cols); err != nil {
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
