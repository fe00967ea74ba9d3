package gaussian

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// The operator is used in blocks of blockDepth input columns. That cut alone
// decides a result's rounding.
const (
	blockDepth = 256
	blockWidth = 264     // the most outputs in a block
	keptValues = 1 << 21 // the largest operator that is kept
	runRows    = 48      // float32 rows widened at once
	taskWork   = 1 << 21 // multiply-adds that repay starting a goroutine
)

// denseOperator is the blocks of the operator for one input width.
type denseOperator struct {
	*Operator
	cols, width int
	blocks      []linalg.Packed // by strip of outputs, then by depth; nil if too large to keep
}

// denseScratch is one task's workspace.
type denseScratch struct {
	block            linalg.Packed
	entries, widened []float64
}

var denseScratches memory.Pool[denseScratch]

func (p *Operator) multiplyDense(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	op, err := p.operator(ctx, x.Cols)
	if err != nil {
		return err
	}
	if float64(x.Entries())*float64(p.dim) >= taskWork {
		return op.multiplyOnPool(ctx, dst, x, meter)
	}
	for strip := 0; strip*op.width < p.dim && err == nil; strip++ {
		first, end := op.outputs(strip)
		err = op.multiplyStrip(ctx, dst.Slice(0, x.Rows, first, end), x, strip)
	}
	return err
}

func (op *denseOperator) multiplyOnPool(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	tallest := max(10*runRows, x.RowsFor(1<<15))
	if op.blocks == nil {
		tallest = 64 * runRows // enough to repay making each block again
	}
	strips, workers := linalg.CeilDiv(op.dim, op.width), parallel.Workers(ctx)
	down := max(linalg.CeilDiv(x.Rows, tallest), linalg.CeilDiv(workers, strips))
	height := linalg.CeilDiv(x.Rows, down*8) * 8
	return parallel.For(ctx, linalg.CeilDiv(x.Rows, height)*strips, func(_, task int) error {
		lo, strip := task/strips*height, task%strips
		hi := min(x.Rows, lo+height)
		defer meter.AddShare(hi-lo, strip, strip+1, strips)
		first, end := op.outputs(strip)
		return op.multiplyStrip(ctx, dst.Slice(lo, hi, first, end), x.Slice(lo, hi), strip)
	})
}

// operator returns the operator for the given width, and keeps it if it is small.
func (p *Operator) operator(ctx context.Context, cols int) (*denseOperator, error) {
	if op := p.kept.Load(); op != nil && op.cols == cols {
		return op, nil
	}
	const tile = 24 // a multiple of every product tile's width
	strips := linalg.CeilDiv(p.dim, blockWidth)
	op := &denseOperator{Operator: p, cols: cols, width: linalg.CeilDiv(p.dim, strips*tile) * tile}
	if cols > keptValues/linalg.Padded(p.dim) {
		return op, nil
	}
	depths := linalg.CeilDiv(cols, blockDepth)
	op.blocks = make([]linalg.Packed, linalg.CeilDiv(p.dim, op.width)*depths)
	err := parallel.For(ctx, len(op.blocks), func(_, i int) error {
		s := denseScratches.Get()
		defer denseScratches.Put(s)
		op.blocks[i].Pack(op.generate(s, i/depths, i%depths*blockDepth))
		return nil
	})
	if err == nil {
		p.kept.Store(op)
	}
	return op, err
}

func (op *denseOperator) outputs(strip int) (first, end int) {
	return strip * op.width, min(op.dim, (strip+1)*op.width)
}

// generate returns the strip's block that starts at input column j.
func (op *denseOperator) generate(s *denseScratch, strip, j int) linalg.Dense {
	first, end := op.outputs(strip)
	block := linalg.Scratch(&s.entries, min(blockDepth, op.cols-j), linalg.Padded(end-first))
	var rounded [blockWidth]float32
	for k := range block.Rows {
		op.entries(rounded[:], block.Row(k), j+k, first)
		kernel.Widen(block.Row(k), rounded[:block.Cols])
	}
	return block.Slice(0, block.Rows, 0, end-first)
}

func (op *denseOperator) multiplyStrip(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, strip int,
) error {
	s := denseScratches.Get()
	defer denseScratches.Put(s)
	run := x.Rows
	if x.Form == matrix.Dense32 {
		run = runRows * max(1, 32/x.Cols)
	}
	for j, update := 0, linalg.Set; j < x.Cols; j, update = j+blockDepth, linalg.Add {
		if err := ctx.Err(); err != nil {
			return err
		}
		block := &s.block
		if op.blocks != nil {
			block = &op.blocks[strip*linalg.CeilDiv(x.Cols, blockDepth)+j/blockDepth]
		} else {
			block.Pack(op.generate(s, strip, j))
		}
		part := x.SliceCols(j, min(x.Cols, j+blockDepth))
		for lo := 0; lo < x.Rows; lo += run {
			hi := min(x.Rows, lo+run)
			block.Apply(update, dst.Slice(lo, hi, 0, dst.Cols), linalg.Of(part.Block(lo, hi, &s.widened)))
		}
	}
	return nil
}
