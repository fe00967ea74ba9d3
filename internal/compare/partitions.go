package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
)

func init() {
	trials["partitions-search"] = partitionsSearch
	trials["partitions-shortfall"] = partitionsShortfall
	trials["partitions-graph"] = partitionsGraph
}

// partitionsSearch times the build. For each k of ks and each r of recalls, its figures hold the
// measured recall and the time of a query on one worker, alone and in a batch. r = 1 is exact.
func partitionsSearch(ctx context.Context, t *trial) {
	x, queries := t.Matrix("x"), t.Matrix("queries")
	var ix *nn.Index
	t.Time(func() {
		ix = nil
		ix = must(nn.NewIndex(ctx, t.Metric(), x, nn.WithPartitions()))
	})
	one := highdim.WithWorkers(ctx, 1)
	n, _ := queries.Dims()
	for _, k := range t.list("ks") {
		truth := must(ix.SearchBatch(ctx, queries, int(k)))
		for _, r := range t.list("recalls") {
			opt, rows := nn.WithRecall(r), rowViews(queries, n)
			if r == 1 {
				rows = rowViews(queries, 20)
			}
			var found [][]nn.Neighbor
			var batch, single trial
			batch.Time(func() { found = must(ix.SearchBatch(one, queries, int(k), opt)) })
			single.Time(func() {
				for _, q := range rows {
					must(ix.Search(one, q, int(k), opt))
				}
			})
			key := fmt.Sprintf(" %v %v", k, r)
			t.Figures["recall"+key] = shareFound(truth, found)
			t.Figures["batch"+key] = batch.Seconds / float64(n)
			t.Figures["single"+key] = single.Seconds / float64(len(rows))
		}
	}
}

// partitionsShortfall finds by how much the recall of some queries lies below the stated one, at
// worst over ks and recalls. Only rows with a positive value in the column allowed may be found. It
// also times a batch for ten hits at 0.95, and an exact one.
func partitionsShortfall(ctx context.Context, t *trial) {
	queries, allowed := t.Matrix("queries"), t.Matrix("allowed")
	ix := must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x"), nn.WithPartitions()))
	filter := nn.WithFilter(func(id int) bool { return allowed.At(id, 0) > 0 })
	search := func(k int, recall float64) [][]nn.Neighbor {
		return must(ix.SearchBatch(ctx, queries, k, filter, nn.WithRecall(recall)))
	}
	worst := -1.0
	for _, k := range t.list("ks") {
		truth := search(int(k), 1)
		for _, stated := range t.list("recalls") {
			worst = max(worst, stated-shareFound(truth, search(int(k), stated)))
		}
	}
	t.Figures["shortfall"] = worst
	t.Time(func() { search(10, 0.95) })
	var exact trial
	exact.Time(func() { search(10, 1) })
	t.Figures["exact"] = exact.Seconds
}

// partitionsGraph times a graph at a recall. The exact graph's time is that of a batch of some of
// the rows, scaled up, as it does the same for each.
func partitionsGraph(ctx context.Context, t *trial) {
	const sampled = 10_240
	x, k := t.Matrix("x"), t.Int("k")
	ix := must(nn.NewIndex(ctx, t.Metric(), x, nn.WithPartitions()))
	var graph, truth [][]nn.Neighbor
	t.Time(func() { graph = must(ix.Graph(ctx, k, nn.WithRecall(t.Float("recall")))) })

	rows, cols := x.Dims()
	first := mat.NewDense(sampled, cols, nil)
	first.Copy(x)
	var exact trial
	exact.Time(func() { truth = must(ix.SearchBatch(ctx, first, k+1)) })
	for i := range truth {
		truth[i] = truth[i][1:] // the row itself, or one that ties with it
	}
	t.Figures["exact"] = exact.Seconds * float64(rows) / sampled
	t.Figures["recall"] = shareFound(truth, graph)
}

// list returns an argument of numbers and commas.
func (t *trial) list(name string) []float64 {
	var values []float64
	for text := range strings.SplitSeq(t.Text(name), ",") {
		values = append(values, must(strconv.ParseFloat(text, 64)))
	}
	return values
}

// shareFound returns the mean recall of the first lists of found. A tie is a hit.
func shareFound(truth, found [][]nn.Neighbor) float64 {
	var hits, all float64
	for i, want := range truth {
		all += float64(len(want))
		for _, n := range found[i] {
			if n.Similarity >= want[len(want)-1].Similarity {
				hits++
			}
		}
	}
	return hits / all
}
