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
	if err := b.choosePrefixes(ctx, b.findable); err != nil {
		return err
	}
	return b.inOrder(ctx, func(i int, a Answer) bool {
		meter.Add(1)
		if b.index != nil {
			i = b.index.Rows.ID(b.stored[i])
		}
		return yield(i, a)
	})
}

// inOrder calls yield with each query's number and answer, until it returns false.
func (b *Batch) inOrder(ctx context.Context, yield func(i int, hits Answer) bool) error {
	w := newWaves(ctx)
	for done := 0; done < b.Len(); {
		answers, err := w.next(ctx, b, done)
		if err != nil {
			return err
		}
		for _, a := range answers {
			if err := ctx.Err(); err != nil {
				return err
			}
			if !yield(done, a) {
				return nil
			}
			done++
		}
	}
	return ctx.Err()
}

// waves answers queries in runs, so that a join holds few pairs at a time however many there
// are. A run grows while it finds few hits, and is started again shorter if it finds too many.
type waves struct {
	workers int      // as the join began; they guide only the size
	size    int      // the queries of the next wave
	answers []Answer // of the last wave, with hits of their own
}

const (
	// waveHits is about how many hits a wave holds, and maxWaveHits the most.
	waveHits, maxWaveHits = 1 << 18, 1 << 20

	// firstWave is the queries for each worker before anything is known of their hits.
	firstWave = 160

	// A wave is at most waveGrowth times the one before, and waveRetreat times shorter than one
	// that was given up.
	waveGrowth, waveRetreat = 4, 16
)

// errWaveTooLong ends a wave that next then tries again. It never reaches a user.
var errWaveTooLong = errors.New("the wave has met too many hits")

// newWaves starts with a short wave, as every row may turn out to be paired with every other.
func newWaves(ctx context.Context) *waves {
	workers := parallel.Workers(ctx)
	return &waves{workers: workers, size: firstWave * workers}
}

// resize sets the size of the next wave, as far as that keeps every worker busy.
func (w *waves) resize(size int) {
	w.size = max(w.workers, min(size, 2*maxBlock*w.workers))
}

// next answers one or more of a batch's queries from lo on, with the hits in order of ID. The
// answers are valid until the next call.
func (w *waves) next(ctx context.Context, b *Batch, lo int) ([]Answer, error) {
	err := w.try(ctx, b, lo)
	for errors.Is(err, errWaveTooLong) {
		w.resize(len(w.answers) / waveRetreat)
		err = w.try(ctx, b, lo)
	}
	if err != nil {
		return nil, err
	}
	// Aim the next wave at waveHits, supposing that its queries find as many as these.
	hits := 1 // and not 0, as it is a divisor
	for _, a := range w.answers {
		hits += len(a.Hits)
	}
	w.resize(int(float64(w.size) * min(waveGrowth, waveHits/float64(hits))))
	return w.answers, nil
}

// try runs one wave, and gives it up with errWaveTooLong if a shorter one would hold fewer hits.
func (w *waves) try(ctx context.Context, b *Batch, lo int) error {
	queries := span{lo: lo, hi: min(b.Len(), lo+w.size)}
	clear(w.answers) // frees the last wave's hits
	memory.Sized(&w.answers, queries.len())
	check := func(hits int64) error {
		// A wave of one query for each worker cannot shrink, so only the memory limit stops it.
		if hits > maxWaveHits && queries.len() > w.workers {
			return errWaveTooLong
		}
		return hitsFit(hits)
	}
	return b.run(ctx, queries, check, func(block []*topk.Collector) {
		for _, q := range block {
			hits := append([]topk.Hit(nil), q.Finish()...) // the block is about to be reused
			slices.SortFunc(hits, func(x, y topk.Hit) int { return cmp.Compare(x.Key, y.Key) })
			w.answers[q.Number-lo] = answerOf(q, hits)
		}
	})
}
