package leverage_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
)

// scoresByFullSVD returns the squared lengths of the rows of U's first k columns.
func scoresByFullSVD(t *testing.T, x mat.Matrix, k int) []float64 {
	t.Helper()
	var svd mat.SVD
	require.True(t, svd.Factorize(x, mat.SVDThinU))
	var u mat.Dense
	svd.UTo(&u)
	scores := make([]float64, u.RawMatrix().Rows)
	for i := range scores {
		leading := u.RawRowView(i)[:k]
		scores[i] = floats.Dot(leading, leading)
	}
	return scores
}

func TestLowRankScoresAreThoseOfTheFullSVD(t *testing.T) {
	const k = 6
	text := testkit.Documents(testkit.Rand(1), 90, 700, 50)
	for _, x := range []mat.Matrix{text, text.T(), mat.DenseCopyOf(text)} {
		got, err := leverage.LowRank{Rank: k}.Scores(t.Context(), x)
		require.NoError(t, err)
		require.InDeltaSlice(t, scoresByFullSVD(t, x, k), got, 1e-10)

		centred := mat.DenseCopyOf(x)
		for j := range centred.RawMatrix().Cols {
			column := mat.Col(nil, j, centred)
			floats.AddConst(-stat.Mean(column, nil), column)
			centred.SetCol(j, column)
		}
		got, err = leverage.LowRank{Rank: k, Centre: true}.Scores(t.Context(), x)
		require.NoError(t, err)
		require.InDeltaSlice(t, scoresByFullSVD(t, centred, k), got, 1e-10)
	}
}

// Each row has a column to itself, so U is the identity: the k longest rows score 1.
func TestLowRankScoresOfALargeMatrixWithASlowDecay(t *testing.T) {
	const n, k = 3000, 20
	lengths, want := make([]float64, n), make([]float64, n)
	for i := range lengths {
		lengths[i] = math.Pow(float64(i+1), -0.3)
	}
	floats.AddConst(1, want[:k])
	got, err := leverage.LowRank{Rank: k}.Scores(t.Context(), mat.NewDiagDense(n, lengths))
	require.NoError(t, err)
	require.InDeltaSlice(t, want, got, 0.01)
	require.InDelta(t, k, floats.Sum(got), 1e-10)
}

func TestLowRankScoresPastTheRankAreTheExactOnes(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 1, 2, 2, 3, 3})
	got, err := leverage.LowRank{Rank: 50}.Scores(t.Context(), x)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{1.0 / 14, 4.0 / 14, 9.0 / 14}, got, 1e-14)

	_, err = leverage.LowRank{}.Scores(t.Context(), x)
	require.ErrorIs(t, err, highdim.ErrInput)
}
