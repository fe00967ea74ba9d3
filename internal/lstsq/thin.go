package lstsq

// Reflections cost d² for every row, however few entries it has. A leaf of thin rows
// goes into a Gram matrix in twice the precision instead. Its errors are then of the
// order of ε², so its Cholesky factor, found in that precision too, is as good as a QR
// factor at any condition number (Yamazaki, Tomov and Dongarra, 2015).

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// thin reports whether the products of each row's entries cost less than reflections,
// and are far inside the range of float64. It does not depend on the form of x.
func (d *design) thin(w *scratch) bool {
	const productCost, rowProducts = 256, 32 // where reflections cost d² a row
	budget := float64(d.x.Rows) * (float64(d.width())*float64(d.width())/productCost - rowProducts)
	if budget <= 0 || d.y.Cols > 1 || d.rows() == 0 {
		return false
	}
	for i := range d.x.Rows {
		n, ok := d.lead(), moderate(d.factor(i))
		for _, values := range [][]float64{d.x.Row(i, &w.raw).Val, d.y.Row(i)} {
			for _, v := range values {
				if v != 0 {
					n, ok = n+1, ok && moderate(v)
				}
			}
		}
		if budget -= float64(n) * float64(n); !ok || budget < 0 {
			return false
		}
	}
	return true
}

func moderate(v float64) bool { return safe(v*v) && (v == 0 || v*v != 0) }

// thinRows is the Gram matrix of all the columns of some rows of a design.
type thinRows struct {
	width, cols int
	high, low   []float64 // the upper triangle by rows, as their sum
	shift       []float64
	heaviest    float64 // the largest factor in the leaf that chose the shift
	rows        int64   // of positive weight
}

func newThinRows(d *design) *thinRows {
	cols := d.width() + d.y.Cols
	size := cols * (cols + 1) / 2
	return &thinRows{
		width: d.width(), cols: cols, high: make([]float64, size), low: make([]float64, size),
		shift: d.shift, heaviest: d.heaviest(),
	}
}

func (d *design) heaviest() float64 {
	if d.factors == nil {
		return 1
	}
	return kernel.MaxAbs(d.factors)
}

func (g *thinRows) clone() *thinRows {
	copied := *g
	copied.high, copied.low = slices.Clone(g.high), slices.Clone(g.low)
	return &copied
}

// row returns row i, indexed by column. The values before column i are other rows'.
func (g *thinRows) row(i int) (high, low []float64) {
	at := i * (2*g.cols - i - 1) / 2
	return g.high[at : at+g.cols], g.low[at : at+g.cols]
}

// suits reports whether g's shift serves a leaf about as well as the leaf's own.
func (g *thinRows) suits(d *design) bool {
	for j, s := range g.shift {
		if math.Abs(d.shift[j]-s) > math.Abs(s)/2 || s != 0 && d.heaviest() > 4*g.heaviest {
			return false
		}
	}
	return true
}

// add takes the rows of a leaf, under g's shift.
func (g *thinRows) add(ctx context.Context, d design) error {
	const group = 32
	w := scratches.Get()
	defer scratches.Put(w)
	d.shift, g.rows = g.shift, g.rows+d.rows()
	ind, val := make([]int, g.cols), make([]float64, g.cols)
	for lo := 0; lo < d.x.Rows; lo += group {
		if err := ctx.Err(); err != nil {
			return err
		}
		hi := min(d.x.Rows, lo+group)
		x, y := d.predictors(lo, hi, w), d.targets(lo, hi, w)
		for i := range x.Rows {
			r, n := x.Row(i, nil), 0
			for k, v := range r.Val {
				if v != 0 {
					ind[n], val[n] = k, v
					if x.Ptr != nil {
						ind[n] = r.Ind[k]
					}
					n++
				}
			}
			for l, v := range y.Row(i) {
				ind[n], val[n], n = g.width+l, v, n+1
			}
			for k, j := range ind[:n] {
				high, low := g.row(j)
				kernel.ScatterTwice(val[k], ind[k:n], val[k:n], high, low)
			}
		}
	}
	return nil
}

// triangle uses g up and returns the triangle of its rows.
func (g *thinRows) triangle(ctx context.Context) (triangle, error) {
	rows, err := g.factor(ctx)
	if err != nil {
		return triangle{}, err
	}
	t := newTriangle(g.width, g.cols-g.width)
	t.shift, t.rows = slices.Clone(g.shift), g.rows
	return t, t.absorbRows(ctx, rows)
}

// factor uses g up and returns at most g.cols rows that have its Gram matrix, by
// Cholesky's method with pivoting.
func (g *thinRows) factor(ctx context.Context) (linalg.Dense, error) {
	const noise = 0x1p-102 // of a column's squared length
	var left []int         // the columns that have not been a pivot, in order
	squares, out, n := make([]float64, g.cols), linalg.New(g.cols, g.cols), 0
	for j := range squares {
		if squares[j] = g.diagonal(j); squares[j] > 0 {
			left = append(left, j)
		}
	}
	pivot, low := make([]float64, g.cols), make([]float64, g.cols)
	for ; len(left) > 0; n++ {
		most := 0.0
		for _, j := range left {
			most = max(most, g.diagonal(j)/squares[j])
		}
		if most <= noise {
			break
		}
		// An early pivot leaves fewer finished columns inside the rows to update.
		k := slices.IndexFunc(left, func(j int) bool { return g.diagonal(j)/squares[j] >= most/4 })
		p, length := left[k], math.Sqrt(g.diagonal(left[k]))
		clear(pivot)
		clear(low)
		for _, j := range left {
			h, l := g.row(min(j, p))
			pivot[j], low[j] = kernel.TwoSum(h[max(j, p)], l[max(j, p)])
			// No Gram matrix has a larger entry, so it is noise, which a small pivot would magnify.
			if bound := 2 * length * math.Sqrt(most*squares[j]); math.Abs(pivot[j]) > bound {
				pivot[j], low[j] = math.Copysign(bound, pivot[j]), 0
			}
		}
		kernel.Scale(out.Row(n), 1/length, pivot)
		left = slices.Delete(left, k, k+1)
		if err := g.eliminate(ctx, left, p, pivot, low); err != nil {
			return out, err
		}
	}
	return out.Slice(0, n, 0, g.cols), nil
}

func (g *thinRows) diagonal(j int) float64 {
	high, low := g.row(j)
	return high[j] + low[j]
}

// eliminate takes multiples of row p, which is pivot + rest, from the listed rows.
func (g *thinRows) eliminate(ctx context.Context, rows []int, p int, pivot, rest []float64) error {
	const taskValues = 1 << 17
	return parallel.Blocks(ctx, len(rows), 1+taskValues/(1+len(rows)), func(_, lo, hi int) error {
		for _, i := range rows[lo:hi] {
			if pivot[i] == 0 {
				continue
			}
			ratio := pivot[i] / pivot[p]
			finer := (math.FMA(-ratio, pivot[p], pivot[i]) + rest[i] - ratio*rest[p]) / pivot[p]
			high, low := g.row(i)
			kernel.AxpyTwice(-ratio, -finer, pivot[i:], high[i:], low[i:])
			kernel.Axpy(-ratio, rest[i:], low[i:])
		}
		return nil
	})
}
