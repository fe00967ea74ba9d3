// Package testkit holds what the tests of several packages share: seeded data,
// every input form of a matrix, and the real-data folder.
package testkit

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
)

// DataPath returns a path under HIGHDIM_DATA, or skips the test without it.
func DataPath(tb testing.TB, elem ...string) string {
	tb.Helper()
	dir := os.Getenv("HIGHDIM_DATA")
	if dir == "" {
		tb.Skip("needs real data: set HIGHDIM_DATA to its folder")
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// Rand returns a seeded generator that is independent of the library's.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x68696768)) }

// Gaussian returns standard normal values that float32 holds exactly.
func Gaussian(rng *rand.Rand, rows, cols int) *mat.Dense {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = float64(float32(rng.NormFloat64()))
	}
	return matrix.AsDense(rows, cols, data)
}

// Documents returns word counts of texts whose words follow Zipf's law and
// whose lengths vary around the given number of words.
func Documents(rng *rand.Rand, rows, vocabulary, words int) *sparse.CSR {
	zipf := rand.NewZipf(rng, 1.1, 2, uint64(vocabulary-1))
	m := matrix.Matrix{Rows: rows, Cols: vocabulary, Form: matrix.Sparse, Ptr: make([]int, 1, rows+1)}
	for range rows {
		for range int(float64(words) * math.Exp(rng.NormFloat64()/2)) {
			m.Ind = append(m.Ind, int(zipf.Uint64()))
			m.Val = append(m.Val, 1)
		}
		m.Ptr = append(m.Ptr, len(m.Ind))
	}
	m.Canonicalize() // adds up each word's repeats
	return m.CSR()
}

// CSR returns the non-zero values of x, in order.
func CSR(x mat.Matrix) *sparse.CSR {
	rows, cols := x.Dims()
	ptr := make([]int, 1, rows+1)
	var ind []int
	var val []float64
	for i := range rows {
		for j := range cols {
			if v := x.At(i, j); v != 0 {
				ind = append(ind, j)
				val = append(val, v)
			}
		}
		ptr = append(ptr, len(ind))
	}
	return sparse.NewCSR(rows, cols, ptr, ind, val)
}

// Float32 returns x rounded to float32.
func Float32(x mat.Matrix) *matrix.Float32 {
	rows, cols := x.Dims()
	data := make([]float32, rows*cols)
	for i := range data {
		data[i] = float32(x.At(i/cols, i%cols))
	}
	m, _ := matrix.NewFloat32(rows, cols, data) // the length is right
	return m
}

// Form is one way to store a matrix.
type Form struct {
	Name string
	X    mat.Matrix
}

// opaque hides a matrix's type, leaving only At.
type opaque struct{ mat.Matrix }

// Forms returns x, which has rows and columns, stored in every way that the
// gate tells apart. The float32 form is there only if it holds x exactly.
func Forms(x mat.Matrix) []Form {
	rows, cols := x.Dims()
	dense := mat.DenseCopyOf(opaque{x})
	// The strided form has NaN between its rows, which spoils any result that reads there.
	wide := mat.NewDense(rows, cols+3, slices.Repeat([]float64{math.NaN()}, rows*(cols+3)))
	strided := wide.Slice(0, rows, 2, cols+2).(*mat.Dense)
	strided.Copy(dense)
	forms := []Form{
		{"dense", dense},
		{"strided", strided},
		{"transposed", mat.DenseCopyOf(dense.T()).T()},
		{"opaque", opaque{dense}},
		{"csr", CSR(dense)},
		{"untidy csr", untidy(CSR(dense))},
		{"csc", CSR(dense.T()).T()},
		{"coo", CSR(dense).ToCOO()},
	}
	if single := Float32(dense); mat.Equal(single, dense) {
		forms = append(forms, Form{"float32", single})
	}
	return forms
}

// untidy reverses each row and starts it with two entries that cancel.
func untidy(x *sparse.CSR) *sparse.CSR {
	raw := x.RawMatrix()
	ptr := []int{0}
	var ind []int
	var val []float64
	for i := range raw.I {
		ind = append(ind, i%raw.J, i%raw.J)
		val = append(val, 3, -3)
		for k := raw.Indptr[i+1] - 1; k >= raw.Indptr[i]; k-- {
			ind = append(ind, raw.Ind[k])
			val = append(val, raw.Data[k])
		}
		ptr = append(ptr, len(ind))
	}
	return sparse.NewCSR(raw.I, raw.J, ptr, ind, val)
}
