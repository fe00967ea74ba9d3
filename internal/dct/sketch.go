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

// BenchmarkSketch sets these, and entryCost.
const (
	cacheValues = 128 << 10 // a task's sums and first-stage results, about a second-level cache
	weightCost  = 8         // of making one of the second stage's weights, in multiply-adds
	maxChunks   = 8         // that the range of q is cut into
	chunkValues = 16        // the fewest of x that a chunk takes for each of its sums
)

// Sketch adds to dst, which is zero, the sketch of x that the key defines. NaN and
// Inf in x always reach dst. The meter may be nil.
func Sketch(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, key random.Key, meter *parallel.Meter,
) error {
	if x.Entries() == 0 {
		return ctx.Err()
	}
	m := dst.Rows
	const valuesPerOutput = 32 // in the plan and in a task's weights
	if err := memory.Fits("the transform's workspace", m, valuesPerOutput, 8); err != nil {
		return err
	}
	n := length(x.Rows, m)
	// A weight serves every column, so it matters less the more there are.
	n1, cost := bestFactor(n, m, weightCost/float64(x.Cols))
	// The two stages treat x as dense. Both ways have the same signs and frequencies, so they give the
	// same sketch to rounding.
	if x.Form == matrix.Sparse && directCost(&x, m) < float64(n)*float64(x.Cols)*cost {
		return newPlan(n, 1, m, key).direct(ctx, dst, x, meter)
	}
	return newPlan(n, n1, m, key).twoStages(ctx, dst, x, meter)
}

var partialSums memory.Pool[[]float64]

// twoStages cuts the columns into panels, which changes no bits, and the range of
// q into chunks by the shape alone. A task is one chunk of one panel, and has its own sums.
func (p *plan) twoStages(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	m := dst.Rows
	chunks := p.chunks(&x)
	chunkLength := linalg.CeilDiv(p.n2, chunks)
	width := p.panelWidth(x.Cols, linalg.CeilDiv(parallel.Workers(ctx), chunks))
	panels := linalg.CeilDiv(x.Cols, width)
	tasks := panels * chunks
	if err := memory.Fits("the transform's workspace", tasks, m, width, 8); err != nil {
		return err
	}
	buf := partialSums.Get()
	defer partialSums.Put(buf)
	// Every task has m rows of sums, in the outputs' order.
	all := linalg.Scratch(buf, tasks*m, width)
	sumsOf := func(panel, chunk int) linalg.Dense {
		first := (panel*chunks + chunk) * m
		return all.Slice(first, first+m, 0, min(width, x.Cols-panel*width))
	}

	cos, sin := p.firstStage()
	err := parallel.For(ctx, tasks, func(_, task int) error {
		defer meter.AddShare(Steps, task, task+1, tasks)
		j, chunk := task/chunks, task%chunks
		w := workspaces.Get()
		defer workspaces.Put(w)
		t := panel{
			plan: p, workspace: w,
			x: x, first: j * width, sums: sumsOf(j, chunk),
			cos: cos, sin: sin,
		}
		return t.run(ctx, chunk*chunkLength, min(p.n2, (chunk+1)*chunkLength))
	})
	if err != nil {
		return err
	}
	// Add up the chunks in order, and put the outputs back in the order of their frequencies.
	return parallel.For(ctx, panels, func(_, j int) error {
		for i, o := range p.outputs {
			for chunk := range chunks {
				kernel.Axpy(p.weight(o), sumsOf(j, chunk).Row(i), dst.Row(o.row)[j*width:])
			}
		}
		return nil
	})
}

// chunks returns how many parts the range of q is cut into, so that a matrix of few columns
// has tasks too. Their sums together stay a small fraction of x.
func (p *plan) chunks(x *matrix.Matrix) int {
	perColumn := x.Entries() / x.Cols
	chunks := 1
	for more := 2; more <= maxChunks; more *= 2 {
		if perColumn/more < chunkValues*len(p.outputs) || p.n2 < more*p.depth() {
			break
		}
		chunks = more
	}
	return chunks
}

// depth is how many q the second stage takes at once, a divisor of anchorEvery. With few
// classes, the first stage's results for more of them fit the cache.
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
	// A column has a sum for each output, and about n1 results of the first stage for each q.
	perColumn := len(p.outputs) + p.n1*p.depth()
	widest := max(2*tile, cacheValues/perColumn/tile*tile)
	panels := max(wanted, linalg.CeilDiv(cols, widest))
	return linalg.Padded(linalg.CeilDiv(cols, panels))
}

// firstStage returns the cosines of 2πrj/n1 for r and j from 0 to n1/2, and the
// sines for those from 1 to (n1−1)/2; the other sines are zero.
func (p *plan) firstStage() (cos, sin linalg.Dense) {
	cosines, sines := make([]float64, p.n1), make([]float64, p.n1)
	for t := range p.n1 {
		sines[t], cosines[t] = math.Sincos(2 * math.Pi * float64(t) / float64(p.n1))
	}
	return fourierTable(cosines, 0, p.n1/2+1), fourierTable(sines, 1, (p.n1-1)/2)
}

// fourierTable returns the square matrix of period[r·j mod len(period)], for size values of r
// and of j from first on.
func fourierTable(period []float64, first, size int) linalg.Dense {
	table := linalg.New(size, size)
	for i := range size {
		r := first + i
		at := r * first // stepping it by r spares a division for each entry
		row := table.Row(i)
		for j := range row {
			if at >= len(period) {
				at -= len(period)
			}
			row[j] = period[at]
			at += r
		}
	}
	return table
}
