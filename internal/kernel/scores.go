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
		dst[j] = v * (own * others[j])
		if dst[j]*dst[j] > limit {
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
		dst[j] = v / (own + others[j] - v)
		if dst[j] > limit {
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
		squared := total - (v + v)
		dst[j] = 0 - math.Sqrt(squared) // not -math.Sqrt, which would give −0
		if squared < limit*total {
			dst[j] = math.NaN()
		}
	}
}
