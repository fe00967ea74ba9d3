package index

import (
	"context"
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

const (
	// minPanelQueries is the fewest queries for which a tile beats a pass each.
	minPanelQueries = 5

	// codeBlockBytes of rows stay in the cache while all the panels pass over them.
	codeBlockBytes = 192 << 10

	listRows = 256
)

// codeScratch is a worker's memory for scanning codes.
type codeScratch struct {
	coder     coder
	bounded   []*Query
	panels    []kernel.CodePanel
	filledFor *codes
	tile      kernel.CodeTile
	list      [listRows + kernel.ListAhead]int32
	sums      [listRows]int32
	fetched   uint32 // keeps the compiler from dropping loads that only fetch
}

// scanCodes searches the slots [lo, hi) of a dense segment; lo is a multiple of
// kernel.CodeRows.
func (w *Worker) scanCodes(ctx context.Context, queries []Query, seg, lo, hi int) error {
	c := w.Segments[seg].codes
	w.bounded = w.bounded[:0]
	filled := w.filledFor == c // for an earlier stretch; a bar there may be stale, but is still a bar
	for i := range queries {
		q := &queries[i]
		if !q.encodeFor(c) {
			if err := q.scanUnbounded(ctx, seg, lo, hi); err != nil {
				return err
			}
			continue
		}
		w.bounded = append(w.bounded, q)
		q.scanOutliers(seg, &outliers{within(c.loose, lo, hi), within(c.zeros, lo, hi)})
	}
	paneled := len(w.bounded)
	if rest := paneled % kernel.CodeQueries; rest < minPanelQueries {
		paneled -= rest
	}
	if w.filledFor = c; !filled {
		w.fillPanels(w.bounded[:paneled], c.stride)
	}
	step := kernel.RoundUp(min(codeBlockBytes/c.stride+1, 4096), kernel.CodeRows)
	for lo < hi {
		// The first blocks are short, to find out early if a query is crowded.
		end := min(hi, lo+min(step, max(lo, 16*kernel.CodeRows)))
		if err := w.scanBlock(ctx, seg, lo, end, paneled); err != nil {
			return err
		}
		lo = end
	}
	return nil
}

// scanBlock takes w.bounded over rows that fit the cache, the first paneled
// queries by panels.
func (w *Worker) scanBlock(ctx context.Context, seg, lo, hi, paneled int) error {
	w.crowd = w.crowd[:0]
	for i := 0; i < len(w.bounded); {
		if err := ctx.Err(); err != nil {
			return err
		}
		group, before := w.bounded[i:i+1], len(w.crowd)
		if i < paneled {
			group = w.bounded[i:min(paneled, i+kernel.CodeQueries)]
		}
		for _, q := range group {
			if q.coded.crowding == crowded {
				w.crowd = append(w.crowd, q)
			}
		}
		switch {
		case len(w.crowd)-before == len(group):
		case i < paneled:
			w.scanPanel(&w.panels[i/kernel.CodeQueries], group, seg, lo, hi)
		default:
			w.scanAlone(group[0], seg, lo, hi)
		}
		i += len(group)
	}
	if len(w.crowd) > 0 {
		if err := w.scanProducts(ctx, seg, lo, hi); err != nil {
			return err
		}
	}
	for i, q := range w.bounded {
		was := q.coded.crowding
		if q.review(seg, hi-lo, lo == 0); q.coded.crowding != was && i < paneled {
			setTest(&w.panels[i/kernel.CodeQueries], i%kernel.CodeQueries, q)
		}
	}
	return nil
}

func (w *Worker) fillPanels(queries []*Query, stride int) {
	for i, q := range queries {
		n, lane := i/kernel.CodeQueries, i%kernel.CodeQueries
		if n == len(w.panels) {
			w.panels = append(w.panels, kernel.CodePanel{})
		}
		p := &w.panels[n]
		if lane == 0 {
			*p = kernel.CodePanel{Codes: memory.Sized(&p.Codes, stride*kernel.CodeQueries)}
			for l := range p.Bar {
				p.Bar[l] = math.MaxFloat32 // an unused lane has no hits
			}
		}
		p.Scale[lane] = float32(q.coded.scale)
		setTest(p, lane, q)
	}
	const piece = 512 // bytes of each query, so that all the lanes meet a cache line while it is near
	for from := 0; from < stride; from += piece {
		for i, q := range queries {
			w.panels[i/kernel.CodeQueries].Set(i%kernel.CodeQueries, from, q.coded.bytes[from:min(stride, from+piece)], q.coded.start)
		}
	}
}

func setTest(p *kernel.CodePanel, lane int, q *Query) {
	p.PerError[lane], p.PerSize[lane], p.Bar[lane] = q.test()
}

func (w *Worker) scanPanel(p *kernel.CodePanel, queries []*Query, seg, lo, hi int) {
	c, op := w.Segments[seg].codes, w.Kind.Op()
	hi = kernel.RoundUp(hi, kernel.CodeRows)
	for ; ; lo += kernel.CodeRows {
		if lo += kernel.ScanCodes(op, c.bytes[lo*c.stride:], c.stride, c.bounds[lo:hi], p, &w.tile); lo >= hi {
			return
		}
		var touched uint32
		for r, hits := range w.tile.Hits {
			for touched |= hits; hits != 0; hits &= hits - 1 {
				lane := bits.TrailingZeros32(hits)
				queries[lane].offerCoded(seg, lo+r, &c.bounds[lo+r], w.tile.Sums[r][lane])
			}
		}
		for ; touched != 0; touched &= touched - 1 {
			lane := bits.TrailingZeros32(touched)
			setTest(p, lane, queries[lane])
		}
	}
}

func (w *Worker) scanAlone(q *Query, seg, lo, hi int) {
	for ; lo < hi; lo += listRows {
		for i := range w.list {
			w.list[i] = int32(lo + i)
		}
		w.scanList(q, seg, min(listRows, hi-lo))
	}
}

// scanList offers those of the first n rows of w.list that can reach the bar.
// The list goes on with valid rows to a multiple of 4.
func (w *Worker) scanList(q *Query, seg, n int) {
	c, e := w.Segments[seg].codes, &q.coded
	kernel.ListCodes(w.Kind.Op(), c.bytes, c.stride, w.list[:], e.bytes, w.sums[:kernel.RoundUp(n, 4)])
	perError, perSize, bar := q.test()
	scale, start, bounds := float32(e.scale), e.start, c.bounds
	for i, slot := range w.list[:n] {
		b, sum := &bounds[slot], w.sums[i]+start
		if float32(sum)*b.Scale*scale+b.Bias+b.Error*perError+b.Size*perSize >= bar {
			q.offerCoded(seg, int(slot), b, sum)
			perError, perSize, bar = q.test()
		}
	}
}

// Check offers the listed rows of a segment to q as cheaply as the segment
// allows. q.Bar rises meanwhile; q.Settle makes it exact.
func (w *Worker) Check(q *Query, seg int, slots []int32) {
	c := w.Segments[seg].codes
	if c == nil || !q.encodeFor(c) {
		q.Score(seg, slots)
		return
	}
	for len(slots) > 0 {
		n := copy(w.list[:listRows], slots)
		clear(w.list[n:min(len(w.list), n+kernel.ListAhead+4)])
		for _, slot := range slots[:n] { // loads that depend on nothing overlap their cache misses
			w.fetched += math.Float32bits(c.bounds[slot].Scale)
		}
		w.scanList(q, seg, n)
		for _, slot := range slots[:n*kernel.OneIf(len(c.loose)+len(c.zeros) > 0)] {
			if c.bounds[slot] == leftOut {
				q.offer(seg, int(slot), math.Inf(-1), math.Inf(1))
			}
		}
		slots = slots[n:]
	}
}
