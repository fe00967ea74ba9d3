package postings

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// part shortlists up to partRows sparse rows by 16-bit copies of their values,
// stored by column: the commonest columns densely in a panel, the others as
// lists of postings. A query adds its columns into one 16-bit sum a row.
//
// For Jaccard, values are rounded up to a common unit, so over m shared columns
// the sum exceeds the overlap by less than m units. For the other metrics, rows
// and queries are made unit vectors and rounded to nearest; see plan.slack.
//
// What sum a row needs depends on its size. So rows are ranked by size, and each
// kernel.PanelDepth neighbours in rank share a lane, with one bar. Lanes are dealt
// to the tiles in turn, so that every tile has rows of all sizes.
type part struct {
	lo, hi   int // the slots covered
	outliers scan.Outliers

	rows  int // how many are not outliers
	tiles int
	slots []int32 // the slot at each position, or -1

	// For each lane, bounds on its rows' lengths as multiples of unit: the least
	// length, and the least and greatest of their inverses. For Jaccard a length
	// is the row's size, and otherwise its norm.
	short, invLow, invHigh []float32
	unit                   float64
	shortest, longest      float64 // over all lanes

	columns  distinct.Numbering
	starts   []int32  // each column's postings are [starts[c]:starts[c+1]]
	postings []uint32 // a value in the high half, a position in the low half
	panel    []int16
	dense    int  // columns in the panel
	signed   bool // some value is negative
}

const (
	partRows    = kernel.PostingRows
	partEntries = 1 << 21 // fewer rows go in a part rather than more entries

	// inPanel is the position of the one posting that a column in the panel has.
	// That posting's value is the column's place there.
	inPanel = 0xffff

	// A column goes in the panel if one position in panelShare has it, where a
	// vector add costs about as much as its postings would, and if the rows with
	// their structures then stay within sparseBudget bytes an entry.
	panelShare, sparseBudget = 20, 34

	entryBytes = 20 // an entry of a row, with its posting

	// A row whose length is further than this factor from the unit is loose.
	lengthRange = 1 << 30
)

// position returns where the row of the given rank lies.
func (p *part) position(rank int) int {
	lane, line := rank/kernel.PanelDepth, rank%kernel.PanelDepth
	return lane%p.tiles*kernel.PanelTile + line*kernel.PanelLanes + lane/p.tiles
}

// laneOf returns the lane, counted over all tiles, of a position.
func laneOf(position int) int {
	return position/kernel.PanelTile*kernel.PanelLanes + position%kernel.PanelLanes
}

// columnBytes returns the memory for finding a column's postings.
func (p *part) columnBytes() int { return p.columns.Bytes() + 4*len(p.starts) }

// tile returns the panel from the given tile on.
func (p *part) tile(t int) []int16 { return p.panel[t*p.dense*kernel.PanelTile:] }

func buildParts(ctx context.Context, kind metric.Kind, seg *store.Segment) ([]part, error) {
	n, ptr := len(seg.IDs), seg.Rows.Ptr
	count := (n + partRows - 1) / partRows
	step := kernel.RoundUp((n+count-1)/count, kernel.PanelTile)
	var parts []part
	for lo := 0; lo < n; {
		hi := min(n, lo+step)
		for hi > lo+1 && ptr[hi]-ptr[lo] > partEntries {
			hi = (lo + hi) / 2
		}
		parts, lo = append(parts, part{lo: lo, hi: hi}), hi
	}
	return parts, parallel.For(ctx, len(parts), func(_, i int) error {
		parts[i].place(kind, seg)
		parts[i].fill(kind, seg)
		return ctx.Err()
	})
}

