package nn_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func TestUnlikeQueriesAndFiltersKeepTheRecall(t *testing.T) {
	e := newEmbedder(3, 16)
	x, queries := e.draw(20_000), e.draw(500)
	ix := partitioned(t, similarity.Cosine{}, x)
	var mixtures mat.Dense
	mixtures.Add(queries, e.draw(500))
	otherTopics := e
	otherTopics.topics = testkit.Gaussian(e.rng, 20, 16)
	for name, q := range map[string]mat.Matrix{
		"noise":        testkit.Gaussian(e.rng, 500, embeddingCols),
		"mixtures":     &mixtures,
		"other topics": otherTopics.draw(500),
	} {
		for _, stated := range []float64{0.8, 0.95} {
			recall, _ := measured(t, ix, q, 10, stated)
			require.GreaterOrEqual(t, recall, stated-0.05, name)
		}
	}
	for name, opt := range map[string]nn.Option{
		"half":     nn.WithFilter(func(id int) bool { return id%2 == 0 }),
		"few":      nn.WithFilter(func(id int) bool { return id%50 == 0 }),
		"one side": nn.WithFilter(func(id int) bool { return x.At(id, 0) > 6 }),
		"three":    nn.WithFilter(func(id int) bool { return id < 3 }),
		"list":     nn.WithIDs(e.rng.Perm(20_000)[:2000]),
		"floor":    nn.WithFloor(0.87),
	} {
		for _, stated := range []float64{0.8, 0.95} {
			recall, _ := measured(t, ix, queries, 10, stated, opt)
			require.GreaterOrEqual(t, recall, stated-0.005, name)
		}
	}
}

// Each part of such a query is far nearer to it than any other row, and they lie in two cells.
func TestAMixtureOfStoredRowsFindsTheNearer(t *testing.T) {
	x := newEmbedder(3, 40).draw(10_000)
	queries := mat.NewDense(1000, embeddingCols, nil)
	queries.Apply(func(i, j int, _ float64) float64 {
		return 0.52*x.At(i, j) + 0.48*x.At(i+1000, j)
	}, queries)
	recall, _ := measured(t, partitioned(t, similarity.L2{}, x), queries, 1, 0.9)
	require.GreaterOrEqual(t, recall, 0.85)
}

func TestSampleQueriesSetTheRecallOfTheirKind(t *testing.T) {
	e := newEmbedder(4, 12)
	asked := func(n int) *mat.Dense {
		q := e.draw(n)
		q.Apply(func(_, _ int, v float64) float64 { return v + 4*e.rng.NormFloat64() }, q)
		return q
	}
	ix := partitioned(t, similarity.Cosine{}, e.draw(12_000), nn.WithSampleQueries(asked(2000)))
	requireRecall(t, ix, asked(2000), 10, 0.9)

	// Queries that lie nearer to the rows than the samples do are not forgotten.
	recall, _ := measured(t, ix, e.draw(1000), 10, 0.9)
	require.GreaterOrEqual(t, recall, 0.85)

	want, err := ix.Graph(t.Context(), 10)
	require.NoError(t, err)
	got, err := ix.Graph(t.Context(), 10, nn.WithRecall(0.9))
	require.NoError(t, err)
	require.InDelta(t, 0.9075, shareFound(t, want, got), 0.0125)
}

// phrases returns unit rows like embeddings of short texts: sums of a few words' vectors, of which
// the first counts the most.
func phrases(rng *rand.Rand, n int) *mat.Dense {
	const vocabulary, length = 300, 4
	words := testkit.Gaussian(rng, vocabulary, embeddingCols)
	x := mat.NewDense(n, embeddingCols, nil)
	for i := range n {
		row := x.RawRowView(i)
		for position := range length {
			weight := rng.ExpFloat64() / float64(1+position)
			floats.AddScaled(row, weight, words.RawRowView(rng.IntN(vocabulary)))
		}
		floats.Scale(1/floats.Norm(row, 2), row)
	}
	return x
}

