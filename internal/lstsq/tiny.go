package lstsq

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// The largest shape of a tiny problem, its target included.
const tinyRows, tinyCols = 128, 8

// tiny is the room for a plain problem so small that the general method's
// bookkeeping would take longer than its arithmetic.
type tiny struct {
	block   linalg.Block
	r       [tinyCols * tinyCols]float64
	inverse [tinyCols]float64 // one row at a time
	scale   [tinyCols]float64
	sums    [2 * tinyCols]float64
}

var tinies memory.Pool[tiny]

// solveTiny is Solve by QR for a tiny problem without options. It reports false
// for any other, and unless the rank is plainly full and every value ordinary.
func solveTiny(ctx context.Context, x *matrix.Matrix, y linalg.Dense, o *Options) (Result, bool) {
	n := x.Cols
	if n == 0 || n >= tinyCols || x.Rows < n || x.Rows > tinyRows || x.Form != matrix.Dense || y.Cols != 1 || y.Rows != x.Rows ||
		o.Intercept || o.Weights != nil || o.Ridge != 0 || o.Tolerance != 0 || ctx.Err() != nil {
		return Result{}, false
	}
	t := tinies.Get()
	defer tinies.Put(t)
	a, r := linalg.Of(*x), linalg.Wrap(n+1, n+1, t.r[:(n+1)*(n+1)])
	clear(r.Data)
	t.block.Reset(x.Rows, n+1)
	t.block.Set(0, 0, a)
	t.block.Set(0, n, y)
	if t.block.Absorb(ctx, r) != nil {
		return Result{}, false
	}
	out := make([]float64, n+2)
	coef, cond := out[:n], t.cond(r)
	for j := range coef {
		coef[j] = r.Data[j*r.Stride+n]
	}
	if out[n] = r.Data[len(r.Data)-1]; !(cond < 1e6) {
		return Result{}, false
	}
	linalg.Backward(r, coef)
	if worthPolishing(coef, t.scale[:n], cond, out[n]) {
		sums := exactSums(t.sums[:2*n+1])
		clear(sums)
		sums.add(a, y, coef)
		sums.round()
		g := sums.high()
		linalg.Forward(r, g)
		out[n] = sums.remaining(linalg.Norm(g))
		linalg.Backward(r, g)
		linalg.Axpy(1, g, coef)
	}
	_, meter := parallel.Track(ctx, 1)
	meter.Finish()
	return Result{linalg.Wrap(1, n, coef), out[n+1:], out[n : n+1], n, cond, QR}, true
}

// cond sets the scales, and estimates the predictors' condition number from the
// longest rows of the scaled triangle and its inverse, as Spectral starts by doing.
// It is NaN if a column's length is not safe.
func (t *tiny) cond(r linalg.Dense) float64 {
	n := r.Rows - 1
	for j := range n + 1 {
		squares := 0.0
		for i := range j + 1 {
			squares += r.Data[i*r.Stride+j] * r.Data[i*r.Stride+j]
		}
		if t.scale[j] = math.Sqrt(squares); squares == 0 || !safe(t.scale[j]) {
			return math.NaN()
		}
	}
	longest, longestInverse := 0.0, 0.0
	for i := range n {
		row, squares := t.inverse[:n-i], 0.0
		clear(row)
		row[0] = t.scale[i]
		linalg.Forward(r.Slice(i, n, i, n), row)
		for j, v := range r.Row(i)[i:n] {
			squares += (v / t.scale[i+j]) * (v / t.scale[i+j])
		}
		longest, longestInverse = max(longest, squares), max(longestInverse, linalg.Dot(row, row))
	}
	return math.Sqrt(longest * longestInverse)
}
