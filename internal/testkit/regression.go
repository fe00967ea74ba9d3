package testkit

import (
	"math"
	"math/big"
	"math/rand/v2"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Orthonormal returns the Q of x's thin Householder QR factorization, by gonum.
func Orthonormal(x mat.Matrix) *mat.Dense {
	q := mat.DenseCopyOf(x)
	raw := q.RawMatrix()
	tau, work := make([]float64, raw.Cols), make([]float64, 64*raw.Cols)
	lapack64.Geqrf(raw, tau, work, len(work))
	lapack64.Orgqr(raw, tau, work, len(work))
	return q
}

// Conditioned returns a matrix with the orthonormal columns of u as its left
// singular vectors, and singular values that fall evenly in logarithm from 1 to 1/cond.
func Conditioned(rng *rand.Rand, u mat.Matrix, cond float64) *mat.Dense {
	_, cols := u.Dims()
	v := Orthonormal(Gaussian(rng, cols, cols))
	for i := range cols {
		scaleRow(v, i, math.Pow(cond, -float64(i)/float64(max(1, cols-1))))
	}
	var x mat.Dense
	x.Mul(u, v)
	return &x
}

// Regression is a weighted ridge problem, to be solved in thousands of bits. With
// no ridge, its answer has the least norm.
type Regression struct {
	X         mat.Matrix
	Y         []float64
	Weights   []float64 // or nil
	Ridge     float64
	Intercept bool
}

// Answer is a Regression's solution, correctly rounded.
type Answer struct {
	Coef, Leverage []float64 // for each column of X, and for each row
	Intercept      float64
	Residual       float64 // √Σ weight·residual²
}

// number returns v with enough bits that squaring a condition number loses nothing.
func number(v float64) *big.Float { return new(big.Float).SetPrec(2000).SetFloat64(v) }

// addProduct adds a·b to sum.
func addProduct(sum, a, b *big.Float) { sum.Add(sum, number(0).Mul(a, b)) }

// rounded returns the float64 nearest to v.
func rounded(v *big.Float) float64 {
	f, _ := v.Float64()
	return f
}

// Solve eliminates in the normal equations, with a ridge of at least 2⁻⁸⁰⁰. So small a
// ridge is lost in rounding to float64, but picks the answer of least norm if there are many.
func (r Regression) Solve() Answer {
	rows, weights := r.rows()
	width := len(rows[0])
	system := make([][]*big.Float, width) // XᵀWX + ridge, then XᵀW
	for j := range system {
		for range width {
			system[j] = append(system[j], number(0))
		}
		if j > 0 || !r.Intercept { // the intercept is not penalized
			system[j][j] = number(max(r.Ridge, 0x1p-800))
		}
		for i, row := range rows {
			weighted := number(0).Mul(weights[i], row[j])
			for k, v := range row {
				addProduct(system[j][k], weighted, v)
			}
			system[j] = append(system[j], weighted)
		}
	}
	eliminate(system)
	// The right part is now (XᵀWX + ridge)⁻¹XᵀW, which maps y to the coefficients.
	var a Answer
	coef := make([]*big.Float, width)
	for j := range coef {
		coef[j] = number(0)
		for i, y := range r.Y {
			addProduct(coef[j], system[j][width+i], number(y))
		}
		a.Coef = append(a.Coef, rounded(coef[j]))
	}
	// Row i's leverage is the diagonal entry of X times that map.
	for i, row := range rows {
		leverage, residual := number(0), number(-r.Y[i])
		for j, v := range row {
			addProduct(leverage, v, system[j][width+i])
			addProduct(residual, v, coef[j])
		}
		a.Leverage = append(a.Leverage, rounded(leverage))
		a.Residual = math.Hypot(a.Residual, math.Sqrt(rounded(weights[i]))*rounded(residual))
	}
	if r.Intercept {
		a.Intercept = a.Coef[0]
		a.Coef = a.Coef[1:]
	}
	return a
}

// rows returns the design, with a first column of ones under an intercept, and its weights.
func (r Regression) rows() (rows [][]*big.Float, weights []*big.Float) {
	for i := range r.Y {
		var row []*big.Float
		if r.Intercept {
			row = append(row, number(1))
		}
		for _, v := range mat.Row(nil, i, r.X) {
			row = append(row, number(v))
		}
		rows = append(rows, row)
		weights = append(weights, number(1))
		if r.Weights != nil {
			weights[i] = number(r.Weights[i])
		}
	}
	return rows, weights
}

// eliminate turns the positive definite left part of a system into the identity, by Gauss–Jordan
// elimination. Such a matrix needs no pivoting.
func eliminate(system [][]*big.Float) {
	for j, pivot := range system {
		divisor := number(0).Set(pivot[j])
		for _, v := range pivot[j:] {
			v.Quo(v, divisor)
		}
		for i, row := range system {
			if i == j {
				continue
			}
			factor := number(0).Neg(row[j])
			for k := j; k < len(row); k++ {
				addProduct(row[k], factor, pivot[k])
			}
		}
	}
}

// SolveByQR returns the answer of gonum's Householder QR for x of full rank.
func SolveByQR(x mat.Matrix, y []float64) []float64 {
	a := mat.DenseCopyOf(x).RawMatrix()
	b := mat.DenseCopyOf(mat.NewVecDense(len(y), y)).RawMatrix()
	work := make([]float64, 64*(a.Cols+1))
	lapack64.Gels('N', a, b, work, len(work))
	return b.Data[:a.Cols]
}
