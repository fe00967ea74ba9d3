// Package postings rules sparse rows out by 16-bit copies of their values, stored by column.
package postings

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Index is the inverted index of a segment. It implements scan.Structure.
type Index struct {
	seg   *store.Segment
	parts []part
}

// Build returns the inverted index of a sparse segment.
func Build(ctx context.Context, kind metric.Kind, seg *store.Segment) (*Index, error) {
	parts, err := buildParts(ctx, kind, seg)
	if err != nil {
		return nil, err
	}
	return &Index{seg, parts}, nil
}

// Parts implements scan.Structure.
func (ix *Index) Parts() int { return len(ix.parts) }

// Cost implements scan.Structure.
func (ix *Index) Cost() float64 { return float64(ix.seg.Rows.Entries()) + 8*float64(ix.seg.Len()) }

var scanners memory.Pool[scanner]

// Scan implements scan.Structure.
func (ix *Index) Scan(ctx context.Context, queries []*topk.Collector, segment, from, to int) error {
	w := scanners.Get()
	for i := from; i < to; i++ {
		if err := w.scanPart(ctx, queries, segment, &ix.parts[i]); err != nil {
			return err // parts of the scanner must be zero between uses, so it is dropped
		}
	}
	for i := range w.plans {
		w.plans[i].p = nil
		w.plans[i].inv = nil
	}
	scanners.Put(w)
	return nil
}

// savedPart is the numbers of a part in a file.
type savedPart struct {
	End, Rows, PanelColumns uint32
	Signed                  bool
	Unit, Shortest, Longest float64
}

// Save implements scan.Structure.
func (ix *Index) Save(w *format.SectionWriter) {
	for i := range ix.parts {
		p := &ix.parts[i]
		format.PutFixed(w, savedPart{
			uint32(p.hi), uint32(p.rows), uint32(p.dense), p.signed, p.unit, p.shortest, p.longest,
		})
		p.outliers.Save(w)
		format.Put(w, p.slots)
		format.Put(w, p.short)
		format.Put(w, p.invLow)
		format.Put(w, p.invHigh)
		format.Put(w, p.starts)
		p.columns.Save(w)
		format.Put(w, p.postings)
		format.Put(w, p.panel)
	}
}

// Open reads what Save wrote for a sparse segment.
func Open(r *format.SectionReader, seg *store.Segment) (*Index, error) {
	ix := &Index{seg: seg}
	for lo := 0; lo < seg.Len(); lo = ix.parts[len(ix.parts)-1].hi {
		saved := format.GetFixed[savedPart](r)
		fits := saved.End > uint32(lo) && saved.End <= uint32(seg.Len()) &&
			saved.Rows <= partRows && saved.PanelColumns < 1<<15
		if !r.Require(fits, "a part of its postings") {
			return nil, r.Err()
		}
		p := part{
			lo: lo, hi: int(saved.End), rows: int(saved.Rows), dense: int(saved.PanelColumns),
			signed: saved.Signed, unit: saved.Unit, shortest: saved.Shortest, longest: saved.Longest,
		}
		p.tiles = (p.rows + kernel.PanelTile - 1) / kernel.PanelTile
		p.outliers = scan.OpenOutliers(r, seg)
		p.slots = format.Get[int32](r, p.tiles*kernel.PanelTile)
		p.short = format.Get[float32](r, p.tiles*kernel.PanelLanes)
		p.invLow = format.Get[float32](r, p.tiles*kernel.PanelLanes)
		p.invHigh = format.Get[float32](r, p.tiles*kernel.PanelLanes)
		p.starts = format.Get[int32](r, format.AnyLength)
		p.columns = distinct.Open(r, len(p.starts)-1)
		p.postings = format.Get[uint32](r, format.AnyLength)
		p.panel = format.Get[int16](r, p.dense*len(p.slots))
		if r.Err() != nil || !r.Require(p.inBounds(), "its postings") {
			return nil, r.Err()
		}
		ix.parts = append(ix.parts, p)
	}
	return ix, nil
}

// inBounds reports whether every slot, position and panel column of an opened part exists.
func (p *part) inBounds() bool {
	if len(p.starts) == 0 || p.starts[0] != 0 || !slices.IsSorted(p.starts) ||
		int(p.starts[len(p.starts)-1]) != len(p.postings)-kernel.PostingPad {
		return false
	}
	if slices.ContainsFunc(p.slots, func(slot int32) bool { return int(slot) >= p.hi }) {
		return false
	}
	for rank := range p.rows {
		if p.slots[p.position(rank)] < 0 {
			return false
		}
	}
	for c, start := range p.starts[:len(p.starts)-1] {
		list := p.postings[start:p.starts[c+1]]
		if len(list) == 1 && uint16(list[0]) == inPanel && int(list[0]>>16) < p.dense {
			continue
		}
		for _, posting := range list {
			if int(uint16(posting)) >= len(p.slots) || p.slots[uint16(posting)] < 0 {
				return false
			}
		}
	}
	return true
}
