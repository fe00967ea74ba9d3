package index

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// waveHits is about how many hits a join holds between two runs of its workers.
const waveHits = 1 << 18

var errWaveTooLong = errors.New("the wave has met a crowd of hits")

// Join calls yield on the calling goroutine, in the order of the queries, with
// each one's hits in ID order, until yield returns false. a is the query's row
// or, for stored rows, its ID; those are paired only with higher IDs. No worker
// runs while yield does.
func (b *Batch) Join(ctx context.Context, req Request, yield func(a int, hits Answer) bool) error {
	if b.stored != nil {
		b.keepWanted(req.Filter)
		b.load = func(q *Query, i int) {
			q.setStored(b.stored[i])
			q.after = q.self.id()
		}
	}
	return b.waves(ctx, req, func(i int, a Answer) bool {
		if b.stored != nil {
			i = b.stored[i].id()
		}
		return yield(i, a)
	})
}

// keepWanted drops the stored queries that a filter refuses.
func (b *Batch) keepWanted(filter func(id int) bool) {
	if filter != nil {
		b.stored = slices.DeleteFunc(b.stored, func(r ref) bool { return !filter(r.id()) })
		b.n = len(b.stored)
	}
}

// waves answers the queries in runs that grow while they find few hits.
func (b *Batch) waves(ctx context.Context, req Request, yield func(i int, hits Answer) bool) error {
	ctx, meter := parallel.Track(ctx, b.n)
	workers := parallel.Workers(ctx)
	var answers []Answer
	for lo, size := 0, 160*workers; lo < b.n; {
		hi := min(b.n, lo+size)
		memory.Sized(&answers, hi-lo)
		check := func(hits int64) error {
			if hits > 4*waveHits && hi-lo > workers {
				return errWaveTooLong
			}
			return hitsFit(hits)
		}
		err := b.run(ctx, req, lo, hi, check, func(first int, queries []Query) {
			for i := range queries {
				a := queries[i].answer()
				a.Hits = append([]Hit(nil), a.Hits...)
				slices.SortFunc(a.Hits, func(x, y Hit) int { return cmp.Compare(x.ID, y.ID) })
				answers[first-lo+i] = a
			}
		})
		if errors.Is(err, errWaveTooLong) {
			clear(answers)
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
		clear(answers)
		meter.Add(hi - lo)
		fitting := int(min(float64(size)*waveHits/float64(found), float64(2*maxBlock*workers)))
		lo, size = hi, max(workers, min(4*size, fitting))
	}
	return ctx.Err()
}
