package nn

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition"
)

// IndexOption adjusts [NewIndex].
type IndexOption struct{ apply func(*indexOptions) }

type indexOptions struct {
	partitions bool
	seed       uint64
	sampled    bool
	samples    mat.Matrix
}

// WithPartitions makes an index that can trade recall for time: see [WithRecall]. Without that
// option its answers stay exact. It needs dense rows, and Cosine, Dot or L2.
//
// The index groups its rows into cells, and measures against its own exact search how many of them
// a query must visit. It does both again as the rows change, a small step in each change, while
// searches go on. A saved index keeps all of this. docs/partitions.md has the method and timings.
func WithPartitions() IndexOption {
	return IndexOption{func(o *indexOptions) { o.partitions = true }}
}

// WithSampleQueries makes the recall of [WithPartitions] hold for queries like the rows of x, such
// as questions where the index holds passages. Otherwise it holds for queries like the index's own
// rows, as it always does for [Index.Graph]. A few thousand are best: with fewer, searches allow
// for the uncertainty and take longer. The index keeps a copy of at most 4,096.
func WithSampleQueries(x mat.Matrix) IndexOption {
	return IndexOption{func(o *indexOptions) {
		o.sampled = true
		o.samples = x
	}}
}

// WithSeed sets the seed of [WithPartitions], which is 0 by default. The same seed and the same
// changes give the same answers.
func WithSeed(seed uint64) IndexOption {
	return IndexOption{func(o *indexOptions) { o.seed = seed }}
}

// schemeOf returns the scheme that options ask for, which is nil for a plain index.
func schemeOf(ctx context.Context, opts []IndexOption) (scheme *scan.Scheme, err error) {
	var o indexOptions
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	switch {
	case o.partitions && o.sampled:
		var samples matrix.Matrix
		samples, err = matrix.View(ctx, "the sample queries", o.samples)
		scheme = partition.Scheme(ctx, o.seed, &samples)
	case o.partitions:
		scheme = partition.Scheme(ctx, o.seed, nil)
	case o.sampled:
		err = errs.Inputf("WithSampleQueries needs WithPartitions")
	}
	return scheme, err
}

// WithRecall lets a search of an index with partitions miss some neighbours, to be faster. On
// average over queries like the index's rows, it finds the share recall of the true best k, which
// is above 0 and at most 1. Single queries get more or less; package lsh promises more than that.
// Queries that are unlike the rows are searched for longer. For their sake a search also aims at
// no less than 0.8, or more for a small k, whatever is stated. Scores are exact all the same.
//
// The search is exact where that is as fast: without partitions, under about 4,000 rows, outside 7
// to 8,192 columns, for a k above 1,000 or a recall near 1, and on rows that have no structure. So
// are joins and groups. [Stats] tells which way a query went.
func WithRecall(recall float64) Option {
	return func(o *Options) {
		if !(recall > 0 && recall <= 1) {
			o.invalid = errs.Inputf("the recall is %v: it must be above 0 and at most 1", recall)
		}
		o.Recall = max(o.Recall, recall)
	}
}
