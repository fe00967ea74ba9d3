package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/james-bowman/nlp"
	"github.com/james-bowman/nlp/measures/pairwise"
	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
	"github.com/highdim-go/highdim/sketch"
)

var (
	ctx = context.Background()
	rng = testkit.Rand(1)
)

func metrics() {
	pair := func(name string, x, y mat.Vector) {
		ours := func(m similarity.Metric) func() { return func() { must(m.Similarity(x, y)) } }
		compare("Cosine, "+name, ours(similarity.Cosine{}), "nlp", func() { pairwise.CosineSimilarity(x, y) })
		compare("L2, "+name, ours(similarity.L2{}), "nlp", func() { pairwise.EuclideanDistance(x, y) })
		compare("Dot, "+name, ours(similarity.Dot{}), "gonum", func() { sparse.Dot(x, y) })
	}
	for _, cols := range []int{8, 1000} {
		x := testkit.Gaussian(rng, 2, cols)
		pair(fmt.Sprint(cols, " columns"), x.RowView(0), x.RowView(1))
	}
	text := testkit.Documents(rng, 2, 60000, 200)
	pair("sparse", text.RowView(0), text.RowView(1))

	for _, shape := range [][2]int{{10, 5}, {500, 100}} {
		x := testkit.Gaussian(rng, shape[0], shape[1])
		compare(fmt.Sprint("Pairwise cosine ", shape), func() { must(similarity.Pairwise(ctx, similarity.Cosine{}, x, x)) }, "gonum", func() {
			unit := mat.DenseCopyOf(x)
			for i := range shape[0] {
				floats.Scale(1/floats.Norm(unit.RawRowView(i), 2), unit.RawRowView(i))
			}
			new(mat.Dense).Mul(unit, unit.T())
		})
	}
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
	texts := make([]string, 5000)
	counts.DoNonZero(func(i, word int, _ float64) { texts[i] += " w" + strconv.FormatInt(int64(word), 36) })
	compare("FitVectorizer", func() { _, x, err := dataset.FitVectorizer(ctx, texts); must(x, err) },
		"nlp", func() {
			must(nlp.NewPipeline(nlp.NewCountVectoriser(), nlp.NewTfidfTransformer()).FitTransform(texts...))
		})
}

func regressions() {
	for _, shape := range [][2]int{{20, 3}, {500, 10}, {10000, 50}} {
		x, y := testkit.Gaussian(rng, shape[0], shape[1]), testkit.Gaussian(rng, shape[0], 1)
		compare(fmt.Sprint("LeastSquares ", shape), func() { must(sketch.LeastSquares(ctx, x, y.RawMatrix().Data)) },
			"gonum", func() { must(0, new(mat.Dense).Solve(x, y)) })
	}
}
