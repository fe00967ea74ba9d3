package dct

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// Steps is the most that Sketch advances its meter.
const Steps = 1000

const (
	cacheValues = 128 << 10 // a task's sums and first-stage results, about a second-level cache
	weightCost  = 8         // of making one of the second stage's weights, in multiply-adds
	maxChunks   = 8
	taskWork    = 1 << 20 // multiply-adds that repay starting a goroutine
)

// Sketch adds to dst, which is zero, the sketch of x that the key defines. NaN and
// Inf in x always reach dst. The meter may be nil.
func Sketch(ctx context.Context, dst linalg.Dense, x matrix.Matrix, key random.Key, meter *parallel.Meter) error {
	if x.Entries() == 0 {
		return ctx.Err()
	}
	m := dst.Rows
	if err := memory.Fits("the transform's workspace", m, 32, 8); err != nil {
		return err
	}
	n := length(x.Rows, m)
	n1, cost := bestFactor(n, m, weightCost/float64(x.Cols))
	work := float64(n) * float64(x.Cols) * cost
	if work < taskWork {
		ctx = parallel.WithWorkers(ctx, 1)
	}
	if x.Form == matrix.Sparse && directCost(&x, m) < work {
		return newPlan(n, 1, m, key).direct(ctx, dst, x, meter)
	}
	return newPlan(n, n1, m, key).twoStages(ctx, dst, x, meter)
}

var partialSums memory.Pool[[]float64]

// twoStages cuts the columns into panels, which changes no bits, and the range of
// q into chunks by the shape alone. Each chunk has its own sums, and together they
// are a small fraction of x.
func (p *plan) twoStages(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	m, chunks := dst.Rows, 1
	for chunks < maxChunks && x.Entries()/x.Cols/(2*chunks) >= 16*m && p.n2 >= 2*chunks*p.depth() {
		chunks *= 2
	}
	width := p.panelWidth(x.Cols, linalg.CeilDiv(parallel.Workers(ctx), chunks))
	panels, span := linalg.CeilDiv(x.Cols, width), linalg.CeilDiv(p.n2, chunks)
	if err := memory.Fits("the transform's workspace", chunks, panels, m, width, 8); err != nil {
		return err
	}
	buf := partialSums.Get()
	defer partialSums.Put(buf)
	all := linalg.Aligned(buf, panels*chunks*m*width)
	sums := func(task int) linalg.Dense {
		cols := min(width, x.Cols-task/chunks*width)
		return linalg.Dense{Rows: m, Cols: cols, Stride: width, Data: all[task*m*width:][:m*width]}
	}
	cos, sin := p.firstStage()
	tasks := panels * chunks
	err := parallel.For(ctx, tasks, func(_, task int) error {
		defer meter.AddShare(Steps, task, task+1, tasks)
		t := &panel{plan: p, x: x, first: task / chunks * width, sums: sums(task), cos: cos, sin: sin, workspace: workspaces.Get()}
		defer workspaces.Put(t.workspace)
		lo := task % chunks * span
		return t.run(ctx, lo, min(p.n2, lo+span))
	})
	if err != nil {
		return err
	}
	return parallel.For(ctx, panels, func(_, j int) error {
		for i, o := range p.outputs {
			for chunk := range chunks {
				kernel.Axpy(p.weight(o), sums(j*chunks+chunk).Row(i), dst.Row(o.row)[j*width:])
			}
		}
		return nil
	})
}

// depth is how many q the second stage takes at once, a divisor of anchorEvery.
func (p *plan) depth() int {
	if p.n1 < 32 {
		return 32
	}
	return 16
}

// panelWidth returns a width that fits the cache and gives at least the wanted
// number of panels, if there are the columns for it.
func (p *plan) panelWidth(cols, wanted int) int {
	const tile = 24 // a multiple of every product tile's width
	widest := max(2*tile, cacheValues/(len(p.outputs)+p.n1*p.depth())/tile*tile)
	return linalg.Padded(linalg.CeilDiv(cols, max(wanted, linalg.CeilDiv(cols, widest))))
}

// firstStage returns the cosines of 2πrj/n1 for r and j from 0 to n1/2, and the
// sines for those from 1 to (n1−1)/2; the other sines are zero.
func (p *plan) firstStage() (cos, sin linalg.Dense) {
	cosines, sines := make([]float64, p.n1), make([]float64, p.n1)
	for t := range p.n1 {
		sines[t], cosines[t] = math.Sincos(2 * math.Pi * float64(t) / float64(p.n1))
	}
	table := func(values []float64, first, size int) linalg.Dense {
		d := linalg.New(size, size)
		for i := range size {
			r := first + i
			for j, t := 0, r*first; j < size; j, t = j+1, t+r {
				if t >= p.n1 {
					t -= p.n1
				}
				d.Data[i*size+j] = values[t]
			}
		}
		return d
	}
	return table(cosines, 0, p.n1/2+1), table(sines, 1, (p.n1-1)/2)
}
