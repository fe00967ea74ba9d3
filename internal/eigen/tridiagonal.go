// Package eigen finds eigenvalues and eigenvectors of symmetric matrices: all those of a
// dense one, and the largest of one that is known only through its products.
//
// Errors are a few roundings of the matrix's norm. Results have the same bits for any number
// of workers.
package eigen

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkSymmetric sets these sizes.
const (
	panelRows  = 32      // reflections that one product carries to the rest of the matrix
	taskValues = 1 << 17 // of the matrix, in one task of a product with a vector
)

// Tridiagonal is the T of A = Q·T·Qᵀ, where Q is orthogonal.
type Tridiagonal struct {
	Diag []float64
	Off  []float64 // Off[i] joins rows i and i + 1

	// Q is H₀·H₁⋯, with Hᵢ = I − vᵢ·vᵢᵀ. Row i holds vᵢ, zero up to column i.
	// Its squared length is 2, or 0 where no reflection was needed.
	reflectors linalg.Dense
}

// Tridiagonalize reduces a symmetric matrix of at least one row by Householder reflections,
// in 4n³/3 operations. It reads the upper triangle of a, and keeps a as its own storage.
//
// The reflections of a panel reach the rest of the matrix together (Dongarra, Sorensen and
// Hammarling, 1989). Until then the true matrix is a − Σ (vᵢ·wᵢᵀ + wᵢ·vᵢᵀ).
func Tridiagonalize(ctx context.Context, a linalg.Dense) (*Tridiagonal, error) {
	n := a.Rows
	t := &Tridiagonal{Diag: make([]float64, n), Off: make([]float64, n-1), reflectors: a}
	w := linalg.New(panelRows, n)
	for lo := 0; lo < n; lo += panelRows {
		hi := min(n, lo+panelRows)
		for i := lo; i < hi; i++ {
			if err := t.reduceRow(ctx, i, a.Slice(lo, i, 0, n), w); err != nil {
				return nil, err
			}
		}
		if hi < n {
			v := a.Slice(lo, hi, hi, n)
			err := subtractBothWays(ctx, a.Slice(hi, n, hi, n), v, w.Slice(0, hi-lo, hi, n))
			if err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

// reduceRow finds row i of T, vᵢ and wᵢ. The rows of vs, and as many of ws, are the panel's
// earlier vectors, and wᵢ becomes the next row of ws.
func (t *Tridiagonal) reduceRow(ctx context.Context, i int, vs, ws linalg.Dense) error {
	a := t.reflectors
	n := len(t.Diag)
	row := a.Row(i)
	// Bring the row up to date with the panel's earlier reflections.
	for p := range vs.Rows {
		v, w := vs.Row(p)[i:], ws.Row(p)[i:]
		kernel.Axpy(-v[0], w, row[i:])
		kernel.Axpy(-w[0], v, row[i:])
	}
	t.Diag[i] = row[i]
	clear(row[:i+1])
	if i == n-1 {
		return nil
	}

	// H·A·H = A − v·wᵀ − w·vᵀ, for w = A·v − (vᵀ·A·v / 2)·v.
	v, w := row[i+1:], ws.Row(vs.Rows)[i+1:]
	t.Off[i] = makeReflector(v)
	if err := symmetricTimes(ctx, w, a.Slice(i+1, n, i+1, n), v); err != nil {
		return err
	}
	// The product was with the stored matrix, which has yet to lose their terms.
	for p := range vs.Rows {
		earlierV, earlierW := vs.Row(p)[i+1:], ws.Row(p)[i+1:]
		kernel.Axpy(-kernel.Dot(earlierW, v), earlierV, w)
		kernel.Axpy(-kernel.Dot(earlierV, v), earlierW, w)
	}
	kernel.Axpy(-kernel.Dot(v, w)/2, v, w)
	return nil
}

// makeReflector replaces x by the v for which (I − v·vᵀ)·x = β·e₁, and returns β.
func makeReflector(x []float64) (beta float64) {
	// A subnormal length has too few digits to make the reflection orthogonal.
	const leastNormal = 0x1p-1022
	length := linalg.Norm(x)
	if length < leastNormal {
		clear(x)
		return 0
	}
	// The sign keeps x[0] − β from cancelling.
	beta = -math.Copysign(length, x[0])
	// u = e₁ − x/β has the squared length 2·u[0], so u/√u[0] has the squared length 2.
	kernel.Divide(x, -beta)
	x[0]++
	kernel.Scale(x, 1/math.Sqrt(x[0]), x)
	return beta
}

// symmetricTimes sets dst to a·v from a's upper triangle, each value of which it uses twice.
func symmetricTimes(ctx context.Context, dst []float64, a linalg.Dense, v []float64) error {
	n := len(v)
	// Less than two tasks' work does not repay sums of their own.
	if n*n/2 < 2*taskValues {
		clear(dst)
		addSymmetricRows(dst, a, v, 0, n)
		return ctx.Err()
	}
	taskRows := kernel.RoundUp(max(panelRows, taskValues/n), kernel.BothWaysRows)
	return linalg.SumBlocks(ctx, linalg.Wrap(1, n, dst), n, taskRows,
		func(sum linalg.Dense, lo, hi int) error {
			addSymmetricRows(sum.Data, a, v, lo, hi)
			return nil
		})
}

// addSymmetricRows adds the terms of a·v that come from rows [lo, hi) of the upper triangle.
// Those are whole bands of the kernel's, unless they are the last.
func addSymmetricRows(sum []float64, a linalg.Dense, v []float64, lo, hi int) {
	const height = kernel.BothWaysRows
	for top := lo; top < hi; top += height {
		// The band's corner on the diagonal, and then the rectangle to its right.
		end := min(hi, top+height)
		for i := top; i < end; i++ {
			row := a.Row(i)
			sum[i] += row[i] * v[i]
			for j := i + 1; j < end; j++ {
				sum[i] += row[j] * v[j]
				sum[j] += row[j] * v[i]
			}
		}
		if end == len(v) {
			return
		}
		band := a.Data[top*a.Stride+end:]
		dots := kernel.MulBothWays(sum[end:], v[end:], band, a.Stride, (*[height]float64)(v[top:]))
		for i, dot := range dots {
			sum[top+i] += dot
		}
	}
}

// subtractBothWays subtracts vᵀ·w + wᵀ·v from the upper triangle of a, as the one product
// [v; w]ᵀ·[w; v]. It changes some entries below the diagonal too.
func subtractBothWays(ctx context.Context, a, v, w linalg.Dense) error {
	n := a.Rows
	depth := v.Rows
	// [v; w; v] holds both factors, as its first and its last two thirds.
	stacked := linalg.NewPadded(3*depth, n)
	for i, part := range []linalg.Dense{v, w, v} {
		linalg.Copy(stacked.Slice(i*depth, (i+1)*depth, 0, n), part)
	}
	const bandRows = 48 // a multiple of the height of every product kernel
	return parallel.Blocks(ctx, n, bandRows, func(_, lo, hi int) error {
		left, right := stacked.Slice(0, 2*depth, lo, hi), stacked.Slice(depth, 3*depth, lo, n)
		linalg.ProductT(linalg.Subtract, a.Slice(lo, hi, lo, n), left, right)
		return nil
	})
}

// MulQ replaces each row x of b by Q·x, which takes it from T's basis to A's.
func (t *Tridiagonal) MulQ(ctx context.Context, b linalg.Dense) error {
	return t.reflect(ctx, b, true, false)
}

// MulQT replaces each row x of b by Qᵀ·x, which takes it from A's basis to T's.
func (t *Tridiagonal) MulQT(ctx context.Context, b linalg.Dense) error {
	return t.reflect(ctx, b, false, false)
}

// Q returns Q itself, in two thirds of the time that its product with a square matrix takes.
func (t *Tridiagonal) Q(ctx context.Context) (linalg.Dense, error) {
	columns := identity(len(t.Diag))
	if err := t.reflect(ctx, columns, true, true); err != nil {
		return linalg.Dense{}, err
	}
	return columns.T(), nil
}

func identity(n int) linalg.Dense {
	m := linalg.New(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

// reflect applies all the reflections to the rows of b, the last first if backward. If b
// is also the identity, a panel leaves the rows above its own as they are.
//
// A panel's reflections take a row x to x − Σ cₚ·vₚ. Each cₚ is vₚ·x less
// what the earlier reflections took from it, Σ c_q·(v_q·vₚ), so the long work is two matrix
// products.
func (t *Tridiagonal) reflect(
	ctx context.Context, b linalg.Dense, backward, isIdentity bool,
) error {
	n := len(t.Diag)
	panels := linalg.CeilDiv(n, panelRows)
	var buf []float64
	var across, along linalg.Packed // a panel's vectors as columns, and as rows
	for step := range panels {
		lo := step * panelRows
		if backward {
			lo = (panels - 1 - step) * panelRows
		}
		vs := linalg.Scratch(&buf, min(panelRows, n-lo), n-lo) // in the order of their use
		for p := range vs.Rows {
			from := lo + p
			if backward {
				from = lo + vs.Rows - 1 - p
			}
			copy(vs.Row(p), t.reflectors.Row(from)[lo:])
		}
		across.PackT(vs)
		along.Pack(vs)
		// The products v_q·vₚ, which all the rows share.
		overlaps := linalg.New(vs.Rows, vs.Rows)
		across.Mul(overlaps, vs)

		changed := b.Slice(0, b.Rows, lo, n)
		if isIdentity {
			changed = b.Slice(lo, n, lo, n)
		}
		const taskRows = 48 // a multiple of the height of every product kernel
		err := parallel.Blocks(ctx, changed.Rows, taskRows, func(_, first, end int) error {
			rows := changed.Slice(first, end, 0, changed.Cols)
			// A row of weights is first each vₚ·x, and then each cₚ.
			weights := linalg.New(rows.Rows, vs.Rows)
			across.Mul(weights, rows)
			for i := range weights.Rows {
				c := weights.Row(i)
				for p := range c {
					c[p] -= linalg.Dot(c[:p], overlaps.Row(p)[:p])
				}
			}
			along.Apply(linalg.Subtract, rows, weights)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