// Most such rows have their neighbours in their own cell, so that a short search suits them. A
// mixture looks like one of them, but has half its neighbours in a distant cell.
func TestMixturesOfPhrasesKeepTheRecall(t *testing.T) {
	const rows, asked = 16_000, 1000
	x := phrases(testkit.Rand(1), rows)
	var means mat.Dense
	means.Add(x.Slice(0, asked, 0, embeddingCols), x.Slice(asked, 2*asked, 0, embeddingCols))
	means.Scale(0.5, &means)
	for _, m := range []similarity.Metric{similarity.Cosine{}, similarity.Dot{}} {
		ix := partitioned(t, m, x)
		for _, k := range []int{1, 2, 5, 10} {
			for _, stated := range []float64{0.8, 0.9, 0.99} {
				recall, _ := measured(t, ix, &means, k, stated)
				require.GreaterOrEqual(t, recall, stated-0.05, "%T, k = %d", m, k)
			}
		}
	}
}

// A query from a topic that the filter refuses has its neighbours in cells far down its ranking.
func TestAFilterByTopicKeepsTheRecall(t *testing.T) {
	const rows = 16_000
	e := newEmbedder(12, 24)
	x, queries := e.draw(rows), e.draw(1000)
	ix := partitioned(t, similarity.Cosine{}, x)
	var centres, products mat.Dense
	centres.Mul(e.topics, e.basis)
	products.Mul(x, centres.T())
	allowed := make([]bool, rows)
	for id := range allowed {
		allowed[id] = floats.MaxIdx(products.RawRowView(id))%2 == 0
	}
	byTopic := nn.WithFilter(func(id int) bool { return allowed[id] })
	for _, k := range []int{3, 10} {
		for _, stated := range []float64{0.8, 0.95} {
			recall, byCells := measured(t, ix, queries, k, stated, byTopic)
			require.Positive(t, byCells)
			require.GreaterOrEqual(t, recall, stated-0.005, "k = %d", k)
		}
	}
}

// Each such sample finds itself at no effort, which says nothing about other queries.
func TestSamplesThatAreStoredRowsKeepTheRecallOfOthers(t *testing.T) {
	e := newEmbedder(13, 12)
	x := e.draw(10_000)
	stored := nn.WithSampleQueries(x.Slice(0, 1000, 0, embeddingCols))
	recall, _ := measured(t, partitioned(t, similarity.L2{}, x, stored), e.draw(2000), 1, 0.95)
	require.GreaterOrEqual(t, recall, 0.93)
}

// clusters returns a function that draws rows from a hundred round clusters.
func clusters(rng *rand.Rand, deviation float64) func(n int) *mat.Dense {
	const count = 100
	centres := testkit.Gaussian(rng, count, embeddingCols)
	return func(n int) *mat.Dense {
		x := testkit.Gaussian(rng, n, embeddingCols)
		x.Scale(deviation, x)
		for i := range n {
			floats.Add(x.RawRowView(i), centres.RawRowView(rng.IntN(count)))
		}
		return x
	}
}

// Rows of a new kind lie far from every centre, and spread over many cells.
func TestTheRecallHoldsWhileAnotherKindOfRowsComes(t *testing.T) {
	const step = 1500
	rng := testkit.Rand(14)
	old, other := clusters(rng, 0.6), clusters(rng, 0.6)
	ix, queries := partitioned(t, similarity.L2{}, old(16_000)), other(300)
	for added := step; added <= 5*step; added += step {
		_, err := ix.Add(t.Context(), other(step))
		require.NoError(t, err)
		recall, _ := measured(t, ix, queries, 10, 0.9)
		require.GreaterOrEqual(t, recall, 0.85, "after %d rows", added)
	}
}

func TestTheRecallHoldsUntilARetrainingIsDue(t *testing.T) {
	e := newEmbedder(15, 10)
	ix := partitioned(t, similarity.Cosine{}, e.draw(15_000))
	_, err := ix.Add(t.Context(), e.draw(4900))
	require.NoError(t, err)
	requireRecall(t, ix, e.draw(5000), 10, 0.9)
}

// One column spreads the rows along a line, so that neighbours are far nearer than a centre is.
func TestNearNeighboursAreNotTakenForCopies(t *testing.T) {
	round := clusters(testkit.Rand(16), 0.5)
	draw := func(n int) *mat.Dense {
		x := round(n)
		for i := range n {
			x.Set(i, 0, 300*x.At(i, 0))
		}
		return x
	}
	recall, _ := measured(t, partitioned(t, similarity.Cosine{}, draw(30_000)), draw(3000), 10, 0.8)
	require.GreaterOrEqual(t, recall, 0.795)
}
