package lsh

import (
	"cmp"
	"context"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/nn"
)

// MeasureRecall returns the share of the true k nearest neighbours of the queries that s finds, or
// 1 if there are none. truth is an exact searcher of the same rows under the same IDs and metric,
// such as an [nn.Index]. Both get the options, and statistics are those of s.
//
// A row that ties with the k-th true neighbour counts as a hit. Ties are judged by truth's scores,
// so those of s may be approximate.
func MeasureRecall(
	ctx context.Context, s, truth nn.Searcher, queries mat.Matrix, k int, opts ...nn.Option,
) (float64, error) {
	if err := cmp.Or(errs.NotNil("the searcher", s), errs.NotNil("truth", truth)); err != nil {
		return 0, err
	}
	// Progress has three steps: the two batches, and the search for ties.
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
	rows, err := viewQueries(ctx, queries, len(want))
	if err != nil {
		return 0, err
	}
	if len(got) != rows.Rows || len(want) != rows.Rows {
		const mismatch = "the searchers gave %d and %d lists for %d queries"
		return 0, errs.Inputf(mismatch, len(got), len(want), rows.Rows)
	}
	options := nn.ReadOptions(opts...)
	if options.IDLists != nil && len(options.IDLists) != rows.Rows {
		return 0, errs.Inputf("%d lists of IDs for %d queries", len(options.IDLists), rows.Rows)
	}
	meter.Add(1)

	var found, total int
	for i, list := range want {
		hits, others := matchIDs(list, got[i][:min(k, len(got[i]))])
		found += hits
		total += len(list)
		if len(others) == 0 || hits == len(list) {
			continue
		}
		// s has returned other rows in place of some true ones. Those that truth scores as high as its
		// last neighbour are ties, and stand in for as many as are missing.
		tying := nn.WithFloor(list[len(list)-1].Similarity)
		among := nn.WithFilter(func(id int) bool { return others[id] && allows(&options, i, id) })
		ties, err := truth.Search(ctx, rowVector(&rows, i), len(list)-hits, tying, among)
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

// viewQueries reads the queries as a searcher did that gave so many lists. Whether a vector is one
// row or a column of rows depends on the searcher's width.
func viewQueries(ctx context.Context, queries mat.Matrix, lists int) (matrix.Matrix, error) {
	if v, ok := queries.(mat.Vector); ok && lists == 1 {
		return matrix.ViewRow("queries", v)
	}
	return matrix.View(ctx, "queries", queries)
}

// matchIDs returns how many of the wanted IDs are among those got, and the others.
func matchIDs(want, got []nn.Neighbor) (hits int, others map[int]bool) {
	others = make(map[int]bool, len(got))
	for _, n := range got {
		others[n.ID] = true
	}
	for _, n := range want {
		if others[n.ID] {
			hits++
			delete(others, n.ID)
		}
	}
	return hits, others
}

// allows reports whether the options let a query find a row. One that they do not is no hit,
// however well it scores.
func allows(o *nn.Options, query, id int) bool {
	ids := o.IDs
	if o.IDLists != nil {
		ids = o.IDLists[query]
	}
	listed := o.IDs == nil && o.IDLists == nil || slices.Contains(ids, id)
	return listed && (o.Filter == nil || o.Filter(id))
}

// rowVector returns row i in the form that it has, so that a sparse query is not made dense.
func rowVector(rows *matrix.Matrix, i int) mat.Vector {
	row := rows.Row(i, new([]float64))
	if row.Sparse {
		return sparse.NewVector(rows.Cols, row.Ind, row.Val)
	}
	return mat.NewVecDense(rows.Cols, row.Val)
}
