package postings

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/topk"
)

// seed gives a query that has no bar yet a first one, from the rows in its
// shortest lists, after addLists. A scan without it offers several times as many
// rows. Their sums still lack the panel's columns, so this needs those to add
// nothing negative.
func (pl *plan) seed() {
	q, p, w := pl.q, pl.p, pl.w
	if q.K > topk.HeapedK || q.Threshold > q.Floor || pl.pruned || p.signed || pl.signed || pl.postings <= 3*q.K {
		return
	}
	longest := int32(4)
	for covered := 0; covered <= 3*q.K; {
		longest, covered = 2*longest, 0
		for _, l := range pl.lists {
			covered += int(l.to-l.from) * kernel.OneIf(l.to-l.from <= longest)
		}
	}
	// Each row once, as its sum above its position.
	rows := w.scores[:0]
	for _, l := range pl.lists {
		if l.to-l.from > longest {
			continue
		}
		for _, e := range p.postings[l.from:l.to] {
			if at := e % partRows; w.touched[at/64]&(1<<(at%64)) == 0 && len(rows) < 12*q.K {
				w.touched[at/64] |= 1 << (at % 64)
				rows = append(rows, float64(int32(pl.sums[at])*partRows+int32(at)))
			}
		}
	}
	clear(w.touched[:len(p.slots)/64])
	if w.scores = rows; len(rows) <= q.K {
		return
	}
	topk.KeepLargest(rows, q.K+1) // one may be the query itself
	wanted, least, next := 0, math.Inf(1), math.Inf(1)
	for _, row := range rows[:q.K+1] {
		at := int(row) & (partRows - 1)
		if slot := int(p.slots[at]); q.Wants(pl.seg, slot) {
			low, _ := pl.bounds(slot, pl.sums[at])
			wanted, least, next = wanted+1, min(least, low), min(next, max(least, low))
		}
	}
	if wanted == q.K {
		q.Threshold = max(q.Threshold, least)
	} else if wanted > q.K {
		q.Threshold = max(q.Threshold, next)
	}
}
