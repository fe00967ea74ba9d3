package linalg

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
)

// short is the length below which a kernel's set-up outweighs its speed. Passes over a narrow
// matrix call these functions for every row, so the comparison lstsq/narrow sets it.
const short = 8

// Dot is kernel.Dot for vectors that may be short, without its fixed order.
func Dot(x, y []float64) float64 {
	if len(x) >= short {
		return kernel.Dot(x, y)
	}
	sum := 0.0
	for j, v := range x {
		sum += v * y[j]
	}
	return sum
}

// Axpy adds a·x to y, for vectors that may be short.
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

// RowTimes sets dst to row·m, the sum of m's rows with the row's values as weights. It skips
// zeros, so it suits a sparse row or one of dummies.
func RowTimes(dst []float64, row matrix.Row, m Dense) {
	clear(dst)
	for k, weight := range row.Val {
		if weight != 0 {
			Axpy(weight, m.Row(row.Col(k)), dst)
		}
	}
}

// Norm returns the Euclidean length of x, whatever the size of its squares.
func Norm(x []float64) float64 {
	sum := Dot(x, x)
	// In this range, any square that underflowed was far below the sum's last digit.
	if sum >= 0x1p-900 && sum <= math.MaxFloat64 || math.IsNaN(sum) {
		return math.Sqrt(sum)
	}
	// The squares may have underflowed or overflowed, so measure x in units of its largest.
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

// WeightedNorm returns the length of x with each entry multiplied by its weight.
func WeightedNorm(x, weights []float64) float64 {
	weighted := make([]float64, len(x))
	for j, v := range x {
		weighted[j] = v * weights[j]
	}
	return Norm(weighted)
}

// Spectral estimates the 2-norm of B = diag(rowWeights)·u·diag(colWeights), for a square upper
// triangular u. Weights that are nil are ones.
//
// It takes a few steps of the power method on BᵀB from B's longest row, which alone is within
// a factor of √n. The estimate is never too high.
func Spectral(u Dense, rowWeights, colWeights []float64) float64 {
	const steps = 3
	n := u.Rows
	buf := make([]float64, n)
	// row returns row i of B from the diagonal on, as a multiple of a vector.
	row := func(i int) (weight float64, values []float64) {
		weight, values = 1, u.Row(i)[i:]
		if rowWeights != nil {
			weight = rowWeights[i]
		}
		if colWeights == nil {
			return weight, values
		}
		for k, v := range values {
			buf[k] = v * colWeights[i+k]
		}
		return weight, buf[:len(values)]
	}

	estimate := 0.0
	longest := 0
	for i := range n {
		weight, values := row(i)
		length := weight * Norm(values)
		if length > estimate || math.IsNaN(length) {
			estimate = length
			longest = i
		}
	}
	if !(estimate > 0 && estimate < 0x1p200) { // its square is needed below
		return estimate
	}

	x := make([]float64, n)
	next := make([]float64, n)
	weight, values := row(longest)
	kernel.Scale(x[longest:], weight/estimate, values)
	// For a unit x, the length of BᵀB·x = Σ (row·x)·row is at most the squared norm.
	for range steps {
		clear(next)
		for i := range n {
			weight, values := row(i)
			kernel.Axpy(weight*weight*kernel.Dot(values, x[i:]), values, next[i:])
		}
		length := Norm(next)
		estimate = math.Sqrt(length)
		kernel.Scale(x, 1/length, next)
	}
	return estimate
}