// place chooses the unit and each row's position.
func (p *part) place(kind metric.Kind, seg *store.Segment) {
	p.unit = 1
	if sample := scan.Sample(seg, p.lo, p.hi); len(sample) > 0 && kind == metric.Jaccard {
		// A power of two keeps counts exact; the largest rows may saturate.
		_, e := math.Frexp(scan.SizeQuantile(seg, sample, 15.0/16) / math.MaxInt16)
		p.unit = math.Ldexp(1, e)
	} else if len(sample) > 0 {
		p.unit = math.Sqrt(scan.SizeQuantile(seg, sample, 0.5))
	}
	ranked := make([]int32, 0, p.hi-p.lo)
	for slot := p.lo; slot < p.hi; slot++ {
		size := seg.Sizes[slot]
		switch l := kind.Length(size) / p.unit; {
		case size == 0:
			p.outliers.Zeros = append(p.outliers.Zeros, int32(slot))
		case size == metric.OutOfRange || kind != metric.Cosine && (l > lengthRange || l < 1.0/lengthRange):
			p.outliers.Unbounded = append(p.outliers.Unbounded, int32(slot))
		default:
			ranked = append(ranked, int32(slot))
		}
	}
	if kind != metric.Cosine {
		slices.SortFunc(ranked, func(a, b int32) int { return cmp.Or(cmp.Compare(seg.Sizes[a], seg.Sizes[b]), int(a-b)) })
	}
	p.rows, p.tiles = len(ranked), (len(ranked)+kernel.PanelTile-1)/kernel.PanelTile
	p.slots = slices.Repeat([]int32{-1}, p.tiles*kernel.PanelTile)
	lanes := p.tiles * kernel.PanelLanes
	p.short, p.invLow, p.invHigh = slices.Repeat([]float32{lengthRange}, lanes), make([]float32, lanes), make([]float32, lanes)
	p.shortest = lengthRange
	for rank, slot := range ranked {
		at := p.position(rank)
		p.slots[at] = slot
		l := 1.0
		if kind != metric.Cosine {
			l = kind.Length(seg.Sizes[slot]) / p.unit
		}
		lane := laneOf(at)
		if rank%kernel.PanelDepth == 0 {
			p.short[lane], p.invHigh[lane] = float32(l), float32(1/l)
		}
		p.invLow[lane], p.shortest, p.longest = float32(1/l), min(p.shortest, l), l
	}
}

// fill rounds the rows into the panel and the postings.
func (p *part) fill(kind metric.Kind, seg *store.Segment) {
	m := &seg.Rows
	first := m.Ptr[p.lo]
	p.signed = matrix.FirstNegative(m.Val[first:m.Ptr[p.hi]]) >= 0
	var numbers, counts []int32
	p.columns, numbers, counts = distinct.Number(m.Ind[first:m.Ptr[p.hi]])
	for _, slot := range slices.Concat(p.outliers.Unbounded, p.outliers.Zeros) {
		for _, c := range numbers[m.Ptr[slot]-first : m.Ptr[slot+1]-first] {
			counts[c]--
		}
	}
	next := p.layOut(counts, len(numbers))
	for at, slot := range p.slots {
		if slot < 0 {
			continue
		}
		factor := p.factor(kind, seg.Sizes[slot], math.MaxInt16)
		tile := p.tile(at / kernel.PanelTile)
		values := m.Val[m.Ptr[slot]:m.Ptr[slot+1]]
		for k, c := range numbers[m.Ptr[slot]-first:][:len(values)] {
			value := round16(kind, values[k]*factor)
			if to := next[c]; to < 0 {
				tile[int(^to)*kernel.PanelTile+at%kernel.PanelTile] = value
			} else {
				p.postings[to], next[c] = uint32(value)<<16|uint32(at), to+1
			}
		}
	}
}

// layOut allocates the panel and the postings. It returns where each column's
// first posting goes or, complemented, its place in the panel.
func (p *part) layOut(counts []int32, entries int) []int32 {
	var common []int32
	for c, n := range counts {
		if int(n)*panelShare >= len(p.slots) && n > 1 {
			common = append(common, int32(c))
		}
	}
	slices.SortFunc(common, func(a, b int32) int { return cmp.Or(int(counts[b]-counts[a]), int(a-b)) })
	next := make([]int32, len(counts))
	p.starts = make([]int32, len(counts)+1)
	spare := (sparseBudget-entryBytes)*entries - p.columnBytes()
	for _, c := range common[:min(len(common), math.MaxInt16)] {
		if spare += 4*int(counts[c]) - 2*len(p.slots); spare < 0 {
			break
		}
		next[c], counts[c] = ^int32(p.dense), 1
		p.dense++
	}
	for c, n := range counts {
		p.starts[c+1] = p.starts[c] + n
	}
	p.postings, p.panel = memory.Make[uint32](int(p.starts[len(counts)])+kernel.PostingPad), memory.Make[int16](p.dense*len(p.slots))
	for c, to := range next {
		if to < 0 {
			p.postings[p.starts[c]] = uint32(^to)<<16 | inPanel
		} else {
			next[c] = p.starts[c]
		}
	}
	return next
}

// factor returns what a vector's values are multiplied by before round16; full
// is what a unit vector's length becomes.
func (p *part) factor(kind metric.Kind, size, full float64) float64 {
	if kind == metric.Jaccard {
		return 1 / p.unit
	}
	return full / math.Sqrt(size)
}

func round16(kind metric.Kind, v float64) int16 {
	if kind != metric.Jaccard {
		return int16(int32(v+32768.5) - 32768)
	}
	if v >= math.MaxInt16 {
		return math.MaxInt16
	}
	whole := int16(v)
	return whole + int16(kernel.OneIf(float64(whole) < v))
}
