package text

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/tfidf"
)

// batch is the texts of one call on their way to a matrix. It takes two passes, as the
// matrix can be allocated only when the length of every row is known. The first pass leaves a
// tally of 8 bytes for each entry, and the second turns those into columns and weights. So each
// text is analysed once.
type batch struct {
	scheme *Scheme
	texts  []string
	blocks []block
	out    matrix.Matrix // between the passes, Ptr[i+1] is the length of row i
	meter  *parallel.Meter
}

// block is one task: texts [lo, hi) and their tallies, end to end.
type block struct {
	lo, hi  int
	worker  int // that counted them
	tallies []Tally
}

const (
	// blockBytes of text make a task of a fraction of a millisecond. BenchmarkFit sets it.
	blockBytes = 1 << 15

	// textOverhead is added to each text's bytes, so that empty texts fill a block too.
	textOverhead = 8
)

// newBatch cuts texts into blocks by their bytes. Its meter counts each text once for each pass.
func newBatch(ctx context.Context, scheme *Scheme, texts []string) (context.Context, *batch) {
	b := &batch{scheme: scheme, texts: texts}
	b.out = matrix.Matrix{Rows: len(texts), Form: matrix.Sparse, Ptr: make([]int, len(texts)+1)}
	ctx, b.meter = parallel.Track(ctx, 2*len(texts))
	lo := 0
	size := 0
	for i, text := range texts {
		size += min(len(text), blockBytes) + textOverhead
		if size >= blockBytes || i == len(texts)-1 {
			b.blocks = append(b.blocks, block{lo: lo, hi: i + 1})
			lo = i + 1
			size = 0
		}
	}
	return ctx, b
}

// countFunc appends the tallies of the text that a has loaded.
type countFunc func(worker int, a *Analyzer, tallies []Tally) ([]Tally, error)

// count is the first pass. It fills the blocks with tallies.
func (b *batch) count(ctx context.Context, countText countFunc) error {
	var entries atomic.Int64 // of the blocks done so far
	return parallel.For(ctx, len(b.blocks), func(worker, k int) error {
		task := &b.blocks[k]
		a := b.scheme.Analyzer()
		defer a.Release()
		a.tallies = a.tallies[:0]
		for i := task.lo; i < task.hi; i++ {
			err := a.LoadNumbered(i, b.texts[i])
			if err != nil {
				return err
			}
			before := len(a.tallies)
			a.tallies, err = countText(worker, a, a.tallies)
			if err != nil {
				return err
			}
			b.out.Ptr[i+1] = len(a.tallies) - before
		}
		task.worker = worker
		// They grew in the analyzer's buffer, so that a block allocates once and with little to
		// spare.
		task.tallies = slices.Clone(a.tallies)
		b.meter.Add(task.hi - task.lo)

		// A result that cannot fit is refused as soon as that shows.
		total := entries.Add(int64(len(a.tallies)))
		return memory.FitsBytes("the result", 16*float64(total))
	})
}

// drop removes the tallies that unwanted picks, between the passes. Each block closes its gaps in
// place.
func (b *batch) drop(unwanted func(worker int, t Tally) bool) {
	for k := range b.blocks {
		task := &b.blocks[k]
		rest := task.tallies
		kept := task.tallies[:0]
		for i := task.lo; i < task.hi; i++ {
			row := rest[:b.out.Ptr[i+1]]
			rest = rest[len(row):]
			row = slices.DeleteFunc(row, func(t Tally) bool { return unwanted(task.worker, t) })
			kept = append(kept, row...)
			b.out.Ptr[i+1] = len(row)
		}
		task.tallies = kept
	}
}

// orderFunc turns one row's tallies, which the given worker counted, into ascending columns.
type orderFunc func(worker int, a *Analyzer, row []Tally)

// assemble is the second pass. It makes the matrix. order is nil if the tallies are by
// ascending column already.
func (b *batch) assemble(
	ctx context.Context, weights *tfidf.Weights, order orderFunc,
) (matrix.Matrix, error) {
	b.out.Cols = weights.Cols()
	if err := tfidf.AllocateRows(&b.out); err != nil {
		return b.out, err
	}
	rules := &b.scheme.rules
	err := parallel.For(ctx, len(b.blocks), func(_, k int) error {
		task := &b.blocks[k]
		a := b.scheme.Analyzer()
		defer a.Release()
		rest := task.tallies
		for i := task.lo; i < task.hi; i++ {
			row := b.out.Row(i, nil)
			tallies := rest[:len(row.Ind)]
			rest = rest[len(tallies):]
			if order != nil {
				order(task.worker, a, tallies)
			}
			for at, t := range tallies {
				row.Ind[at] = int(TermOf(t))
				row.Val[at] = float64(CountOf(t))
			}
			rules.dampen(row.Val)
			if !rules.has(RawCounts) {
				weights.WeighRow(row)
			}
		}
		b.meter.Add(task.hi - task.lo)
		return nil
	})
	return b.out, err
}
