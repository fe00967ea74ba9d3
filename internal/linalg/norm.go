package linalg

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Norm returns the Euclidean length of x, whatever the size of its squares.
func Norm(x []float64) float64 {
	sum := kernel.Dot(x, x)
	if sum >= 0x1p-900 && sum <= math.MaxFloat64 || math.IsNaN(sum) {
		return math.Sqrt(sum)
	}
	largest := kernel.MaxAbs(x)
	if largest == 0 || math.IsInf(largest, 0) {
		return largest
	}
	sum = 0
	for _, v := range x {
		sum += (v / largest) * (v / largest)
	}
	return largest * math.Sqrt(sum)
}

// Spectral estimates the 2-norm of diag(weights)·u, for a square upper
// triangular u, by a few steps of the power method from the longest row. The
// estimate is never too high. nil weights are ones, and work holds 2·u.Rows values.
func Spectral(u Dense, weights, work []float64) float64 {
	const steps = 3
	n := u.Rows
	x, next := work[:n], work[n:2*n]
	weight := func(i int) float64 {
		if weights == nil {
			return 1
		}
		return weights[i]
	}
	estimate, longest := 0.0, 0
	for i := range n {
		if length := weight(i) * Norm(u.Row(i)[i:]); length > estimate || math.IsNaN(length) {
			estimate, longest = length, i
		}
	}
	if !(estimate > 0 && estimate < 0x1p200) {
		return estimate
	}
	kernel.Scale(x, weight(longest)/estimate, u.Row(longest))
	for range steps {
		clear(next)
		for i := range n {
			row := u.Row(i)[i:]
			kernel.Axpy(weight(i)*weight(i)*kernel.Dot(row, x[i:]), row, next[i:])
		}
		length := Norm(next)
		estimate = math.Sqrt(length)
		kernel.Scale(x, 1/length, next)
	}
	return estimate
}
