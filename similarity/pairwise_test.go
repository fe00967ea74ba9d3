package similarity_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/similarity"
)

type metricFunc func(x, y mat.Vector) (float64, error)

func (f metricFunc) Similarity(x, y mat.Vector) (float64, error) { return f(x, y) }

// lopsided is a user's metric that is not symmetric.
var lopsided = metricFunc(func(x, y mat.Vector) (float64, error) {
	return x.AtVec(0) - 2*y.AtVec(1), nil
})

func plainScores(t *testing.T, m similarity.Metric, a, b *mat.Dense) *mat.Dense {
	out := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Rows, nil)
	out.Apply(func(i, j int, _ float64) float64 {
		return score(t, m, a.RowView(i), b.RowView(j))
	}, out)
	return out
}

// checkPairwise holds the scores of two forms of a and b to the tolerance that Pairwise promises.
func checkPairwise(
	t *testing.T, m similarity.Metric, a, b, want *mat.Dense, aForm, bForm mat.Matrix,
) {
	t.Helper()
	got, err := similarity.Pairwise(t.Context(), m, aForm, bForm)
	require.NoError(t, err)
	got.Apply(func(i, j int, v float64) float64 {
		scale := 1.0
		switch m.(type) {
		case similarity.L2:
			scale = -want.At(i, j)
		case similarity.Dot:
			scale = floats.Norm(a.RawRowView(i), 2) * floats.Norm(b.RawRowView(j), 2)
		case similarity.Cosine, similarity.Jaccard:
			if math.Abs(want.At(i, j)) == 1 {
				scale = 0
			}
		}
		if !near(v, want.At(i, j), 1e-12*scale) {
			require.Equal(t, want.At(i, j), v, "%T on %T and %T at %d, %d", m, aForm, bForm, i, j)
		}
		return v
	}, got)
}

func TestPairwiseOnHostileData(t *testing.T) {
	for seed, kind := range testkit.HostileKinds() {
		for _, m := range builtIn {
			signed := m != similarity.Jaccard{}
			b := testkit.Hostile(testkit.Rand(uint64(seed)), kind, signed, 141, 70, 4)
			a := b.Slice(0, 53, 0, 70).(*mat.Dense)
			want := plainScores(t, m, a, b)
			aSparse, bSparse := testkit.CSR(a), testkit.CSR(b)
			for range kernel.Paths() {
				for _, forms := range [][2]mat.Matrix{{a, b}, {aSparse, bSparse}, {a, bSparse}, {aSparse, b}} {
					checkPairwise(t, m, a, b, want, forms[0], forms[1])
				}
			}
		}
	}
}

func TestPairwiseOnEveryForm(t *testing.T) {
	x := testkit.Hostile(testkit.Rand(1), "counts", false, 9, 7, 4)
	for _, m := range append(builtIn, lopsided) {
		for _, a := range testkit.Forms(x) {
			for _, b := range testkit.Forms(x) {
				checkPairwise(t, m, x, x, plainScores(t, m, x, x), a.X, b.X)
			}
		}
	}
}

// Equal terms make rounding errors pile up instead of cancelling.
func TestPairwiseOnVeryLongRows(t *testing.T) {
	for _, cols := range []int{2400, 5000, 30000, 120000, 300000} {
		x := mat.NewDense(5, cols, slices.Repeat([]float64{0.1}, 5*cols))
		for i := range 5 {
			clear(x.RawRowView(i)[:i*cols/7])
		}
		for _, m := range builtIn {
			checkPairwise(t, m, x, x, plainScores(t, m, x, x), x, x)
			checkPairwise(t, m, x, x, plainScores(t, m, x, x), testkit.CSR(x), testkit.CSR(x))
		}
	}
}

