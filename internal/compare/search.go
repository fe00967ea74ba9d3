package main

import (
	"context"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// Metric returns the metric that the argument "metric" names.
func (t *trial) Metric() similarity.Metric { return metrics[t.Text("metric")] }

var metrics = map[string]similarity.Metric{
	"cosine": similarity.Cosine{}, "jaccard": similarity.Jaccard{}, "l2": similarity.L2{}, "dot": similarity.Dot{},
}

// rowViews returns up to n rows of x, evenly spaced.
func rowViews(x mat.Matrix, n int) []mat.Vector {
	total, _ := x.Dims()
	views := make([]mat.Vector, min(n, total))
	for i := range views {
		views[i] = x.(mat.RowViewer).RowView(i * (total / len(views)))
	}
	return views
}

// noteScored records how many rows a query had to score exactly.
func (t *trial) noteScored(stats []nn.Stats) {
	for _, s := range stats {
		t.Figures["scored"] += float64(s.Candidates) / float64(len(stats))
	}
}

func init() {
	trials["pairwise"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		t.Time(func() { must(similarity.Pairwise(ctx, t.Metric(), x, x)) })
	}
	trials["group-means"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		n, _ := x.Dims()
		groups := make([]int, n)
		for i := range groups {
			groups[i] = i % 20
		}
		t.Time(func() { must(similarity.GroupMeans(ctx, t.Metric(), x, groups)) })
	}
	trials["graph"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		var stats []nn.Stats
		t.Time(func() { must(must(nn.NewIndex(ctx, t.Metric(), x)).Graph(ctx, t.Int("k"), nn.WithStats(&stats))) })
		t.noteScored(stats)
	}
	trials["search-batch"] = func(ctx context.Context, t *trial) {
		ix, queries := must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x"))), t.Matrix("queries")
		var stats []nn.Stats
		t.Time(func() { must(ix.SearchBatch(ctx, queries, t.Int("k"), nn.WithStats(&stats))) })
		t.noteScored(stats)
	}
	trials["search"] = func(ctx context.Context, t *trial) {
		t.timeSearches(ctx, must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x"))))
	}
	trials["search-grown"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		t.timeSearches(ctx, grow(ctx, t.Metric(), x, rowViews(x, nn.All)))
	}
	trials["build"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		t.Time(func() { must(nn.NewIndex(ctx, t.Metric(), x)) })
	}
	trials["grow"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		rows := rowViews(x, nn.All)
		t.Time(func() { grow(ctx, t.Metric(), x, rows) })
	}
	trials["join"] = func(ctx context.Context, t *trial) {
		ix := must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x")))
		t.Time(func() {
			pairs := 0.0
			for _, err := range ix.Join(ctx, t.Float("threshold")) {
				check(err)
				pairs++
			}
			t.Figures["pairs"] = pairs
		})
	}
}

func (t *trial) timeSearches(ctx context.Context, ix *nn.Index) {
	queries := rowViews(t.Matrix("queries"), t.Int("count"))
	t.Time(func() {
		for _, q := range queries {
			must(ix.Search(ctx, q, 10))
		}
	})
	t.Seconds /= float64(len(queries))
}

// grow adds the rows of x one at a time to an empty index of x's form.
func grow(ctx context.Context, m similarity.Metric, x mat.Matrix, rows []mat.Vector) *nn.Index {
	ix := must(nn.NewIndex(ctx, m, emptyLike(x)))
	for _, row := range rows {
		must(ix.Add(ctx, row))
	}
	return ix
}

// emptyLike returns a sparse or float32 matrix of x's form and width, without rows.
func emptyLike(x mat.Matrix) mat.Matrix {
	_, cols := x.Dims()
	if _, ok := x.(*dataset.Float32Matrix); ok {
		return must(dataset.Float32(0, cols, nil))
	}
	return sparse.NewCSR(0, cols, nil, nil, nil)
}
