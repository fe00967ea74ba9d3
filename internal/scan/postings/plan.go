package postings

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/topk"
)

// plan is one query's columns as one part stores them.
type plan struct {
	w   *scanner
	q   *topk.Collector
	p   *part
	seg int

	terms    []uint64 // columns in the panel
	termMass float64
	signed   bool   // some term is negative
	lists    []list // the other columns that the part has
	postings int

	length float64 // the query's, in the part's unit

	// A sum is within slack of full times the cosine: each of m products is
	// rounded by at most 1/2, and rounding the two unit vectors adds at most
	// half the 1-norm of each, which is at most √m. For Jaccard, full is 1 and
	// slack is m.
	full, perFull, slack float64

	// After prune, the sums lack the panel's columns and some lists. Those could
	// add discount in all, and the lists alone missing.
	pruned            bool
	discount, missing float64

	bar    kernel.PanelBar // what q.Threshold asks of each lane
	barFor float64
	inv    []float32 // the part's invLow or invHigh, as bar needs

	sums    []int16 // by position
	fetched uint32  // keeps the compiler from dropping the loads of lookUp
}

// list is a column's postings, with the query's value there.
type list struct {
	from, to int32
	weight   int16
	mass     float32 // the value's share of the query's Size
}

// maxTerms is the most columns a query may share with a part; past it, the slack
// would leave too little of 16 bits.
const maxTerms = 1 << 14

// prepare makes the plan and reports whether the part can bound the query.
func (pl *plan) prepare(q *topk.Collector, seg int, p *part) bool {
	kind := q.Kind
	pl.q, pl.p, pl.seg, pl.pruned, pl.discount, pl.missing = q, p, seg, false, 0, 0
	pl.terms, pl.lists, pl.termMass, pl.postings, pl.signed = pl.terms[:0], pl.lists[:0], 0, 0, false
	if q.Size == metric.OutOfRange {
		return false
	}
	if pl.length = kind.Length(q.Size) / p.unit; q.Size == 0 {
		return kind == metric.L2
	}
	pl.full = 1
	if kind != metric.Jaccard {
		pl.full = math.MaxInt16 - productSlack(min(len(q.Ind), maxTerms))
	}
	pl.perFull = 1 / pl.full
	factor, perSize := p.factor(kind, q.Size, pl.full), 1/q.Size
	for k, l := range pl.lookUp() {
		if l.from == l.to {
			continue
		}
		v := q.Val[k]
		mass := v * perSize
		l.weight = round16(kind, v*factor)
		if kind != metric.Jaccard {
			mass *= v
		}
		if l.to-l.from == 1 && uint16(p.postings[l.from]) == inPanel {
			pl.terms, pl.termMass = append(pl.terms, kernel.PanelTerm(int(p.postings[l.from]>>16), l.weight)), pl.termMass+mass
			pl.signed = pl.signed || v < 0
		} else {
			l.mass = float32(mass)
			pl.lists, pl.postings = append(pl.lists, l), pl.postings+int(l.to-l.from)
		}
	}
	if pl.slack = float64(len(pl.terms) + len(pl.lists)); pl.slack > maxTerms {
		return false
	}
	if kind != metric.Jaccard {
		pl.slack = productSlack(int(pl.slack))
	}
	pl.setBar()
	return true
}

// lookUp returns the postings of each of the query's columns, in the room of pl.lists. No
// branch depends on its loads, so their cache misses overlap.
func (pl *plan) lookUp() []list {
	p, all := pl.p, memory.Sized(&pl.lists, len(pl.q.Ind))
	for k, j := range pl.q.Ind {
		all[k].from = p.columns.Number(j)
	}
	for k, l := range all {
		unused := l.from >> 31
		c := l.from &^ unused
		all[k].from, all[k].to = p.starts[c], p.starts[c+1+unused]
	}
	for _, l := range all {
		pl.fetched += p.postings[l.from]
	}
	pl.lists = all[:0]
	return all
}

// productSlack's last term covers the rows' scale of 32767/32768 and float64's
// rounding.
func productSlack(m int) float64 { return float64(m)/2 + math.Sqrt(float64(m)) + 2 }

// needs returns the least cosine, or for Jaccard the least overlap in units, of
// a row of length l that reaches q.Threshold, as constant + inverse/l + direct·l.
func (pl *plan) needs() (constant, inverse, direct float64) {
	bar, unit := pl.q.Threshold, pl.p.unit
	switch pl.q.Kind {
	case metric.Cosine:
		return bar, 0, 0
	case metric.Dot:
		return 0, bar / unit / unit / pl.length, 0
	case metric.L2:
		d := min(bar, 0) / unit
		return 0, (pl.length*pl.length*(1-1e-9) - d*d*(1+1e-9)) / (2 * pl.length), (1 - 1e-9) / (2 * pl.length)
	default:
		share := metric.OverlapShare(bar)
		return share * pl.length, 0, share
	}
}

