package dct

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// foldValues is about how many values of each row the first stage takes at once.
const foldValues = 192

// workspace is what a panel keeps between calls.
type workspace struct{ folded, spectra, weights, current, upper, lower []float64 }

var workspaces memory.Pool[workspace]

// panel runs both stages on some columns of x.
type panel struct {
	*plan
	*workspace
	x        matrix.Matrix
	first    int          // column
	sums     linalg.Dense // a row for each output, as wide as the panel
	cos, sin linalg.Dense // the first stage
}

// run sets the sums to the terms of q in [lo, hi).
func (t *panel) run(ctx context.Context, lo, hi int) error {
	clear(t.sums.Data)
	angles := newAngles(&t.current, len(t.outputs))
	for q := lo; q < hi; q += t.depth() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if (q-lo)%anchorEvery == 0 {
			t.angles(angles, t.outputs, 2*q+1)
		}
		count := min(t.depth(), hi-q)
		t.combine(t.transform(q, count), count, angles)
	}
	return nil
}

// transform is the first stage for count values of q. Row r of the result holds
// class r's cosine results for each q in turn, then its sine results.
func (t *panel) transform(q, count int) linalg.Dense {
	cols, classes := t.sums.Cols, t.cos.Rows
	spectra := spaced(&t.spectra, classes, 2*count*cols)
	group := max(1, foldValues/cols)
	for done := 0; done < count; done += group {
		n := min(group, count-done)
		folded := spaced(&t.folded, 2*classes, n*cols)
		sums, differences := folded.Slice(0, classes, 0, n*cols), folded.Slice(classes, 2*classes, 0, n*cols)
		t.fold(sums, differences, q+done, n)
		multiply(spectra.Data[done*cols:], spectra.Stride, t.cos, sums)
		if t.sin.Rows > 0 {
			differences = differences.Slice(1, 1+t.sin.Rows, 0, n*cols)
			multiply(spectra.Data[spectra.Stride+(count+done)*cols:], spectra.Stride, t.sin, differences)
		}
	}
	return spectra
}

// spaced returns a matrix in *buf whose rows are padded, and an odd number of
// cache lines apart so that they do not evict each other.
func spaced(buf *[]float64, rows, cols int) linalg.Dense {
	stride := linalg.Padded(cols+7) | 8
	return linalg.Dense{Rows: rows, Cols: cols, Stride: stride, Data: linalg.Aligned(buf, rows*stride)}
}

// fold fills row j of each matrix from the signed rows on either side of 2j·n2,
// for count values of q.
func (t *panel) fold(sums, differences linalg.Dense, q, count int) {
	cols := t.sums.Cols
	for j := range sums.Rows {
		sum, difference := sums.Row(j), differences.Row(j)
		if after, before := 2*j*t.n2+q, 2*j*t.n2-1-q; cols < 8 && before-count >= -1 && after+count <= t.x.Rows && t.x.Form != matrix.Sparse {
			if t.x.Form == matrix.Dense {
				foldNarrow(t, sum, difference, t.x.Val[t.first:], after, before)
			} else {
				foldNarrow(t, sum, difference, t.x.Val32[t.first:], after, before)
			}
			continue
		}
		for k := range count {
			after, before := 2*j*t.n2+q+k, 2*j*t.n2-1-q-k
			kernel.Butterfly(sum[k*cols:], difference[k*cols:],
				t.sign(after), t.row(after, &t.upper), t.sign(before), t.row(before, &t.lower), count*t.x.Stride)
		}
	}
}

// foldNarrow is one row of fold, from the rows after and before outwards, where they are
// too short to repay a kernel call each.
func foldNarrow[T float32 | float64](t *panel, sum, difference []float64, x []T, after, before int) {
	cols, stride := t.sums.Cols, t.x.Stride
	for at := 0; at < len(sum); after, before = after+1, before-1 {
		a, b := t.sign(after), t.sign(before)
		for c := range cols {
			left, right := a*float64(x[after*stride+c]), b*float64(x[before*stride+c])
			sum[at], difference[at], at = left+right, left-right, at+1
		}
	}
}

// row returns the panel's part of row i, using *buf if it must. Rows outside x are
// zero.
func (t *panel) row(i int, buf *[]float64) []float64 {
	x, cols := &t.x, t.sums.Cols
	inside := i >= 0 && i < x.Rows
	if inside && x.Form == matrix.Dense {
		return x.Val[i*x.Stride+t.first:][:cols]
	}
	out := memory.Sized(buf, cols)
	if inside && x.Form == matrix.Dense32 {
		kernel.Widen(out, x.Val32[i*x.Stride+t.first:][:cols])
		return out
	}
	clear(out)
	if inside {
		r := x.Row(i, nil)
		k, _ := slices.BinarySearch(r.Ind, t.first)
		for ; k < len(r.Ind) && r.Ind[k] < t.first+cols; k++ {
			out[r.Ind[k]-t.first] = r.Val[k]
		}
	}
	return out
}

// combine is the second stage for count values of q. It advances the angles.
func (t *panel) combine(spectra linalg.Dense, count int, angles kernel.Angles) {
	_, width := kernel.ProductShape()
	var weights linalg.Dense // for the outputs [first, end): whole classes, enough to fill the vectors
	first, end := 0, 0
	for r := range spectra.Rows {
		lo, hi := t.classes[r], t.classes[r+1]
		if lo == hi {
			continue
		}
		if hi > end {
			last, _ := slices.BinarySearch(t.classes, lo+64)
			first, end = lo, t.classes[min(last, len(t.classes)-1)]
			weights = spaced(&t.weights, 2*count, end-first)
			tabulate(weights, part(angles, first, end), part(t.step, first, end))
		}
		p := kernel.Product{
			Rows: hi - lo, Depth: 2 * count, ARow: 1, AStep: weights.Stride,
			BStride: t.sums.Cols, CStride: t.sums.Stride, Sign: 1, Add: true,
		}
		if r == 0 || r > t.sin.Rows {
			p.Depth = count
		}
		for j := 0; j < t.sums.Cols; j += width {
			p.Cols = min(width, t.sums.Cols-j)
			p.Run(t.sums.Data[lo*t.sums.Stride+j:], weights.Data[lo-first:], spectra.Data[r*spectra.Stride+j:])
		}
	}
}

// tabulate fills dst's upper half with the cosines of the angles as they advance
// by step, and its lower half with the sines.
func tabulate(dst linalg.Dense, angles, step kernel.Angles) {
	count := dst.Rows / 2
	last := kernel.Angles{Cos: dst.Row(0), Sin: dst.Row(count)}
	copy(last.Cos, angles.Cos)
	copy(last.Sin, angles.Sin)
	for q := 1; q < count; q++ {
		next := kernel.Angles{Cos: dst.Row(q), Sin: dst.Row(count + q)}
		kernel.Rotate(next, last, step)
		last = next
	}
	kernel.Rotate(angles, last, step)
}

// multiply sets the matrix at c to a·b, where b's rows are padded.
func multiply(c []float64, stride int, a, b linalg.Dense) {
	_, width := kernel.ProductShape()
	p := kernel.Product{Rows: a.Rows, Depth: a.Cols, ARow: a.Stride, AStep: 1, BStride: b.Stride, CStride: stride, Sign: 1}
	for j := 0; j < b.Cols; j += width {
		p.Cols = min(width, b.Cols-j)
		p.Run(c[j:], a.Data, b.Data[j:])
	}
}
