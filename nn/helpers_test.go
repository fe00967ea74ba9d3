package nn_test

import (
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

// metricsFor returns the metrics to try on case i of a sweep over data: all the built-in ones.
// Under the race detector they take turns. That build is many times slower, and looks for races,
// which follow the structures and the workers and not each pairing of a metric with data.
func metricsFor(i int) []similarity.Metric {
	if raceDetector {
		return builtIn[i%len(builtIn):][:1]
	}
	return builtIn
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

// score is the metric's similarity. It spares require's cost on the millions of calls that succeed.
func (m model) score(t require.TestingT, x, y mat.Vector) float64 {
	s, err := m.metric.Similarity(x, y)
	if err != nil {
		require.NoError(t, err)
	}
	return s
}

// ranking returns every row but the one with ID self, best first.
func (m model) ranking(t require.TestingT, q mat.Vector, self int) []nn.Neighbor {
	all := make([]nn.Neighbor, 0, len(m.rows))
	for id, row := range m.rows {
		if id != self {
			all = append(all, nn.Neighbor{ID: id, Similarity: m.score(t, q, row)})
		}
	}
	slices.SortFunc(all, func(a, b nn.Neighbor) int {
		switch {
		case a.Similarity > b.Similarity:
			return -1
		case a.Similarity < b.Similarity:
			return 1
		}
		return a.ID - b.ID
	})
	return all
}

// rankings returns the ranking of all the rows for each query.
func (m model) rankings(t require.TestingT, queries mat.RowViewer) [][]nn.Neighbor {
	n, _ := queries.(mat.Matrix).Dims()
	out := make([][]nn.Neighbor, n)
	for i := range out {
		out[i] = m.ranking(t, queries.RowView(i), -1)
	}
	return out
}

// cut applies k, the floor and the filter to a ranking.
func cut(ranking []nn.Neighbor, k int, opts ...nn.Option) []nn.Neighbor {
	o := nn.ReadOptions(opts...)
	kept := []nn.Neighbor{}
	for _, n := range ranking {
		if len(kept) == k || n.Similarity < o.Floor {
			break
		}
		if o.Filter == nil || o.Filter(n.ID) {
			kept = append(kept, n)
		}
	}
	return kept
}

// pairs returns what Index.Join should.
func (m model) pairs(t require.TestingT, threshold float64) []nn.Pair {
	var pairs []nn.Pair
	ids := m.ids()
	for i, a := range ids {
		for _, b := range ids[i+1:] {
			if s := m.score(t, m.rows[a], m.rows[b]); s >= threshold {
				pairs = append(pairs, nn.Pair{A: a, B: b, Similarity: s})
			}
		}
	}
	return pairs
}

// drain returns the pairs of a join, which must not fail.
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

// rowsOf returns a view of the rows [lo, hi).
func rowsOf(x *mat.Dense, lo, hi int) *mat.Dense {
	return x.Slice(lo, hi, 0, x.RawMatrix().Cols).(*mat.Dense)
}

// generate returns hostile data that m accepts; see testkit.Hostile.
func generate(
	rng *rand.Rand, kind string, m similarity.Metric, rows, cols int, fill float64,
) *mat.Dense {
	signed := m != similarity.Jaccard{} && rng.IntN(2) == 0
	return testkit.Hostile(rng, kind, signed, rows, cols, fill)
}
