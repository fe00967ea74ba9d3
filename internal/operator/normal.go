package operator

// With one vector, a product's time goes into fetching the matrix and into scattered reads.
// So Xᵀ·W·X·v is made in one sweep over the rows, which needs no transpose: each row gathers
// its product with v and at once scatters it back, to the cache lines that it has just read.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Normal makes the products of the normal equations, for a sparse X and the diagonal matrix W
// of its rows' weights, one vector at a time. Its methods must not run concurrently.
type Normal struct {
	// X in CSR form. The indices are a copy at half the size, since fetching them is much of the
	// time.
	ptr []int
	ind []int32
	val []float64

	weights []float64 // nil for ones
	parts   []part    // X's rows, cut into about equal numbers of entries

	// pairs says that every row is two ones, as in a design of two factors. That is common, and
	// a loop that knows it takes half the time.
	pairs bool

	// factors is the number of entries in each row, if it is the same for all and they are ones.
	// Otherwise it is 0.
	factors int
}

// part is a run of rows with its own sums, so that workers share nothing that they write.
type part struct {
	lo, hi  int       // its rows
	columns []column  // one for each of X's
	lost    []float64 // the rounding errors of the columns' sums, where they are kept
	totals  Totals    // of its rows, in the last sweep
}

// column keeps a vector's entry beside the sum that the same rows add to.
type column struct{ value, sum float64 }

// Totals are Σ wᵢ·rᵢ and Σ wᵢ·rᵢ² for a vector r with an entry for each row.
type Totals struct{ Sum, Squares float64 }

// NewNormal keeps x's values and the weights, and takes 4 more bytes an entry and about 50 a
// column.
func NewNormal(ctx context.Context, x matrix.Matrix, weights []float64) (*Normal, error) {
	if x.Cols > math.MaxInt32 {
		return nil, errs.TooLargef("%d columns are past 32-bit indices", x.Cols)
	}
	parts := partsFor(x)
	size := 4*float64(len(x.Ind)) + 24*float64(parts)*float64(x.Cols)
	if err := memory.FitsBytes("the iterative method", size); err != nil {
		return nil, err
	}
	n := &Normal{
		ptr: x.Ptr, ind: memory.Make[int32](x.Ptr[x.Rows]), val: x.Val, weights: weights,
		parts: make([]part, parts),
	}
	// If every row has as many entries, it is this many. Each part checks its own rows.
	factors := x.Entries() / max(1, x.Rows)
	alike := make([]bool, parts)
	err := parallel.For(ctx, parts, func(_, k int) error {
		p := &n.parts[k]
		p.lo = x.RowAt(x.Entries() / parts * k)
		p.hi = x.Rows
		if k+1 < parts {
			p.hi = x.RowAt(x.Entries() / parts * (k + 1))
		}
		p.columns = memory.Make[column](x.Cols)
		p.lost = make([]float64, x.Cols)
		first, end := x.Ptr[p.lo], x.Ptr[p.hi]
		ind := n.ind[first:end]
		for at, j := range x.Ind[first:end] {
			ind[at] = int32(j)
		}
		alike[k] = areOnes(x.Slice(p.lo, p.hi), factors)
		return nil
	})
	if !slices.Contains(alike, false) {
		n.factors = factors
	}
	n.pairs = n.factors == 2
	return n, err
}

// areOnes reports whether each row of x is so many ones.
func areOnes(x matrix.Matrix, count int) bool {
	for i, at := range x.Ptr[:x.Rows] {
		if x.Ptr[i+1] != at+count {
			return false
		}
	}
	values := x.Val[x.Ptr[0]:x.Ptr[x.Rows]]
	return !slices.ContainsFunc(values, func(v float64) bool { return v != 1 })
}

// partsFor cuts x by its shape alone, as the cut affects rounding. Each part costs two more
// passes over the columns. The comparison lstsq/two-factors sets the constants.
func partsFor(x matrix.Matrix) int {
	const mostParts, leastEntries, entriesPerColumn = 16, 1 << 15, 6
	if x.Entries() < 2*leastEntries {
		return 1
	}
	// Powers of two share out evenly among the usual numbers of workers.
	parts := 2
	for parts < mostParts && x.Entries()/(2*parts) >= max(leastEntries, entriesPerColumn*x.Cols) {
		parts *= 2
	}
	return parts
}

