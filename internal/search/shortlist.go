package search

import (
	"context"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/scan/prefix"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// sampledQueries of a batch are tried, to choose its method.
const sampledQueries = 64

// sample returns a block of evenly spaced queries, which the caller releases.
func (b *Batch) sample() *topk.Block {
	block := topk.NewBlock(b.target.Rows, sampledQueries, b.req.collecting())
	for i, q := range block.Queries {
		b.setVector(q, b.Len()/sampledQueries*i+b.Len()/(2*sampledQueries))
	}
	return block
}

// exactAndSparse reports whether every query goes to the structures for sparse rows, and may find
// the same rows.
func (b *Batch) exactAndSparse() bool {
	return b.target.Rows.Form == matrix.Sparse && b.req.IDLists == nil &&
		!b.target.selects(b.req.Recall)
}

// chooseShortlister makes what answers the batch faster than the target's structures, if anything
// does.
func (b *Batch) chooseShortlister(ctx context.Context) error {
	return b.choosePrefixes(ctx, func() []store.Place {
		if b.subset != nil {
			return b.subset.Places(b.target.Rows)
		}
		return b.target.Rows.Places()
	})
}

// choosePrefixes lists the rows that the queries may find under their prefixes, if that pays.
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

// answer finds the hits of a block's queries, on the calling goroutine.
func (b *Batch) answer(ctx context.Context, block *topk.Block) error {
	if b.shortlister == nil {
		return b.target.answer(ctx, block)
	}
	left, err := b.shortlister.Shortlist(ctx, block.Queries)
	if err != nil {
		return err
	}
	return b.target.scanAll(ctx, left)
}
