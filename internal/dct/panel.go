package dct

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// BenchmarkSketch sets these sizes.
const (
	foldValues    = 192 // about how many values of each row the first stage takes at once
	narrowCols    = 8   // rows shorter than this do not repay a kernel call each
	weightOutputs = 64  // the fewest whose weights are made together, to fill the vectors
)

// workspace is what a panel keeps between calls.
type workspace struct {
	folded, spectra []float64 // the first stage's input and results
	weights         []float64 // of the second stage
	current         []float64 // the outputs' angles at the next q
	after, before   []float64 // rows of x that cannot be read in place
}

var workspaces memory.Pool[workspace]

// panel runs both stages on some columns of x.
type panel struct {
	*plan
	*workspace
	x        matrix.Matrix
	first    int          // the panel's first column
	sums     linalg.Dense // a row for each output, as wide as the panel
	cos, sin linalg.Dense // the first stage
}

// run sets the sums to the terms of q in [lo, hi).
//
// It takes depth values of q at a time, so that the first stage's results are still in the cache
// for the second.
func (t *panel) run(ctx context.Context, lo, hi int) error {
	t.sums.Clear()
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
	cols := t.sums.Cols
	classes := t.cos.Rows
	spectra := spaced(&t.spectra, classes, 2*count*cols)
	// Rows for several q lie side by side, which gives a narrow panel a product of some width.
	group := max(1, foldValues/cols)
	for done := 0; done < count; done += group {
		n := min(group, count-done)
		width := n * cols
		folded := spaced(&t.folded, 2*classes, width)
		sums := folded.Slice(0, classes, 0, width)
		differences := folded.Slice(classes, 2*classes, 0, width)
		t.fold(sums, differences, q+done, n)

		at := done * cols
		multiply(spectra.Slice(0, classes, at, at+width), t.cos, sums)
		if t.sin.Rows > 0 {
			// The sines start at class 1 and at j = 1.
			at += count * cols
			end := 1 + t.sin.Rows
			multiply(spectra.Slice(1, end, at, at+width), t.sin, differences.Slice(1, end, 0, width))
		}
	}
	return spectra
}

// spaced returns a matrix in *buf whose rows are padded, and an odd number of
// cache lines apart so that they do not evict each other. A product may start at any column,
// and then reads up to 7 values past the last.
func spaced(buf *[]float64, rows, cols int) linalg.Dense {
	const lineValues = 8
	stride := linalg.Padded(cols+lineValues-1) | lineValues
	return linalg.Scratch(buf, rows, stride).Slice(0, rows, 0, cols)
}

// fold fills row j of each matrix from the signed rows on either side of 2j·n2,
// for count values of q.
//
// The two rows' angles are α + β and α − β, so their sum meets cos α·cos β and their
// difference sin α·sin β.
func (t *panel) fold(sums, differences linalg.Dense, q, count int) {
	x := &t.x
	cols := t.sums.Cols
	for j := range sums.Rows {
		sum, difference := sums.Row(j), differences.Row(j)
		after, before := 2*j*t.n2+q, 2*j*t.n2-1-q
		narrow := cols < narrowCols && before+1 >= count && after+count <= x.Rows
		switch {
		case narrow && x.Form == matrix.Dense:
			foldNarrow(t, sum, difference, x.Val[t.first:], after, before)
		case narrow && x.Form == matrix.Dense32:
			foldNarrow(t, sum, difference, x.Val32[t.first:], after, before)
		default:
			for k := range count {
				kernel.Butterfly(sum[k*cols:], difference[k*cols:],
					t.sign(after+k), t.row(after+k, &t.after),
					t.sign(before-k), t.row(before-k, &t.before),
					count*x.Stride) // the next call's rows
			}
		}
	}
}

// foldNarrow is one row of fold, for short rows that all lie within a dense x. It starts from
// the rows after and before, and moves outwards.
func foldNarrow[T float32 | float64](
	t *panel, sum, difference []float64, x []T, after, before int,
) {
	cols := t.sums.Cols
	stride := t.x.Stride
	for at := 0; at < len(sum); at += cols {
		signAfter, signBefore := t.sign(after), t.sign(before)
		for c := range cols {
			a := signAfter * float64(x[after*stride+c])
			b := signBefore * float64(x[before*stride+c])
			sum[at+c] = a + b
			difference[at+c] = a - b
		}
		after++
		before--
	}
}

// row returns the panel's part of row i, using *buf if it must. Rows outside x are
// zero.
func (t *panel) row(i int, buf *[]float64) []float64 {
	x := &t.x
	cols := t.sums.Cols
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
		// x is sparse, and the row's entries in the panel are consecutive.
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
	// The weights are those of outputs [first, end), which are whole classes.
	var weights linalg.Dense
	var first, end int
	for r := range spectra.Rows {
		lo, hi := t.classes[r], t.classes[r+1]
		if lo == hi {
			continue
		}
		// This class lies past the weights in hand, so make those of the next few classes.
		if hi > end {
			last, _ := slices.BinarySearch(t.classes, lo+weightOutputs)
			first, end = lo, t.classes[min(last, len(t.classes)-1)]
			weights = spaced(&t.weights, 2*count, end-first)
			tabulate(weights, sliceAngles(angles, first, end), sliceAngles(t.step, first, end))
		}
		terms := 2 * count
		if r == 0 || r > t.sin.Rows {
			terms = count // these classes have no sines
		}
		// The class's results are a row as wide as the panel for each term.
		results := linalg.Wrap(terms, t.sums.Cols, spectra.Data[r*spectra.Stride:])
		classWeights := weights.Slice(0, terms, lo-first, hi-first)
		linalg.ProductT(linalg.Add, t.sums.Slice(lo, hi, 0, t.sums.Cols), classWeights, results)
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
	// Leave the angles at the first q of the next call.
	kernel.Rotate(angles, last, step)
}

// multiply sets c to a·b, where b's rows are padded. Each entry is one chain of multiply-adds,
// which linalg.Product would cut, and so round otherwise, when n1 is large.
func multiply(c, a, b linalg.Dense) {
	_, width := kernel.ProductShape()
	p := kernel.Product{
		Rows: a.Rows, Depth: a.Cols,
		ARow: a.Stride, AStep: 1, BStride: b.Stride, CStride: c.Stride,
		Sign: 1,
	}
	for j := 0; j < b.Cols; j += width {
		p.Cols = min(width, b.Cols-j)
		p.Run(c.Data[j:], a.Data, b.Data[j:])
	}
}