func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	b := testkit.Hostile(testkit.Rand(2), "plain", false, 2300, 40, 5)
	a := b.Slice(0, 200, 0, 40).(*mat.Dense)
	for _, m := range builtIn {
		for _, form := range []mat.Matrix{b, testkit.CSR(b)} {
			checkPairwise(t, m, a, b, plainScores(t, m, a, b), a, form)
			all, err := similarity.Pairwise(highdim.WithWorkers(t.Context(), 3), m, a, form)
			require.NoError(t, err)
			row := a.Slice(77, 78, 0, 40)
			one, err := similarity.Pairwise(highdim.WithWorkers(t.Context(), 1), m, row, form)
			require.NoError(t, err)
			require.Equal(t, all.RawRowView(77), one.RawRowView(0))
		}
	}
}

func TestAMatrixWithItselfEqualsItWithACopy(t *testing.T) {
	for _, rows := range []int{900, 1100} {
		x := testkit.Hostile(testkit.Rand(4), "plain", false, rows, 33, 5)
		for _, m := range builtIn {
			for _, forms := range [][2]mat.Matrix{
				{x, mat.DenseCopyOf(x)},
				{testkit.CSR(x), testkit.CSR(x)},
			} {
				got, err := similarity.Pairwise(t.Context(), m, forms[0], forms[0])
				require.NoError(t, err)
				want, err := similarity.Pairwise(t.Context(), m, forms[0], forms[1])
				require.NoError(t, err)
				require.True(t, mat.Equal(want, got), "%T on %T", m, forms[0])
			}
		}
	}
}

func TestAMetricsFailureIsNamed(t *testing.T) {
	x := mat.NewDense(2, 2, nil)
	broken := errors.New("broken")
	returning := func(score float64, err error) metricFunc {
		return func(_, _ mat.Vector) (float64, error) { return score, err }
	}
	_, err := similarity.Pairwise(t.Context(), returning(0, broken), x, x)
	require.ErrorIs(t, err, broken)
	_, err = similarity.Pairwise(t.Context(), returning(math.NaN(), nil), x, x)
	require.ErrorContains(t, err, "rows 0 and 0: bad input: the metric returned NaN")
}

func TestGroupMeansAverageAllPairs(t *testing.T) {
	const n = 600
	rng := testkit.Rand(3)
	x := testkit.Hostile(rng, "many zero rows", false, n, 30, 4)
	groups := rng.Perm(n)
	members := mat.NewDense(n, 4, nil) // a row's share of its group
	for i := range groups {
		groups[i] = min(3, groups[i]/100)
		members.Set(i, groups[i], 1/[]float64{100, 100, 100, 300}[groups[i]])
	}
	for _, m := range append(builtIn, lopsided) {
		var want mat.Dense
		want.Product(members.T(), plainScores(t, m, x, x), members)
		for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
			got, err := similarity.GroupMeans(highdim.WithWorkers(t.Context(), 1), m, form, groups)
			require.NoError(t, err)
			require.True(t, mat.EqualApprox(&want, got, 1e-12), "%T on %T", m, form)
			again, err := similarity.GroupMeans(highdim.WithWorkers(t.Context(), 3), m, form, groups)
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
	}
}

func TestBadGroupsAreRefused(t *testing.T) {
	for want, groups := range map[string][]int{
		"1 groups for 2 rows": {0},
		"row 1 has group -1":  {0, -1},
		"group 0 is empty":    {1, 2},
		"group 1 is empty":    {0, math.MaxInt},
	} {
		_, err := similarity.GroupMeans(t.Context(), similarity.L2{}, mat.NewDense(2, 1, nil), groups)
		require.ErrorIs(t, err, highdim.ErrInput)
		require.ErrorContains(t, err, want)
	}
}

// BenchmarkFewRows scores many rows against a few, where laying those out may not pay.
func BenchmarkFewRows(b *testing.B) {
	x := testkit.Gaussian(testkit.Rand(1), 200_000, 64)
	for _, rows := range []int{1, 3, 4, 8} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			for b.Loop() {
				_, err := similarity.Pairwise(b.Context(), similarity.Cosine{}, x, x.Slice(0, rows, 0, 64))
				require.NoError(b, err)
			}
		})
	}
}
