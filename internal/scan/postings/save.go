package postings

import (
	"slices"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// blockHeader is the numbers of a block in a file.
type blockHeader struct {
	End, Rows, PanelWidth   uint32 // End is block.hi; a block starts where the one before ends
	Signed                  bool
	Unit, Shortest, Longest float64
}

// Save implements scan.Structure. Each block is its header and then its arrays, as they are in
// memory. Their number is not saved: the last block ends with the segment.
func (ix *Index) Save(w *format.SectionWriter) {
	for i := range ix.blocks {
		b := &ix.blocks[i]
		format.PutFixed(w, blockHeader{
			End: uint32(b.hi), Rows: uint32(b.rows), PanelWidth: uint32(b.panelWidth),
			Signed: b.signed, Unit: b.unit, Shortest: b.shortest, Longest: b.longest,
		})
		b.outliers.Save(w)
		format.Put(w, b.slots)
		format.Put(w, b.lanes.least)
		format.Put(w, b.lanes.leastInverse)
		format.Put(w, b.lanes.mostInverse)
		format.Put(w, b.starts)
		b.columns.Save(w)
		format.Put(w, b.postings)
		format.Put(w, b.panel)
	}
}

// Open reads what Save wrote for a sparse segment. The kernels check no index, so it refuses a
// block unless every slot, position and place in the panel that the block names exists. Wrong
// values and lengths can only make a search miss rows.
func Open(r *format.SectionReader, seg *store.Segment) (*Index, error) {
	ix := &Index{seg: seg}
	for lo := 0; lo < seg.Len(); {
		b := openBlock(r, seg, lo)
		if r.Err() != nil {
			return nil, r.Err()
		}
		ix.blocks = append(ix.blocks, b)
		lo = b.hi
	}
	return ix, nil
}

// openBlock reads the block that starts at a slot. It is valid unless r then has an error.
func openBlock(r *format.SectionReader, seg *store.Segment, lo int) block {
	h := format.GetFixed[blockHeader](r)
	covers := h.End > uint32(lo) && h.End <= uint32(seg.Len()) && h.End-uint32(lo) <= maxRows
	fits := h.Rows <= h.End-uint32(lo) && h.PanelWidth <= maxPanelWidth
	if !r.Require(covers && fits, "a block of its postings") {
		return block{}
	}
	b := block{
		lo: lo, hi: int(h.End), rows: int(h.Rows), panelWidth: int(h.PanelWidth),
		signed: h.Signed, unit: h.Unit, shortest: h.Shortest, longest: h.Longest,
	}
	b.outliers = scan.OpenOutliers(r, seg)
	b.slots = format.Get[int32](r, kernel.RoundUp(b.rows, kernel.PanelTile))
	lanes := b.tiles() * kernel.PanelLanes
	b.lanes.least = format.Get[float32](r, lanes)
	b.lanes.leastInverse = format.Get[float32](r, lanes)
	b.lanes.mostInverse = format.Get[float32](r, lanes)
	b.starts = format.Get[int32](r, format.AnyLength)
	b.columns = distinct.Open(r, len(b.starts)-1)
	b.postings = format.Get[uint32](r, format.AnyLength)
	b.panel = format.Get[int16](r, b.panelWidth*len(b.slots))
	if r.Err() == nil {
		r.Require(b.slotsAreValid() && b.postingsAreValid(), "its postings")
	}
	return b
}

// slotsAreValid reports whether the position of each rank, and no other, has a slot of its own.
func (b *block) slotsAreValid() bool {
	var taken rowSet
	for rank := range b.rows {
		slot := int(b.slots[b.position(rank)])
		if slot < b.lo || slot >= b.hi || taken.has(slot-b.lo) {
			return false
		}
		taken.add(slot - b.lo)
	}
	empty := 0
	for _, slot := range b.slots {
		if slot < 0 {
			empty++
		}
	}
	return empty == len(b.slots)-b.rows
}

// postingsAreValid reports whether the lists lie within the postings, before their padding, and
// each posting names a row or a column of the panel.
func (b *block) postingsAreValid() bool {
	if len(b.starts) == 0 || b.starts[0] != 0 || !slices.IsSorted(b.starts) {
		return false
	}
	columns := len(b.starts) - 1
	if int(b.starts[columns]) != len(b.postings)-kernel.PostingPad {
		return false
	}
	for c := range columns {
		list := b.postings[b.starts[c]:b.starts[c+1]]
		if place, ok := panelPlace(list); ok && place < b.panelWidth {
			continue
		}
		for _, posting := range list {
			if at := positionOf(posting); at >= len(b.slots) || b.slots[at] < 0 {
				return false
			}
		}
	}
	return true
}
