package triangle

// Reflections cost d² for every row, however few entries it has. A leaf of thin rows goes
// into a Gram matrix in twice the precision instead. Its errors are then of the order of ε²,
// so its Cholesky factor, found in that precision too, is as good as a QR factor at any
// condition number (Yamazaki, Tomov and Dongarra, 2015).

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// isThin reports whether the products of each row's entries cost less than reflections, and
// are far inside the range of float64. It does not depend on the form of X.
func isThin(leaf *design.Design) bool {
	// Where reflections cost d² a row, a product in twice the precision costs productCost,
	// and a row as much again as rowProducts of them. BenchmarkAccumulatorThinRows sets both.
	const productCost, rowProducts = 256, 32
	width := float64(leaf.Width())
	// The budget is what reflections would cost, counted in products.
	budget := float64(leaf.X.Rows) * (width*width/productCost - rowProducts)
	if budget <= 0 || leaf.Y.Cols > 1 || leaf.Observations() == 0 {
		return false
	}
	var buf []float64
	for i := range leaf.X.Rows {
		predictors, predictorsOK := countModerate(leaf.X.Row(i, &buf).Val)
		targets, targetsOK := countModerate(leaf.Y.Row(i))
		entries := float64(leaf.Lead() + predictors + targets)
		budget -= entries * entries
		if budget < 0 || !predictorsOK || !targetsOK || !moderate(leaf.Root(i)) {
			return false
		}
	}
	return true
}

// countModerate counts the values other than zero, if they are all moderate.
func countModerate(values []float64) (n int, ok bool) {
	for _, v := range values {
		if v == 0 {
			continue
		}
		if !moderate(v) {
			return 0, false
		}
		n++
	}
	return n, true
}

// moderate reports whether v is safe in a product of four: two values and two roots.
//
// A square of 0 from a value that is not has underflowed.
func moderate(v float64) bool { return v == 0 || v*v != 0 && problem.SafeToSquare(v*v) }

// thinRows is the Gram matrix of all the columns of some rows of a design.
type thinRows struct {
	width, cols int       // the number of predictors, and of all columns
	high, low   []float64 // the upper triangle by rows, as their sum
	shift       []float64 // of every row so far, or nil
	largestRoot float64   // in the leaf that chose the shift
	rows        int64     // of positive weight
}

// newThinRows returns the Gram matrix of no rows, with the leaf's shape and shift.
func newThinRows(leaf *design.Design) *thinRows {
	cols := leaf.Width() + leaf.Y.Cols
	size := cols * (cols + 1) / 2
	return &thinRows{
		width: leaf.Width(), cols: cols,
		high: make([]float64, size), low: make([]float64, size),
		shift: leaf.Shift, largestRoot: largestRoot(leaf),
	}
}

// largestRoot returns the square root of a design's largest weight.
func largestRoot(d *design.Design) float64 {
	if d.Roots == nil {
		return 1
	}
	return kernel.MaxAbs(d.Roots)
}

func (g *thinRows) clone() *thinRows {
	copied := *g
	copied.high = slices.Clone(g.high)
	copied.low = slices.Clone(g.low)
	return &copied
}

// row returns row i, indexed by column. The values before column i are other rows'.
func (g *thinRows) row(i int) (high, low []float64) {
	// The earlier rows take i·cols − i·(i − 1)/2 values. Starting i before their end makes an
	// index the column's number.
	at := i * (2*g.cols - i - 1) / 2
	return g.high[at : at+g.cols], g.low[at : at+g.cols]
}

func (g *thinRows) diagonal(j int) float64 {
	high, low := g.row(j)
	return high[j] + low[j]
}

// suits reports whether g's shift serves a leaf about as well as the leaf's own. It does not
// if it is far from that, or was chosen by rows that the leaf's outweigh.
func (g *thinRows) suits(leaf *design.Design) bool {
	outweighed := largestRoot(leaf) > 4*g.largestRoot
	for j, shift := range g.shift {
		far := math.Abs(leaf.Shift[j]-shift) > math.Abs(shift)/2
		if far || shift != 0 && outweighed {
			return false
		}
	}
	return true
}

