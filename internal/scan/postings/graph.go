package postings

// The cosine of two rows is the same both ways, so a graph needs each pair's sum only once. A row
// passes over the rows before it, and a sum goes to the shortlist of whichever of the two it may
// matter to. That halves the work. A shortlist is bounded, and a row for which it turns out not to
// prove the best k is searched for afterwards like any query.

import (
	"context"
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// placedBlock is a block with the position of its segment in a snapshot.
type placedBlock struct {
	*block
	segment int
}

// pairTask is the pairs of one tile's rows with those of a block: all of them if that is another
// block, and otherwise those at earlier positions.
type pairTask struct {
	source, target placedBlock
	tile           int // of the source
}

// Graph asks for the K nearest others of each row of a sparse snapshot, under the cosine.
type Graph struct {
	*scan.View
	K     int     // at most MaxShortlistK
	Floor float64 // a positive cosine that nearly every row's K nearest reach

	// Surplus has rows that are not among any row's K nearest, each with a row that is identical to
	// it and not in Surplus.
	Surplus map[store.Place]store.Place

	// Progress is called once with each number from 1 to total, in any order and concurrently.
	Progress func(done, total int)
}

// ShortlistGraph returns the shortlists of a graph, or reports that its rows do not suit them.
func ShortlistGraph(ctx context.Context, g Graph) (lists *Shortlists, ok bool, err error) {
	blocks, err := blocksOf(ctx, g.View)
	if err != nil {
		return nil, false, err
	}
	visited := 0 // rows in blocks whose tiles a search would not scan
	for _, b := range blocks {
		// Such a row has no sums, and so no list could rule it out.
		if len(b.outliers.Unbounded) > 0 {
			return nil, false, nil
		}
		if b.listsMostlySuffice() {
			visited += b.rows
		}
	}
	// Searches that visit a few postings beat a pass over half of all pairs.
	if visited > g.Rows.Live/2 {
		return nil, false, nil
	}
	lists, ok = newShortlists(&g)
	if !ok {
		return nil, false, nil
	}
	tasks := pairTasks(blocks)
	ctx, workers := parallel.Pin(ctx)
	pairers := make([]pairer, workers)
	return lists, true, parallel.For(ctx, len(tasks), func(worker, i int) error {
		defer g.Progress(i+1, len(tasks))
		pairers[worker].Shortlists = lists
		return pairers[worker].run(ctx, tasks[i])
	})
}

// blocksOf returns the blocks of every segment. It builds those of segments that were too small
// for an Index.
func blocksOf(ctx context.Context, view *scan.View) ([]placedBlock, error) {
	var blocks []placedBlock
	for segment, structure := range view.Structures {
		ix, ok := structure.(*Index)
		if !ok {
			built, err := Build(ctx, view.Rows.Kind, view.Rows.Segments[segment])
			if err != nil {
				return nil, err
			}
			ix = built
		}
		for i := range ix.blocks {
			blocks = append(blocks, placedBlock{&ix.blocks[i], segment})
		}
	}
	return blocks, nil
}

// pairTasks covers each pair of rows once. The pairs within a block come first, as rows that are
// near in ID are often alike, and so raise the thresholds early. A worker keeps its target for
// long, and with it the target's postings in the cache.
func pairTasks(blocks []placedBlock) []pairTask {
	var tasks []pairTask
	add := func(source, target placedBlock) {
		for tile := range source.tiles() {
			tasks = append(tasks, pairTask{source, target, tile})
		}
	}
	for _, b := range blocks {
		add(b, b)
	}
	for i, target := range blocks {
		for _, source := range blocks[i+1:] {
			add(source, target)
		}
	}
	return tasks
}

// pairer is one goroutine's memory for ShortlistGraph.
type pairer struct {
	*Shortlists
	pairTask

	// thresholds has those of the target's rows, by position. Other workers may have raised one
	// since, and the next hit shows it.
	thresholds [maxRows]int16

	waiting []pairRow                            // rows that pass over the tiles together
	hits    [pairTiles * kernel.PairWords]uint64 // a bit for each position

	deferred []deferredNote // for the target's rows; empty between tasks
}

// pairRow is a row of the source on its way through the target.
type pairRow struct {
	summer
	number    int   // see Shortlists.number
	position  int   // in the source
	end       int   // it is paired with the target's positions below this
	threshold int16 // its own
}

// deferredNote is a sum that waits until the list of the target's row is in the cache.
type deferredNote struct {
	number, other int32 // of the target's row and of the source's
	position      int16 // in the target
	sum           int16
}

// maxDeferred notes wait at a time.
const maxDeferred = 32

// pairTiles are scanned in one call of the kernel, and so with one value of a row's threshold.
const pairTiles = 8

// run sums a task's pairs. As in a search, rows with many columns in the panel wait for each other,
// to share each tile while it is in the cache.
func (p *pairer) run(ctx context.Context, task pairTask) error {
	newTarget := task.target != p.target
	p.pairTask = task
	if newTarget {
		p.readThresholds()
	}
	tiles := p.target.tiles()
	if p.source == p.target {
		// Pairs with later tiles belong to those tiles' tasks.
		tiles = p.tile + 1
	}
	waiting := 0
	for position := p.tile * kernel.PanelTile; position < (p.tile+1)*kernel.PanelTile; position++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if waiting == len(p.waiting) {
			p.waiting = append(p.waiting, pairRow{})
		}
		row := &p.waiting[waiting]
		if !p.start(row, position) {
			continue
		}
		row.sumLists(tiles)
		if len(row.terms) <= fewTerms {
			p.scanTiles(row, 0, tiles)
			continue
		}
		waiting++
		if waiting == maxTogether {
			p.scanWaiting(waiting, tiles)
			waiting = 0
		}
	}
	p.scanWaiting(waiting, tiles)
	p.noteDeferred()
	return nil
}

