package design

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Progress reports a call that does not know how many passes it will make: each takes a
// third of the steps that remain. A nil Progress does nothing.
type Progress struct {
	meter *parallel.Meter
	left  int // steps that no pass has been given yet
}

// Track makes the design's passes report to the context's listener, if it has one. It
// returns the context for the rest of the call.
func (d *Design) Track(ctx context.Context) context.Context {
	const steps = 1 << 12
	ctx, meter := parallel.Track(ctx, steps)
	if meter != nil {
		d.Progress = &Progress{meter, steps}
	}
	return ctx
}

// Pass starts a pass of some parts, and returns what to call when part i is done.
func (p *Progress) Pass(parts int) func(i int) {
	if p == nil {
		return func(int) {}
	}
	share := p.left / 3
	p.left -= share
	return func(i int) { p.meter.AddShare(share, i, i+1, parts) }
}

// Finish reports that the call is done.
func (p *Progress) Finish() {
	if p != nil {
		p.meter.Finish()
	}
}

// LeafRows returns how many rows of the given width make a leaf: the part of a pass that one
// worker sums alone. Adding a leaf's triangle to the total costs about as much as width/3
// rows, which is then a few percent.
func LeafRows(width int) int {
	return max(2048, kernel.RoundUp(8*width, linalg.AbsorbRows))
}

// EvenLeaves shortens leaves of the given size so that two or four workers can share the
// rows equally.
//
// It goes by those fixed numbers and not by the workers there are, since the cut affects
// rounding.
func EvenLeaves(rows, size int) int {
	leaves := linalg.CeilDiv(rows, size)
	if leaves <= 1 {
		return size
	}
	// Two or three leaves round up to an even number, and more to a multiple of four.
	multiple := 4
	if leaves < 4 {
		multiple = 2
	}
	return linalg.CeilDiv(rows, kernel.RoundUp(leaves, multiple))
}

// Pass is a pass over leaves whose partial results, of type T, are combined in the leaves'
// order.
type Pass[T any] struct {
	Leaves   int       // their number
	Values   int       // the size of one T, in float64 values
	Progress *Progress // may be nil

	// Sum sets part, which is zero or as an earlier Combine left it, to a leaf's result.
	Sum func(ctx context.Context, leaf int, part *T, w *Scratch) error
	// Combine takes in a leaf's result. Its calls come one at a time, and it may keep part's storage
	// if it leaves a T that Sum can take.
	Combine func(ctx context.Context, part *T) error
}

// Run makes the pass. Workers that have no leaf, or no room for a T, are lent to the others
// through the context.
//
// A T can be a d × d matrix, so with thousands of columns memory and not the processors limits
// how many leaves run at once. Each leaf then shares out its own products.
func (p Pass[T]) Run(ctx context.Context) error {
	const (
		roomValues  = 32 << 20 // for the parts that are being summed
		spareValues = 1 << 20  // for those that wait for an earlier leaf
	)
	values := max(1, p.Values)
	available := parallel.Workers(ctx)
	workers := max(1, min(available, p.Leaves, roomValues/values))
	// Spare parts let a worker start on another leaf while a slower one holds up the order.
	spare := min(4*(workers-1), spareValues/values)
	inner := parallel.WithWorkers(ctx, available/workers)
	done := p.Progress.Pass(p.Leaves)
	return parallel.Pipeline[T]{
		Parts: make([]T, workers+spare),
		Items: p.Leaves,
		Work: func(_, leaf int, part *T) error {
			work := Scratches.Get()
			defer Scratches.Put(work)
			return p.Sum(inner, leaf, part, work)
		},
		Commit: func(leaf int, part *T) error {
			defer done(leaf)
			return p.Combine(inner, part)
		},
	}.Run(parallel.WithWorkers(ctx, workers))
}

// LeafSum adds what a leaf's rows contribute to sum.
type LeafSum func(ctx context.Context, leaf *Design, sum linalg.Dense, w *Scratch) error

// SumLeaves returns the rows × cols matrix that add makes from all the leaves, each of at
// most the given size, starting from zeros.
//
// Sums within a leaf and then over the leaves also round less than one long sum.
func (d *Design) SumLeaves(
	ctx context.Context, size, rows, cols int, add LeafSum,
) (linalg.Dense, error) {
	var total linalg.Dense
	size = EvenLeaves(d.X.Rows, size)
	err := Pass[linalg.Dense]{
		Leaves:   linalg.CeilDiv(d.X.Rows, size),
		Values:   rows * cols,
		Progress: d.Progress,
		Sum: func(ctx context.Context, i int, part *linalg.Dense, work *Scratch) error {
			if part.Data == nil {
				*part = linalg.New(rows, cols)
			} else {
				clear(part.Data)
			}
			leaf := d.Slice(i*size, min(d.X.Rows, (i+1)*size))
			return add(ctx, &leaf, *part, work)
		},
		Combine: func(_ context.Context, part *linalg.Dense) error {
			if total.Data == nil { // the first part becomes the total, which saves one matrix
				total, *part = *part, total
			} else {
				kernel.Axpy(1, part.Data, total.Data)
			}
			return nil
		},
	}.Run(ctx)
	return total, err
}