// add takes the rows of a leaf, under g's shift.
func (g *thinRows) add(ctx context.Context, leaf design.Design) error {
	work := design.Scratches.Get()
	defer design.Scratches.Put(work)
	leaf.Shift = g.shift
	g.rows += leaf.Observations()
	ind := make([]int, 0, g.cols)
	val := make([]float64, 0, g.cols)
	return leaf.EachRun(ctx, work, func(a *matrix.Matrix, y linalg.Dense) {
		for i := range a.Rows {
			// Zeros are left out, so that every form gives the same bits.
			ind, val = ind[:0], val[:0]
			row := a.Row(i, nil)
			for k, v := range row.Val {
				if v != 0 {
					ind = append(ind, row.Col(k))
					val = append(val, v)
				}
			}
			for target, v := range y.Row(i) {
				ind = append(ind, g.width+target)
				val = append(val, v)
			}
			// Each entry meets itself and the later ones, which fills the upper triangle.
			for k, j := range ind {
				high, low := g.row(j)
				kernel.ScatterTwice(val[k], ind[k:], val[k:], high, low)
			}
		}
	})
}

// triangle uses g up and returns the triangle of its rows.
//
// Pivoting has left the factor's rows out of triangular order, which reflections restore.
func (g *thinRows) triangle(ctx context.Context) (Triangle, error) {
	rows, err := g.factor(ctx)
	if err != nil {
		return Triangle{}, err
	}
	t := New(g.width, g.cols-g.width)
	t.Shift = slices.Clone(g.shift)
	t.Rows = g.rows
	err = t.AddRows(ctx, rows)
	return t, err
}

// factor uses g up and returns at most g.cols rows that have its Gram matrix, by Cholesky's
// method with pivoting.
//
// The elimination runs in twice the precision, and only the finished rows are rounded. It stops
// when all that remains is noise, so dependent columns stay exactly dependent.
func (g *thinRows) factor(ctx context.Context) (linalg.Dense, error) {
	const noise = 0x1p-102             // of a column's squared length: a few times ε²
	var unpivoted []int                // the columns that have not been a pivot, in order
	squares := make([]float64, g.cols) // the columns' squared lengths
	for j := range squares {
		squares[j] = g.diagonal(j)
		if squares[j] > 0 {
			unpivoted = append(unpivoted, j)
		}
	}
	// unexplained is the share of a column's squared length that the pivots so far leave.
	unexplained := func(j int) float64 { return g.diagonal(j) / squares[j] }

	out := linalg.New(g.cols, g.cols)
	high := make([]float64, g.cols) // the pivot's row is high + low
	low := make([]float64, g.cols)
	pivots := 0
	for ; len(unpivoted) > 0; pivots++ {
		most := 0.0
		for _, j := range unpivoted {
			most = max(most, unexplained(j))
		}
		if most <= noise {
			break
		}
		// An early pivot leaves fewer finished columns inside the rows to update.
		at := slices.IndexFunc(unpivoted, func(j int) bool { return unexplained(j) >= most/4 })
		pivot := unpivoted[at]
		// The pivot's row of the Gram matrix, over its length, is the factor's next row.
		length := math.Sqrt(g.diagonal(pivot))
		clear(high)
		clear(low)
		for _, j := range unpivoted {
			high[j], low[j] = g.entry(j, pivot)
			// By Cauchy and Schwarz no Gram matrix has a larger entry. So it is noise, which
			// a small pivot would magnify.
			bound := 2 * length * math.Sqrt(most*squares[j])
			if math.Abs(high[j]) > bound {
				high[j], low[j] = math.Copysign(bound, high[j]), 0
			}
		}
		kernel.Scale(out.Row(pivots), 1/length, high)
		unpivoted = slices.Delete(unpivoted, at, at+1)
		if err := g.eliminate(ctx, unpivoted, pivot, high, low); err != nil {
			return out, err
		}
	}
	return out.Slice(0, pivots, 0, g.cols), nil
}

// entry returns entry (i, j) as its rounded value and the rest.
func (g *thinRows) entry(i, j int) (rounded, rest float64) {
	high, low := g.row(min(i, j))
	return kernel.TwoSum(high[max(i, j)], low[max(i, j)])
}

// eliminate takes multiples of row p, which is pivot + rest, from the listed rows.
func (g *thinRows) eliminate(ctx context.Context, rows []int, p int, pivot, rest []float64) error {
	const taskValues = 1 << 17 // repay starting a goroutine
	return parallel.Blocks(ctx, len(rows), 1+taskValues/(1+len(rows)), func(_, lo, hi int) error {
		for _, i := range rows[lo:hi] {
			if pivot[i] == 0 {
				continue
			}
			// The multiplier, entry i over entry p, is ratio + finer.
			//
			// The fused product gives the remainder of the first division exactly.
			ratio := pivot[i] / pivot[p]
			finer := (math.FMA(-ratio, pivot[p], pivot[i]) + rest[i] - ratio*rest[p]) / pivot[p]
			high, low := g.row(i)
			kernel.AxpyTwice(-ratio, -finer, pivot[i:], high[i:], low[i:])
			kernel.Axpy(-ratio, rest[i:], low[i:])
		}
		return nil
	})
}
