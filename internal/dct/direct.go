package dct

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// directCost is the time that direct takes, in multiply-adds of a dense product.
func directCost(x *matrix.Matrix, m int) float64 {
	return 8 * float64(x.Entries()+x.Rows) * float64(m)
}

// direct follows the definition, with n1 = 1, which suits a very sparse x. Each
// task takes some of the frequencies, and keeps a row of sums for each column.
func (p *plan) direct(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	const frequencies = 64
	m := len(p.outputs)
	if err := memory.Fits("the transform's workspace", min(m, frequencies*parallel.Workers(ctx)), x.Cols, 8); err != nil {
		return err
	}
	return parallel.Blocks(ctx, m, frequencies, func(_, lo, hi int) error {
		defer meter.AddShare(Steps, lo, hi, m)
		w := workspaces.Get()
		defer workspaces.Put(w)
		outputs, angles, step := p.outputs[lo:hi], newAngles(&w.current, hi-lo), part(p.step, lo, hi)
		sums := linalg.Wrap(x.Cols, hi-lo, linalg.Aligned(&w.spectra, x.Cols*(hi-lo)))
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
			kernel.Rotate(angles, angles, step)
		}
		linalg.Transpose(dst.Slice(lo, hi, 0, x.Cols), sums) // with one class, the outputs are in order
		for _, o := range outputs {
			kernel.Scale(dst.Row(o.row), p.weight(o), dst.Row(o.row))
		}
		return nil
	})
}
