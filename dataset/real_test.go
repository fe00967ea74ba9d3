package dataset_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

func openReal(t *testing.T, elem ...string) io.Reader {
	t.Helper()
	f, err := dataset.Open(testkit.DataPath(t, elem...))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

func TestNewsgroupsReadAlikeInEveryForm(t *testing.T) {
	want, err := dataset.ReadNPZ(t.Context(), openReal(t, "newsgroups", "data50-scipy.npz"))
	require.NoError(t, err)
	for _, dir := range []string{"newsgroups", "newsgroups-windows"} {
		x, err := dataset.ReadTriplets(openReal(t, dir, "data50.csv"))
		require.NoError(t, err)
		assert.Equal(t, want.RawMatrix(), x.RawMatrix())

		groups, names, err := dataset.ReadGroups(t.Context(),
			openReal(t, dir, "label.csv"), openReal(t, dir, "groups.csv"))
		require.NoError(t, err)
		require.Len(t, groups, 1000)
		require.Len(t, names, 20)
		assert.Equal(t, "alt.atheism", names[groups[0]])
		assert.Equal(t, "talk.religion.misc", names[groups[999]])
	}
}

func TestRealTablesHaveTheirPublishedShapes(t *testing.T) {
	for name, want := range map[string][2]int{
		"songs/year-prediction-8162.csv": {8162, 91}, "regression/CASP.csv": {45730, 10},
		"regression/keggdirected.csv.gz": {48827, 21}, "regression/keggundirected.csv.gz": {63608, 28},
		"expected/leverage-songs.csv": {8162, 1}, "expected/confusion-cosine.csv": {20, 20},
	} {
		table, err := dataset.ReadTable(t.Context(), openReal(t, name))
		require.NoError(t, err, name)
		rows, cols := table.X.Dims()
		assert.Equal(t, want, [2]int{rows, cols}, name)
	}
}

func TestNISTFilesReadWithOrWithoutTheirPreamble(t *testing.T) {
	for name, rows := range map[string]int{
		"Filip": 82, "Longley": 16, "NoInt1": 11, "NoInt2": 3, "Norris": 36, "Pontius": 40,
		"Wampler1": 21, "Wampler2": 21, "Wampler3": 21, "Wampler4": 21, "Wampler5": 21,
	} {
		told, err := dataset.ReadTable(t.Context(), openReal(t, "nist", name+".dat"),
			dataset.WithSkipLines(60))
		require.NoError(t, err, name)
		assert.Len(t, told.Lines, rows, name)
		assert.Equal(t, 61, told.Lines[0], name)
		found, err := dataset.ReadTable(t.Context(), openReal(t, "nist", name+".dat"))
		if assert.NoError(t, err, name) {
			assert.True(t, mat.Equal(told.X, found.X), name)
		}
	}
}

func TestHousingNeedsItsTextAndBlanksDeclared(t *testing.T) {
	read := func(opts ...dataset.Option) (*dataset.Table, error) {
		return dataset.ReadTable(t.Context(), openReal(t, "regression", "housing.csv"), opts...)
	}
	_, err := read()
	assert.ErrorContains(t, err, `line 2, column 10 ("ocean_proximity"): "NEAR BAY" is not a number`)
	_, err = read(dataset.WithCategorical("ocean_proximity"))
	assert.ErrorContains(t, err, `line 184, column 5 ("total_bedrooms"): the cell is blank`)

	table, err := read(dataset.WithCategorical("ocean_proximity"), dataset.WithDropBlanks(),
		dataset.WithTarget("median_house_value"))
	require.NoError(t, err)
	assert.Equal(t, 207, table.Dropped)
	assert.Len(t, table.Y, 20640-207)
	assert.Equal(t, []string{"<1H OCEAN", "INLAND", "ISLAND", "NEAR BAY", "NEAR OCEAN"},
		table.Levels["ocean_proximity"])
	assert.Equal(t, []float64{-122.23, 37.88, 41, 880, 129, 322, 126, 8.3252, 0, 0, 1, 0},
		mat.Row(nil, 0, table.X))
}
