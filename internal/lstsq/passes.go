package lstsq

import (
	"context"
	"sync"
	"sync/atomic"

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
	return linalg.BlockRows * max(8, linalg.CeilDiv(8*width, linalg.BlockRows))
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

// run keeps one T for each goroutine. Workers that have no leaf, or no room for
// a T, are lent to the others through the context.
func (p leafPass[T]) run(ctx context.Context) error {
	const partValues = 32 << 20
	all := parallel.Workers(ctx)
	workers := max(1, min(all, p.leaves, partValues/max(1, p.values)))
	inner := ctx
	if workers > 1 {
		inner = parallel.WithWorkers(ctx, all/workers)
	}
	done := p.progress.pass(p.leaves)
	var q queue
	q.moved.L = &q.mu
	return parallel.For(ctx, workers, func(int, int) error {
		var part T
		w, finished := scratches.Get(), false
		defer func() {
			scratches.Put(w)
			if !finished { // by an error or a panic: nobody must wait for this leaf
				q.update(func() { q.broken = true })
			}
		}()
		for leaf := q.take(); leaf < p.leaves; leaf = q.take() {
			if err := p.sum(inner, leaf, &part, w); err != nil || !q.await(leaf) {
				return err
			}
			if err := p.combine(inner, &part); err != nil {
				return err
			}
			done(leaf)
			q.update(func() { q.turn++ })
		}
		finished = true
		return nil
	})
}

// queue hands out leaves, and lets them take turns.
type queue struct {
	taken  atomic.Int64
	mu     sync.Mutex
	moved  sync.Cond
	turn   int
	broken bool
}

func (q *queue) take() int { return int(q.taken.Add(1) - 1) }

// await waits for a leaf's turn, and reports false if it will never come.
func (q *queue) await(leaf int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.turn != leaf && !q.broken {
		q.moved.Wait()
	}
	return !q.broken
}

func (q *queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.moved.Broadcast()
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
