package search

import (
	"context"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
)

// A filter or a list keeps the threshold low, so that a search meets many rows only to refuse
// them. From extractQueries queries on, it is cheaper to ask a filter about every row once and,
// if at most one row in extractShare is allowed, to index just those. nn's BenchmarkSubset sets
// both.
const extractQueries, extractShare = 16, 6

// Indexing more than one row in smallShare takes longer than it saves, unless the batch has
// longBatch queries. nn's BenchmarkSubset sets these too.
const smallShare, longBatch = 64, 128

// The copy only saves time, so extractsInLimit of them must fit the memory limit. A sixth of an
// index that is open on a file may be more than all the memory.
const extractsInLimit = 8

// restrict applies the request's shared list and filter once for the whole batch, where that pays.
// The fewer rows they allow, the further it goes:
//
//   - the list becomes b.subset, and the filter is asked as rows are met;
//   - the filter's answers become part of b.subset too;
//   - the allowed rows are copied into an index of their own, which becomes b.target.
func (b *Batch) restrict(ctx context.Context) error {
	rows := b.target.Rows
	b.req.Recall = b.target.recallFor(&b.req)
	if b.req.IDs != nil {
		b.subset = new(store.Subset)
		b.subset.Select(rows, b.req.IDs)
	}
	// Nothing is shared among queries with lists of their own, and under a user's metric the scoring
	// outweighs any filter.
	unrestricted := b.subset == nil && b.req.Filter == nil
	if unrestricted || b.req.IDLists != nil || b.Len() < extractQueries || rows.Kind == metric.Custom {
		return nil
	}
	// A selector's answers depend on the rows around, and must not depend on the batch.
	if b.target.selects(b.req.Recall) && !b.target.searchesExactly(b.subset) {
		return nil
	}

	allowed := b.subset
	if b.req.Filter != nil {
		var err error
		if allowed, err = rows.Where(ctx, b.subset, b.req.Filter); err != nil {
			return err
		}
	}
	if allowed.Len() > rows.Live/extractShare { // too many for the rest to pay
		return nil
	}
	repaid := allowed.Len() <= rows.Live/smallShare || b.Len() >= longBatch
	if !repaid || allowed.Bytes(rows) > memory.Limit()/extractsInLimit {
		b.subset = allowed
		b.req.Filter = nil
		return nil
	}
	extract, err := b.target.extract(ctx, allowed.Places(rows), exactly)
	if err != nil {
		return err
	}
	b.target = extract
	b.subset = nil
	b.req.Filter = nil
	return nil
}

// Among returns a batch of those of the snapshot's rows that the request's list and filter allow,
// to be paired with each other.
func (s *Snapshot) Among(ctx context.Context, req Request) (*Batch, error) {
	if req.IDLists != nil {
		return nil, errs.Inputf("pairs of stored rows take one list of IDs, not one for each query")
	}
	b := &Batch{req: req, target: s, index: s, selfJoin: true}
	var allowed *store.Subset // nil for all the rows
	if req.IDs != nil {
		allowed = new(store.Subset)
		allowed.Select(s.Rows, req.IDs)
	}
	if req.Filter != nil {
		var err error
		if allowed, err = s.Rows.Where(ctx, allowed, req.Filter); err != nil {
			return nil, err
		}
	}
	if allowed == nil {
		b.stored = s.Rows.Places()
	} else {
		b.stored = allowed.Places(s.Rows)
	}
	return b, nil
}
