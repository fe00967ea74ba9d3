package postings

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/topk"
)

// summer is a vector's columns as one block stores them, and its sums with the block's rows.
type summer struct {
	block *block
	op    kernel.Op // what makes a term of two values: their product or their minimum

	terms    []uint64 // its columns in the panel; see kernel.PanelTerm
	termMass float64  // their share of the vector's Size
	signed   bool     // some term is negative

	lists    []list // its other columns that the block has
	postings int    // in those lists

	sums    *[maxRows]int16 // by position
	fetched uint32          // keeps the compiler from dropping loads that only fetch
}

// list is a column's postings, with the vector's value there.
type list struct {
	from, to int32   // in block.postings
	weight   int16   // the value, rounded
	mass     float32 // its share of the vector's Size
}

func (l list) len() int { return int(l.to - l.from) }

// postingsOf returns the postings of a list, in ascending order of position.
func (b *block) postingsOf(l list) []uint32 { return b.postings[l.from:l.to] }

// setColumns looks up and rounds the values of a vector that is not out of range. For products,
// scale is the sum that stands for a cosine of 1.
func (s *summer) setColumns(b *block, kind metric.Kind, x *metric.Point, scale float64) {
	*s = summer{block: b, op: kind.Op(), terms: s.terms[:0], lists: s.lists[:0], sums: s.sums}
	if s.sums == nil {
		s.sums = new([maxRows]int16)
	}
	if x.Size == 0 {
		return
	}
	factor := b.factor(kind, x.Size, scale)
	perSize := 1 / x.Size
	minima := kind.UsesMinima()
	all := s.lookUp(x.Ind)
	// The columns are dealt to the terms and the lists. The lists reuse the memory of all.
	s.lists = all[:0]
	for k, l := range all {
		if l.len() == 0 {
			continue
		}
		value := x.Val[k]
		mass := kind.Mass(value) * perSize
		l.weight = round(value*factor, minima)
		if place, ok := panelPlace(b.postingsOf(l)); ok {
			s.terms = append(s.terms, kernel.PanelTerm(place, l.weight))
			s.termMass += mass
			s.signed = s.signed || value < 0
		} else {
			l.mass = float32(mass)
			s.lists = append(s.lists, l)
			s.postings += l.len()
		}
	}
}

// lookUp returns the postings of each column, in the room of s.lists. It takes one step for all
// the columns at a time, and no branch depends on a load, so that the cache misses overlap.
func (s *summer) lookUp(columns []int) []list {
	b := s.block
	all := memory.Sized(&s.lists, len(columns))
	for k, column := range columns {
		all[k].from = b.columns.Number(column)
	}
	for k := range all {
		number := all[k].from // -1 for a column that the block lacks, which gets an empty list
		all[k].from = b.starts[max(number, 0)]
		all[k].to = b.starts[number+1]
	}
	for _, l := range all {
		s.fetched += b.postings[l.from]
	}
	return all
}

// sumLists starts the sums of the first so many tiles, from the lists.
func (s *summer) sumLists(tiles int) {
	const fetchedPostings = 128 // the processor follows a longer list by itself
	for _, l := range s.lists {
		kernel.Prefetch(s.block.postingsOf(l)[:min(l.len(), fetchedPostings)])
	}
	clear(s.sums[:tiles*kernel.PanelTile]) // which also brings them into the cache
	s.addLists()
}

// addLists adds to the sums as they are.
func (s *summer) addLists() {
	for _, l := range s.lists {
		kernel.AddPostings(s.op, s.sums, s.block.postingsOf(l), l.weight)
	}
}

// maxShared is the most columns that a query may share with a block. The slack of more would
// leave too little of 16 bits.
const maxShared = 1 << 14

// productSlack bounds how far a sum over m shared columns is from its scale times the cosine.
// Each product is rounded by at most 1/2. Rounding each of the two unit vectors adds at most half
// the other's 1-norm, which is at most √m. The 2 covers the rows' scale of 32767/32768, and
// float64's rounding.
func productSlack(m int) float64 { return float64(m)/2 + math.Sqrt(float64(m)) + 2 }

// productScale returns the largest scale at which a sum over m shared columns cannot overflow.
func productScale(m int) float64 { return math.MaxInt16 - productSlack(min(m, maxShared)) }

