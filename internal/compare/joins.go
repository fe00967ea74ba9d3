package main

import (
	"context"
	"iter"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// sumPairs returns the sum of each row's scores with later rows, and the number of those pairs.
func sumPairs(rows int, pairs iter.Seq2[nn.Pair, error]) (sums []float64, count int) {
	sums = make([]float64, rows)
	for p, err := range pairs {
		check(err)
		if p.A < p.B {
			sums[p.A] += p.Similarity
			count++
		}
	}
	return sums, count
}

// groupSizes returns the size of each row's group, or 0, and the number of groups.
func groupSizes(rows int, groups [][]int) (sizes []float64, count int) {
	sizes = make([]float64, rows)
	for _, group := range groups {
		for _, id := range group {
			sizes[id] = float64(len(group))
		}
	}
	return sizes, len(groups)
}

func init() {
	// Every step-th row is a query. The answer is how many rows reach the threshold with each.
	trials["search-floor"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		rows, _ := x.Dims()
		ix := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
		queries := rowViews(x, rows/t.Int("step"))
		floor := nn.WithFloor(t.Float("threshold"))
		counts := make([]float64, len(queries))
		t.Time(func() {
			for i, q := range queries {
				counts[i] = float64(len(must(ix.Search(ctx, q, nn.All, floor))))
			}
		})
		t.Seconds /= float64(len(queries))
		t.AnswerValues(counts)
	}
	// The time includes the build. The answer has a number for each row, so that a peer that does
	// only some rows can check those.
	trials["exact-join"] = func(ctx context.Context, t *trial) {
		x, threshold := t.Matrix("x"), t.Float("threshold")
		rows, _ := x.Dims()
		var byRow []float64
		var count int
		t.Time(func() {
			ix := must(nn.NewIndex(ctx, t.Metric(), x))
			switch t.Text("call") {
			case "Join":
				byRow, count = sumPairs(rows, ix.Join(ctx, threshold))
			case "JoinWith":
				byRow, count = sumPairs(rows, ix.JoinWith(ctx, x, threshold))
			case "Duplicates":
				byRow, count = groupSizes(rows, must(ix.Duplicates(ctx, threshold)))
			}
		})
		t.Figures["found"] = float64(count)
		t.AnswerValues(byRow)
	}
}