func (n *Normal) weight(i int) float64 {
	if n.weights == nil {
		return 1
	}
	return n.weights[i]
}

// sweep gives each part the vector v, or zeros for nil, has visit add up its rows, and sets
// dst to the parts' sums.
//
// The parts are added in their order, so the bits do not depend on the workers.
func (n *Normal) sweep(ctx context.Context, dst, v []float64, visit func(p *part)) (Totals, error) {
	err := parallel.For(ctx, len(n.parts), func(_, k int) error {
		p := &n.parts[k]
		if v == nil {
			clear(p.columns)
		}
		for j, value := range v {
			p.columns[j] = column{value: value}
		}
		visit(p)
		return nil
	})
	if err != nil {
		return Totals{}, err
	}
	var all Totals
	for k := range n.parts {
		all.Sum += n.parts[k].totals.Sum
		all.Squares += n.parts[k].totals.Squares
	}
	err = parallel.Blocks(ctx, len(dst), taskEntries, func(_, lo, hi int) error {
		out := dst[lo:hi]
		clear(out)
		for k := range n.parts {
			for j, c := range n.parts[k].columns[lo:hi] {
				out[j] += c.sum
			}
		}
		return nil
	})
	return all, err
}

// Mul sets dst to Xᵀ·W·t for t = X·v + constant, and returns Σ wᵢ·tᵢ.
//
// The constant lets a caller centre the columns, as −meansᵀ·v.
func (n *Normal) Mul(ctx context.Context, dst, v []float64, constant float64) (float64, error) {
	totals, err := n.sweep(ctx, dst, v, func(p *part) {
		switch {
		case n.pairs:
			p.totals.Sum = n.mulPairs(p, constant)
		case n.factors > 2:
			p.totals.Sum = n.mulOnes(p, constant)
		default:
			p.totals.Sum = n.mulValues(p, constant)
		}
	})
	return totals.Sum, err
}

// mulValues adds wᵢ·tᵢ times each of a part's rows to its sums, and returns Σ wᵢ·tᵢ.
func (n *Normal) mulValues(p *part, constant float64) (sum float64) {
	columns := p.columns
	for i := p.lo; i < p.hi; i++ {
		ind := n.ind[n.ptr[i]:n.ptr[i+1]]
		val := n.val[n.ptr[i]:][:len(ind)]
		t := constant
		for k, j := range ind {
			t += val[k] * columns[j].value
		}
		t *= n.weight(i)
		for k, j := range ind {
			columns[j].sum += val[k] * t
		}
		sum += t
	}
	return sum
}

// mulOnes is mulValues for three or more factors. It reads neither values nor row pointers, which
// are most of the matrix's bytes.
func (n *Normal) mulOnes(p *part, constant float64) (sum float64) {
	columns := p.columns
	ind := n.ind[n.ptr[p.lo]:n.ptr[p.hi]]
	for i := p.lo; i < p.hi; i++ {
		row := ind[:n.factors]
		ind = ind[n.factors:]
		a, b, c := &columns[row[0]], &columns[row[1]], &columns[row[2]]
		t := constant + a.value + b.value + c.value
		for _, j := range row[3:] {
			t += columns[j].value
		}
		t *= n.weight(i)
		a.sum += t
		b.sum += t
		c.sum += t
		for _, j := range row[3:] {
			columns[j].sum += t
		}
		sum += t
	}
	return sum
}

// mulPairs is mulValues for rows of two ones.
func (n *Normal) mulPairs(p *part, constant float64) (sum float64) {
	columns := p.columns
	ind := n.ind[n.ptr[p.lo]:n.ptr[p.hi]]
	var weights []float64
	if n.weights != nil {
		weights = n.weights[p.lo:p.hi]
	}
	for at := 0; at < len(ind)-1; at += 2 {
		a, b := &columns[ind[at]], &columns[ind[at+1]]
		t := constant + a.value + b.value
		// Entry at belongs to row at/2. Without weights the test always fails.
		if at>>1 < len(weights) {
			t *= weights[at>>1]
		}
		a.sum += t
		b.sum += t
		sum += t
	}
	return sum
}

