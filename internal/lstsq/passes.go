package lstsq

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// progress reports a call that does not know how many passes it will make: each
// takes a third of the steps that remain. A nil progress does nothing.
type progress struct {
	meter *parallel.Meter
	left  int
}

func (d *design) track(ctx context.Context) context.Context {
	const steps = 1 << 12
	ctx, meter := parallel.Track(ctx, steps)
	if meter != nil {
		d.progress = &progress{meter, steps}
	}
	return ctx
}

// pass returns what to call when part i of a pass's parts is done.
func (p *progress) pass(parts int) func(i int) {
	if p == nil {
		return func(int) {}
	}
	share := int64(p.left / 3)
	p.left -= int(share)
	return func(i int) { p.meter.Add(int(share*int64(i+1)/int64(parts) - share*int64(i)/int64(parts))) }
}

func (p *progress) finish() {
	if p != nil {
		p.meter.Finish()
	}
}

// leafRows returns how many rows make a leaf: the part of a pass that one worker
// sums alone. Adding a leaf's triangle to the total costs about as much as a third
// of width rows.
func leafRows(width int) int {
	return max(2048, kernel.RoundUp(8*width, linalg.AbsorbRows))
}

// evenLeaves shortens leaves of the given size so that few workers can share the
// rows equally.
func evenLeaves(rows, size int) int {
	leaves := linalg.CeilDiv(rows, size)
	if leaves <= 1 {
		return size
	}
	unit := min(4, leaves&^1)
	return linalg.CeilDiv(rows, unit*linalg.CeilDiv(leaves, unit))
}

// leafPass is a pass over leaves whose partial results, of type T, are combined
// in the leaves' order, so that the bits do not depend on the workers.
type leafPass[T any] struct {
	leaves   int
	values   int // the size of one T
	progress *progress
	sum      func(ctx context.Context, leaf int, part *T, w *scratch) error
	combine  func(ctx context.Context, part *T) error
}

// run lends workers that have no leaf, or no room for a T, to the others through
// the context.
func (p leafPass[T]) run(ctx context.Context) error {
	const roomValues, spareValues = 32 << 20, 1 << 20
	all, values := parallel.Workers(ctx), max(1, p.values)
	workers := max(1, min(all, p.leaves, roomValues/values))
	inner := ctx
	if workers > 1 {
		inner = parallel.WithWorkers(ctx, all/workers)
	}
	done := p.progress.pass(p.leaves)
	// Spare parts let a worker go on while its last leaf waits for an earlier one.
	q := newQueue[T](p.leaves, workers+min(4*(workers-1), spareValues/values))
	return parallel.For(ctx, workers, func(int, int) error {
		w := scratches.Get()
		defer scratches.Put(w)
		return q.work(func(leaf int, part *T) error { return p.sum(inner, leaf, part, w) }, func(leaf int, part *T) error {
			defer done(leaf)
			return p.combine(inner, part)
		})
	})
}

// sumLeaves returns the sum of the matrices that add makes from each leaf of the
// given size, starting from zeros.
func (d *design) sumLeaves(ctx context.Context, size, rows, cols int,
	add func(ctx context.Context, leaf *design, sum linalg.Dense, w *scratch) error,
) (linalg.Dense, error) {
	var total linalg.Dense
	size = evenLeaves(d.x.Rows, size)
	err := leafPass[linalg.Dense]{
		leaves: linalg.CeilDiv(d.x.Rows, size), values: rows * cols, progress: d.progress,
		sum: func(ctx context.Context, i int, part *linalg.Dense, w *scratch) error {
			if part.Data == nil {
				*part = linalg.New(rows, cols)
			} else {
				clear(part.Data)
			}
			leaf := d.slice(i*size, min(d.x.Rows, (i+1)*size))
			return add(ctx, &leaf, *part, w)
		},
		combine: func(_ context.Context, part *linalg.Dense) error {
			if total.Data == nil {
				total, *part = *part, total
			} else {
				kernel.Axpy(1, part.Data, total.Data)
			}
			return nil
		},
	}.run(ctx)
	return total, err
}
