package metric

// Every way to an overlap adds the same terms to the same lanes in ascending order of column. A
// column that a row lacks would add 0, so the forms of the two rows do not change the bits.

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// lane returns the partial sum that a column's terms go into, as in the dense kernels.
func lane(col int) uint { return uint(col) % kernel.Lanes }

// Overlap returns Σ min(x, y) for Jaccard and Σ x·y otherwise.
func (k Kind) Overlap(x, y *matrix.Row) float64 {
	switch {
	case x.Sparse && x == y: // a row's Size, for which no columns need matching
		var sums kernel.Sums
		k.addTerms(&sums, x.Ind, x.Val, x.Val)
		return sums.Fold()
	case x.Sparse && y.Sparse:
		return k.sparseOverlap(x, y)
	case x.Sparse:
		return k.mixedOverlap(x, y.Val)
	case y.Sparse:
		return k.mixedOverlap(y, x.Val)
	case k == Jaccard:
		return kernel.SumMin(x.Val, y.Val)
	}
	return kernel.Dot(x.Val, y.Val)
}

// mixedOverlap is Overlap for a sparse row and a dense one.
func (k Kind) mixedOverlap(x *matrix.Row, dense []float64) float64 {
	var sums kernel.Sums
	val := x.Val[:len(x.Ind)]
	if k == Jaccard {
		for i, j := range x.Ind {
			sums[lane(j)] += Lesser(val[i], dense[j])
		}
	} else {
		for i, j := range x.Ind {
			sums[lane(j)] += float64(val[i] * dense[j])
		}
	}
	return sums.Fold()
}

// addTerms adds the terms of two rows' values in the listed columns.
func (k Kind) addTerms(sums *kernel.Sums, ind []int, x, y []float64) {
	x, y = x[:len(ind)], y[:len(ind)]
	if k == Jaccard {
		for i, j := range ind {
			sums[lane(j)] += Lesser(x[i], y[i])
		}
		return
	}
	for i, j := range ind {
		sums[lane(j)] += float64(x[i] * y[i])
	}
}

// Lesser is min for values that are not negative, without its NaN handling. Such values are
// ordered as their bits are, once the sign of a −0 is shifted out.
func Lesser(a, b float64) float64 {
	return math.Float64frombits(min(math.Float64bits(a)<<1, math.Float64bits(b)<<1) >> 1)
}

// Tune these on BenchmarkSparseOverlap.
const (
	// A row this many times as long as the other is searched and not walked.
	searchRatio = 64

	// The vector code for matching columns repays its set-up from this many values.
	minVectorValues = 8
)

// sparseOverlap is Overlap for two sparse rows.
func (k Kind) sparseOverlap(short, long *matrix.Row) float64 {
	if len(short.Ind) > len(long.Ind) {
		short, long = long, short
	}
	search := len(long.Ind)/searchRatio > len(short.Ind)
	if !search && len(short.Ind) >= minVectorValues {
		return k.overlapByPartners(*short, *long)
	}
	var sums kernel.Sums
	ind := long.Ind
	at := 0 // in long: its columns before this are below the next of short
	for i, j := range short.Ind {
		if search {
			skip, _ := slices.BinarySearch(ind[at:], j)
			at += skip
		}
		for at < len(ind) && ind[at] < j {
			at++
		}
		if at < len(ind) && ind[at] == j {
			k.addTerms(&sums, short.Ind[i:i+1], short.Val[i:], long.Val[at:])
		}
	}
	return sums.Fold()
}

// overlapByPartners looks up y's value, or 0, in each of x's columns, a run at a time.
func (k Kind) overlapByPartners(x, y matrix.Row) float64 {
	var sums kernel.Sums
	for {
		var partners [128]float64 // the kernel sets only those that y has
		run := x.Ind[:min(len(x.Ind), len(partners))]
		kernel.Partners(partners[:], run, y.Ind, y.Val)
		k.addTerms(&sums, run, x.Val, partners[:])
		if len(run) == len(x.Ind) {
			return sums.Fold()
		}
		x.Ind, x.Val = x.Ind[len(run):], x.Val[len(run):]
		// The next run need not look at y's columns before its own first.
		skip, _ := slices.BinarySearch(y.Ind, x.Ind[0])
		y.Ind, y.Val = y.Ind[skip:], y.Val[skip:]
	}
}
