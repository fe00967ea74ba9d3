package highdim_test

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"sync"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
	"github.com/highdim-go/highdim/sketch"
)

// The headline calls, on generated data. internal/compare times them on real
// data beside their Python peers.

var (
	articles   = sync.OnceValue(func() *sparse.CSR { return tfidf(20000, 220) })
	shortTexts = sync.OnceValue(func() *sparse.CSR { return tfidf(120000, 11) })
	vectors    = sync.OnceValue(func() *dataset.Float32Matrix { return clustered(1, 100000) })
	queries    = sync.OnceValue(func() *dataset.Float32Matrix { return clustered(2, 2000) })
	tall       = sync.OnceValue(func() *mat.Dense {
		return testkit.Gaussian(testkit.Rand(1), 131072, 90)
	})
)

func tfidf(rows, words int) *sparse.CSR {
	_, x, err := dataset.FitTFIDF(setUp, testkit.Documents(testkit.Rand(1), rows, 60000, words))
	return must(x, err)
}

// clustered returns points of 256 dimensions around 4,000 fixed centres.
func clustered(seed uint64, rows int) *dataset.Float32Matrix {
	rng := testkit.Rand(seed)
	centres := testkit.Gaussian(testkit.Rand(0), 4000, 256)
	data := make([]float32, 0, rows*256)
	for range rows {
		for _, v := range centres.RawRowView(rng.IntN(4000)) {
			data = append(data, float32(v+0.5*rng.NormFloat64()))
		}
	}
	return must(dataset.Float32(rows, 256, data))
}

// measure times call, and reports its allocations and the rows it handles a second.
func measure[T any](b *testing.B, name string, rows int, call func() (T, error)) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := call(); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(rows)*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
	})
}

var metrics = []struct {
	name string
	similarity.Metric
}{{"cosine", similarity.Cosine{}}, {"jaccard", similarity.Jaccard{}}, {"l2", similarity.L2{}}}

func BenchmarkSimilarity(b *testing.B) {
	x := testkit.Documents(testkit.Rand(1), 1000, 60000, 220)
	groups := make([]int, 1000)
	for i := range groups {
		groups[i] = i % 20
	}
	for _, m := range metrics {
		measure(b, "Pairwise/"+m.name, 1000, func() (*mat.Dense, error) {
			return similarity.Pairwise(b.Context(), m.Metric, x, x)
		})
		measure(b, "GroupMeans/"+m.name, 1000, func() (*mat.Dense, error) {
			return similarity.GroupMeans(b.Context(), m.Metric, x, groups)
		})
	}
}

func BenchmarkSparseIndex(b *testing.B) {
	ctx := b.Context()
	for _, m := range metrics {
		ix := must(nn.NewIndex(ctx, m.Metric, articles()))
		q := articles().RowView(7)
		measure(b, "NewIndex/"+m.name, 20000, func() (*nn.Index, error) {
			return nn.NewIndex(ctx, m.Metric, articles())
		})
		measure(b, "Search/"+m.name, 1, func() ([]nn.Neighbor, error) { return ix.Search(ctx, q, 10) })
		measure(b, "Graph/"+m.name, 20000, func() ([][]nn.Neighbor, error) { return ix.Graph(ctx, 10) })
	}
	ix := must(nn.NewIndex(ctx, similarity.Cosine{}, shortTexts()))
	measure(b, "Graph/short", 120000, func() ([][]nn.Neighbor, error) { return ix.Graph(ctx, 10) })
	for _, threshold := range []float64{0.5, 0.9} {
		measure(b, fmt.Sprint("Join/", threshold), 120000, func() ([]float64, error) {
			return pairs(ix.Join(ctx, threshold))
		})
	}
	measure(b, "Duplicates", 120000, func() ([][]int, error) { return ix.Duplicates(ctx, 0.9) })
	measure(b, "Upsert", 1, func() (int, error) {
		return 0, ix.Upsert(ctx, []int{5}, shortTexts().RowView(5))
	})
}

