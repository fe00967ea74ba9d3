package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/highdim-go/highdim/nn"
)

// searchAll times single searches, and makes their scores the answer.
func (t *trial) searchAll(ctx context.Context, ix *nn.Index, opts ...nn.Option) {
	queries, k := rowViews(t.Matrix("queries"), t.Int("count")), t.Int("k")
	hits := make([][]nn.Neighbor, len(queries))
	t.Time(func() {
		for i, q := range queries {
			hits[i] = must(ix.Search(ctx, q, k, opts...))
		}
	})
	t.Seconds /= float64(len(queries))
	t.AnswerScores(hits, k)
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func init() {
	trials["search-ids"] = func(ctx context.Context, t *trial) {
		ix := must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x")))
		rows, _ := ix.Dims()
		var ids []int
		for id := 0; id < rows; id += t.Int("step") {
			ids = append(ids, id)
		}
		t.searchAll(ctx, ix, nn.WithIDs(ids))
	}

	// The trial times opening. Searches of the opened index give the answer and a figure.
	trials["open"] = func(ctx context.Context, t *trial) {
		dir := must(os.MkdirTemp("", "highdim"))
		defer func() { check(os.RemoveAll(dir)) }()
		path := filepath.Join(dir, "index")
		built := must(nn.NewIndex(ctx, t.Metric(), t.Matrix("x")))
		check(built.SaveFile(ctx, path))
		t.searchAll(ctx, built)
		inMemory := t.Seconds
		check(built.Close())

		before := heapBytes()
		opened := must(nn.OpenIndex(ctx, nil, path))
		rows, cols := opened.Dims()
		t.Figures["heap/rows"] = max(0, heapBytes()-before) / (4 * float64(rows) * float64(cols))
		t.searchAll(ctx, opened)
		t.Figures["search/in-memory"] = t.Seconds / inMemory
		check(opened.Close())
		t.Time(func() { check(must(nn.OpenIndex(ctx, nil, path)).Close()) })
	}
}
