package search

// A long batch on sparse rows can repay a structure that is made for it alone: lists of the rows
// under their prefixes if it has a high floor, or sums that serve both rows of a pair if it is a
// graph. Whether one pays depends on the data, so each is judged on a sample of the queries.

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan/postings"
	"github.com/highdim-go/highdim/internal/scan/prefix"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// sampledQueries of a batch are tried, to choose its method.
const sampledQueries = 64

// sample returns a block of queries from all over the batch, which the caller releases. The batch
// must have sampledQueries or more.
func (b *Batch) sample() *topk.Block {
	block := topk.NewBlock(b.target.Rows, sampledQueries, b.req.collecting())
	stride := b.Len() / sampledQueries
	for i, q := range block.Queries {
		// The offset keeps the sample from falling in step with a pattern in the rows.
		b.setVector(q, i*stride+int(kernel.Mix(uint64(i))%uint64(stride)))
	}
	return block
}

// exactAndSparse reports whether every query goes to the structures for sparse rows, and may find
// the same rows.
func (b *Batch) exactAndSparse() bool {
	return b.target.Rows.Form == matrix.Sparse && b.req.IDLists == nil &&
		!b.target.selects(b.req.Recall)
}

// findable lists the target's rows that the queries may find, in order of ID.
func (b *Batch) findable() []store.Place {
	if b.subset != nil {
		return b.subset.Places(b.target.Rows)
	}
	return b.target.Rows.Places()
}

// choosePrefixes lists the rows that the queries may find under their prefixes, if that pays.
// places returns those rows, and is called only if the batch is worth a trial.
func (b *Batch) choosePrefixes(ctx context.Context, places func() []store.Place) error {
	b.shortlister = nil
	if !b.exactAndSparse() || !prefix.MayPay(b.target.Rows.Kind, b.req.Floor, b.Len()) {
		return nil
	}
	sample := b.sample()
	defer sample.Release()
	index, ok, err := prefix.Choose(ctx, prefix.Job{
		Rows: b.target.Rows, Places: places(), Threshold: b.req.Floor,
		Queries: b.Len(), Sample: sample.Queries, ScanCost: b.target.cost(),
	})
	if ok {
		b.shortlister = index
	}
	return err
}

// Halving a graph's pairs repays the sample from minGraphRows rows on.
const minGraphRows = 4096

// Shortlists serve rows whose k-th best cosine is above minCosine. They pay if at most one row in
// unservedShare is not, and if the median is below maxCosine, as a search with a threshold above
// that skips most of its columns. The cases nn/graph-* of internal/compare set these.
const minCosine, maxCosine, unservedShare = 0.02, 0.9, 8

// chooseSymmetry sums each pair of a graph's rows once for both, if that pays. It returns how far
// it has moved the meter.
func (b *Batch) chooseSymmetry(ctx context.Context, meter *parallel.Meter) (steps int, err error) {
	if b.shortlister != nil {
		return 0, nil
	}
	// A sum serves both its rows only if each may find the other.
	wholeGraph := b.index == b.target && b.req.Filter == nil && b.subset == nil
	suits := b.target.Rows.Kind == metric.Cosine && b.req.K <= postings.MaxShortlistK
	if !wholeGraph || !suits || !b.exactAndSparse() || b.Len() < minGraphRows {
		return 0, nil
	}
	sample := b.sample()
	defer sample.Release()
	if err := b.target.answer(ctx, sample); err != nil {
		return 0, err
	}
	var thresholds []float64 // the k-th best cosines of the sampled rows that would be served
	for _, q := range sample.Queries {
		q.Settle()
		if q.Threshold > minCosine {
			thresholds = append(thresholds, q.Threshold)
		}
	}
	slices.Sort(thresholds)
	unserved := sampledQueries - len(thresholds)
	if unserved > sampledQueries/unservedShare || thresholds[len(thresholds)/2] > maxCosine {
		return 0, nil
	}

	surplus, err := surplusCopies(ctx, b.target.Rows, b.stored, b.req.K)
	if err != nil {
		return 0, err
	}
	const floorShare = 0.9 // hardly a row needs cosines well below the sample's least threshold
	// The sums are most of the work, and scoring the lists is the rest.
	steps = b.Len() / 5 * 4
	lists, ok, err := postings.ShortlistGraph(ctx, postings.Graph{
		View: &b.target.View, K: b.req.K, Floor: floorShare * thresholds[0], Surplus: surplus,
		Progress: func(done, total int) { meter.AddShare(steps, done-1, done, total) },
	})
	if err != nil || !ok {
		return 0, err
	}
	b.shortlister = lists
	return steps, nil
}

// answer finds the hits of a block's queries, on the calling goroutine. Those that a shortlister
// leaves go through the structures.
func (b *Batch) answer(ctx context.Context, block *topk.Block) error {
	if b.shortlister == nil {
		return b.target.answer(ctx, block)
	}
	left, err := b.shortlister.Shortlist(ctx, block.Queries)
	if err != nil {
		return err
	}
	return b.target.ScanAll(ctx, left)
}
