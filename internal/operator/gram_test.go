package operator

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

// requireGram compares a's Gram matrix with gonum's, and across numbers of workers.
func requireGram(t *testing.T, a *Dense, ofRows bool) {
	t.Helper()
	rows, cols := a.Dims()
	values := mat.NewDense(rows, cols, nil)
	values.Apply(func(i, j int, _ float64) float64 {
		return a.X.Row(i, new([]float64)).Val[j] - a.Centre[j]
	}, values)
	var want mat.SymDense
	if ofRows {
		want.SymOuterK(1, values)
	} else {
		want.SymOuterK(1, values.T())
	}
	got, err := a.Gram(parallel.WithWorkers(t.Context(), 1), ofRows)
	require.NoError(t, err)
	again, err := a.Gram(parallel.WithWorkers(t.Context(), 3), ofRows)
	require.NoError(t, err)
	for i := range got.Rows {
		require.Equal(t, got.Row(i)[i:], again.Row(i)[i:])
		for j := i; j < got.Cols; j++ {
			size := math.Sqrt(want.At(i, i) * want.At(j, j))
			if !(math.Abs(want.At(i, j)-got.Row(i)[j]) <= 1e-13*size) {
				t.Fatalf("entry (%d, %d) is %v, not %v", i, j, got.Row(i)[j], want.At(i, j))
			}
		}
	}
}

func TestGramFollowsTheDefinition(t *testing.T) {
	rng := testkit.Rand(1)
	for _, shape := range [][2]int{{1, 1}, {700, 37}, {29, 600}, {3, mostSummed + 1}} {
		x := linalg.Raw(testkit.Gaussian(rng, shape[0], shape[1]))
		centre := testkit.Gaussian(rng, 1, shape[1]).RawRowView(0)
		a := &Dense{X: x.Matrix(), Options: Options{Centre: centre}}
		requireGram(t, a, false)
		requireGram(t, a, true)
	}
}

func TestWholeNumbersGiveTheSameGram(t *testing.T) {
	const offset = 1e9
	rng := testkit.Rand(2)
	for _, shape := range [][2]int{{1, 32}, {2 * wholeLines, 47}, {4*wholeLines + 3, 48}, {901, 100}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			x := linalg.New(shape[0], shape[1])
			centre := make([]float64, x.Cols)
			for k := range x.Data {
				spread := []int{1, 2, 2000}[k%x.Cols%3]
				x.Data[k] = offset + float64(rng.IntN(spread))
				centre[k%x.Cols] += x.Data[k] / float64(x.Rows)
			}
			a := &Dense{X: x.Matrix(), Options: Options{Centre: centre}}
			_, err := a.wholeGram(t.Context())
			require.NoError(t, err)
			requireGram(t, a, false)

			// One other value, however late, takes the whole product to floating point.
			for _, change := range []float64{0.25, 5000.75} {
				x.Data[len(x.Data)-1] += change
				_, err = a.wholeGram(t.Context())
				require.ErrorIs(t, err, errNotWhole)
				requireGram(t, a, false)
			}
		})
	}
}
