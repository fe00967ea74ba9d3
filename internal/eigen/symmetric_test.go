package eigen

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

// spectra gives eigenvalue i of several hard kinds, in descending order.
var spectra = map[string]func(i int) float64{
	"slow":       func(i int) float64 { return math.Pow(float64(i+1), -0.3) },
	"graded":     func(i int) float64 { return math.Pow(0.3, float64(i)) },
	"repeated":   func(i int) float64 { return 1 / float64(1+i/40) },
	"clustered":  func(i int) float64 { return 1/float64(1+i/40) - 1e-9*float64(i) },
	"low rank":   func(i int) float64 { return float64(max(0, 3-i)) / 3 },
	"equal":      func(int) float64 { return 1 },
	"zero":       func(int) float64 { return 0 },
	"one spike":  func(i int) float64 { return 0.9 + 0.1*float64(max(0, 1-i)) },
	"evenly set": func(i int) float64 { return 1 - float64(i)/1000 },
}

// withSpectrum returns a random matrix with the given eigenvalues, and those.
func withSpectrum(n int, value func(i int) float64) (*mat.Dense, []float64) {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	q := testkit.Orthonormal(testkit.Gaussian(testkit.Rand(1), n, n))
	var a mat.Dense
	a.Product(q, mat.NewDiagDense(n, values), q.T())
	return &a, values
}

// requireEigenpairs checks that the columns of z are orthonormal, and that a·z = z·Λ.
func requireEigenpairs(t *testing.T, a, z mat.Matrix, values []float64, tolerance float64) {
	t.Helper()
	k := len(values)
	var overlaps, image, scaled mat.Dense
	overlaps.Mul(z.T(), z)
	identity := mat.NewDiagDense(k, slices.Repeat([]float64{1}, k))
	require.True(t, mat.EqualApprox(identity, &overlaps, 1e-13))
	image.Mul(a, z)
	scaled.Mul(z, mat.NewDiagDense(k, values))
	require.True(t, mat.EqualApprox(&image, &scaled, tolerance))
}

func public(d linalg.Dense) *mat.Dense { return mat.NewDense(d.Rows, d.Cols, d.Clone().Data) }

func TestQTakesTBackToTheMatrix(t *testing.T) {
	for _, n := range []int{1, 2, 33, 102} {
		a, _ := withSpectrum(n, spectra["slow"])
		reduced, err := Tridiagonalize(t.Context(), linalg.Raw(a).Clone())
		require.NoError(t, err)
		q, err := reduced.Q(t.Context())
		require.NoError(t, err)
		var back mat.Dense
		middle := mat.NewTridiag(n, reduced.Off, reduced.Diag, reduced.Off)
		back.Product(public(q), middle, public(q).T())
		require.True(t, mat.EqualApprox(a, &back, 1e-14), n)
	}
}

// At this order the workers share each product with a vector.
func TestALargeReductionIsTheSameForAnyWorkers(t *testing.T) {
	const n = 750
	a := linalg.Raw(testkit.Gaussian(testkit.Rand(1), n, n))
	squares := 0.0 // of the symmetric matrix, which an orthogonal Q leaves as they are
	for i := range n {
		row := a.Row(i)[i:]
		squares += 2*linalg.Dot(row, row) - row[0]*row[0]
	}
	one, err := Tridiagonalize(parallel.WithWorkers(t.Context(), 1), a.Clone())
	require.NoError(t, err)
	require.InEpsilon(t, squares, linalg.Dot(one.Diag, one.Diag)+2*linalg.Dot(one.Off, one.Off), 1e-12)
	three, err := Tridiagonalize(parallel.WithWorkers(t.Context(), 3), a)
	require.NoError(t, err)
	require.Equal(t, one.Diag, three.Diag)
}

func TestSymmetricFindsThePlantedSpectrum(t *testing.T) {
	for name, spectrum := range spectra {
		for _, n := range []int{1, 2, 3, 33, 100} {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) {
				a, want := withSpectrum(n, spectrum)
				for _, scale := range []float64{1, 0x1p-600, 0x1p600} {
					var scaled mat.Dense
					scaled.Scale(scale, a)
					values, vectors, err := Symmetric(t.Context(), linalg.Raw(&scaled), n)
					require.NoError(t, err)
					linalg.Scale(1/scale, values)
					require.InDeltaSlice(t, want, values, 1e-13)
					requireEigenpairs(t, a, public(vectors).T(), values, 1e-13)
				}
			})
		}
	}
}

func TestQTakesTheMatrixToItsTridiagonal(t *testing.T) {
	const n = 530 // large enough for several tasks
	a := testkit.Gaussian(testkit.Rand(1), n, n)
	a.Add(a, mat.DenseCopyOf(a.T()))
	tri, err := Tridiagonalize(parallel.WithWorkers(t.Context(), 3), linalg.Raw(a).Clone())
	require.NoError(t, err)
	alone, err := Tridiagonalize(parallel.WithWorkers(t.Context(), 1), linalg.Raw(a).Clone())
	require.NoError(t, err)
	require.Equal(t, alone.Off, tri.Off)

	// Qᵀ·A·Q, from one side and then the other.
	b := linalg.Raw(a).Clone()
	require.NoError(t, tri.MulQT(t.Context(), b))
	b = b.T()
	require.NoError(t, tri.MulQT(t.Context(), b))
	want := mat.NewTridiag(n, tri.Off, tri.Diag, tri.Off)
	require.True(t, mat.EqualApprox(want, public(b), 1e-11))
}

func BenchmarkSymmetric(b *testing.B) {
	for _, n := range []int{320, 1000} {
		a := linalg.Raw(testkit.Gaussian(testkit.Rand(1), n, n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, _, err := Symmetric(b.Context(), a.Clone(), n/3)
				require.NoError(b, err)
			}
		})
	}
}
