package dct

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// entryCost is the time of one of direct's multiply-adds, over that of a dense product's.
const entryCost = 8

// directCost is the time that direct takes, in multiply-adds of a dense product. Each row
// rotates the angles, which costs as much as an entry.
func directCost(x *matrix.Matrix, m int) float64 {
	return entryCost * float64(x.Entries()+x.Rows) * float64(m)
}

// direct follows the definition, with n1 = 1, which suits a very sparse x. Each
// task takes some of the frequencies, and keeps a row of sums for each column.
func (p *plan) direct(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	const taskOutputs = 64
	m := len(p.outputs)
	ctx, workers := parallel.Pin(ctx)
	atOnce := min(m, taskOutputs*workers)
	if err := memory.Fits("the transform's workspace", atOnce, x.Cols, 8); err != nil {
		return err
	}
	return parallel.Blocks(ctx, m, taskOutputs, func(_, lo, hi int) error {
		defer meter.AddShare(Steps, lo, hi, m)
		return p.directOutputs(ctx, dst, &x, lo, hi)
	})
}

// directOutputs sets rows [lo, hi) of dst. With one class, the outputs are in that order.
func (p *plan) directOutputs(
	ctx context.Context, dst linalg.Dense, x *matrix.Matrix, lo, hi int,
) error {
	w := workspaces.Get()
	defer workspaces.Put(w)
	outputs := p.outputs[lo:hi]
	angles := newAngles(&w.current, len(outputs))
	step := sliceAngles(p.step, lo, hi)
	// With the outputs along a row, one entry of x updates them all by one vector operation.
	sums := linalg.Scratch(&w.spectra, x.Cols, len(outputs))
	clear(sums.Data)
	for i := range x.Rows {
		if i%anchorEvery == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			p.angles(angles, outputs, 2*i+1)
		}
		sign := p.sign(i)
		for k := x.Ptr[i]; k < x.Ptr[i+1]; k++ {
			kernel.Axpy(sign*x.Val[k], angles.Cos, sums.Row(x.Ind[k]))
		}
		// Row i has the angles πk(2i+1)/2n, so the next row's are one rotation further.
		kernel.Rotate(angles, angles, step)
	}
	linalg.Transpose(dst.Slice(lo, hi, 0, x.Cols), sums)
	for _, o := range outputs {
		kernel.Scale(dst.Row(o.row), p.weight(o), dst.Row(o.row))
	}
	return nil
}
