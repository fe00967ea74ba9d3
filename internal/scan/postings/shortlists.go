package postings

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Shortlists holds, for each row of a snapshot, the other rows with which it has the highest sums.
// It implements scan.Shortlister, for queries that are those rows and want any of the others.
type Shortlists struct {
	rows   *store.Snapshot
	firsts []int   // the number of each segment's first slot; slots are counted over all segments
	scale  float64 // the sum that stands for a cosine of 1, for every pair
	k      int

	surplus map[store.Place]store.Place // see Graph
	paired  []bool                      // by number: the row is live and not surplus

	heads   []shortlistHead // by number
	room    int             // the most entries of a list
	entries []entry         // room for each number, the highest sum first
}

// shortlistHead describes one list, which holds every row whose sum reaches the threshold.
type shortlistHead struct {
	mu        sync.Mutex // guards the list and its head while the graph is summed
	threshold int16      // which only rises
	margin    int16      // by which the threshold stays below the k-th sum
	len       int16
}

// entry is a sum above the number of the row that it is with.
type entry int64

func (e entry) sum() int16  { return int16(e >> 32) }
func (e entry) number() int { return int(uint32(e)) }

const (
	// MaxShortlistK is the largest k for which lists that are kept in order are quick.
	MaxShortlistK = topk.HeapedK

	// A list has spareEntries beyond k for sums that are close to the k-th. The case nn/graph-news
	// of internal/compare sets it.
	spareEntries = 14

	// A list is of use if no row outside it can reach the k-th best score. That takes a margin of one
	// slack, and whatever the k-th sum errs by, which is seldom a tenth of its slack.
	marginSlacks = 1.4

	// The lists take at most a part of the memory limit, as a graph can do without them.
	memoryShare = 4
)

// newShortlists returns empty lists, or reports that the rows are too long or too many.
func newShortlists(g *Graph) (*Shortlists, bool) {
	rows := g.Rows
	s := &Shortlists{rows: rows, k: g.K, surplus: g.Surplus, room: g.K + spareEntries}
	slots, longest := 0, 0
	for _, seg := range rows.Segments {
		s.firsts = append(s.firsts, slots)
		slots += seg.Len()
		longest = max(longest, seg.Rows.Longest())
	}
	// A head takes 16 bytes, and an entry 8.
	bytes := int64(slots) * int64(16+8*s.room)
	if longest > maxShared || slots > math.MaxInt32 || bytes > memory.Limit()/memoryShare {
		return nil, false
	}
	s.scale = productScale(longest)
	s.paired = make([]bool, slots)
	s.heads = memory.Make[shortlistHead](slots)
	s.entries = memory.Make[entry](slots * s.room)
	for segment, seg := range rows.Segments {
		for slot := range seg.Len() {
			number := s.number(segment, slot)
			s.paired[number] = rows.Alive(segment, slot)
			head := &s.heads[number]
			head.threshold = int16(max(1, g.Floor*s.scale))
			head.margin = int16(marginSlacks * slackOf(seg, slot))
		}
	}
	for p := range g.Surplus {
		s.paired[s.number(p.Segment(), p.Slot())] = false
	}
	return s, true
}

// slackOf returns a slack that holds for all the sums of a row.
func slackOf(seg *store.Segment, slot int) float64 {
	return productSlack(seg.Rows.Ptr[slot+1] - seg.Rows.Ptr[slot])
}

// number returns the index of a row in heads.
func (s *Shortlists) number(segment, slot int) int { return s.firsts[segment] + slot }

// place is the inverse of number.
func (s *Shortlists) place(number int) (segment, slot int) {
	next, _ := slices.BinarySearch(s.firsts, number+1)
	return next - 1, number - s.firsts[next-1]
}

// prefetch starts to load a list.
func (s *Shortlists) prefetch(number int) {
	kernel.Prefetch(s.heads[number:][:1])
	kernel.Prefetch(s.entries[number*s.room:][:s.k+2])
}

// threshold returns the least sum that a list takes. It only rises, so a stale one is safe.
func (s *Shortlists) threshold(number int) int16 {
	head := &s.heads[number]
	head.mu.Lock()
	defer head.mu.Unlock()
	return head.threshold
}

// note puts another row in a row's list if their sum reaches its threshold, and returns the
// threshold as it then is.
func (s *Shortlists) note(number, other int, sum int16) int16 {
	head := &s.heads[number]
	head.mu.Lock()
	defer head.mu.Unlock()
	if sum < head.threshold {
		return head.threshold
	}
	list := s.entries[number*s.room:][:head.len+1] // a list always has room for one more
	// One step of an insertion sort.
	added := entry(sum)<<32 | entry(other)
	at := len(list) - 1
	for ; at > 0 && list[at-1] < added; at-- {
		list[at] = list[at-1]
	}
	list[at] = added

	if len(list) >= s.k {
		head.threshold = max(head.threshold, list[s.k-1].sum()-head.margin)
	}
	if len(list) == s.room { // of sums that nearly tie; the last ones go
		head.threshold = max(head.threshold, list[s.room-1].sum()+1)
		list = list[:s.room-1]
	}
	for len(list) > 0 && list[len(list)-1].sum() < head.threshold {
		list = list[:len(list)-1]
	}
	head.len = int16(len(list))
	return head.threshold
}

// Shortlist implements scan.Shortlister.
func (s *Shortlists) Shortlist(
	ctx context.Context, queries []*topk.Collector,
) (left []*topk.Collector, err error) {
	for i, q := range queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// Rows lie anywhere. Their offsets are fetched two queries ahead, and their entries one.
		if i+2 < len(queries) {
			s.eachNearest(queries[i+2], func(seg *store.Segment, slot int) {
				kernel.Prefetch(seg.Rows.Ptr[slot:][:2])
			})
		}
		if i+1 < len(queries) {
			s.eachNearest(queries[i+1], (*store.Segment).Prefetch)
		}
		if !s.answer(q) {
			q.Restart()
			left = append(left, q)
		}
	}
	return left, nil
}

// list returns the entries of a row's list, which is empty for a surplus row.
func (s *Shortlists) list(p store.Place) ([]entry, *shortlistHead) {
	number := s.number(p.Segment(), p.Slot())
	head := &s.heads[number]
	return s.entries[number*s.room:][:head.len], head
}

// eachNearest calls visit for the first k rows of a query's list.
func (s *Shortlists) eachNearest(q *topk.Collector, visit func(seg *store.Segment, slot int)) {
	list, _ := s.list(q.Self)
	for _, e := range list[:min(len(list), s.k)] {
		segment, slot := s.place(e.number())
		visit(s.rows.Segments[segment], slot)
	}
}

// answer scores a query's list, and reports whether that rules out all the other rows.
func (s *Shortlists) answer(q *topk.Collector) bool {
	list, head := s.list(q.Self)
	// A copy's neighbours are its original, and those of the original.
	if original, ok := s.surplus[q.Self]; ok {
		list, head = s.list(original)
		q.Score(original.Segment(), original.Slot())
	}
	slack := productSlack(len(q.Ind))
	perScale := 1 / s.scale
	for _, e := range list {
		segment, slot := s.place(e.number())
		pairSlack := slack
		if slack > wideSlack {
			pairSlack = min(slack, slackOf(s.rows.Segments[segment], slot))
		}
		sum := float64(e.sum())
		q.OfferWanted(segment, slot, (sum-pairSlack)*perScale, (sum+pairSlack)*perScale)
	}
	q.Settle()
	// A row outside the list has a sum below its threshold. The test is strict, as a tie could win by
	// its ID.
	return (float64(head.threshold)+slack)*perScale < q.Threshold
}
