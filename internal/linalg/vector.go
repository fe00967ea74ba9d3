package linalg

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
)

// short is the length below which a kernel's set-up outweighs its speed.
const short = 8

// Dot is kernel.Dot for vectors that may be short, without its fixed order.
func Dot(x, y []float64) (sum float64) {
	if len(x) >= short {
		return kernel.Dot(x, y)
	}
	for j, v := range x {
		sum += v * y[j]
	}
	return sum
}

// Axpy is kernel.Axpy for vectors that may be short.
func Axpy(a float64, x, y []float64) {
	if len(x) >= short {
		kernel.Axpy(a, x, y)
		return
	}
	for j, v := range x {
		y[j] += a * v
	}
}

// Scale multiplies x, which may be short, by a.
func Scale(a float64, x []float64) {
	if len(x) >= short {
		kernel.Scale(x, a, x)
		return
	}
	for j := range x {
		x[j] *= a
	}
}

// Norm returns the Euclidean length of x, whatever the size of its squares.
func Norm(x []float64) float64 {
	sum := Dot(x, x)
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
	n := u.Rows
	steps := min(3, n/4) // the longest row alone is within √n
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
