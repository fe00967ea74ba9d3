package pairwise

// The result has a row for each row of a and a column for each row of b. A task fills one
// block of it, and no two tasks write the same entry, so their order changes nothing.
//
// When a is b the result is symmetric. Under a mirror, the tasks above the diagonal do nothing,
// and each of the others also writes its block's transpose there. With two blocks to a strip:
//
//	         strip 0  strip 1
//	block 0   s  c     c  c       s is scored
//	block 1   s  s     c  c       c is copied from across the diagonal
//	block 2   s  s     s  c
//	block 3   s  s     s  s

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Tune these on the case similarity/pairwise-dense of internal/compare.
const (
	// Against a strip with fewer than thinStripValues values, a block of the usual height
	// is too little work for a task.
	thinStripValues = 1 << 12
	tallBlockRows   = 16 * blockRows

	// With fewer columns, computing a score costs less than copying it across the diagonal.
	minMirrorCols = 32
)

// grid cuts the result into tasks: for each strip of b in turn, its blocks of a's rows.
type grid struct {
	*job
	out            linalg.Dense
	height, width  int // of a block of the result
	blocks, strips int // how many there are down and across

	shared []*strip // if not nil, every strip, laid out for all workers to read
}

// all returns every score. Each task writes straight into the result, so the only other memory is
// a few strips for each worker.
func (j *job) all(ctx context.Context) (*mat.Dense, error) {
	if err := memory.Fits("the result", j.a.Rows, j.b.Rows, 8); err != nil {
		return nil, err
	}
	g := &grid{job: j, height: blockRows, width: j.stripRows()}
	// A user's metric may be slow however few the columns. The division avoids an overflow.
	if j.a.Cols < thinStripValues/max(1, min(g.width, j.b.Rows)) && j.kind != metric.Custom {
		g.height = tallBlockRows
	}
	g.blocks = linalg.CeilDiv(j.a.Rows, g.height)
	g.strips = linalg.CeilDiv(j.b.Rows, g.width)
	// Entry (j, i) has the bits of entry (i, j), unless the two come from sparse strips that
	// chose different panels, or from sums in chains.
	symmetricBits := j.dense() || g.strips == 1 && j.b.Longest() <= maxTerms
	j.mirror = j.same && j.a.Cols >= minMirrorCols && symmetricBits
	if err := g.fill(ctx); err != nil {
		return nil, err
	}
	return matrix.AsDense(g.out.Rows, g.out.Cols, g.out.Data), nil
}

// fill gives each worker whole strips or, if those are too few to balance the load, lays
// them all out first and shares them.
func (g *grid) fill(ctx context.Context) error {
	ctx, meter := parallel.Track(ctx, g.blocks*g.strips)
	ctx, count := parallel.Pin(ctx)
	workers := make(team, count)
	defer workers.release()

	// A worker that takes all of a strip's blocks at once lays that strip out only once.
	tasksAtOnce := max(1, g.blocks)
	if g.strips < 2*count {
		// These workers only lend their memory, from the same pool.
		owners := make(team, g.strips)
		defer owners.release()
		if err := g.share(ctx, owners); err != nil {
			return err
		}
		tasksAtOnce = 1
	} else {
		g.allocate()
	}
	return parallel.Blocks(ctx, g.blocks*g.strips, tasksAtOnce, func(worker, from, to int) error {
		w := workers.member(worker, g.job)
		for task := from; task < to; task++ {
			// Under a mirror the last blocks are the longest, so they go first.
			block := g.blocks - 1 - task%g.blocks
			if err := g.fillBlock(ctx, w, block, task/g.blocks); err != nil {
				return err
			}
			meter.Add(1)
		}
		return nil
	})
}

// allocate makes the result, whose size has been checked.
func (g *grid) allocate() { g.out = linalg.New(g.a.Rows, g.b.Rows) }

// share lays out every strip, each in the memory of one of the owners. The result is allocated
// as one more task, since clearing it takes about as long as laying out a strip.
func (g *grid) share(ctx context.Context, owners team) error {
	g.shared = make([]*strip, g.strips)
	return parallel.For(ctx, g.strips+1, func(_, i int) error {
		if i == g.strips {
			g.allocate()
			return nil
		}
		w := owners.member(i, g.job)
		g.shared[i] = &w.own
		return w.layOut(i*g.width, min(g.b.Rows, (i+1)*g.width))
	})
}

// fillBlock scores one block of a's rows against one strip. Under a mirror it stops at the
// diagonal, and copies what lies below it.
func (g *grid) fillBlock(ctx context.Context, w *worker, block, stripNumber int) error {
	top, bottom := block*g.height, min(g.a.Rows, (block+1)*g.height)
	left, right := stripNumber*g.width, min(g.b.Rows, (stripNumber+1)*g.width)
	// The block lies above the diagonal, and another task's copy fills it.
	if g.mirror && bottom <= left {
		return nil
	}
	if g.shared != nil {
		w.strip = g.shared[stripNumber]
	} else if err := w.layOut(left, right); err != nil {
		return err
	}
	if g.mirror {
		right = min(right, bottom)
	}
	if err := w.score(ctx, g.out.Slice(top, bottom, left, right), top); err != nil {
		return err
	}
	if !g.mirror {
		return nil
	}
	// The part left of the block's own square, and then the lower half of that square.
	edge := min(right, top)
	linalg.Transpose(g.out.Slice(left, edge, top, bottom), g.out.Slice(top, bottom, left, edge))
	for row := top; row < right; row++ {
		for k, score := range g.out.Row(row)[top:row] {
			g.out.Row(top + k)[row] = score
		}
	}
	return nil
}
