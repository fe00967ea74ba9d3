// Package store holds the rows of an index under their IDs. It knows no search structure.
//
// Rows live in immutable segments of bounded size, each sorted by ID. A [Snapshot] lists the
// segments and the rows that have been removed from them. It never changes either: a change
// returns a new snapshot that shares most of the old one's memory, so readers need no lock.
//
// New rows always make new segments. As in a log-structured merge tree, [Snapshot.Due] then
// names small segments to merge and wasteful ones to rewrite, and [Snapshot.Compact] does so.
package store

import (
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
)

// Segment is some rows, at least one, in ascending order of ID. A row's position in it is
// its slot. Dense rows are contiguous.
type Segment struct {
	Rows  matrix.Matrix
	IDs   []int
	Sizes []float64 // metric.Kind.Size of each row

	first, last int  // the lowest and the highest ID
	bytes       int  // Bytes of all the slots, which every change asks of every segment
	inFile      bool // the arrays lie in an open file, and take no heap

	// Where IDs have many gaps, the slots of those with (id − first) >> shift = b are
	// directory[b] up to directory[b+1].
	directory []int32
	shift     uint

	// present is nil unless most IDs from first to last are absent, as when IDs are hashes. Other
	// segments then share the range, and the filter turns most lookups for their IDs away at once.
	present bloom
}

// rowOverhead is about what a row takes beside its values: an ID, a size, and its share of
// the directory, the filter and a search structure.
const rowOverhead = 32

// maxGaps is the most gaps among a segment's IDs that need no directory.
const maxGaps = 8

// Len returns the number of slots.
func (seg *Segment) Len() int { return len(seg.IDs) }

// Bytes returns about the memory of the slots [lo, hi).
func (seg *Segment) Bytes(lo, hi int) int {
	m := &seg.Rows
	entries := (hi - lo) * m.Cols
	if m.Form == matrix.Sparse {
		entries = m.Ptr[hi] - m.Ptr[lo]
	}
	return entries*m.Form.ValueSize() + rowOverhead*(hi-lo)
}

// Load makes p the row in a slot. See matrix.Matrix.Row for buf.
func (seg *Segment) Load(p *metric.Point, slot int, buf *[]float64) {
	// Field by field, as a copy of the whole struct would wait for these stores.
	row := seg.Rows.Row(slot, buf)
	p.Val = row.Val
	p.Ind = row.Ind
	p.Sparse = row.Sparse
	p.Size = seg.Sizes[slot]
}

// Prefetch starts to load a row that is about to be scored.
func (seg *Segment) Prefetch(slot int) {
	const fetchedBytes = 4096 // the processor follows a longer row by itself
	kernel.Prefetch(seg.IDs[slot:][:1])
	kernel.Prefetch(seg.Sizes[slot:][:1])
	m := &seg.Rows
	switch m.Form {
	case matrix.Sparse:
		kernel.Prefetch(m.Ind[m.Ptr[slot]:m.Ptr[slot+1]])
		kernel.Prefetch(m.Val[m.Ptr[slot]:m.Ptr[slot+1]])
	case matrix.Dense32:
		kernel.Prefetch(m.Val32[slot*m.Stride:][:min(m.Cols, fetchedBytes/4)])
	default:
		kernel.Prefetch(m.Val[slot*m.Stride:][:min(m.Cols, fetchedBytes/8)])
	}
}

// gaps returns how many IDs between the first and the last are absent.
func (seg *Segment) gaps() int { return seg.last - seg.first - (seg.Len() - 1) }

// seal derives the unexported fields, once the rows and the IDs are set.
func (seg *Segment) seal() {
	seg.bytes = seg.Bytes(0, seg.Len())
	seg.indexIDs()
}

// indexIDs prepares slotOf. IDs that are nearly consecutive need nothing more than the two ends.
// Others get a directory and, if they are thinly spread, a filter too.
func (seg *Segment) indexIDs() {
	n := seg.Len()
	seg.first = seg.IDs[0]
	seg.last = seg.IDs[n-1]
	span := seg.last - seg.first
	if seg.gaps() <= maxGaps {
		return
	}
	// One to four evenly spread IDs share a bucket.
	seg.shift = uint(bits.Len(uint(span)) - bits.Len(uint(n)) + 1)
	seg.directory = make([]int32, span>>seg.shift+2)
	// Count each bucket's IDs one place on, so that running sums give the buckets' first slots.
	for _, id := range seg.IDs {
		seg.directory[(id-seg.first)>>seg.shift+1]++
	}
	for b := 1; b < len(seg.directory); b++ {
		seg.directory[b] += seg.directory[b-1]
	}
	if span/2 > n {
		seg.present = newBloom(n)
		for _, id := range seg.IDs {
			seg.present.add(id)
		}
	}
}

// slotOf returns the slot that has an ID, whether or not its row has been removed.
func (seg *Segment) slotOf(id int) (slot int, ok bool) {
	if id < seg.first || id > seg.last || seg.present != nil && !seg.present.mayHave(id) {
		return 0, false
	}
	offset := id - seg.first
	gaps := seg.gaps()
	if gaps == 0 {
		return offset, true
	}
	var lo, hi int
	if seg.directory == nil {
		// The slot is the offset less the number of gaps below the ID.
		lo = max(0, offset-gaps)
		hi = min(seg.Len()-1, offset) + 1
	} else {
		lo = int(seg.directory[offset>>seg.shift])
		hi = int(seg.directory[offset>>seg.shift+1])
	}
	slot, ok = slices.BinarySearch(seg.IDs[lo:hi], id)
	return lo + slot, ok
}
