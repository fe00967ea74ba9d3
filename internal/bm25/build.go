package bm25

// A change has two steps. New texts are counted and inverted into segments of their own, with no
// lock held. Then, under the lock, commit rewrites the segments that have lost too much, merges
// small ones, and publishes the list.

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/text"
)

const (
	// A batch is cut into segments of about segmentBytes of text, counting documentBytes more
	// for each text. That gives at most 2¹⁶ documents, whose scores stay in the processor's
	// second-level cache. nn.BenchmarkKeywordIndex sets the size.
	segmentBytes  = 8 << 20
	documentBytes = 128

	// A posting stands for about entryBytes of text.
	entryBytes = 8

	// A segment is rewritten when one in wasteShare of its documents or postings is removed.
	wasteShare = 4
)

// build indexes texts under the IDs as new parts, one worker for each. It does not read the state.
func (ix *Index) build(ctx context.Context, ids []int, texts []string) ([]part, error) {
	ctx, meter := parallel.Track(ctx, len(texts))
	cuts := cutIntoSegments(texts)
	parts := make([]part, len(cuts)-1)
	var size atomic.Int64 // the bytes of the parts so far
	err := parallel.For(ctx, len(parts), func(_, k int) error {
		d, err := ix.count(ctx, ids, texts, cuts[k], cuts[k+1])
		if err != nil {
			return err
		}
		// Checked before the postings are allocated, which double the size of the rows.
		total := size.Add(d.indexedBytes())
		if err := memory.FitsBytes("the keyword index", float64(total)); err != nil {
			return err
		}
		parts[k] = invert(d)
		meter.Add(len(d.ids))
		return nil
	})
	return parts, err
}

// indexedBytes returns about how much memory the segment of d takes.
func (d *documents) indexedBytes() int64 {
	// An entry is a tally and a posting. A term has a df and a list start. A document has an ID, a
	// length, a row end, a place in byID and a mark of removal.
	const perEntry, perTerm, perDocument = 16, 12, 25
	return perEntry*int64(len(d.rows)) + perDocument*int64(len(d.ids)) +
		perTerm*int64(d.terms.Len()) + int64(d.terms.Bytes())
}

// cutIntoSegments returns the bounds of runs of texts of nearly equal size, from 0 to
// len(texts).
func cutIntoSegments(texts []string) []int {
	total := int64(0)
	for _, t := range texts {
		total += int64(len(t)) + documentBytes
	}
	segments := total/segmentBytes + 1
	cuts := []int{0}
	size := int64(0)
	for i, t := range texts {
		size += int64(len(t)) + documentBytes
		if size > total/segments || i == len(texts)-1 {
			cuts = append(cuts, i+1)
			size = 0
		}
	}
	return cuts
}

// count returns texts [lo, hi) as documents.
func (ix *Index) count(
	ctx context.Context, ids []int, texts []string, lo, hi int,
) (documents, error) {
	var d documents
	var counter text.Counter
	a := ix.scheme.Analyzer()
	defer a.Release()
	// Room for the likely tallies. A giant text has far fewer distinct terms than its length suggests.
	size := 0
	for _, t := range texts[lo:hi] {
		size += min(len(t), segmentBytes)
	}
	d.rows = make([]text.Tally, 0, size/entryBytes)
	for i := lo; i < hi; i++ {
		err := cmp.Or(ctx.Err(), a.LoadNumbered(i, texts[i]))
		if err != nil {
			return d, err
		}
		d.rows, err = counter.Count(a, d.rows)
		if err != nil {
			return d, err
		}
		d.endRow(ids[i])
	}
	d.terms = counter.Terms
	return d, nil
}

// size measures a part's live documents as cutIntoSegments measures texts.
func (p *part) size() int { return p.live*documentBytes + p.entries*entryBytes }

// commit compacts parts, which it may change, and makes them the index's state. After an error the
// state is as it was. The caller holds ix.changing.
func (ix *Index) commit(ctx context.Context, parts []part, lastID int) error {
	err := parallel.For(ctx, len(parts), func(_, k int) error {
		p := &parts[k]
		manyRemoved := (len(p.ids)-p.live)*wasteShare >= len(p.ids)
		longOnesRemoved := len(p.rows)-p.entries > len(p.rows)/wasteShare
		if manyRemoved || longOnesRemoved {
			*p = invert(gather(*p))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for merged := true; merged; {
		if err := ctx.Err(); err != nil {
			return err
		}
		parts, merged = mergeOnce(parts)
	}
	ix.state.Store(&state{parts: parts, lastID: lastID})
	return nil
}

// mergeOnce merges the two smallest parts that are within a factor of two of each other, if
// they are small enough. Merging only such pairs copies a document a logarithmic number of
// times, and leaves a logarithmic number of small parts.
func mergeOnce(parts []part) (_ []part, merged bool) {
	// The largest come first, so the pairs to try are neighbours, from the end.
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.size(), a.size()) })
	for k := len(parts) - 2; k >= 0; k-- {
		larger, smaller := parts[k].size(), parts[k+1].size()
		if larger <= 2*smaller && larger+smaller <= segmentBytes {
			both := invert(gather(parts[k], parts[k+1]))
			return slices.Replace(parts, k, k+2, both), true
		}
	}
	return parts, false
}
