package sparsesign

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Input is a matrix to sketch, and what to do to its rows on the way.
type Input struct {
	X       matrix.Matrix
	Offset  uint64    // row i meets column Offset+i of S
	Factors []float64 // if not nil, row i is multiplied by Factors[i]
}

const (
	tileValues = 80 << 10 // of the sums, kept in the second-level cache
	taskValues = 1 << 15  // of the input, enough to repay starting a goroutine
	checkRows  = 4096     // between looks at the context
)

// Sketch sets dst, which is zero, to S times the
// input. NaN and Inf in the input always reach dst. The meter, which may be nil,
// advances by one for each row.
func (s *Operator) Sketch(ctx context.Context, dst linalg.Dense, in Input, meter *parallel.Meter) error {
	x := &in.X
	if x.Cols == 0 {
		return ctx.Err()
	}
	if x.Entries() < taskValues {
		ctx = parallel.WithWorkers(ctx, 1)
	}
	if x.Form == matrix.Sparse {
		return parallel.For(ctx, len(s.sections), func(_, k int) error {
			defer meter.AddShare(x.Rows, k, k+1, len(s.sections))
			return s.sketchSparse(ctx, dst, &in, s.sections[k])
		})
	}
	width, group := s.tileShape(x.Cols, parallel.Workers(ctx))
	panels, groups := linalg.CeilDiv(x.Cols, width), linalg.CeilDiv(len(s.sections), group)
	return parallel.For(ctx, panels*groups, func(_, task int) error {
		j, k := task/groups*width, task%groups*group
		sections := s.sections[k:min(len(s.sections), k+group)]
		defer meter.AddShare(x.Rows, task, task+1, panels*groups)
		t := tiles.Get()
		defer tiles.Put(t)
		cols := min(width, x.Cols-j)
		if err := t.start(sections, cols, x.Rows); err != nil {
			return err
		}
		for lo := 0; lo < x.Rows; lo += checkRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			t.addRows(&in, lo, min(x.Rows, lo+checkRows), j, cols)
		}
		for i := range t.sums.Rows {
			kernel.Scale(dst.Row(sections[0].start + i)[j:], s.Weight(), t.sums.Row(i)[:cols])
		}
		return nil
	})
}

// tileShape returns how many columns and sections make one task.
func (s *Operator) tileShape(cols, workers int) (width, group int) {
	widest := min(kernel.MaxScatterCols, max(32, tileValues/s.dim&^7))
	width, group = linalg.Padded(linalg.CeilDiv(cols, linalg.CeilDiv(cols, widest))), len(s.sections)
	for tasks := linalg.CeilDiv(cols, width); group > 1; tasks, group = 2*tasks, group/2 {
		if balanced := tasks%workers == 0 || tasks > 2*workers; balanced && s.dim/len(s.sections)*group*width <= tileValues {
			break
		}
	}
	return width, group
}

func (s *Operator) sketchSparse(ctx context.Context, dst linalg.Dense, in *Input, sec section) error {
	x, out := &in.X, dst.Slice(sec.start, sec.start+sec.height, 0, dst.Cols)
	weight := s.Weight() // applied here, to spare a mostly empty result another pass
	for i := range x.Rows {
		if i%checkRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		row, factor := kernel.Bucket(sec.key.Uint64(in.Offset+uint64(i)), sec.height, weight*in.factor(i))
		sums, ind, val := out.Row(row), x.Ind[x.Ptr[i]:x.Ptr[i+1]], x.Val[x.Ptr[i]:x.Ptr[i+1]]
		for k, j := range ind {
			sums[j] += factor * val[k]
		}
	}
	return nil
}

func (in *Input) factor(i int) float64 {
	if in.Factors == nil {
		return 1
	}
	return in.Factors[i]
}

// load copies the part of row i that starts at column j into dst.
func (in *Input) load(dst []float64, i, j int) {
	if x := &in.X; x.Form == matrix.Dense32 {
		kernel.Widen(dst, x.Val32[i*x.Stride+j:][:len(dst)])
	} else {
		copy(dst, x.Val[i*x.Stride+j:])
	}
	if in.Factors != nil {
		kernel.Scale(dst, in.Factors[i], dst)
	}
}