// Residual takes X·v + constant from r, sets dst to Xᵀ·W·r, and returns r's totals. v may be
// nil for zeros.
//
// The sums in dst and the total Sum are compensated. Plain sums of a million like terms can be
// wrong in the eleventh digit, which would hide a backward error near rounding.
func (n *Normal) Residual(
	ctx context.Context, dst, r, v []float64, constant float64,
) (Totals, error) {
	return n.sweep(ctx, dst, v, func(p *part) {
		// Short runs in two loops let more of the scattered reads overlap.
		const run = 256
		var terms [run]float64
		var sum, sumLost, squares float64
		clear(p.lost)
		for lo := p.lo; lo < p.hi; lo += run {
			rows := r[lo:min(p.hi, lo+run)]
			if v != nil {
				n.subtractProducts(p, lo, rows)
			}
			for i := range rows {
				rows[i] -= constant
				terms[i] = n.weight(lo+i) * rows[i]
				var rest float64
				sum, rest = kernel.TwoSum(sum, terms[i])
				sumLost += rest
				squares += terms[i] * rows[i]
			}
			n.addCompensated(p, lo, terms[:len(rows)])
		}
		for j, rest := range p.lost {
			p.columns[j].sum += rest
		}
		p.totals = Totals{Sum: sum + sumLost, Squares: squares}
	})
}

// subtractProducts takes from r the products of the part's vector with the rows from lo on.
func (n *Normal) subtractProducts(p *part, lo int, r []float64) {
	ind, val, columns := n.ind, n.val, p.columns
	k := n.ptr[lo]
	if n.pairs {
		for i := range r {
			r[i] -= columns[ind[k+2*i]].value + columns[ind[k+2*i+1]].value
		}
		return
	}
	for i, end := range n.ptr[lo+1:][:len(r)] {
		product := 0.0
		for ; k < end; k++ {
			product += val[k] * columns[ind[k]].value
		}
		r[i] -= product
	}
}

// addCompensated adds each of the rows from lo on, times its term, to the part's sums.
func (n *Normal) addCompensated(p *part, lo int, terms []float64) {
	ind, val := n.ind, n.val
	columns, lost := p.columns, p.lost
	// TwoSum returns the rounded sum and exactly what the rounding lost.
	add := func(j int32, term float64) {
		sum, rest := kernel.TwoSum(columns[j].sum, term)
		columns[j].sum = sum
		lost[j] += rest
	}
	k := n.ptr[lo]
	if n.pairs {
		for at, j := range ind[k:][:2*len(terms)] {
			add(j, terms[at>>1])
		}
		return
	}
	for i, end := range n.ptr[lo+1:][:len(terms)] {
		for ; k < end; k++ {
			add(ind[k], float64(val[k]*terms[i])) // the conversion keeps the product unfused
		}
	}
}

// Moments sets sums to Σ wᵢ·xᵢⱼ, compensated, and squares to Σ wᵢ·xᵢⱼ², for each
// column j. It returns Σ wᵢ. No square underflows to 0, so only a column of zeros has that.
func (n *Normal) Moments(ctx context.Context, sums, squares []float64) (float64, error) {
	if n.pairs && n.weights == nil { // both are counts, which add up exactly
		rows, err := n.Mul(ctx, sums, nil, 1)
		copy(squares, sums)
		return rows, err
	}
	// Taking −1 from zeros makes r all ones, and Xᵀ·W·r the columns' sums.
	totals, err := n.Residual(ctx, sums, make([]float64, len(n.ptr)-1), nil, -1)
	if err != nil {
		return 0, err
	}
	_, err = n.sweep(ctx, squares, nil, func(p *part) {
		for i := p.lo; i < p.hi; i++ {
			weight := n.weight(i)
			for k := n.ptr[i]; k < n.ptr[i+1]; k++ {
				if v := n.val[k]; v != 0 && weight != 0 {
					p.columns[n.ind[k]].sum += max(weight*v*v, 0x1p-1000)
				}
			}
		}
	})
	return totals.Sum, err
}
