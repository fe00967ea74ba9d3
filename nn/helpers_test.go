package nn_test

import (
	"cmp"
	"context"
	"flag"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

var extraSeed = flag.Uint64("seed", 0, "added to the seeds of the generated data")

var builtIn = []similarity.Metric{
	similarity.Cosine{},
	similarity.Jaccard{},
	similarity.L2{},
	similarity.Dot{},
}

// manhattan is a user's metric.
type manhattan struct{}

func (manhattan) Similarity(x, y mat.Vector) (float64, error) {
	sum := 0.0
	for j := range x.Len() {
		sum -= math.Abs(x.AtVec(j) - y.AtVec(j))
	}
	return sum, nil
}

// model is the oracle: rows by ID, searched by a plain scan.
type model struct {
	metric similarity.Metric
	rows   map[int]mat.Vector
}

func modelOf(m similarity.Metric, x mat.RowViewer) model {
	n, _ := x.(mat.Matrix).Dims()
	rows := map[int]mat.Vector{}
	for i := range n {
		rows[i] = x.RowView(i)
	}
	return model{m, rows}
}

func (m model) ids() []int { return slices.Sorted(maps.Keys(m.rows)) }

// ranking returns every row but the one with ID self, best first.
func (m model) ranking(t require.TestingT, q mat.Vector, self int) []nn.Neighbor {
	all := make([]nn.Neighbor, 0, len(m.rows))
	for id, row := range m.rows {
		s, err := m.metric.Similarity(q, row)
		if err != nil {
			require.NoError(t, err)
		}
		if id != self {
			all = append(all, nn.Neighbor{ID: id, Similarity: s})
		}
	}
	slices.SortFunc(
		all,
		func(a, b nn.Neighbor) int { return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), a.ID-b.ID) },
	)
	return all
}

// cut applies k and the options to a ranking.
func cut(ranking []nn.Neighbor, k int, opts ...nn.Option) []nn.Neighbor {
	o, kept := nn.ReadOptions(opts...), []nn.Neighbor{}
	for _, n := range ranking {
		if len(kept) < k && n.Similarity >= o.Floor && (o.Filter == nil || o.Filter(n.ID)) {
			kept = append(kept, n)
		}
	}
	return kept
}

func (m model) pairs(t require.TestingT, threshold float64) []nn.Pair {
	var pairs []nn.Pair
	for _, a := range m.ids() {
		hits := cut(
			m.ranking(t, m.rows[a], a),
			nn.All,
			nn.WithFloor(threshold),
			nn.WithFilter(func(b int) bool { return b > a }),
		)
		slices.SortFunc(hits, func(x, y nn.Neighbor) int { return x.ID - y.ID })
		for _, h := range hits {
			pairs = append(pairs, nn.Pair{A: a, B: h.ID, Similarity: h.Similarity})
		}
	}
	return pairs
}

func drain(t require.TestingT, join iter.Seq2[nn.Pair, error]) []nn.Pair {
	var pairs []nn.Pair
	for p, err := range join {
		if err != nil {
			require.NoError(t, err)
		}
		pairs = append(pairs, p)
	}
	return pairs
}

func newIndex(t require.TestingT, m similarity.Metric, x mat.Matrix) *nn.Index {
	ix, err := nn.NewIndex(context.Background(), m, x)
	require.NoError(t, err)
	return ix
}

func search(t *testing.T, ix *nn.Index, q mat.Vector, k int, opts ...nn.Option) []nn.Neighbor {
	t.Helper()
	hits, err := ix.Search(t.Context(), q, k, opts...)
	require.NoError(t, err)
	return hits
}

func idsOf(hits []nn.Neighbor) []int {
	ids := make([]int, len(hits))
	for i, h := range hits {
		ids[i] = h.ID
	}
	return ids
}

func vec(values ...float64) *mat.VecDense { return mat.NewVecDense(len(values), values) }

// generate returns hostile data that m accepts.
func generate(
	rng *rand.Rand,
	kind string,
	m similarity.Metric,
	rows, cols int,
	fill float64,
) *mat.Dense {
	return testkit.Hostile(rng, kind, m != similarity.Jaccard{} && rng.IntN(2) == 0, rows, cols, fill)
}
