package leverage_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
)

// squaredRows returns the leverage scores of a matrix with orthonormal columns.
func squaredRows(q mat.Matrix) []float64 {
	rows, _ := q.Dims()
	scores := make([]float64, rows)
	for i := range scores {
		row := mat.Row(nil, i, q)
		scores[i] = floats.Dot(row, row)
	}
	return scores
}

func requireScores(t *testing.T, scores []float64, rank int, where ...any) {
	t.Helper()
	require.True(t, slices.Min(scores) >= 0 && slices.Max(scores) <= 1, where)
	require.InDelta(t, rank, floats.SumCompensated(scores), 1e-10, where)
}

func TestExactOnEveryFormAndRank(t *testing.T) {
	for _, s := range []struct{ rows, cols, rank int }{
		{3, 2, 1}, {40, 6, 6}, {1200, 50, 50}, {1200, 50, 47}, {1200, 50, 9},
		{20, 30, 12}, {30, 1500, 30}, {30, 1500, 17},
	} {
		rng := testkit.Rand(1)
		left, right := testkit.Gaussian(rng, s.rows, s.rank), testkit.Gaussian(rng, s.rank, s.cols)
		var x mat.Dense
		x.Mul(left, right)
		x.Apply(func(_, j int, v float64) float64 { return v * math.Pow10(j*5%21-10) }, &x)
		want := squaredRows(testkit.Orthonormal(left))
		for _, form := range testkit.Forms(&x) {
			if form.Name == "untidy csr" { // its cancelling entries would swamp the small columns
				continue
			}
			scores := estimate(t, leverage.Exact{}, form.X)
			requireScores(t, scores, s.rank, s, form.Name)
			require.InEpsilonSlice(t, want, scores, 1e-10, s, form.Name)
		}
	}
}

func TestExactLosesNoMoreThanQR(t *testing.T) {
	rng := testkit.Rand(2)
	basis := testkit.Orthonormal(testkit.Gaussian(rng, 9000, 40))
	want := squaredRows(basis)
	for _, cond := range []float64{1, 100, 500, 1e3, 1e5, 1e8, 1e12} {
		x := testkit.Conditioned(rng, basis, cond)
		scores := estimate(t, leverage.Exact{}, x)
		requireScores(t, scores, 40, cond)
		require.InEpsilonSlice(t, want, scores, max(1e-11, 2e-16*cond), cond)
		t.Logf("cond %g: %.1f digits, QR %.1f", cond, testkit.Digits(want, scores),
			testkit.Digits(want, squaredRows(testkit.Orthonormal(x))))

		again, err := leverage.Exact{}.Scores(highdim.WithWorkers(t.Context(), 7), x)
		require.NoError(t, err)
		require.Equal(t, scores, again)
	}
}

// The fitted value of a row is its level's mean, in which its share is one over the count.
func TestExactOnDummyColumns(t *testing.T) {
	const levels, rows = 120, 6000
	rng := testkit.Rand(3)
	x := mat.NewDense(rows, levels+1, nil)
	counts := make([]float64, levels)
	level := make([]int, rows)
	for i := range level {
		// The first rows use every level once, and the others favour the higher levels.
		level[i] = max(i%levels, rng.IntN(levels)*min(1, i/levels))
		counts[level[i]]++
		x.Set(i, level[i], 1)
		x.Set(i, levels, 1)
	}
	scores := estimate(t, leverage.Exact{}, testkit.CSR(x))
	requireScores(t, scores, levels)
	for i, h := range scores {
		require.InEpsilon(t, 1/counts[level[i]], h, 1e-11)
	}
}

func TestRidgeScores(t *testing.T) {
	for _, s := range [][2]int{{30, 4}, {5, 20}, {4, 130}} {
		x := testkit.Gaussian(testkit.Rand(4), s[0], s[1])
		var gram, shifted, hat mat.Dense // X·Xᵀ·(X·Xᵀ + λ)⁻¹
		gram.Mul(x, x.T())
		shifted.Add(&gram, mat.NewDiagDense(s[0], slices.Repeat([]float64{3}, s[0])))
		require.NoError(t, hat.Solve(&shifted, &gram))
		for _, form := range testkit.Forms(x) {
			for i, h := range estimate(t, leverage.Exact{Ridge: 3}, form.X) {
				require.InDelta(t, hat.At(i, i), h, 1e-13)
			}
		}
	}
}

func TestExactAtTheEdges(t *testing.T) {
	require.Empty(t, estimate(t, leverage.Exact{}, &mat.Dense{}))
	require.Equal(t, []float64{0, 0}, estimate(t, leverage.Exact{}, mat.NewDense(2, 1, nil)))
	oneEntry := sparse.NewCSR(2, 1<<30, []int{0, 0, 1}, []int{1 << 29}, []float64{7})
	require.Equal(t, []float64{0, 1}, estimate(t, leverage.Exact{}, oneEntry))
	for _, unit := range []float64{1, 1e-200, 1e200} {
		x := mat.NewDense(3, 2, []float64{unit, 1, 2 * unit, 2, 3 * unit, 3})
		want := []float64{1. / 14, 4. / 14, 9. / 14}
		require.InDeltaSlice(t, want, estimate(t, leverage.Exact{}, x), 1e-15)
	}
	nearly := mat.NewDense(3, 2, []float64{1, 1, 1, 1, 1, 1 + 1e-7})
	requireScores(t, estimate(t, leverage.Exact{}, nearly), 2)
	requireScores(t, estimate(t, leverage.Exact{Tolerance: 1e-6}, nearly), 1)

	_, err := leverage.Exact{Ridge: -1}.Scores(t.Context(), nearly)
	require.ErrorIs(t, err, highdim.ErrInput)
	nearly.Set(2, 1, math.Inf(1))
	_, err = leverage.Exact{}.Scores(t.Context(), nearly)
	require.ErrorContains(t, err, "row 2, column 1")
}

func readTable(t *testing.T, path string) *dataset.Table {
	t.Helper()
	f, err := dataset.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, f.Close()) }()
	table, err := dataset.ReadTable(t.Context(), f)
	require.NoError(t, err)
	return table
}

func TestExactOnTheSongs(t *testing.T) {
	files, err := filepath.Glob(testkit.DataPath(t, "songs", "*"))
	require.NoError(t, err)
	want := mat.Col(nil, 0, readTable(t, testkit.DataPath(t, "expected", "leverage-songs.csv")).X)
	scores := estimate(t, leverage.Exact{}, readTable(t, files[0]).X)
	require.InEpsilonSlice(t, want, scores, 1e-11)
	t.Logf("%.1f digits", testkit.Digits(want, scores))
}

func TestExactOnKEGG(t *testing.T) {
	for name, rank := range map[string]int{"keggdirected.csv.gz": 20, "keggundirected.csv.gz": 26} {
		x := readTable(t, testkit.DataPath(t, "regression", name)).X.(*mat.Dense)
		rows, _ := x.Dims()
		var svd mat.SVD
		var u mat.Dense
		require.True(t, svd.Factorize(x, mat.SVDThinU))
		svd.UTo(&u)
		for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
			scores := estimate(t, leverage.Exact{}, form)
			requireScores(t, scores, rank, name)
			require.InDeltaSlice(t, squaredRows(u.Slice(0, rows, 0, rank)), scores, 1e-8, name)
		}
	}
}
