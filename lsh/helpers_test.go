package lsh_test

import (
	"context"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// must returns v, and panics on an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

// anyIndex is what the two kinds of index share.
type anyIndex interface {
	nn.Searcher
	Add(ctx context.Context, x mat.Matrix) ([]int, error)
	Upsert(ctx context.Context, ids []int, x mat.Matrix) error
	Remove(ctx context.Context, ids ...int) error
	Join(ctx context.Context, threshold float64, opts ...nn.Option) iter.Seq2[nn.Pair, error]
	Duplicates(ctx context.Context, threshold float64, opts ...nn.Option) ([][]int, error)
	Save(ctx context.Context, w io.Writer) error
	SaveFile(ctx context.Context, path string) error
	IDs() []int
	Close() error
	SetEagerness(factor float64)
}

// family is a kind of hashing index, on data for which it answers in a given way.
type family struct {
	name       string
	metric     similarity.Metric
	x, queries *mat.Dense
	sparse     bool
	eagerness  float64     // enough for so few rows to be hashed; see SetEagerness
	uses       nn.Strategy // the way
}

func (f *family) form(x mat.Matrix) mat.Matrix {
	if f.sparse {
		return testkit.CSR(x)
	}
	return x
}

func (f *family) build(ctx context.Context, x mat.Matrix, c lsh.Config) anyIndex {
	if f.metric == (similarity.Jaccard{}) {
		return f.eager(must(lsh.NewMinHashIndex(ctx, x, c)))
	}
	c.Memory = 1
	return f.eager(must(lsh.NewHyperplaneIndex(ctx, x, c)))
}

func (f *family) load(ctx context.Context, r io.Reader) anyIndex {
	if f.metric == (similarity.Jaccard{}) {
		return f.eager(must(lsh.LoadMinHashIndex(ctx, r)))
	}
	return f.eager(must(lsh.LoadHyperplaneIndex(ctx, r)))
}

func (f *family) open(ctx context.Context, path string, opts ...nn.OpenOption) anyIndex {
	if f.metric == (similarity.Jaccard{}) {
		return f.eager(must(lsh.OpenMinHashIndex(ctx, path, opts...)))
	}
	return f.eager(must(lsh.OpenHyperplaneIndex(ctx, path, opts...)))
}

func (f *family) eager(h anyIndex) anyIndex {
	h.SetEagerness(f.eagerness)
	return h
}

// families returns clustered rows with queries from the same clusters.
func families() []family {
	const n, queries = 1200, 30
	rng := testkit.Rand(7)
	all := []family{
		{
			name: "tables", metric: similarity.Cosine{}, x: clusters(rng, n+queries, 24, 100, 0.2),
			eagerness: 3000, uses: nn.HashTables,
		},
		{
			name: "scan", metric: similarity.Cosine{}, x: clusters(rng, n+queries, 130, 20, 0.5),
			eagerness: 200, uses: nn.SignatureScan,
		},
		{
			name: "sparse", metric: similarity.Cosine{}, x: texts(rng, n+queries, 0.05),
			sparse: true, eagerness: 30_000, uses: nn.HashTables,
		},
		{
			name: "minhash", metric: similarity.Jaccard{}, x: texts(rng, n+queries, 0.2),
			sparse: true, eagerness: 30_000, uses: nn.HashTables,
		},
		{
			name: "dense minhash", metric: similarity.Jaccard{}, x: texts(rng, n+queries, 0.2),
			eagerness: 3000, uses: nn.HashTables,
		},
	}
	for i := range all {
		f := &all[i]
		_, cols := f.x.Dims()
		f.queries = f.x.Slice(n, n+queries, 0, cols).(*mat.Dense)
		f.x = f.x.Slice(0, n, 0, cols).(*mat.Dense)
	}
	return all
}

// clusters returns rows scattered around Gaussian centres.
func clusters(rng *rand.Rand, rows, cols, count int, spread float64) *mat.Dense {
	centres, x := testkit.Gaussian(rng, count, cols), testkit.Gaussian(rng, rows, cols)
	x.Apply(func(i, j int, v float64) float64 { return centres.At(i%count, j) + spread*v }, x)
	return x
}

// texts returns copies of some short texts, each without a share of its words.
func texts(rng *rand.Rand, rows int, lost float64) *mat.Dense {
	const cols, count = 300, 100
	x := mat.NewDense(rows, cols, nil)
	for first := range count {
		words := rng.Perm(cols)[:20]
		for i := first; i < rows; i += count {
			for place, j := range words {
				if rng.Float64() > lost {
					x.Set(i, j, float64(1+place%3)*(1+rng.Float64()/8))
				}
			}
		}
	}
	return x
}

// atAngle returns a vector at exactly that angle from v.
func atAngle(rng *rand.Rand, v mat.Vector, angle float64) []float64 {
	side := mat.VecDenseCopyOf(testkit.Gaussian(rng, 1, v.Len()).RowView(0))
	side.AddScaledVec(side, -mat.Dot(side, v)/mat.Dot(v, v), v)
	side.ScaleVec(math.Tan(angle)*mat.Norm(v, 2)/mat.Norm(side, 2), side)
	side.AddVec(side, v)
	return side.RawVector().Data
}

func pairsOf(seq iter.Seq2[nn.Pair, error]) (pairs []nn.Pair) {
	for p, err := range seq {
		pairs = append(pairs, must(p, err))
	}
	return pairs
}

// shareBy returns the share of the queries that a strategy answered.
func shareBy(stats []nn.Stats, by nn.Strategy) float64 {
	others := slices.DeleteFunc(slices.Clone(stats), func(s nn.Stats) bool { return s.Strategy == by })
	return 1 - float64(len(others))/float64(len(stats))
}

func noRows(cols int, isSparse bool) mat.Matrix {
	if isSparse {
		return sparse.NewCSR(0, cols, nil, nil, nil)
	}
	return matrix.AsDense(0, cols, nil)
}
