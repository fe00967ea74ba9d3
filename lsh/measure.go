package lsh

import (
	"context"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/nn"
)

// MeasureRecall returns the share of the true k nearest neighbours of the queries
// that s finds, or 1 if there are none. truth is an exact searcher of the same rows
// under the same IDs and metric, such as an [nn.Index]. Both get the options, and
// statistics are those of s.
//
// A row that ties with the k-th true neighbour counts as a hit. Ties are judged by
// truth's scores, so those of s may be approximate.
func MeasureRecall(ctx context.Context, s, truth nn.Searcher, queries mat.Matrix, k int, opts ...nn.Option) (float64, error) {
	if s == nil || truth == nil {
		return 0, errs.Inputf("a searcher is nil")
	}
	ctx, meter := parallel.Track(ctx, 3)
	want, err := truth.SearchBatch(ctx, queries, k, opts...)
	if err != nil {
		return 0, err
	}
	meter.Add(1)
	got, err := s.SearchBatch(ctx, queries, k, opts...)
	if err != nil {
		return 0, err
	}
	rows, err := matrix.View(ctx, "queries", queries)
	if v, ok := queries.(mat.Vector); ok && len(want) == 1 {
		rows, err = matrix.ViewRow("queries", v)
	}
	if err != nil {
		return 0, err
	}
	if len(got) != rows.Rows || len(want) != rows.Rows {
		return 0, errs.Inputf("the searchers gave %d and %d lists for %d queries", len(got), len(want), rows.Rows)
	}
	meter.Add(1)
	found, total, filter := 0, 0, nn.ReadOptions(opts...).Filter
	for i, list := range want {
		hits, others := matchIDs(list, got[i][:min(k, len(got[i]))])
		if found, total = found+hits, total+len(list); len(others) == 0 || hits == len(list) {
			continue
		}
		ties, err := truth.Search(ctx, rowVector(&rows, i), len(list)-hits, nn.WithFloor(list[len(list)-1].Similarity),
			nn.WithFilter(func(id int) bool { return others[id] && (filter == nil || filter(id)) }))
		if err != nil {
			return 0, err
		}
		found += len(ties)
	}
	meter.Finish()
	if total == 0 {
		return 1, nil
	}
	return float64(found) / float64(total), nil
}

// matchIDs returns how many of the wanted IDs are among those got, and the others.
func matchIDs(want, got []nn.Neighbor) (hits int, others map[int]bool) {
	others = make(map[int]bool, len(got))
	for _, n := range got {
		others[n.ID] = true
	}
	for _, n := range want {
		hits += kernel.OneIf(others[n.ID])
		delete(others, n.ID)
	}
	return hits, others
}

func rowVector(rows *matrix.Matrix, i int) mat.Vector {
	var buf []float64
	r := rows.Row(i, &buf)
	if r.Sparse {
		return sparse.NewVector(rows.Cols, r.Ind, r.Val)
	}
	return mat.NewVecDense(rows.Cols, r.Val)
}
