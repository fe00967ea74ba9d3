package scan

import (
	"slices"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Outliers lists the rows that a structure leaves out, in ascending order of slot.
type Outliers struct {
	Unbounded []int32 // too large or too small for its bounds, and so scored for every query
	Zeros     []int32 // which all have one score
}

// Add lists a row of the given size. Slots must be added in ascending order.
func (o *Outliers) Add(slot int, size float64) {
	if size == 0 {
		o.Zeros = append(o.Zeros, int32(slot))
	} else {
		o.Unbounded = append(o.Unbounded, int32(slot))
	}
}

// Len returns the number of rows listed.
func (o *Outliers) Len() int { return len(o.Unbounded) + len(o.Zeros) }

// Scan gives the outliers in the slots [lo, hi) to a query that is not out of range.
func (o *Outliers) Scan(q *topk.Collector, segment, lo, hi int) {
	if len(o.Unbounded) > 0 {
		ScoreListed(q, segment, Within(o.Unbounded, lo, hi))
	}
	// The zero rows tie and their IDs rise, so once one is out, all the later ones are.
	for _, slot := range Within(o.Zeros, lo, hi) {
		if !q.ScoreDisjoint(segment, int(slot)) {
			return
		}
	}
}

// Save writes the two lists.
func (o *Outliers) Save(w *format.SectionWriter) {
	format.Put(w, o.Unbounded)
	format.Put(w, o.Zeros)
}

// OpenOutliers reads what Save wrote for a segment.
func OpenOutliers(r *format.SectionReader, seg *store.Segment) Outliers {
	var o Outliers
	o.Unbounded = format.Get[int32](r, format.AnyLength)
	o.Zeros = format.Get[int32](r, format.AnyLength)
	valid := store.Ascending(o.Unbounded, seg.Len()) && store.Ascending(o.Zeros, seg.Len())
	r.Require(valid, "a list of outliers")
	return o
}

// Boundable reports whether a query's score can be bounded at all. If not, use ScoreAll.
func Boundable(q *topk.Collector) bool {
	return q.Size != metric.OutOfRange && !q.Kind.ScoresZero(q.Size)
}

// WantsNone reports whether a query plainly wants no row in the slots [lo, hi).
func WantsNone(q *topk.Collector, segment, lo, hi int) bool {
	if q.After >= 0 && q.After >= q.Rows.Segments[segment].IDs[hi-1] { // the highest ID
		return true
	}
	return q.Subset != nil && len(Within(q.Subset.Slots(segment), lo, hi)) == 0
}

// Within returns those of the ascending slots that lie in [lo, hi).
func Within(slots []int32, lo, hi int) []int32 {
	from, _ := slices.BinarySearch(slots, int32(lo))
	to, _ := slices.BinarySearch(slots, int32(hi))
	return slots[from:to]
}

// sampleRows is enough to place a centre or a unit, which affect only the speed.
const sampleRows = 256

// Sample returns evenly spaced slots in [lo, hi) whose rows are neither zero nor out of range.
func Sample(seg *store.Segment, lo, hi int) []int {
	slots := make([]int, 0, min(hi-lo, sampleRows))
	for slot := lo; slot < hi; slot += (hi-lo)/sampleRows + 1 {
		if size := seg.Sizes[slot]; size != 0 && size != metric.OutOfRange {
			slots = append(slots, slot)
		}
	}
	return slots
}

// SizeQuantile returns the size that about the given share of a Sample's rows are below. The sample
// must not be empty, and the share must be below 1.
func SizeQuantile(seg *store.Segment, sample []int, share float64) float64 {
	var sizes [sampleRows]float64
	for i, slot := range sample {
		sizes[i] = seg.Sizes[slot]
	}
	below := int(share * float64(len(sample)))
	return topk.KeepLargest(sizes[:len(sample)], len(sample)-below)
}
