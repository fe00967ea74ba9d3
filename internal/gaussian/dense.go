package gaussian

// Dense rows meet the Gaussian operator in matrix products, one block of it at a time. A block
// is a strip of outputs by a layer of input columns.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/tabulated"
)

// layerCols is the number of input columns in a block. It alone decides a result's rounding.
const layerCols = 256

// keptValues is the size of the largest operator that is kept, 16 MiB. Making the
// entries again would take a single point ten times as long as its product.
const keptValues = 1 << 21

// BenchmarkProject in package projection sets these sizes.
const (
	stripUnit   = 24             // a multiple of every product kernel's width
	widestStrip = 11 * stripUnit // with layerCols, half of a second-level cache
	runValues   = 48 * layerCols // of float32 rows, widened at once

	// The rows of a task, if its blocks are kept and if it must make them itself.
	keptTaskRows = 480
	madeTaskRows = 3072
	taskEntries  = 1 << 15 // the fewest of x in a task, however narrow it is
)

// denseOperator is the blocks of the operator for one input width.
type denseOperator struct {
	entries    tabulated.EntryFunc // makes those of one input column
	cols, dim  int                 // of the input and the output
	stripWidth int                 // in outputs; the last strip may be narrower
	blocks     []linalg.Packed     // by strip, then by layer; nil if too large to keep
}

// denseScratch is one task's workspace.
type denseScratch struct {
	block   linalg.Packed // the one in use, if none are kept
	entries []float64     // of a block, before it is packed
	widened []float64     // float32 rows, as float64
}

var denseScratches memory.Pool[denseScratch]

// operator returns the operator for the given width, and keeps it if it is small.
//
// Calls that overlap may each make it. They make the same values, so it does not matter whose is
// kept.
func (g *Operator) operator(ctx context.Context, cols int) (*denseOperator, error) {
	if op := g.kept.Load(); op != nil && op.cols == cols {
		return op, nil
	}
	// The fewest strips that fit the cache, in nearly equal widths.
	strips := linalg.CeilDiv(g.dim, widestStrip)
	op := &denseOperator{
		entries:    g.entries,
		cols:       cols,
		dim:        g.dim,
		stripWidth: kernel.RoundUp(linalg.CeilDiv(g.dim, strips), stripUnit),
	}
	if cols > keptValues/linalg.Padded(g.dim) {
		return op, nil
	}

	op.blocks = make([]linalg.Packed, op.strips()*op.layers())
	err := parallel.For(ctx, len(op.blocks), func(_, i int) error {
		s := denseScratches.Get()
		defer denseScratches.Put(s)
		op.blocks[i].Pack(op.generate(s, i/op.layers(), i%op.layers()))
		return nil
	})
	if err != nil {
		return nil, err
	}
	g.kept.Store(op)
	return op, nil
}

func (op *denseOperator) strips() int { return linalg.CeilDiv(op.dim, op.stripWidth) }

func (op *denseOperator) layers() int { return linalg.CeilDiv(op.cols, layerCols) }

// outputs returns the range of a strip.
func (op *denseOperator) outputs(strip int) (first, end int) {
	return strip * op.stripWidth, min(op.dim, (strip+1)*op.stripWidth)
}

// inputs returns the range of a layer.
func (op *denseOperator) inputs(layer int) (first, end int) {
	return layer * layerCols, min(op.cols, (layer+1)*layerCols)
}

// generate returns a block's entries. They pass through float32, as those for sparse rows do.
func (op *denseOperator) generate(s *denseScratch, strip, layer int) linalg.Dense {
	firstOutput, endOutput := op.outputs(strip)
	firstInput, endInput := op.inputs(layer)
	block := linalg.Scratch(&s.entries, endInput-firstInput, linalg.Padded(endOutput-firstOutput))
	var rounded [widestStrip]float32
	for k := range block.Rows {
		op.entries(rounded[:], block.Row(k), firstInput+k, firstOutput)
		kernel.Widen(block.Row(k), rounded[:block.Cols])
	}
	return block.Slice(0, block.Rows, 0, endOutput-firstOutput)
}

// block returns a block that was kept, or else makes it in s.
func (op *denseOperator) block(s *denseScratch, strip, layer int) *linalg.Packed {
	if op.blocks != nil {
		return &op.blocks[strip*op.layers()+layer]
	}
	s.block.Pack(op.generate(s, strip, layer))
	return &s.block
}

// multiply is Operator.Multiply for dense x. A task is one strip of one band of rows.
func (op *denseOperator) multiply(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	// A task that must make its blocks needs many rows to repay that.
	tallest := madeTaskRows
	if op.blocks != nil {
		tallest = max(keptTaskRows, x.RowsFor(taskEntries))
	}
	// There are enough bands to give every worker a task, each of whole kernel tiles.
	strips := op.strips()
	bands := max(linalg.CeilDiv(x.Rows, tallest), linalg.CeilDiv(parallel.Workers(ctx), strips))
	height := kernel.RoundUp(linalg.CeilDiv(x.Rows, bands), 8)

	return parallel.For(ctx, linalg.CeilDiv(x.Rows, height)*strips, func(_, task int) error {
		band, strip := task/strips, task%strips
		lo, hi := band*height, min(x.Rows, (band+1)*height)
		defer meter.AddShare(hi-lo, strip, strip+1, strips)
		first, end := op.outputs(strip)
		return op.multiplyStrip(ctx, dst.Slice(lo, hi, first, end), x.Slice(lo, hi), strip)
	})
}

// multiplyStrip sets dst to x times one strip, adding up the layers in order.
func (op *denseOperator) multiplyStrip(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, strip int,
) error {
	s := denseScratches.Get()
	defer denseScratches.Put(s)
	update := linalg.Set
	for layer := range op.layers() {
		if err := ctx.Err(); err != nil {
			return err
		}
		block := op.block(s, strip, layer)
		part := x.SliceCols(op.inputs(layer))
		runRows := x.Rows // float64 rows are read in place
		if x.Form == matrix.Dense32 {
			runRows = kernel.RoundUp(part.RowsFor(runValues), 8)
		}
		for lo := 0; lo < x.Rows; lo += runRows {
			hi := min(x.Rows, lo+runRows)
			rows := linalg.Of(part.Block(lo, hi, &s.widened))
			block.Apply(update, dst.Slice(lo, hi, 0, dst.Cols), rows)
		}
		update = linalg.Add
	}
	return nil
}