// pairedAt returns the number of the row at a position, if one is there that is to be paired.
func (p *pairer) pairedAt(b placedBlock, position int) (number int, ok bool) {
	slot := int(b.slots[position])
	number = p.number(b.segment, slot)
	return number, slot >= 0 && p.paired[number]
}

// readThresholds copies those of the target. No sum reaches that of a position without a row.
func (p *pairer) readThresholds() {
	for position := range p.target.slots {
		p.thresholds[position] = math.MaxInt16
		if number, ok := p.pairedAt(p.target, position); ok {
			p.thresholds[position] = p.threshold(number)
		}
	}
}

// start looks up the source's row at a position in the target, if there is such a row.
func (p *pairer) start(row *pairRow, position int) bool {
	number, ok := p.pairedAt(p.source, position)
	if !ok {
		return false
	}
	seg := p.rows.Segments[p.source.segment]
	// Consecutive positions are rows of different lanes, which lie far apart in the segment.
	if ahead := position + 2; ahead < len(p.source.slots) && p.source.slots[ahead] >= 0 {
		seg.Prefetch(int(p.source.slots[ahead]))
		p.prefetch(p.number(p.source.segment, int(p.source.slots[ahead])))
	}
	var x metric.Point
	p.rows.Load(&x, store.PlaceOf(p.source.segment, int(p.source.slots[position])), nil)
	row.setColumns(p.target.block, metric.Cosine, &x, p.scale)
	row.number = number
	row.position = position
	row.threshold = p.threshold(number)
	row.end = len(p.target.slots)
	if p.source == p.target {
		row.end = position
		row.cutLists()
	}
	return true
}

// cutLists drops most of the postings at positions from row.end on; the rest do no harm. A list's
// positions are spread about evenly, so a guess and a few steps beat a binary search.
func (row *pairRow) cutLists() {
	const step = 8
	b := row.block
	share := float32(row.end) / float32(len(b.slots))
	for i, l := range row.lists {
		cut := l.from + int32(share*float32(l.len())) + step/2
		for cut < l.to && positionOf(b.postings[cut]) < row.end {
			cut += step
		}
		row.lists[i].to = min(cut, l.to)
	}
}

// scanWaiting takes the first n waiting rows over so many tiles.
func (p *pairer) scanWaiting(n, tiles int) {
	p.target.passTogether(n, tiles,
		func(i int) *summer { return &p.waiting[i].summer },
		func(i, from, to int) { p.scanTiles(&p.waiting[i], from, to) })
}

// scanTiles adds the panel's columns to the tiles [from, to), and notes the sums that matter.
func (p *pairer) scanTiles(row *pairRow, from, to int) {
	b := p.target
	for ; from < to; from += pairTiles {
		lo, hi := from*kernel.PanelTile, min(to, from+pairTiles)*kernel.PanelTile
		hits := p.hits[:(hi-lo)/64]
		kernel.ScanPairs(hits, b.panelFrom(from), b.panelWidth, row.terms,
			row.sums[lo:hi], p.thresholds[lo:hi], row.threshold)
		var marked uint64 // the words that have a hit, found with no branch to mispredict
		for i, word := range hits {
			marked |= uint64(kernel.OneIf(word != 0)) << (i % 64)
		}
		for ; marked != 0; marked &= marked - 1 {
			i := bits.TrailingZeros64(marked)
			for word := hits[i]; word != 0; word &= word - 1 {
				p.notePair(row, lo+64*i+bits.TrailingZeros64(word))
			}
		}
	}
	// Later rows of this block will meet the row as a target.
	if p.source == p.target {
		p.thresholds[row.position] = row.threshold
	}
}

// notePair gives the sum at a position to the row and to the target's row there.
func (p *pairer) notePair(row *pairRow, position int) {
	if position >= row.end {
		return
	}
	other, ok := p.pairedAt(p.target, position)
	if !ok {
		return
	}
	sum := row.sums[position]
	if sum >= row.threshold {
		row.threshold = p.note(row.number, other, sum)
	}
	if sum >= p.thresholds[position] {
		if len(p.deferred) == maxDeferred {
			p.noteDeferred()
		}
		p.prefetch(other)
		note := deferredNote{int32(other), int32(row.number), int16(position), sum}
		p.deferred = append(p.deferred, note)
	}
}

// noteDeferred gives the waiting sums to the target's rows, and learns their thresholds.
func (p *pairer) noteDeferred() {
	for _, d := range p.deferred {
		p.thresholds[d.position] = p.note(int(d.number), int(d.other), d.sum)
	}
	p.deferred = p.deferred[:0]
}
