package lsh_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// textbookAnswer follows the scheme's definition, from the public hashes.
func textbookAnswer(
	x *mat.Dense, hashes [][]string, q mat.Vector, own []string, limit int, allow func(int) bool,
) []nn.Neighbor {
	hits := []nn.Neighbor{}
	seen := map[int]bool{}
	for table := range own {
		for id := range hashes {
			if hashes[id][table] == own[table] && !seen[id] && allow(id) && len(hits) < limit {
				seen[id] = true
				score := must(similarity.Cosine{}.Similarity(q, x.RowView(id)))
				hits = append(hits, nn.Neighbor{ID: id, Similarity: score})
			}
		}
	}
	slices.SortFunc(hits, func(a, b nn.Neighbor) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), a.ID-b.ID)
	})
	return hits
}

func TestTextbookFollowsItsDefinition(t *testing.T) {
	const n, cols = 700, 3
	ctx, rng := t.Context(), testkit.Rand(1)
	x, queries := testkit.Gaussian(rng, n, cols), testkit.Gaussian(rng, 10, cols)
	x.SetRow(5, make([]float64, cols))
	for _, c := range []lsh.Config{
		{Bits: 2, Tables: 3},
		{Bits: 5, Tables: 20, MaxCandidates: 150},
		{Bits: 104, Tables: 7, MaxCandidates: -1},
	} {
		limit := cmp.Or(c.MaxCandidates, int(10*math.Sqrt(n)))
		if limit < 0 {
			limit = math.MaxInt
		}
		grown := must(lsh.NewHyperplaneIndex(ctx, x.Slice(0, 100, 0, cols), c))
		for i := 100; i < n; i += 50 {
			must(grown.Add(ctx, x.Slice(i, i+50, 0, cols)))
		}
		hashes, own := must(grown.Hashes(ctx, x)), must(grown.Hashes(ctx, queries))
		indexes := []*lsh.HyperplaneIndex{grown}
		for _, form := range testkit.Forms(x) {
			indexes = append(indexes, must(lsh.NewHyperplaneIndex(ctx, form.X, c)))
		}
		for _, h := range indexes {
			var stats []nn.Stats
			odd := func(id int) bool { return id%2 == 1 }
			batch := must(h.SearchBatch(ctx, queries, nn.All, nn.WithFilter(odd), nn.WithStats(&stats)))
			graph := must(h.Graph(ctx, nn.All))
			for i, got := range batch {
				q := queries.RowView(i)
				require.Equal(t, textbookAnswer(x, hashes, q, own[i], limit, odd), got)
				require.Equal(t, got, must(h.Search(ctx, q, nn.All, nn.WithFilter(odd))))
				require.Equal(t, nn.Stats{Candidates: len(got), Strategy: nn.HashTables}, stats[i])
				others := func(id int) bool { return id != i }
				require.Equal(t, textbookAnswer(x, hashes, x.RowView(i), hashes[i], limit, others), graph[i])
			}
		}
	}
}

func TestCollisionsFollowTheFormulaAtAnyScale(t *testing.T) {
	const bits, tables = 70, 3000
	for _, scale := range []float64{1, 1e-310, 1e307} {
		const angle = 0.04
		x := mat.NewDense(3, 2, []float64{1, 0, math.Cos(angle), math.Sin(angle), 0, 0})
		x.Scale(scale, x)
		h := must(lsh.NewHyperplaneIndex(t.Context(), x, lsh.Config{Bits: bits, Tables: tables, Seed: 1}))
		hashes := must(h.Hashes(t.Context(), x))
		same := 0.0
		for table := range tables {
			if hashes[0][table] == hashes[1][table] {
				same++
			}
			require.NotContains(t, hashes[2][table], "1", "a projection that is not positive gives 0")
		}
		want := must(lsh.CollisionProbability(angle, bits))
		require.InDelta(t, want, same/tables, 4*0.5/math.Sqrt(tables))
	}
}

func TestTheory(t *testing.T) {
	require.InDelta(t, 0.968169, must(lsh.CollisionProbability(0.1, 1)), 1e-6)
	require.Equal(t, 1.0, must(lsh.CollisionProbability(0, 500)))
	require.Equal(t, 0.0, must(lsh.CollisionProbability(math.Pi, 1)))
	require.InDelta(t, 37.0/64, must(lsh.FindProbability(math.Pi/2, 2, 3)), 1e-15)
	require.InEpsilon(t, 7*0x1p-200, must(lsh.FindProbability(math.Pi/2, 200, 7)), 1e-12)

	require.Equal(t, lsh.Config{Bits: 104, Tables: 159}, must(lsh.HandoutConfig(1000)))
	c := must(lsh.HandoutConfig(1e6))
	require.InDelta(t, 5698, must(lsh.ExpectedCandidates(1e6, 0.2, c.Bits, c.Tables)), 0.5)

	for _, factor := range []float64{1, 1.5, 2, 10} {
		for _, n := range []int{1, 1000, 1e7} {
			c := must(lsh.ConfigFor(n, 0.1, factor))
			require.Greater(t, must(lsh.FindProbability(0.1, c.Bits, c.Tables)), 0.99)
			far := must(lsh.ExpectedCandidates(n, 0.1*factor, c.Bits, c.Tables))
			require.LessOrEqual(t, far, float64(c.Tables))
			rho := must(lsh.Exponent(0.1, factor))
			require.LessOrEqual(t, rho, 1/factor)
			require.InEpsilon(t, 5*math.Pow(float64(n), rho), c.Tables, 0.25)
		}
	}
}

func TestTheoryRefusesBadInput(t *testing.T) {
	for _, err := range []error{
		errorOf(lsh.CollisionProbability(math.NaN(), 1)), errorOf(lsh.CollisionProbability(4, 1)),
		errorOf(lsh.FindProbability(1, 0, 1)), errorOf(lsh.ExpectedCandidates(-1, 1, 1, 1)),
		errorOf(lsh.HandoutConfig(0)), errorOf(lsh.Exponent(0, 2)), errorOf(lsh.ConfigFor(10, 2, 2)),
	} {
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	require.ErrorIs(t, errorOf(lsh.ConfigFor(10, 1e-300, 2)), highdim.ErrTooLarge)
}
