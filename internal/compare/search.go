package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// Metric returns the metric that the argument "metric" names.
func (t *trial) Metric() similarity.Metric { return metrics[t.Text("metric")] }

var metrics = map[string]similarity.Metric{
	"cosine":  similarity.Cosine{},
	"jaccard": similarity.Jaccard{},
	"l2":      similarity.L2{},
	"dot":     similarity.Dot{},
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

// searchAll times count single searches, gives the time of one, and makes their scores the answer.
func (t *trial) searchAll(ctx context.Context, ix *nn.Index, opts ...nn.Option) {
	queries := rowViews(t.Matrix("queries"), t.Int("count"))
	k := t.Int("k")
	hits := make([][]nn.Neighbor, len(queries))
	t.Time(func() {
		for i, q := range queries {
			hits[i] = must(ix.Search(ctx, q, k, opts...))
		}
	})
	t.Seconds /= float64(len(queries))
	t.AnswerScores(hits, k)
}

// noteScored records how many rows a query had to score exactly.
func (t *trial) noteScored(stats []nn.Stats) {
	for _, s := range stats {
		t.Figures["scored"] += float64(s.Candidates) / float64(len(stats))
	}
}

func init() {
	trials["pairwise"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		var scores *mat.Dense
		t.Time(func() { scores = must(similarity.Pairwise(ctx, t.Metric(), x, x)) })
		t.Answer(scores)
	}
	// The rows are dealt to the groups in turn.
	trials["group-means"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		rows, _ := x.Dims()
		groups := make([]int, rows)
		for i := range groups {
			groups[i] = i % t.Int("groups")
		}
		var means *mat.Dense
		t.Time(func() { means = must(similarity.GroupMeans(ctx, t.Metric(), x, groups)) })
		t.Answer(means)
	}
	// The time includes the build, as the peers have no index to build beforehand.
	trials["graph"] = func(ctx context.Context, t *trial) {
		x, k := t.Matrix("x"), t.Int("k")
		var graph [][]nn.Neighbor
		var stats []nn.Stats
		t.Time(func() {
			graph = must(must(nn.NewIndex(ctx, t.Metric(), x)).Graph(ctx, k, nn.WithStats(&stats)))
		})
		t.noteScored(stats)
		t.AnswerScores(graph, k)
	}
	// This and the next leave the build out.
	trials["search-batch"] = func(ctx context.Context, t *trial) {
		ix := must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x")))
		queries, k := t.Matrix("queries"), t.Int("k")
		var hits [][]nn.Neighbor
		var stats []nn.Stats
		t.Time(func() { hits = must(ix.SearchBatch(ctx, queries, k, nn.WithStats(&stats))) })
		t.noteScored(stats)
		t.AnswerScores(hits, k)
	}
	trials["search"] = func(ctx context.Context, t *trial) {
		t.searchAll(ctx, must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x"))))
	}
}