func benchmarkDense[I nn.Searcher](b *testing.B, build func() (I, error)) {
	ix := must(build())
	batch := queries()
	q := batch.RowView(0)
	measure(b, "New", 100000, build)
	measure(b, "Search", 1, func() ([]nn.Neighbor, error) { return ix.Search(b.Context(), q, 10) })
	measure(b, "SearchBatch", 2000, func() ([][]nn.Neighbor, error) {
		return ix.SearchBatch(b.Context(), batch, 10)
	})
}

func BenchmarkDenseIndex(b *testing.B) {
	benchmarkDense(b, func() (*nn.Index, error) {
		return nn.NewIndex(b.Context(), similarity.Cosine{}, vectors())
	})
}

func BenchmarkHyperplaneIndex(b *testing.B) {
	benchmarkDense(b, func() (*lsh.HyperplaneIndex, error) {
		return lsh.NewHyperplaneIndex(b.Context(), vectors(), lsh.Config{Recall: 0.9, Seed: 1})
	})
}

func BenchmarkMinHash(b *testing.B) {
	x := articles()
	measure(b, "Signatures", 20000, func() ([]lsh.Signature, error) {
		return lsh.MinHash{Hashes: 128}.Signatures(b.Context(), x)
	})
}

func BenchmarkProject(b *testing.B) {
	x := articles()
	measure(b, "Gaussian", 20000, func() (*mat.Dense, error) {
		return must(projection.NewGaussian(256, 1)).Project(b.Context(), x)
	})
	measure(b, "SparseSign", 20000, func() (*mat.Dense, error) {
		return must(projection.NewSparseSign(256, 1)).Project(b.Context(), x)
	})
}

func BenchmarkRegression(b *testing.B) {
	ctx := b.Context()
	x := tall()
	y := counting(x, 7)
	hard := mat.DenseCopyOf(x) // with a condition number of about 1e10
	hard.Apply(func(i, j int, v float64) float64 {
		return x.At(i, 0) + v*math.Pow(1e-9, float64(j)/89)
	}, x)
	for name, x := range map[string]*mat.Dense{"easy": x, "ill-conditioned": hard} {
		measure(b, "LeastSquares/"+name, len(y), func() (*sketch.Solution, error) {
			return sketch.LeastSquares(ctx, x, y)
		})
		measure(b, "Exact/"+name, len(y), func() ([]float64, error) {
			return leverage.Exact{}.Scores(ctx, x)
		})
	}
	for name, s := range map[string]sketch.Sketcher{
		"DCT":        sketch.DCT{Rows: 1500},
		"SparseSign": sketch.SparseSign{Rows: 1500},
	} {
		measure(b, "Approximate/"+name, len(y), func() ([]float64, error) {
			return leverage.Approximate{Sketcher: s, ProjectionDim: 12}.Scores(ctx, x)
		})
		measure(b, "Solve/"+name, len(y), func() (*sketch.Solution, error) {
			return sketch.Solve(ctx, s, x, y)
		})
	}
	csr := testkit.Documents(testkit.Rand(1), len(y), 1000, 10)
	measure(b, "LeastSquares/sparse", len(y), func() (*sketch.Solution, error) {
		return sketch.LeastSquares(ctx, csr, y)
	})
}

func BenchmarkDataset(b *testing.B) {
	var csv []byte
	for i, v := range tall().RawMatrix().Data {
		csv = append(strconv.AppendFloat(csv, 100*v, 'f', 5, 64), ',')
		if i%90 == 89 {
			csv[len(csv)-1] = '\n'
		}
	}
	measure(b, "ReadTable", 131072, func() (*dataset.Table, error) {
		return dataset.ReadTable(b.Context(), bytes.NewReader(csv))
	})
	texts := make([]string, 120000)
	shortTexts().DoNonZero(func(i, word int, _ float64) {
		texts[i] += " w" + strconv.FormatInt(int64(word), 36)
	})
	measure(b, "FitVectorizer", len(texts), func() (*sparse.CSR, error) {
		_, x, err := dataset.FitVectorizer(b.Context(), texts)
		return x, err
	})
}
