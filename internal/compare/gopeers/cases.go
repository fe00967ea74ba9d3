package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/james-bowman/nlp"
	"github.com/james-bowman/nlp/measures/pairwise"
	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
)

var (
	ctx = context.Background()
	rng = testkit.Rand(1)
)

func metrics() {
	pairs := func(name string, x mat.RowViewer, count int) {
		rows := make([]mat.Vector, count+1)
		for i := range rows {
			rows[i] = x.RowView(i)
		}
		each := func(score func(x, y mat.Vector) float64) func() {
			return func() {
				for i := range count {
					score(rows[i], rows[i+1])
				}
			}
		}
		ours := func(m similarity.Metric) func() {
			return each(func(x, y mat.Vector) float64 { return must(m.Similarity(x, y)) })
		}
		compare("Cosine, "+name, ours(similarity.Cosine{}), "nlp", each(pairwise.CosineSimilarity))
		compare("Dot, "+name, ours(similarity.Dot{}), "gonum", each(sparse.Dot))
		if count == 1 {
			compare("L2, "+name, ours(similarity.L2{}), "nlp", each(pairwise.EuclideanDistance))
		}
	}
	for _, cols := range []int{8, 1000} {
		pairs(fmt.Sprint(cols, " columns"), testkit.Gaussian(rng, 2, cols), 1)
	}
	pairs("one sparse pair", testkit.Documents(rng, 2, 60000, 200), 1)
	pairs("1,000 sparse pairs", testkit.Documents(rng, 1001, 60000, 200), 1000)
	pairs("1,000 short sparse pairs", testkit.Documents(rng, 1001, 60000, 10), 1000)
}

func searches() {
	search := func(name string, x mat.RowViewer, ours nn.Searcher, peer nlp.Indexer) {
		rows, _ := x.(mat.Matrix).Dims()
		for i := range rows {
			peer.Index(x.RowView(i), i)
		}
		q := x.RowView(3)
		compare(name, func() { must(ours.Search(ctx, q, 10)) }, "nlp", func() { peer.Search(q, 10) })
	}
	exact := func(name string, x mat.RowViewer) {
		search("Search, "+name, x, must(nn.NewIndex(ctx, similarity.Cosine{}, x.(mat.Matrix))), nlp.NewLinearScanIndex(pairwise.CosineDistance))
	}
	dense := testkit.Gaussian(rng, 10000, 128)
	exact("12 × 8", testkit.Gaussian(rng, 12, 8))
	exact("10,000 × 128", dense)
	exact("10,000 texts", testkit.Documents(rng, 10000, 60000, 100))
	search("Search, 10 bits × 16 tables", dense, must(lsh.NewHyperplaneIndex(ctx, dense, lsh.Config{Bits: 10, Tables: 16})),
		nlp.NewLSHIndex(false, nlp.NewSimHash(160, 128), nlp.NewClassicLSH(10, 16), pairwise.CosineDistance))
}

// nlp has one text a column.
func transforms() {
	counts := testkit.Documents(rng, 5000, 20000, 100)
	byColumn := counts.T().(*sparse.CSC).ToCSR()
	compare("SparseSign projection to 256", func() { must(must(projection.NewSparseSign(256, 1)).Project(ctx, counts)) },
		"nlp", func() { must(nlp.NewRandomProjection(256, 1.0/32).FitTransform(byColumn)) })
	compare("FitTFIDF", func() { _, x, err := dataset.FitTFIDF(ctx, counts); must(x, err) },
		"nlp", func() { must(nlp.NewTfidfTransformer().FitTransform(byColumn)) })
	coo := counts.ToCOO()
	compare("Builder", func() {
		var b dataset.Builder
		coo.DoNonZero(b.Add)
		must(b.CSR())
	}, "sparse", func() {
		b := sparse.NewCOO(5000, 20000, nil, nil, nil)
		coo.DoNonZero(b.Set)
		b.ToCSR()
	})
	texts := make([]string, 5000)
	counts.DoNonZero(func(i, word int, _ float64) { texts[i] += " w" + strconv.FormatInt(int64(word), 36) })
	compare("FitVectorizer", func() { _, x, err := dataset.FitVectorizer(ctx, texts); must(x, err) },
		"nlp", func() {
			must(nlp.NewPipeline(nlp.NewCountVectoriser(), nlp.NewTfidfTransformer()).FitTransform(texts...))
		})
}
