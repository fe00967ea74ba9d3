package search

// Identical rows score alike with everything, and m of them make m² pairs. So groups and graphs
// find them first, by hashing, and do the work for one or a few of each set.

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
)

// originalsOf returns, for each of some rows, the position of the first one that is identical to
// it. A user's metric need not be symmetric, so there each row is its own.
func originalsOf(ctx context.Context, rows *store.Snapshot, places []store.Place) ([]int, error) {
	originals := make([]int, len(places))
	for row := range originals {
		originals[row] = row
	}
	if rows.Kind == metric.Custom {
		return originals, nil
	}
	hashes, err := hashesOf(ctx, rows, places)
	if err != nil {
		return nil, err
	}
	firstWith := make(map[uint64]int, len(hashes))
	var x, y metric.Point
	var xBuf, yBuf []float64
	for row, hash := range hashes {
		first, seen := firstWith[hash]
		if !seen {
			firstWith[hash] = row
			continue
		}
		// A row whose hash merely collides stays its own original, which costs only time.
		rows.Load(&x, places[row], &xBuf)
		rows.Load(&y, places[first], &yBuf)
		if slices.Equal(x.Val, y.Val) && slices.Equal(x.Ind, y.Ind) {
			originals[row] = first
		}
	}
	return originals, nil
}

// hashesOf returns a hash of each row. Equal ones are verified, so no result depends on the seed.
func hashesOf(ctx context.Context, rows *store.Snapshot, places []store.Place) ([]uint64, error) {
	hashes := make([]uint64, len(places))
	seed := maphash.MakeSeed()
	return hashes, parallel.Blocks(ctx, len(hashes), maxBlock, func(_, lo, hi int) error {
		var p metric.Point
		var buf []float64
		for row := lo; row < hi; row++ {
			rows.Load(&p, places[row], &buf)
			values := maphash.Bytes(seed, memory.Bytes(p.Val))
			// The shift keeps equal hashes of the two parts from cancelling.
			hashes[row] = values ^ maphash.Bytes(seed, memory.Bytes(p.Ind))<<1
		}
		return nil
	})
}

// surplusCopies returns the rows that have more than k identical ones before them, each with the
// first of those. Ties go to the lower ID, so none of them is among any row's k nearest.
func surplusCopies(
	ctx context.Context, rows *store.Snapshot, places []store.Place, k int,
) (map[store.Place]store.Place, error) {
	originals, err := originalsOf(ctx, rows, places)
	if err != nil {
		return nil, err
	}
	surplus := map[store.Place]store.Place{}
	seen := make([]int, len(places)) // by original: its rows so far, itself included
	for row, original := range originals {
		if seen[original] > k {
			surplus[places[row]] = places[original]
		}
		seen[original]++
	}
	return surplus, nil
}
