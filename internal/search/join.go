package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/topk"
)

// Join calls yield on the calling goroutine, in the order of the queries, with each one's hits in
// order of ID, until yield returns false. a is the query's number or, for a stored row, its ID.
// No worker runs while yield does.
func (b *Batch) Join(ctx context.Context, yield func(a int, hits Answer) bool) error {
	ctx, meter := parallel.Track(ctx, b.Len())
	if err := b.restrict(ctx); err != nil {
		return err
	}
	return b.waves(ctx, func(i int, a Answer) bool {
		meter.Add(1)
		if b.index != nil {
			i = b.index.Rows.ID(b.stored[i])
		}
		return yield(i, a)
	})
}

const (
	// waveHits is about how many hits a join holds between two runs of its workers.
	waveHits = 1 << 18

	// firstWave is the queries for each worker before anything is known of their hits.
	firstWave = 160
)

var errWaveTooLong = errors.New("the wave has met too many hits")

// waves answers the queries in runs that grow while they find few hits, and that are started
// again shorter if they find too many.
func (b *Batch) waves(ctx context.Context, yield func(i int, hits Answer) bool) error {
	workers := parallel.Workers(ctx)
	var answers []Answer
	for lo, size := 0, firstWave*workers; lo < b.Len(); {
		hi := min(b.Len(), lo+size)
		clear(answers)
		memory.Sized(&answers, hi-lo)
		check := func(hits int64) error {
			if hits > 4*waveHits && hi-lo > workers {
				return errWaveTooLong
			}
			return hitsFit(hits)
		}
		err := b.run(ctx, span{lo: lo, hi: hi}, check, func(queries []*topk.Collector) {
			for _, q := range queries {
				hits := append([]topk.Hit(nil), q.Finish()...)
				slices.SortFunc(hits, func(x, y topk.Hit) int { return cmp.Compare(x.Key, y.Key) })
				answers[q.Number-lo] = answerOf(q, hits)
			}
		})
		if errors.Is(err, errWaveTooLong) {
			size = max(workers, size/16)
			continue
		}
		if err != nil {
			return err
		}
		found := 1
		for i, a := range answers {
			if err := ctx.Err(); err != nil || !yield(lo+i, a) {
				return err
			}
			found += len(a.Hits)
		}
		fitting := int(min(float64(size)*waveHits/float64(found), float64(2*maxBlock*workers)))
		size = max(workers, min(4*size, fitting))
		lo = hi
	}
	return ctx.Err()
}
