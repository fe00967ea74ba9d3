package main

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
)

// These tests compare the program's results on the real data with SciPy's.

func readTable(t *testing.T, path string, opts ...dataset.Option) (table *dataset.Table) {
	t.Helper()
	require.NoError(t, readFile(path, func(r io.Reader) (err error) {
		table, err = dataset.ReadTable(t.Context(), r, opts...)
		return err
	}))
	return table
}

func expected(t *testing.T, file string) []float64 {
	t.Helper()
	table := readTable(t, testkit.DataPath(t, "expected", file))
	return mat.DenseCopyOf(table.X).RawMatrix().Data
}

func realNewsgroups(t *testing.T, folder string) *study {
	t.Helper()
	dir := testkit.DataPath(t, folder)
	return newTestStudy(t, config{sizes: handoutSizes, newsgroups: dir, parts: []string{"lsh"}})
}

func TestRealGroupMeansAndAccuracies(t *testing.T) {
	for _, folder := range []string{"newsgroups", "newsgroups-windows"} {
		s := realNewsgroups(t, folder)
		assert.Equal(t, []int{1000, 61_067, 20},
			[]int{s.News.Articles(), s.News.Words(), len(s.News.Names)})
		r, err := s.compareMetrics(t.Context())
		require.NoError(t, err)
		accuracies := map[string]float64{}
		for _, m := range r.Metrics {
			accuracies[m.Name] = m.Accuracy
			want := expected(t, strings.TrimSuffix(m.File, ".png")+".csv")
			assert.InEpsilonSlice(t, want, m.means.RawMatrix().Data, 1e-12, m.Name)
		}
		assert.Equal(t, map[string]float64{"cosine": 0.456, "Jaccard": 0.569, "L2": 0.345}, accuracies)
		assert.Equal(t, "Jaccard", r.Best.Name)
		first := r.Best.Pairs[0]
		assert.Equal(t, groupPair{"alt.atheism", "soc.religion.christian", first.Mean, "religion"}, first)
		assert.Equal(t, 3, r.Best.Related)
		assert.InDelta(t, (10+6+6+3+3)/190.0, r.RelatedShare, 1e-15) // the pairs within each subject
		assert.Equal(t, 20, r.Best.OwnFirst)
		assert.Equal(t, 14, r.Best.OwnFirstStrict)
	}
}

func TestRealConfusionAndProjections(t *testing.T) {
	r, err := realNewsgroups(t, "newsgroups").reduceDimension(t.Context())
	require.NoError(t, err)
	assert.Equal(t, expected(t, "confusion-cosine.csv"), r.Baseline.confusion.RawMatrix().Data)

	// The reference is a mean of 30 seeds, which differ with a standard deviation of
	// about 0.01. Its gap from a mean of 10 then has a standard error of 0.004.
	want := map[int]float64{
		10: 0.132, 25: 0.238, 50: 0.312, 100: 0.364, 200: 0.401, 500: 0.431, 1000: 0.441,
	}
	require.Len(t, r.Reduced, len(want))
	for _, d := range r.Reduced {
		assert.InDelta(t, want[d.Dim], d.Accuracies.Mean(), 0.012, "d = %d", d.Dim)
		assert.InDelta(t, 0.01, d.Accuracies.StdDev(), 0.007, "d = %d", d.Dim)
	}
	// With a dimension for each article the SVD keeps every cosine. Rounding may break a tie.
	assert.InDelta(t, r.Baseline.Accuracy, r.Reduced[len(want)-1].SVD, 0.002)
}

func TestRealArticlesAreTooFarApartForTheHandoutsHashing(t *testing.T) {
	r, err := realNewsgroups(t, "newsgroups").sweepBits(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{104, 159, 316}, []int{r.Last.Bits, r.Config.Tables, r.Cap})
	assert.InDelta(t, 0.85, r.MedianAngle, 0.005)
	assert.Less(t, r.Last.Accuracy, 0.02)
	assert.Greater(t, r.Best.Accuracy, 0.4)
	assert.InDelta(t, r.Cap, r.Runs[0].Candidates, 0.01)
}

func realSongs(t *testing.T) *dataset.Table {
	t.Helper()
	path := testkit.DataPath(t, "songs", "year-prediction-8162.csv")
	return readTable(t, path, dataset.WithTarget("1"))
}

func TestRealLeverageAndBeta(t *testing.T) {
	all := takeRows(realSongs(t), 0, 8162)
	exact, err := leverage.Exact{QR: true}.Scores(t.Context(), all.xy)
	require.NoError(t, err)
	assert.InEpsilonSlice(t, expected(t, "leverage-songs.csv"), exact, 1e-10)

	s := study{config: config{sizes: handoutSizes}}
	g, err := s.measureBeta(t.Context(), all.xy, exact)
	require.NoError(t, err)
	assert.InDelta(t, 0, math.Log2(g.ByC2[0]/380), 1, "within a factor of 2 at c2 = 5")
	assert.InEpsilonSlice(t, []float64{45, 13, 6}, g.ByC2[1:], 0.15)
	for i, row := range g.Means {
		assert.InEpsilonSlice(t, []float64{45, 13, 6}, row[1:], 0.3, "c1 = %d hardly matters", g.C1[i])
	}
}

func TestRealSampledErrors(t *testing.T) {
	table := realSongs(t)
	s := study{
		config: config{sizes: sizes{trials: 30}},
		Songs:  &songs{Train: takeRows(table, 0, 6162), Test: takeRows(table, 6162, 2000)},
	}
	r, err := s.sampleRows(t.Context())
	require.NoError(t, err)
	square, middle, large := r.Exact.Sizes[0], r.Exact.Sizes[1], r.Exact.Sizes[2]
	assert.Equal(t, []int{90, 405, 900}, []int{square.Rows, middle.Rows, large.Rows})
	assert.InDelta(t, 12.5, square.Error.Median(), 7.5, "within a factor of 2 of 10")
	assert.Greater(t, square.Deficient, s.trials/2)
	assert.InDelta(t, 1.13, middle.Error.Median(), 0.025)
	assert.InDelta(t, 1.06, large.Error.Median(), 0.015)
	assert.InDelta(t, large.Error.Median(), r.Approximate.Sizes[2].Error.Median(), 0.025)
	assert.InEpsilonSlice(t, large.Error, r.Gram.Sizes[2].Error, 1e-6, "the same rows are drawn")

	// Without an intercept the fit is far worse than the mean year, and with one better.
	assert.Greater(t, r.TestRMS, 10*r.MeanRMS)
	assert.Less(t, r.InterceptRMS, r.MeanRMS)
}
