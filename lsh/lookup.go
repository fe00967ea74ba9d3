package lsh

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/parallel"
)

// lookUp climbs the ladder of steps, and reports whether it came to one that
// reaches the hunt's bar. Otherwise it leaves the best bar that it could get.
func (s *searcher) lookUp(t *hunt) bool {
	defer s.forget()
	t.radius = s.cutoff(t.Bar)
	if t.K >= s.w.Len() { // the bar is the floor for good, so one step is enough
		last := s.stepFor(t.Bar)
		return last >= 0 && s.climb(t, s.ladder[last:last+1])
	}
	next, budget := 0, min(blindShare*t.exact, t.scan/4)
	reserve := hopefulShare*t.exact - budget
	for ; next < len(s.ladder); next++ {
		st := &s.ladder[next]
		if reserve > 0 && t.halfFound() {
			budget, reserve = budget+reserve, 0
		}
		if !s.tryStep(t, st, &budget) {
			break
		}
		// Scoring is worth its cost if the K-th signature is near enough.
		near := s.cutoff(st.reach)
		if lacking := t.needed() - len(t.checked); t.Bar < st.reach && len(t.pool) >= lacking && t.levelFor(lacking) <= near {
			s.take(t, min(t.levelFor(t.firstRows()), near))
		}
		if t.Bar >= st.reach {
			return true
		}
	}
	if len(t.pool)+len(t.checked) >= t.needed() {
		s.take(t, t.levelFor(t.firstRows()))
	}
	last := s.stepFor(t.Bar)
	return last >= 0 && s.climb(t, s.ladder[min(next, last+1):last+1])
}

// halfFound reports whether half of the K rows stand out from the rest of the pool,
// so that the others are likely to be close too.
func (t *hunt) halfFound() bool {
	lacking := t.needed() - len(t.checked)
	if t.K == 1 || lacking <= 0 || len(t.pool) < lacking-t.K/2 {
		return false
	}
	return 3*t.levelFor(max(0, lacking-t.K/2)) < 2*t.levelFor(lacking)
}

// stepFor returns the first step that reaches a bar, or -1.
func (s *searcher) stepFor(bar float64) int {
	return slices.IndexFunc(s.ladder, func(st step) bool { return st.reach <= bar })
}

// tryStep takes the step in each table whose rows fit the budget, and reports
// whether all did.
func (s *searcher) tryStep(t *hunt, st *step, budget *float64) (whole bool) {
	probes, rows := t.ofStep(st, s.tables, s.w.Len())
	if probes+rows/2 > *budget {
		return false
	}
	*budget -= probes
	s.spans, whole = s.spans[:0], true
	found := s.find(t, st)
	for table := range s.tables {
		if cost := s.count(found, table, *budget/t.row) * t.row; cost <= *budget {
			*budget -= cost
			continue
		}
		for seg := range s.segments {
			clear(s.inTable(found, seg, table))
		}
		whole = false
	}
	s.gather(t, found)
	return whole
}

// climb takes all the steps, which are known to finish the hunt, or none if
// another way is cheaper.
func (s *searcher) climb(t *hunt, steps []step) bool {
	budget, expected := min(0.6*t.exact, t.scan), 0.0
	for i := range steps {
		probes, rows := t.ofStep(&steps[i], s.tables, s.w.Len())
		if budget, expected = budget-probes, expected+rows; expected > budget {
			return false
		}
	}
	s.spans = s.spans[:0]
	for i := range steps {
		found := s.find(t, &steps[i])
		for table := range s.tables {
			if budget -= s.count(found, table, budget/t.row) * t.row; budget < 0 {
				return false
			}
		}
	}
	for i, spans := 0, s.spans; i < len(steps); i++ {
		n := len(s.segments) * s.tables * steps[i].probes
		s.gather(t, spans[:n])
		spans = spans[n:]
	}
	return true
}

// find appends a step's spans to s.spans and returns them: by segment, then table,
// then probe.
func (s *searcher) find(t *hunt, st *step) []span {
	s.flips = st.flips(s.flips[:0])
	keys, from := parallel.Sized(&s.keys, s.tables), len(s.spans)
	for table := range keys {
		keys[table] = s.key(t.sig, table)
	}
	for _, seg := range s.segments {
		s.spans = seg.tables.find(s.spans, keys, s.flips, st.prefix, &s.searches)
	}
	return s.spans[from:]
}

func (s *searcher) inTable(found []span, seg, table int) []span {
	probes := len(found) / (len(s.segments) * s.tables)
	return found[(seg*s.tables+table)*probes:][:probes]
}

// count returns the number of live rows that a step found in one table, or +Inf as
// soon as that passes the limit.
func (s *searcher) count(found []span, table int, limit float64) float64 {
	rows, most := 0, int(min(limit, math.MaxInt32/2))
	for i, seg := range s.segments {
		for _, sp := range s.inTable(found, i, table) {
			if !s.someDead {
				rows += int(sp.hi - sp.lo)
				continue
			}
			for sp.lo < sp.hi && rows <= most {
				part := span{sp.lo, min(sp.hi, sp.lo+64), table}
				sp.lo, s.slots = part.hi, seg.tables.slots(s.slots[:0], part)
				for _, slot := range s.slots {
					rows += oneIf(s.w.Alive(seg.Segment, int(slot)))
				}
			}
		}
	}
	if rows > most {
		return math.Inf(1)
	}
	return float64(rows)
}

// gather admits the rows that a step found.
func (s *searcher) gather(t *hunt, found []span) {
	n := len(found) / len(s.segments)
	for i, seg := range s.segments {
		s.slots = seg.tables.slots(s.slots[:0], found[i*n:][:n]...)
		s.admit(t, i, s.unmet(i, s.slots))
	}
}

// unmet drops the slots that the hunt has met, and remembers the others.
func (s *searcher) unmet(seg int, slots []int32) []int32 {
	s.met = slices.Grow(s.met, len(slots))
	n, first, seen, met := 0, uint32(s.segments[seg].first), s.seen, s.met[len(s.met):][:len(slots)]
	for _, slot := range slots {
		at := first + uint32(slot)
		slots[n], met[n] = slot, at
		n += int(^seen[at/64] >> (at % 64) & 1)
		seen[at/64] |= 1 << (at % 64)
	}
	s.met = s.met[:len(s.met)+n]
	return slots[:n]
}

// forget clears the bits that the hunt has set in seen.
func (s *searcher) forget() {
	for _, at := range s.met {
		s.seen[at/64] = 0
	}
	s.met = s.met[:0]
}
