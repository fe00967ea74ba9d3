package postings

import (
	"cmp"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// block is a posting block: some consecutive rows of a segment, rounded and stored by column.
//
// The sum that a row needs depends on its length. So rows are ranked by length, and each
// kernel.PanelDepth neighbours in rank share a lane of a tile, which has one threshold. Lanes are
// dealt to the tiles in turn, so that every tile has rows of all lengths. A row's position is its
// place in the tiles.
type block struct {
	lo, hi   int           // the slots covered
	outliers scan.Outliers // rows that are zero or of extreme length, and have no position

	rows  int     // how many are not outliers
	slots []int32 // the slot at each position, or -1; the length is a multiple of a tile

	// Lengths are those of metric.Kind.Length, as multiples of unit.
	unit              float64
	shortest, longest float64
	lanes             laneLengths

	columns distinct.Numbering // of those that the block's rows have

	starts     []int32  // the postings of the column with number c are [starts[c]:starts[c+1]]
	postings   []uint32 // a value in the high half, and in the low half a position; these ascend
	panel      []int16  // by tile, then by a column's place, then by position; zeros included
	panelWidth int      // the columns in the panel
	signed     bool     // some value is negative
}

// laneLengths bounds the lengths of the rows in each lane, and their inverses. A lane's threshold
// has a term in each (see metric.Need), and takes the bound that makes it lowest.
type laneLengths struct {
	least                     []float32
	leastInverse, mostInverse []float32
}

const (
	// inPanel is the position in the one posting that a column in the panel has. That posting's
	// value is the column's place there.
	inPanel = 0xffff

	// maxPanelWidth is the most places that a posting's value can name.
	maxPanelWidth = math.MaxInt16

	// A column goes in the panel if one position in panelShare has it. Adding it whole then costs
	// about as much as its postings would; the case nn/graph-news of internal/compare sets it.
	panelShare = 20

	// The panel stops growing before a block takes budgetBytes for each entry. Beside the row's
	// own 16, that keeps nn.Index within its promise, as nn's BenchmarkMemory shows.
	budgetBytes, postingBytes, panelBytes = 18, 4, 2

	// A row whose length is further than this factor from the unit is an outlier.
	lengthRange = 1 << 30
)

// positionOf returns the position of a posting's row.
func positionOf(posting uint32) int { return int(uint16(posting)) }

// panelPlace returns a column's place in the panel, given its postings, if it is there.
func panelPlace(postings []uint32) (place int, ok bool) {
	if len(postings) != 1 || positionOf(postings[0]) != inPanel {
		return 0, false
	}
	return int(postings[0] >> 16), true
}

// tiles returns the number of tiles, each of kernel.PanelTile positions.
func (b *block) tiles() int { return len(b.slots) / kernel.PanelTile }

// panelFrom returns the panel from the given tile on.
func (b *block) panelFrom(tile int) []int16 { return b.panel[tile*b.panelWidth*kernel.PanelTile:] }

// position returns where the row of the given rank lies.
func (b *block) position(rank int) int {
	// A tile is kernel.PanelDepth lines of kernel.PanelLanes positions, and a lane runs down them.
	lane, line := rank/kernel.PanelDepth, rank%kernel.PanelDepth
	tile := lane % b.tiles()
	return tile*kernel.PanelTile + line*kernel.PanelLanes + lane/b.tiles()
}

// laneOf returns the lane, counted over all tiles, of a position.
func laneOf(position int) int {
	return position/kernel.PanelTile*kernel.PanelLanes + position%kernel.PanelLanes
}

// unitFor returns a typical length of the rows or, for minima, the step that they are rounded to.
func unitFor(kind metric.Kind, seg *store.Segment, lo, hi int) float64 {
	sample := scan.Sample(seg, lo, hi)
	switch {
	case len(sample) == 0:
		return 1
	case kind.UsesMinima():
		// A power of two keeps counts exact. The sums of the largest rows may saturate.
		_, exponent := math.Frexp(scan.SizeQuantile(seg, sample, 15.0/16) / math.MaxInt16)
		return math.Ldexp(1, exponent)
	}
	return kind.Length(scan.SizeQuantile(seg, sample, 0.5))
}

// length returns that of a row, as far as it bears on the row's scores.
func (b *block) length(kind metric.Kind, size float64) float64 {
	if kind.IgnoresLength() {
		return 1
	}
	return kind.Length(size) / b.unit
}

// rankRows sets the outliers aside, and returns the other slots in order of length.
func (b *block) rankRows(kind metric.Kind, seg *store.Segment) []int32 {
	ranked := make([]int32, 0, b.hi-b.lo)
	for slot := b.lo; slot < b.hi; slot++ {
		size := seg.Sizes[slot]
		length := b.length(kind, size)
		if !metric.Ordinary(size) || length > lengthRange || length < 1.0/lengthRange {
			b.outliers.Add(slot, size)
		} else {
			ranked = append(ranked, int32(slot))
		}
	}
	if !kind.IgnoresLength() {
		slices.SortFunc(ranked, func(x, y int32) int {
			return cmp.Or(cmp.Compare(seg.Sizes[x], seg.Sizes[y]), cmp.Compare(x, y))
		})
	}
	return ranked
}

// placeRows chooses the unit and each row's position.
func (b *block) placeRows(kind metric.Kind, seg *store.Segment) {
	b.unit = unitFor(kind, seg, b.lo, b.hi)
	ranked := b.rankRows(kind, seg)
	b.rows = len(ranked)
	b.slots = slices.Repeat([]int32{-1}, kernel.RoundUp(b.rows, kernel.PanelTile))

	lanes := b.tiles() * kernel.PanelLanes
	b.lanes = laneLengths{
		least:        slices.Repeat([]float32{lengthRange}, lanes),
		leastInverse: make([]float32, lanes),
		mostInverse:  make([]float32, lanes),
	}
	b.shortest = lengthRange
	for rank, slot := range ranked {
		position := b.position(rank)
		b.slots[position] = slot

		// Lengths rise with the rank, so a lane's first row is its shortest and its last the longest.
		length := b.length(kind, seg.Sizes[slot])
		lane := laneOf(position)
		if rank%kernel.PanelDepth == 0 {
			b.lanes.least[lane] = float32(length)
			b.lanes.mostInverse[lane] = float32(1 / length)
		}
		b.lanes.leastInverse[lane] = float32(1 / length)
		b.shortest = min(b.shortest, length)
		b.longest = length
	}
}

// fill rounds the rows into the panel and the postings.
func (b *block) fill(kind metric.Kind, seg *store.Segment) {
	m := &seg.Rows
	first, end := m.Ptr[b.lo], m.Ptr[b.hi]
	b.signed = matrix.FirstNegative(m.Val[first:end]) >= 0
	columns, numbers, counts := distinct.Number(m.Ind[first:end])
	b.columns = columns
	numbersOf := func(slot int32) []int32 { return numbers[m.Ptr[slot]-first : m.Ptr[slot+1]-first] }
	// Outliers get no postings, so their entries do not count.
	for _, slot := range slices.Concat(b.outliers.Unbounded, b.outliers.Zeros) {
		for _, c := range numbersOf(slot) {
			counts[c]--
		}
	}

	next := b.allocate(counts, len(numbers))
	minima := kind.UsesMinima()
	for position, slot := range b.slots {
		if slot < 0 {
			continue
		}
		factor := b.factor(kind, seg.Sizes[slot], math.MaxInt16)
		tile := b.panelFrom(position / kernel.PanelTile)
		values := m.Val[m.Ptr[slot]:]
		for k, c := range numbersOf(slot) {
			value := round(values[k]*factor, minima)
			if at := next[c]; at < 0 { // the column is in the panel, at the place ^at
				tile[int(^at)*kernel.PanelTile+position%kernel.PanelTile] = value
			} else {
				b.postings[at] = uint32(value)<<16 | uint32(position)
				next[c]++
			}
		}
	}
}

// allocate makes the panel and the postings for columns with these counts. It returns where each
// column's first posting goes or, complemented, its place in the panel.
func (b *block) allocate(counts []int32, entries int) []int32 {
	common := distinct.Common(counts, max(2, (len(b.slots)+panelShare-1)/panelShare))
	// The bytes left if every column were a list. A column that moves to the panel frees its postings
	// and takes a value at every position.
	spare := (budgetBytes-postingBytes)*entries - b.columns.Bytes() - 4*(len(counts)+1)
	for _, c := range common[:min(len(common), maxPanelWidth)] {
		spare += postingBytes*int(counts[c]) - panelBytes*len(b.slots)
		if spare < 0 {
			break
		}
		b.panelWidth++
	}
	common = common[:b.panelWidth]

	starts, next := distinct.LayOut(counts, common, 1)
	b.starts = starts
	b.postings = memory.Make[uint32](int(starts[len(counts)]) + kernel.PostingPad)
	b.panel = memory.Make[int16](b.panelWidth * len(b.slots))
	for place, c := range common {
		b.postings[starts[c]] = uint32(place)<<16 | inPanel
	}
	return next
}

// factor returns what the values of a vector of this size are multiplied by before they are
// rounded. For products, its length then is scale.
func (b *block) factor(kind metric.Kind, size, scale float64) float64 {
	if kind.UsesMinima() {
		return 1 / b.unit
	}
	return scale / kind.Length(size)
}

// round rounds to nearest or, for minima, up and to at most the largest int16.
func round(v float64, minima bool) int16 {
	if minima {
		return int16(math.Ceil(min(v, math.MaxInt16)))
	}
	const offset = -math.MinInt16 // conversion rounds a positive number down
	return int16(int32(v+(offset+0.5)) - offset)
}
