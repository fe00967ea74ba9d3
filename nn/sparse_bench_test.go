package nn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// weighted returns texts in which rare words weigh more, as in TF-IDF.
func weighted(seed uint64, rows, vocabulary, words int) *sparse.CSR {
	x := testkit.Documents(testkit.Rand(seed), rows, vocabulary, words)
	raw := x.RawMatrix()
	for k, j := range raw.Ind {
		raw.Data[k] *= math.Log(float64(j + 2))
	}
	return x
}

// BenchmarkSparseSubset searches long and short texts under filters and lists of IDs that allow
// one row in so many, beside neither.
func BenchmarkSparseSubset(b *testing.B) {
	for _, c := range []struct{ rows, words int }{{20_000, 200}, {120_000, 11}} {
		ix := newIndex(b, similarity.Cosine{}, weighted(1, c.rows, 60_000, c.words))
		queries := weighted(2, 100, 60_000, c.words)
		timeSearches(b, fmt.Sprintf("%d words, all", c.words), ix, queries)
		for _, share := range []int{2, 30, 150, 300, 1000, 10_000} {
			name := fmt.Sprintf("%d words, 1 in %d", c.words, share)
			filter := nn.WithFilter(func(id int) bool { return id%share == 0 })
			timeSearches(b, name+" by filter", ix, queries, filter)
			ids := testkit.Rand(3).Perm(c.rows)[:c.rows/share]
			timeSearches(b, name+" by list", ix, queries, nn.WithIDs(ids))
		}
	}
}

// BenchmarkSparseTies finds the graph of rows that one column outweighs, so that 16-bit sums
// cannot tell them apart.
func BenchmarkSparseTies(b *testing.B) {
	x := weighted(1, 8000, 60_000, 50)
	raw := x.RawMatrix()
	for k, j := range raw.Ind {
		if j == 0 {
			raw.Data[k] = 1e5
		}
	}
	ix := newIndex(b, similarity.Cosine{}, x)
	for b.Loop() {
		_, err := ix.Graph(b.Context(), 10)
		require.NoError(b, err)
	}
}