// setBar turns q.Threshold into the sum that each lane needs, rounding down.
func (pl *plan) setBar() {
	const far = 1e25 // times a length or its inverse, still within float32
	constant, inverse, direct := pl.needs()
	pl.barFor, pl.inv = pl.q.Threshold, pl.p.invLow
	if inverse < 0 {
		pl.inv = pl.p.invHigh
	}
	if constant < -far || inverse < -far/math.MaxInt16 {
		pl.bar = kernel.PanelBar{-far, 0, 0}
		return
	}
	for i, v := range [3]float64{constant, inverse, direct} {
		if v *= pl.full; v > far {
			v = far
		}
		pl.bar[i] = float32(v - metric.Slop*math.Abs(v))
	}
	if pl.bar[0] -= float32(1 + pl.discount*(1+metric.Slop)); pl.q.Kind != metric.Jaccard {
		pl.bar[0] -= float32(pl.slack)
	}
}

// leastNeed returns the least, over the part's lengths, of what needs describes.
func (pl *plan) leastNeed() float64 {
	constant, inverse, direct := pl.needs()
	l := pl.p.shortest
	if inverse > 0 {
		l = min(max(l, math.Sqrt(inverse/direct)), pl.p.longest)
	}
	return constant + inverse/l + direct*l
}

// reach returns the most that columns holding this share of the query's Size
// can add to a sum.
func (pl *plan) reach(mass float64) float64 {
	mass += 1e-37 // what may have underflowed
	if pl.q.Kind == metric.Jaccard {
		return mass * pl.length * (1 + metric.Slop)
	}
	return math.Sqrt(mass) * pl.full * (1 + metric.Slop)
}

// prune leaves columns out of the sums if together they cannot lift a row to the
// bar: the panel's and, under a high bar, some lists. The lanes' bars fall
// by what those could add, and only the rows that still reach them are looked at.
func (pl *plan) prune() {
	if pl.q.Size == 0 {
		return
	}
	need, whole := pl.leastNeed()*pl.full, pl.reach(1)
	high := need > 0.55*whole
	if reach := pl.reach(pl.termMass); !(reach < 0.4*need || high && reach < 0.85*need) {
		return
	}
	skipped := 0.0
	if high && pl.postings > 2*pl.p.tiles {
		skipped = pl.dropLists(0.78 * need)
	}
	pl.pruned, pl.missing = true, pl.reach(skipped)
	pl.discount = pl.reach(pl.termMass + skipped)
	pl.setBar()
}

// dropLists removes the lists with the most postings for their mass, as far as
// they and the panel's columns then reach at most limit, and returns their mass.
func (pl *plan) dropLists(limit float64) (skipped float64) {
	spare := limit / pl.reach(1)
	if pl.q.Kind != metric.Jaccard {
		spare *= spare
	}
	spare -= pl.termMass
	// Lists are ranked only by the binary logarithm of that ratio.
	var masses [32]float32
	rank := func(l list) int {
		return max(0, min(len(masses)-1, int(math.Float32bits(float32(l.to-l.from)/l.mass)>>23&0xff)-127))
	}
	for _, l := range pl.lists {
		masses[rank(l)] += l.mass
	}
	border := len(masses) - 1
	for ; border > 0 && float64(masses[border]) <= spare; border-- {
		spare -= float64(masses[border])
	}
	kept := pl.lists[:0]
	for _, l := range pl.lists {
		r := rank(l)
		if r < border || r == border && float64(l.mass) > spare {
			kept = append(kept, l)
			continue
		}
		if r == border {
			spare -= float64(l.mass)
		}
		skipped, pl.postings = skipped+float64(l.mass), pl.postings-int(l.to-l.from)
	}
	pl.lists = kept
	return skipped
}

// offer offers the row at a position.
func (pl *plan) offer(position int) {
	p, q, sum := pl.p, pl.q, pl.sums[position]
	slot := int(p.slots[position])
	if slot < 0 {
		return
	}
	if pl.pruned {
		sum = kernel.PanelSum(q.Kind.Op(), p.tile(position/kernel.PanelTile), position%kernel.PanelTile, pl.terms, sum)
	}
	low, high := pl.bounds(slot, sum)
	q.Offer(pl.seg, slot, low, high)
}

// bounds returns the least and the greatest score of a row with this sum.
func (pl *plan) bounds(slot int, sum int16) (low, high float64) {
	q, missing := pl.q, pl.missing
	s, kind, mid := q.Rows.Segments[pl.seg], q.Kind, float64(sum)
	if kind == metric.Jaccard {
		high = mid + missing + metric.Slop
		if sum == math.MaxInt16 {
			high = math.Inf(1)
		}
		return metric.JaccardBounds(q.Size, s.Sizes[slot], (mid-pl.slack)*pl.p.unit, high*pl.p.unit)
	}
	slack := pl.slack
	if slack > 100 {
		slack = min(slack, productSlack(s.Rows.Ptr[slot+1]-s.Rows.Ptr[slot]))
	}
	scale, shift := pl.perFull, 0.0
	if kind != metric.Cosine {
		scale *= math.Sqrt(q.Size * s.Sizes[slot])
	}
	low, high = (mid-slack-missing)*scale, (mid+slack+missing)*scale
	if kind == metric.L2 {
		shift = (q.Size + s.Sizes[slot]) / 2
	}
	return kind.ScoreOf(low - shift*(1+1e-9)), kind.ScoreOf(high - shift*(1-1e-9))
}
