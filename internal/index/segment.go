package index

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// Segment is some rows of a store. A row's position in it is its slot. Only
// the removal stamps change once it is shared.
type Segment struct {
	Rows   matrix.Matrix
	IDs    []int     // ascending, except in the tail
	Sizes  []float64 // metric.Kind.Size of each row
	Sigs   []uint64  // Hasher.Words for each row
	Tables Tables

	removedAt []uint64 // the first version without the row, or 0; atomic
	removed   int32    // how many have a stamp; atomic
	waste     int      // their bytes, for the holder of Store.writing

	// At most one of these is set; without any, rows are scored one by one.
	codes *codes
	tree  *tree
	parts []part
}

// maxSegmentRows keeps slots within an int32.
const maxSegmentRows = math.MaxInt32 - 1<<16

func (seg *Segment) alive(slot int, version uint64) bool {
	if atomic.LoadInt32(&seg.removed) == 0 { // spares a cache miss
		return true
	}
	at := atomic.LoadUint64(&seg.removedAt[slot])
	return at == 0 || at > version
}

// whole reports whether the rows are in order of ID, and none has been removed.
func (seg *Segment) whole() bool {
	return atomic.LoadInt32(&seg.removed) == 0 && slices.IsSorted(seg.IDs)
}

// Alive reports whether a row of one of the snapshot's segments is part of it.
func (s *Snapshot) Alive(seg *Segment, slot int) bool { return seg.alive(slot, s.version) }

// load makes p a row with its size; see matrix.Matrix.Row for buf.
func (seg *Segment) load(p *metric.Point, slot int, buf *[]float64) *metric.Point {
	r := seg.Rows.Row(slot, buf)
	p.Val, p.Ind, p.Sparse, p.Size = r.Val, r.Ind, r.Sparse, seg.Sizes[slot] // a copy of the whole would stall
	return p
}

// bytes returns about the memory of the rows [lo, hi), without search structures.
func (seg *Segment) bytes(lo, hi int) int {
	m := &seg.Rows
	entries := (hi - lo) * m.Cols
	if m.Form == matrix.Sparse {
		entries = m.Ptr[hi] - m.Ptr[lo]
	}
	return entries*m.Form.ValueSize() + 32*(hi-lo)
}

// reach returns one more than the highest column that a sparse row uses. It can
// be far less than the width, as with a vectoriser's room for unseen terms.
func (seg *Segment) reach() (reach int) {
	m := &seg.Rows
	for _, end := range m.Ptr[min(1, len(m.Ptr)):] {
		if end > 0 {
			reach = max(reach, m.Ind[end-1]+1)
		}
	}
	return reach
}

// ref is the place of a row.
type ref struct {
	seg  *Segment
	slot int
}

func (r ref) id() int { return r.seg.IDs[r.slot] }

// liveRows lists the rows that the segments hold at a version, by ID.
func liveRows(segments []*Segment, version uint64) []ref {
	n := 0
	for _, seg := range segments {
		n += len(seg.IDs)
	}
	refs := make([]ref, 0, n)
	for _, seg := range slices.SortedFunc(slices.Values(segments), func(a, b *Segment) int { return cmp.Compare(a.IDs[0], b.IDs[0]) }) {
		for slot := range seg.IDs {
			if seg.alive(slot, version) {
				refs = append(refs, ref{seg, slot})
			}
		}
	}
	sortByID(refs)
	return refs
}

func sortByID(refs []ref) {
	slices.SortFunc(refs, func(a, b ref) int { return cmp.Compare(a.id(), b.id()) })
}

// words returns the length of a signature.
func (l *Layout) words() int {
	if l.Hasher == nil {
		return 0
	}
	return l.Hasher.Words()
}

// fits checks the memory for a segment with its search structures.
func (l *Layout) fits(rows, entries int) error {
	perEntry := [...]float64{matrix.Dense: 9, matrix.Dense32: 5, matrix.Sparse: sparseBudget}[l.Form]
	size := perEntry*float64(entries) + float64(rows)*float64(56+8*l.words())
	if rows > maxSegmentRows {
		size = math.MaxInt64
	}
	return memory.FitsBytes("the index", size)
}

// minShortlisted is the fewest rows for which search structures pay.
const minShortlisted = 16

// build returns a sealed segment of the rows, which are sorted by ID.
func (l *Layout) build(ctx context.Context, runs []run) (*Segment, error) {
	seg, err := l.gather(ctx, runs)
	if err != nil {
		return nil, err
	}
	return seg, l.seal(ctx, seg)
}

// seal adds the search structures to a segment that is not yet shared.
func (l *Layout) seal(ctx context.Context, seg *Segment) (err error) {
	switch {
	case l.Kind == metric.Custom || len(seg.IDs) < minShortlisted:
	case l.Form == matrix.Sparse:
		seg.parts, err = buildParts(ctx, l.Kind, seg)
	case l.words() == 0 && suitsTree(l.Kind, len(seg.IDs), seg.Rows.Cols):
		seg.tree, err = buildTree(ctx, l.Kind, seg)
	case seg.Rows.Cols <= maxCodeCols:
		seg.codes, err = buildCodes(ctx, l.Kind, seg)
	}
	if err == nil && l.Hasher != nil {
		seg.Tables, err = l.Hasher.Tables(ctx, seg)
	}
	return err
}

// sampleSlots returns up to 256 evenly spaced slots in [lo, hi) whose rows are
// neither zero nor wild.
func (seg *Segment) sampleSlots(lo, hi int) []int {
	slots := make([]int, 0, min(hi-lo, 256))
	for slot := lo; slot < hi; slot += (hi-lo)/256 + 1 {
		if size := seg.Sizes[slot]; size != 0 && size != metric.OutOfRange {
			slots = append(slots, slot)
		}
	}
	return slots
}

// sizeAt returns the size that about the given share of some slots are below.
func (seg *Segment) sizeAt(slots []int, share float64) float64 {
	var sizes [256]float64
	for i, slot := range slots {
		sizes[i] = seg.Sizes[slot]
	}
	return keepLargest(sizes[:len(slots)], len(slots)-int(share*float64(len(slots))))
}
