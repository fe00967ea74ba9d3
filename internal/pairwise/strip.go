package pairwise

import (
	"context"
	"fmt"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// A sum of n terms may be off by n·2⁻⁵³ of their magnitudes, and the exact score's own sums
// by n/kernel.Lanes·2⁻⁵³. These limits keep the two together within 1e-12, which is
// about 9,000·2⁻⁵³. By Cauchy–Schwarz the products' magnitudes add up to at most
// ‖x‖‖y‖, which is why the promise for Dot is relative to the lengths.
const (
	maxTerms   = 2400 // the most terms summed one after another
	chainTerms = 128  // a longer sum is cut into chains of this many

	maxProductCols = 7500 * kernel.Lanes // a blocked product rounds far less
)

// minStripRows is the fewest rows of a dense b that repay a layout, which is padded to a
// whole tile. Tune it on BenchmarkFewRows in package similarity.
const minStripRows = 4

// longestRow returns the most values in a row for which the exact score's rounding leaves
// room for that of the fast sums. Longer rows are scored pair by pair.
func (j *job) longestRow() int {
	if j.dense() && j.kind != metric.L2 {
		return maxProductCols
	}
	return maxTerms * kernel.Lanes
}

// method is a way to score rows against a strip.
type method int

const (
	byPairs    method = iota // exactly, one pair at a time
	byProducts               // products.go
	byColumns                // columns.go
)

// methodFor chooses the method for a strip. It looks at a's form but not at a's rows, so that
// a row's scores do not depend on its batch.
func (j *job) methodFor(rows *matrix.Matrix) method {
	bothSparse := j.a.Form == matrix.Sparse && j.b.Form == matrix.Sparse
	switch {
	case j.kind == metric.Custom, j.b.Cols == 0, rows.Entries() > math.MaxInt32: // spans are int32
		return byPairs
	case j.b.Rows < minStripRows && !bothSparse: // merging two sparse rows is slower than lists
		return byPairs
	case !j.dense():
		return byColumns
	case j.kind == metric.Jaccard && j.b.Cols <= maxTerms:
		return byColumns // a sum of minima is no matrix product
	case j.kind != metric.Jaccard && j.b.Cols <= j.longestRow():
		return byProducts
	}
	return byPairs // the rows are too long for the fast sums' error bound
}

// strip is the rows [lo, hi) of b, laid out for fast sums. Workers may share it.
type strip struct {
	lo, hi  int
	method  method
	factors []float64 // each row's metric.Kind.Factor; NaN has it scored exactly
	longest int       // the most values in a row

	packed  linalg.Packed // for byProducts
	columns columns       // for byColumns
}

// worker is one goroutine's memory. Its buffers only grow, so after a few blocks it allocates
// nothing.
type worker struct {
	*job
	strip *strip // the current one: own, or a shared one
	own   strip

	aBuf, bBuf []float64 // rows widened from float32
	block      []float64 // dense rows, widened or centred
	aFactors   []float64
	centred    []kernel.Centred
	terms      terms
	caller     metric.Caller
}

// workerPool keeps the megabytes of a strip from one call to the next.
var workerPool memory.Pool[worker]

// team has a place for each goroutine's worker. Its length comes from parallel.Pin. Each goroutine
// touches only its own place, so there is no lock.
type team []*worker

// member returns worker i, which it takes from the pool on first use.
func (t team) member(i int, j *job) *worker {
	if t[i] == nil {
		t[i] = workerPool.Get()
		t[i].job = j
	}
	return t[i]
}

// release pools the workers, without their references to the caller's data.
func (t team) release() {
	for _, w := range t {
		if w != nil {
			w.job = nil
			w.strip = nil
			w.caller = metric.Caller{}
			workerPool.Put(w)
		}
	}
}

// layOut makes the rows [lo, hi) of b the current strip, unless they are already. A worker
// serves one job, so lo alone identifies a strip.
func (w *worker) layOut(lo, hi int) error {
	if w.strip != nil && w.strip.lo == lo {
		return nil
	}
	rows := w.b.Slice(lo, hi)
	s := &w.own
	w.strip = s
	s.lo, s.hi = lo, hi
	s.method = w.methodFor(&rows)
	s.longest = rows.Longest()
	memory.Sized(&s.factors, hi-lo)
	switch s.method {
	case byProducts: // the strip is the right side of the product, transposed
		s.packed.PackT(w.operand(&rows, w.b.Sizes[lo:hi], s.factors))
	case byColumns:
		for j := range s.factors {
			s.factors[j] = w.columnFactor(w.b.point(lo+j, &w.bBuf))
		}
		return s.columns.set(&rows, &w.block)
	}
	return nil
}

// score fills out with the scores of the rows of a from first on, against as many of the
// strip's rows as out has columns. Under a mirror those are fewer than the strip has. The fast
// methods are short enough to look at ctx only once a block.
func (w *worker) score(ctx context.Context, out linalg.Dense, first int) error {
	switch w.strip.method {
	case byProducts:
		w.scoreByProducts(out, first)
	case byColumns:
		w.scoreByColumns(out, first)
	default:
		return w.scoreByPairs(ctx, out, first)
	}
	return ctx.Err()
}

// scoreByPairs is score by the definition, and the only way for a user's metric. Its scores
// are exact, and need no finishing.
func (w *worker) scoreByPairs(ctx context.Context, out linalg.Dense, first int) error {
	for i := range out.Rows {
		x := w.a.point(first+i, &w.aBuf)
		row := out.Row(i)
		for j := range row {
			// A user's metric, or a pair of very long rows, may be slow.
			err := ctx.Err()
			if err != nil {
				return err
			}
			y := w.b.point(w.strip.lo+j, &w.bBuf)
			if w.kind != metric.Custom {
				row[j] = w.kind.Score(&x, &y)
				continue
			}
			row[j], err = w.caller.Score(w.custom, &x.Row, &y.Row, w.a.Cols)
			if err != nil {
				return fmt.Errorf("rows %d and %d: %w", first+i, w.strip.lo+j, err)
			}
		}
	}
	return nil
}

// finish turns the overlaps of row i of a into scores, given its factor and how many
// roundings went into each. Those that come out as NaN or Inf are scored again exactly.
//
// So NaN is the one way to say "not sure": for a row that is too long or out of range, a score
// near ±1, or a distance lost to cancellation. The vector code needs no branch for any of them.
func (w *worker) finish(row []float64, i int, factor float64, roundings int) {
	w.kind.FinishRow(row, factor, w.strip.factors, roundings)
	for lo := 0; lo < len(row); lo += kernel.ColumnTile {
		tile := row[lo:min(len(row), lo+kernel.ColumnTile)]
		if kernel.Dot(tile, tile) <= math.MaxFloat64 { // the quick way to see that all are finite
			continue
		}
		for j, score := range tile {
			if !matrix.IsFinite(score) {
				tile[j] = w.exactScore(i, w.strip.lo+lo+j)
			}
		}
	}
}

// exactScore returns the score of row i of a and row j of b as metric.Kind.Score does.
func (w *worker) exactScore(i, j int) float64 {
	size := w.a.Sizes[i]
	// Dot aside, FinishRow vouches for no score of identical rows, so the diagonal comes here.
	if w.same && i == j && size != metric.OutOfRange {
		return w.kind.FromSizes(size, size, size) // a row's overlap with itself is its size
	}
	x := w.a.point(i, &w.aBuf)
	y := w.b.point(j, &w.bBuf)
	return w.kind.Score(&x, &y)
}
