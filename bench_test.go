package highdim_test

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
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

// spell returns a text for each row, with a made-up word for each of its entries.
func spell(x *sparse.CSR) []string {
	rows, _ := x.Dims()
	texts := make([]string, rows)
	for i := range texts {
		var text []byte
		x.DoRowNonZero(i, func(_, word int, _ float64) {
			text = strconv.AppendInt(append(text, " w"...), int64(word), 36)
		})
		texts[i] = string(text)
	}
	return texts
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
	measure(b, "Groups", 120000, func() ([][]int, error) { return ix.Groups(ctx, 0.9) })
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

func BenchmarkPartitionedIndex(b *testing.B) {
	const rows, cols, asked = 50000, 96, 2000
	ctx := b.Context()
	embedder := testkit.NewEmbedder(1, cols)
	x := must(dataset.Float32(rows, cols, embedder.Draw(rows)))
	batch := must(dataset.Float32(asked, cols, embedder.Draw(asked)))
	q := batch.RowView(0)
	ix := must(nn.NewIndex(ctx, similarity.Cosine{}, x, nn.WithPartitions()))
	recall := nn.WithRecall(0.9)
	measure(b, "Search", 1, func() ([]nn.Neighbor, error) { return ix.Search(ctx, q, 10, recall) })
	measure(b, "SearchBatch", asked, func() ([][]nn.Neighbor, error) {
		return ix.SearchBatch(ctx, batch, 10, recall)
	})
	measure(b, "SearchBatch/exact", asked, func() ([][]nn.Neighbor, error) {
		return ix.SearchBatch(ctx, batch, 10)
	})
}

// The file is in the operating system's cache, as it is when a service restarts.
func BenchmarkIndexFile(b *testing.B) {
	ctx := b.Context()
	path := filepath.Join(b.TempDir(), "vectors.index")
	if err := must(nn.NewIndex(ctx, similarity.Cosine{}, vectors())).SaveFile(ctx, path); err != nil {
		b.Fatal(err)
	}
	open := func(opts ...nn.OpenOption) (*nn.Index, error) {
		ix, err := nn.OpenIndex(ctx, similarity.Cosine{}, path, opts...)
		if err != nil {
			return nil, err
		}
		return ix, ix.Close()
	}
	measure(b, "OpenIndex", 100000, func() (*nn.Index, error) { return open() })
	measure(b, "OpenIndex/unverified", 100000, func() (*nn.Index, error) {
		return open(nn.WithoutVerification())
	})
}

func BenchmarkKeywordIndex(b *testing.B) {
	ctx := b.Context()
	texts := spell(articles())
	asked := spell(testkit.Documents(testkit.Rand(2), 1000, 60000, 5))
	ix := must(nn.NewKeywordIndex(ctx, texts))
	measure(b, "New", len(texts), func() (*nn.KeywordIndex, error) {
		return nn.NewKeywordIndex(ctx, texts)
	})
	measure(b, "SearchBatch", len(asked), func() ([][]nn.Neighbor, error) {
		return ix.SearchBatch(ctx, asked, 10)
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

func BenchmarkSVD(b *testing.B) {
	measure(b, "FitSVD/sparse", 20000, func() (*projection.SVD, error) {
		return projection.FitSVD(b.Context(), articles(), 20, 1)
	})
	measure(b, "FitPCA/dense", 131072, func() (*projection.SVD, error) {
		return projection.FitPCA(b.Context(), tall(), 20, 1)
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

// With 60,000 columns, LeastSquares takes its iterative method.
func BenchmarkIterativeFit(b *testing.B) {
	x := shortTexts()
	y := testkit.Gaussian(testkit.Rand(2), 120000, 1).RawMatrix().Data
	measure(b, "ridge", len(y), func() (*sketch.Solution, error) {
		return sketch.LeastSquares(b.Context(), x, y, sketch.WithRidge(1), sketch.WithIntercept())
	})
}

func BenchmarkInference(b *testing.B) {
	ctx := b.Context()
	x := tall()
	y := counting(x, 7)
	groups := make([]int, len(y))
	for i := range groups {
		groups[i] = i / 20
	}
	m := must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))
	measure(b, "Robust", len(y), func() (*leverage.Inference, error) {
		return m.Robust(ctx, x, y, leverage.HC3)
	})
	measure(b, "Clustered", len(y), func() (*leverage.Inference, error) {
		return m.Clustered(ctx, x, y, groups)
	})
	measure(b, "Intervals", len(y), func() ([]leverage.Prediction, error) {
		return m.Intervals(ctx, x, 0.95)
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
	texts := spell(shortTexts())
	measure(b, "FitVectorizer", len(texts), func() (*sparse.CSR, error) {
		_, x, err := dataset.FitVectorizer(b.Context(), texts)
		return x, err
	})
}
