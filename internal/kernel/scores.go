package kernel

import "math"

// These routines turn one row's overlaps with other rows into similarities, in
// place. Where the result needs more care than they take, they leave NaN.

// Cosines multiplies each overlap by the two inverse norms. A result whose
// square passes limit becomes NaN.
func Cosines(dst []float64, own float64, others []float64, limit float64) {
	cosines(dst, own, others[:len(dst)], limit)
}

func cosinesGo(dst []float64, own float64, others []float64, limit float64) {
	for j, v := range dst {
		if dst[j] = v * (own * others[j]); dst[j]*dst[j] > limit {
			dst[j] = math.NaN()
		}
	}
}

// Jaccards divides each overlap by the two sums less itself. A result above
// limit becomes NaN.
func Jaccards(dst []float64, own float64, others []float64, limit float64) {
	jaccards(dst, own, others[:len(dst)], limit)
}

func jaccardsGo(dst []float64, own float64, others []float64, limit float64) {
	for j, v := range dst {
		if dst[j] = v / (own + others[j] - v); dst[j] > limit {
			dst[j] = math.NaN()
		}
	}
}

// Distances gives negated distances from the two squared norms. One whose
// square is below limit times their sum becomes NaN.
func Distances(dst []float64, own float64, others []float64, limit float64) {
	distances(dst, own, others[:len(dst)], limit)
}

func distancesGo(dst []float64, own float64, others []float64, limit float64) {
	for j, v := range dst {
		total := own + others[j]
		if dst[j] = 0 - math.Sqrt(total-(v+v)); total-(v+v) < limit*total {
			dst[j] = math.NaN()
		}
	}
}

// Ratios returns the least and the greatest of x[j]/y[j], leaving out 0/0; they are +Inf
// and 0 if that leaves none. They have a meaning only if the values are finite and
// not negative, which plain says that they surely are.
func Ratios(x, y []float64) (least, most float64, plain bool) {
	least, most, lowest, total := ratios(x, y[:len(x)], math.Inf(1))
	return least, most, lowest >= 0 && total <= math.MaxFloat64
}

func ratiosGo(x, y []float64, start float64) (least, most, lowest, total float64) {
	least = start
	for j, v := range x {
		if ratio := math.Abs(v / y[j]); !math.IsNaN(ratio) {
			least, most = min(least, ratio), max(most, ratio)
		}
		lowest, total = min(lowest, v, y[j]), total+(v+y[j])
	}
	return least, most, lowest, total
}
