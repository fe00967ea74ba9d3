package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/highdim-go/highdim/nn"
)

func init() {
	// Single searches among every step-th row, given as a list of IDs.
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

		var opened *nn.Index
		held := heapGrowth(func() { opened = must(nn.OpenIndex(ctx, nil, path)) })
		rows, cols := opened.Dims()
		t.Figures["heap/rows"] = held / (4 * float64(rows) * float64(cols)) // of float32
		t.searchAll(ctx, opened)
		t.Figures["search/in-memory"] = t.Seconds / inMemory
		check(opened.Close())
		t.Time(func() { check(must(nn.OpenIndex(ctx, nil, path)).Close()) })
	}
}