// query is the state of one collector's scan of one block.
type query struct {
	*topk.Collector
	summer
	segment int

	length float64 // the query's own, in the block's unit

	// For products, a sum is within slack of scale times the cosine. For minima the scale is 1,
	// and a sum exceeds the overlap in units by less than slack.
	scale, perScale, slack float64

	skipped skipped // the columns that its sums leave out

	laneThresholds kernel.PanelThresholds // the coefficients of metric.Need, for sums
	thresholdsFor  float64                // the collector's threshold that they were made from
	inverses       []float32              // the lanes' inverse lengths that they are to be used with
}

// set starts a scan, and reports whether the block can bound the query's scores.
func (q *query) set(c *topk.Collector, segment int, b *block) bool {
	if c.Size == metric.OutOfRange || c.Kind.ScoresZero(c.Size) {
		return false
	}
	q.Collector = c
	q.segment = segment
	q.skipped = skipped{}
	q.length = c.Kind.Length(c.Size) / b.unit
	q.scale = 1
	if !c.Kind.UsesMinima() {
		q.scale = productScale(len(c.Ind))
	}
	q.perScale = 1 / q.scale
	q.setColumns(b, c.Kind, &c.Point, q.scale)

	shared := len(q.terms) + len(q.lists)
	q.slack = float64(shared)
	if !c.Kind.UsesMinima() {
		q.slack = productSlack(shared)
	}
	q.setLaneThresholds()
	return shared <= maxShared
}

// need returns what the collector's threshold asks of a row's sum, before the scale.
func (q *query) need() metric.Need { return q.Kind.NeedOf(q.Threshold, q.length, q.block.unit) }

// setLaneThresholds turns the collector's threshold into the sum that each lane needs, rounding
// down.
func (q *query) setLaneThresholds() {
	const far = 1e25 // times a length or its inverse, this is still within float32
	need := q.need()
	q.thresholdsFor = q.Threshold
	q.inverses = q.block.lanes.leastInverse
	// A negative coefficient gives its lowest term with the largest inverse.
	if need.PerInverse < 0 {
		q.inverses = q.block.lanes.mostInverse
	}
	if q.Size == 0 || need.Constant < -far || need.PerInverse < -far/math.MaxInt16 {
		q.laneThresholds = kernel.PanelThresholds{-far, 0, 0} // any sum will do
		return
	}
	for i, coefficient := range [3]float64{need.Constant, need.PerInverse, need.PerLength} {
		coefficient *= q.scale
		if coefficient > far {
			coefficient = far
		}
		q.laneThresholds[i] = float32(coefficient - metric.Slop*math.Abs(coefficient))
	}
	// The 1 covers the kernel's conversion to a whole number.
	q.laneThresholds[0] -= float32(1 + q.skipped.inAll*(1+metric.Slop))
	if !q.Kind.UsesMinima() { // a sum of minima errs only upward
		q.laneThresholds[0] -= float32(q.slack)
	}
}

// offer offers the row at a position, if there is one.
func (q *query) offer(position int) {
	slot := int(q.block.slots[position])
	if slot < 0 {
		return
	}
	sum := q.sums[position]
	if q.skipped.panel {
		tile := q.block.panelFrom(position / kernel.PanelTile)
		sum = kernel.PanelSum(q.op, tile, position%kernel.PanelTile, q.terms, sum)
	}
	low, high := q.bounds(slot, sum)
	q.Offer(q.segment, slot, low, high)
}

// From this slack on it pays to read a row's offsets, as a short row has a smaller slack.
const wideSlack = 100

// bounds returns the least and the greatest score of a row whose sum includes the panel.
func (q *query) bounds(slot int, rounded int16) (low, high float64) {
	seg, sum := q.Rows.Segments[q.segment], float64(rounded)
	if q.Kind.UsesMinima() {
		// Values were rounded up, so the overlap is at most the sum and what was skipped.
		most := sum + q.skipped.inLists + metric.Slop
		if rounded == math.MaxInt16 { // saturated
			most = math.Inf(1)
		}
		unit := q.block.unit
		return metric.JaccardBounds(q.Size, seg.Sizes[slot], (sum-q.slack)*unit, most*unit)
	}
	slack := q.slack
	if slack > wideSlack {
		slack = min(slack, productSlack(seg.Rows.Ptr[slot+1]-seg.Rows.Ptr[slot]))
	}
	slack += q.skipped.inLists
	low, high = (sum-slack)*q.perScale, (sum+slack)*q.perScale
	if q.Kind.IgnoresLength() { // spares a cache miss
		return low, high
	}
	return q.Kind.FromCosines(q.Size, seg.Sizes[slot], low, high)
}
