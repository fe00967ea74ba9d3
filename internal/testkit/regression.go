package testkit

import (
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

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
	v.Apply(func(i, _ int, v float64) float64 { return v * math.Pow(cond, -float64(i)/float64(max(1, cols-1))) }, v)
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
	Coef, Leverage      []float64
	Intercept, Residual float64
}

func number(v float64) *big.Float { return new(big.Float).SetPrec(2000).SetFloat64(v) }

func addProduct(sum, a, b *big.Float) { sum.Add(sum, number(0).Mul(a, b)) }

func rounded(v *big.Float) float64 {
	f, _ := v.Float64()
	return f
}

// Solve eliminates in the normal equations, with a ridge of at least 2⁻⁸⁰⁰.
func (r Regression) Solve() Answer {
	rows, weights := r.rows()
	width := len(rows[0])
	system := make([][]*big.Float, width) // XᵀWX + ridge, then XᵀW
	for j := range system {
		for range width {
			system[j] = append(system[j], number(0))
		}
		if j > 0 || !r.Intercept {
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
	var a Answer
	coef := make([]*big.Float, width)
	for j := range coef {
		coef[j] = number(0)
		for i, y := range r.Y {
			addProduct(coef[j], system[j][width+i], number(y))
		}
		a.Coef = append(a.Coef, rounded(coef[j]))
	}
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
		a.Intercept, a.Coef = a.Coef[0], a.Coef[1:]
	}
	return a
}

func (r Regression) rows() (rows [][]*big.Float, weights []*big.Float) {
	for i := range r.Y {
		var row []*big.Float
		if r.Intercept {
			row = append(row, number(1))
		}
		for _, v := range mat.Row(nil, i, r.X) {
			row = append(row, number(v))
		}
		rows, weights = append(rows, row), append(weights, number(1))
		if r.Weights != nil {
			weights[i] = number(r.Weights[i])
		}
	}
	return rows, weights
}

// eliminate turns the positive definite left part of a system into the identity.
func eliminate(system [][]*big.Float) {
	for j, pivot := range system {
		divisor := number(0).Set(pivot[j])
		for _, v := range pivot[j:] {
			v.Quo(v, divisor)
		}
		for i, row := range system {
			factor := number(0).Neg(row[j])
			for k := j; i != j && k < len(row); k++ {
				addProduct(row[k], factor, pivot[k])
			}
		}
	}
}

// NISTNames lists NIST's linear least-squares reference problems.
var NISTNames = []string{"Filip", "Longley", "NoInt1", "NoInt2", "Norris", "Pontius", "Wampler1", "Wampler2", "Wampler3", "Wampler4", "Wampler5"}

// Certified is one of them. X has a column for each parameter, so its first holds
// ones if there is an intercept.
type Certified struct {
	X            *mat.Dense
	Y            []float64
	Intercept    bool
	Coef, StdErr []float64
}

var nistParameter = regexp.MustCompile(`(?m)^\s+B(\d+)\s+(\S+)\s+(\S+)\s*$`)

// NIST reads a problem from the real data, or skips the test.
func NIST(tb testing.TB, name string) Certified {
	tb.Helper()
	text, err := os.ReadFile(DataPath(tb, "nist", name+".dat"))
	if err != nil {
		tb.Fatal(err)
	}
	parse := func(s string) float64 {
		v, err := strconv.ParseFloat(s, 64)
		if err != nil {
			tb.Fatal(err)
		}
		return v
	}
	var c Certified
	var powers, data []float64
	for _, m := range nistParameter.FindAllStringSubmatch(string(text), -1) {
		powers, c.Coef, c.StdErr = append(powers, parse(m[1])), append(c.Coef, parse(m[2])), append(c.StdErr, parse(m[3]))
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[60:] {
		cells := strings.Fields(line)
		c.Y = append(c.Y, parse(cells[0]))
		for _, k := range powers {
			if len(cells) > 2 && k > 0 {
				data = append(data, parse(cells[int(k)]))
			} else {
				data = append(data, power(parse(cells[1]), int(k)))
			}
		}
	}
	c.X, c.Intercept = mat.NewDense(len(c.Y), len(powers), data), powers[0] == 0
	return c
}

// power is correctly rounded, unlike math.Pow.
func power(x float64, k int) float64 {
	p := number(1)
	for range k {
		p.Mul(p, number(x))
	}
	return rounded(p)
}

// Digits returns the fewest correct digits of any value, at most 15. The error is
// relative, or absolute where the truth is 0.
func Digits(truth, got []float64) float64 {
	digits := 15.0
	for j, v := range truth {
		miss := math.Abs(got[j] - v)
		if v != 0 {
			miss /= math.Abs(v)
		}
		digits = min(digits, -math.Log10(miss))
	}
	return digits
}

// SolveByQR returns the answer of gonum's Householder QR for x of full rank.
func SolveByQR(x mat.Matrix, y []float64) []float64 {
	a, b := mat.DenseCopyOf(x).RawMatrix(), mat.DenseCopyOf(mat.NewVecDense(len(y), y)).RawMatrix()
	work := make([]float64, 64*(a.Cols+1))
	lapack64.Gels('N', a, b, work, len(work))
	return b.Data[:a.Cols]
}
