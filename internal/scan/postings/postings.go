// Package postings rules sparse rows out by 16-bit copies of their values, stored by column.
//
// A segment is cut into posting blocks of up to 16,384 rows. A block keeps its commonest columns
// densely, in a panel, and each of the others as a list of postings: an inverted index. A query
// takes each block in four steps.
//
//  1. It looks its columns up, and rounds its values as the rows' were rounded (query.go).
//  2. If its threshold is high, it skips columns that together cannot lift a row to it, as in
//     Turtle and Flood's MaxScore (skip.go).
//  3. It adds its lists, and then the panel tile by tile, into one 16-bit sum for each row
//     (tiles.go). With few postings it visits just their rows instead (lists.go).
//  4. It offers the rows whose sums can reach the threshold, with bounds on their scores.
//
// For Jaccard, values are rounded up to a common unit, so over m shared columns a sum exceeds
// the overlap by less than m units. For the other metrics, rows and queries are made unit
// vectors and rounded to nearest, and a sum is within productSlack(m) of a multiple of the cosine.
//
// Queries for which these bounds rule out too little move on to float64 sums (pairwise.go).
// A graph under the cosine shares each sum between its two rows (graph.go).
package postings

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
)

// Index is the inverted index of a segment. It implements scan.Structure.
type Index struct {
	seg    *store.Segment
	blocks []block
}

const (
	// maxRows is the most rows of a block. Their sums fit the first-level cache.
	maxRows = kernel.PostingRows

	// maxEntries is the most entries of a block of several rows. It bounds the workspace of Build.
	maxEntries = 1 << 21
)

// Build returns the inverted index of a sparse segment.
func Build(ctx context.Context, kind metric.Kind, seg *store.Segment) (*Index, error) {
	ix := &Index{seg: seg, blocks: cut(seg)}
	err := parallel.For(ctx, len(ix.blocks), func(_, i int) error {
		ix.blocks[i].placeRows(kind, seg)
		ix.blocks[i].fill(kind, seg)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return ix, nil
}

// cut returns empty blocks that cover a segment, with about equal numbers of rows.
func cut(seg *store.Segment) []block {
	n := seg.Len()
	offsets := seg.Rows.Ptr
	count := (n + maxRows - 1) / maxRows
	rows := kernel.RoundUp((n+count-1)/count, kernel.PanelTile)
	var blocks []block
	for lo := 0; lo < n; {
		hi := min(n, lo+rows)
		// Long rows make shorter blocks.
		for hi > lo+1 && offsets[hi]-offsets[lo] > maxEntries {
			hi = (lo + hi) / 2
		}
		blocks = append(blocks, block{lo: lo, hi: hi})
		lo = hi
	}
	return blocks
}

// Parts implements scan.Structure. A part is a block.
func (ix *Index) Parts() int { return len(ix.blocks) }

// Cost implements scan.Structure. A query reads a small share of the postings, about a byte for
// each entry, and clears and tests a sum for each row.
func (ix *Index) Cost() float64 { return float64(ix.seg.Rows.Entries()) + 8*float64(ix.seg.Len()) }
