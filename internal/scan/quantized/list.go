package quantized

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/topk"
)

// listRows are summed in one call of the kernel.
const listRows = 256

// lister takes one query over lists of rows.
type lister struct {
	// list has slots, with room for the kernel to round their number up to 4 and to look ahead.
	list    [listRows + kernel.ListAhead + 4]int32
	sums    [listRows]int32 // beside list
	fetched uint32          // keeps the compiler from dropping loads that only fetch
}

// scanList offers those of the first n rows of l.list that pass the query's test, and returns
// how many of them were not wanted. The list goes on with valid rows to a multiple of 4.
func (l *lister) scanList(q *query, c *Codes, segment, n int) (refused int) {
	sums := l.sums[:kernel.RoundUp(n, 4)]
	kernel.ListCodes(q.Kind.Op(), c.bytes, c.stride, l.list[:], q.bytes, sums)
	t := q.test()
	scale, offset, bounds := float32(q.scale), q.offset, c.bounds
	for i, slot := range l.list[:n] {
		b := &bounds[slot]
		sum := sums[i] + offset
		// The test of kernel.CodePanel, for one query.
		if float32(sum)*b.Scale*scale+b.Bias+b.Error*t.perError+b.Size*t.perSize >= t.least {
			if q.offer(segment, int(slot), b, sum) {
				t = q.test() // the threshold may have risen
			} else {
				refused++
			}
		}
	}
	return refused
}

// scanSlots is scanList for any number of scattered rows. It passes over outliers.
func (l *lister) scanSlots(q *query, c *Codes, segment int, slots []int32) {
	for len(slots) > 0 {
		n := copy(l.list[:listRows], slots)
		clear(l.list[n : n+kernel.ListAhead+4]) // slot 0 is a valid row to pad with
		for _, slot := range slots[:n] {        // loads that depend on nothing overlap their cache misses
			l.fetched += math.Float32bits(c.bounds[slot].Scale)
		}
		l.scanList(q, c, segment, n)
		slots = slots[n:]
	}
}

// A selective filter keeps the threshold low, so that many rows pass the test only to be
// refused. Once one row in refusedShare fares so, the filter is asked first about the next
// filteredRows, and the bytes of those that it refuses are never read. That costs at most
// refusedShare times the calls of the filter. nn's BenchmarkFilter sets both.
const refusedShare, filteredRows = 16, 16 * listRows

// scanRange takes a query over the slots [lo, hi), but for the outliers.
func (l *lister) scanRange(q *query, c *Codes, segment, lo, hi int) {
	for lo < hi {
		n := min(listRows, hi-lo)
		for i := range l.list {
			l.list[i] = int32(lo + i)
		}
		refused := l.scanList(q, c, segment, n)
		lo += n
		if q.Filter != nil && refused*refusedShare > n {
			end := min(hi, lo+filteredRows)
			l.scanFiltered(q, c, segment, lo, end)
			lo = end
		}
	}
}

// scanFiltered is scanRange that asks the filter first.
func (l *lister) scanFiltered(q *query, c *Codes, segment, lo, hi int) {
	var allowed [listRows]int32
	n := 0
	for i, id := range q.Rows.Segments[segment].IDs[lo:hi] {
		if !q.Rows.Alive(segment, lo+i) || !q.Filter(id) {
			continue
		}
		allowed[n] = int32(lo + i)
		n++
		if n == len(allowed) {
			l.scanSlots(q, c, segment, allowed[:])
			n = 0
		}
	}
	l.scanSlots(q, c, segment, allowed[:n])
}

// Checker offers the candidates of a scan.Selector to their queries, as cheaply as each
// segment allows. It keeps the last query in rounded form. The zero value is ready to use.
type Checker struct {
	lister
	rounder rounder
	query   query
}

// Check offers the listed rows of a segment to q. The threshold rises meanwhile, and
// topk.Collector.Settle makes it exact.
func (k *Checker) Check(view *scan.View, q *topk.Collector, segment int, slots []int32) {
	c, hasCodes := view.Structures[segment].(*Codes)
	if hasCodes && (k.query.Collector != q || k.query.frame != c.frame) {
		k.query.set(&k.rounder, q, c)
	}
	if !hasCodes || !k.query.bounded {
		scan.ScoreListed(q, segment, slots)
		return
	}
	k.scanSlots(&k.query, c, segment, slots)
	if c.outliers.Len() == 0 {
		return
	}
	// Outliers have failed the test whatever their scores, so they are offered without bounds.
	for _, slot := range slots {
		if c.bounds[slot] == leftOut {
			q.Offer(segment, int(slot), math.Inf(-1), math.Inf(1))
		}
	}
}

// Forget drops the last query. Call it before that query's block is released: collectors are
// reused, and Check knows a query only by its collector's address.
func (k *Checker) Forget() { k.query = query{bytes: k.query.bytes} }
