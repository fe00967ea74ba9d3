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
	X       matrix.Matrix // of any form; its values need not have been checked
	Offset  uint64        // row i meets column Offset+i of S
	Factors []float64     // if not nil, row i is multiplied by Factors[i]
}

// tileValues is how many sums a task keeps in the second-level cache. BenchmarkSketch sets it.
const tileValues = 80 << 10

// checkRows are added between looks at the context.
const checkRows = 4096

// Sketch sets dst, which is zero, to S times the input. NaN and Inf in the input always reach
// dst. The meter, which may be nil, advances by one for each row.
//
// Every task reads all the rows, and owns some sections and, if x is dense, some columns. So
// no two add to the same sum.
func (s *Operator) Sketch(
	ctx context.Context, dst linalg.Dense, in Input, meter *parallel.Meter,
) error {
	x := &in.X
	if x.Cols == 0 {
		return ctx.Err()
	}
	if x.Form == matrix.Sparse {
		return parallel.For(ctx, len(s.sections), func(_, k int) error {
			defer meter.AddShare(x.Rows, k, k+1, len(s.sections))
			return s.sketchSparse(ctx, dst, &in, s.sections[k])
		})
	}
	width, group := s.tileShape(x.Cols, parallel.Workers(ctx))
	groups := linalg.CeilDiv(len(s.sections), group)
	tasks := linalg.CeilDiv(x.Cols, width) * groups
	return parallel.For(ctx, tasks, func(_, task int) error {
		defer meter.AddShare(x.Rows, task, task+1, tasks)
		firstSection := task % groups * group
		sections := s.sections[firstSection:min(len(s.sections), firstSection+group)]
		firstCol := task / groups * width
		return s.sketchDense(ctx, dst, &in, sections, firstCol, min(width, x.Cols-firstCol))
	})
}

// tileShape returns how many columns and sections make one task. A task with all the sections reads
// its columns only once, so the sections are halved only until the sums fit the cache and the
// workers have even shares.
func (s *Operator) tileShape(cols, workers int) (width, group int) {
	widest := min(kernel.MaxScatterCols, max(32, tileValues/s.dim/8*8))
	width = linalg.Padded(linalg.CeilDiv(cols, linalg.CeilDiv(cols, widest)))
	tasks := linalg.CeilDiv(cols, width)
	sectionValues := s.dim / len(s.sections) * width
	for group = len(s.sections); group > 1; group /= 2 {
		even := tasks%workers == 0 || tasks > 2*workers
		if even && group*sectionValues <= tileValues {
			break
		}
		tasks *= 2
	}
	return width, group
}

// sketchDense sets the part of dst in some consecutive sections and in columns [j, j+cols).
func (s *Operator) sketchDense(
	ctx context.Context, dst linalg.Dense, in *Input, sections []section, j, cols int,
) error {
	t := tiles.Get()
	defer tiles.Put(t)
	if err := t.start(sections, cols); err != nil {
		return err
	}
	for lo := 0; lo < in.X.Rows; lo += checkRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.addRows(in, lo, min(in.X.Rows, lo+checkRows), j, cols)
	}
	// The sums were of signed rows, so the weight is applied once, here.
	for i := range t.sums.Rows {
		kernel.Scale(dst.Row(sections[0].start + i)[j:], s.Weight(), t.sums.Row(i)[:cols])
	}
	return nil
}

// sketchSparse adds each row to its place in one section of dst.
func (s *Operator) sketchSparse(
	ctx context.Context, dst linalg.Dense, in *Input, sec section,
) error {
	x := &in.X
	weight := s.Weight() // applied here, to spare a mostly empty result another pass
	for i := range x.Rows {
		if i%checkRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		word := sec.key.Uint64(in.Offset + uint64(i))
		place, factor := kernel.Bucket(word, sec.height, weight*in.factor(i))
		sums := dst.Row(sec.start + place)
		values := x.Val[x.Ptr[i]:x.Ptr[i+1]]
		for k, j := range x.Ind[x.Ptr[i]:x.Ptr[i+1]] {
			sums[j] += factor * values[k]
		}
	}
	return nil
}

// factor returns what row i is multiplied by.
func (in *Input) factor(i int) float64 {
	if in.Factors == nil {
		return 1
	}
	return in.Factors[i]
}

// load copies the part of row i that starts at column j into dst.
func (in *Input) load(dst []float64, i, j int) {
	x := &in.X
	if x.Form == matrix.Dense32 {
		kernel.Widen(dst, x.Val32[i*x.Stride+j:][:len(dst)])
	} else {
		copy(dst, x.Val[i*x.Stride+j:])
	}
	if in.Factors != nil {
		kernel.Scale(dst, in.Factors[i], dst)
	}
}
