package lsh

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// plainRows in each table are few enough not to try narrower steps first.
const plainRows = 24

// lookUp climbs the ladder of steps, and reports whether it came to one that
// reaches the hunt's bar. Otherwise it leaves what it found in the pool.
func (s *searcher) lookUp(t *hunt) bool {
	defer s.forget()
	t.radius = s.cutoff(t.Threshold)
	taken := 0
	if t.K < s.w.Rows.Live { // otherwise the bar is the floor for good
		taken = s.explore(t)
	}
	next := slices.IndexFunc(s.ladder, func(st step) bool { return st.reach <= t.Threshold })
	if next < taken {
		return next >= 0
	}
	_, ok := s.leap(t, &s.ladder[next], t.ofLeap())
	return ok
}

// explore takes steps, within a budget, until the rows found set a bar that one of
// them reaches. It returns how many it took in full.
func (s *searcher) explore(t *hunt) (taken int) {
	budget := t.ofExploring()
	reserve := t.stake(hopefulShare) - budget
	// Each step waits for memory three times, which a short search feels. Unless keys
	// are crowded, the widest step without flips costs little more than the first.
	if plain := slices.IndexFunc(s.ladder, func(st step) bool { return st.radius > 0 }) - 1; plain > 0 && t.exact < shortSearch {
		if cost, ok := s.leap(t, &s.ladder[plain], min(budget, plainRows*float64(s.tables)*t.row)); ok {
			if taken, budget = plain+1, budget-cost; s.reaches(t, &s.ladder[plain]) {
				return taken
			}
		}
	}
	for ; taken < len(s.ladder); taken++ {
		if reserve > 0 && t.halfFound() {
			budget, reserve = budget+reserve, 0
		}
		if !s.tryStep(t, &s.ladder[taken], &budget) {
			break
		}
		if s.reaches(t, &s.ladder[taken]) {
			return taken + 1
		}
	}
	for _, st := range slices.Backward(s.ladder) {
		if probes, rows := t.ofStep(&st, s.tables, s.w.Rows.Live); probes+rows <= t.ofLeap() {
			near := s.cutoff(st.reach)
			s.seed(t, t.firstRows(), near+int(s.deviation(near)))
			break
		}
	}
	return taken
}

// reaches reports whether a step that was just taken reaches the bar. It scores rows
// for a better bar only if the K-th signature is near enough to give one.
func (s *searcher) reaches(t *hunt, st *step) bool {
	near := s.cutoff(st.reach)
	if level, ok := t.kthLevel(); ok && t.Threshold < st.reach && level <= near && t.levelFor(1) <= near {
		s.take(t, min(t.levelFor(t.firstRows()), near))
	}
	return t.Threshold >= st.reach
}

// halfFound reports whether half of the K rows stand out from the rest of the pool,
// so that the others are likely to be close too.
func (t *hunt) halfFound() bool {
	lacking := t.needed() - len(t.checked)
	if t.K == 1 || lacking <= 0 || len(t.pool) < lacking-t.K/2 {
		return false
	}
	return 3*t.levelFor(lacking-t.K/2) < 2*t.levelFor(lacking)
}

// tryStep takes the step in each table whose rows fit the budget, and reports
// whether all did.
func (s *searcher) tryStep(t *hunt, st *step, budget *float64) (whole bool) {
	probes, rows := t.ofStep(st, s.tables, s.w.Rows.Live)
	if probes+rows/4 > *budget {
		return false
	}
	*budget -= probes
	f, spent := s.find(t, st, s.tables), 0.0
	whole = true
	for table := range s.tables {
		if cost := s.count(f, table, (*budget-spent)/t.row) * t.row; spent+cost <= *budget {
			spent += cost
			continue
		}
		for seg := range s.segments {
			clear(f.in(seg, table))
		}
		whole = false
	}
	s.gather(t, f)
	*budget -= spent / 2 // the next step meets these rows again, and pays for them then
	return whole
}

// leap takes a step in all the tables or, if that is past the budget, in none.
func (s *searcher) leap(t *hunt, st *step, budget float64) (cost float64, ok bool) {
	cost, rows := t.ofStep(st, s.tables, s.w.Rows.Live)
	if cost+rows > budget {
		return 0, false
	}
	// One table shows at a fraction of the cost whether the buckets are crowded.
	if share := (budget - cost) / t.row / float64(s.tables); st.radius > 0 && s.count(s.find(t, st, 1), 0, share) > share {
		return 0, false
	}
	f := s.find(t, st, s.tables)
	for table := range s.tables {
		if cost += s.count(f, table, (budget-cost)/t.row) * t.row; cost > budget {
			return 0, false
		}
	}
	s.gather(t, f)
	return cost, true
}

// found is a step's spans in the first tables: by segment, then table, then probe.
type found struct {
	spans          []span
	tables, probes int
}

func (f found) in(seg, table int) []span { return f.spans[(seg*f.tables+table)*f.probes:][:f.probes] }

func (s *searcher) find(t *hunt, st *step, tables int) found {
	s.flips, s.spans = st.flips(s.flips[:0]), s.spans[:0]
	keys := memory.Sized(&s.keys, tables)
	for table := range keys {
		keys[table] = s.key(t.sig, table)
	}
	for _, seg := range s.segments {
		s.spans = seg.tables.find(s.spans, keys, s.flips, st.prefix, &s.searches)
	}
	return found{s.spans, tables, st.probes}
}

// count returns the number of live rows found in one table, or +Inf as soon as that
// passes the limit.
func (s *searcher) count(f found, table int, limit float64) float64 {
	rows, most := 0, int(min(limit, math.MaxInt32/2))
	for i, seg := range s.segments {
		for _, sp := range f.in(i, table) {
			if !s.someDead {
				rows += int(sp.hi - sp.lo)
				continue
			}
			for sp.lo < sp.hi && rows <= most {
				part := span{sp.lo, min(sp.hi, sp.lo+64), table}
				sp.lo, s.slots = part.hi, seg.tables.slots(s.slots[:0], part)
				for _, slot := range s.slots {
					rows += kernel.OneIf(s.w.Rows.Alive(seg.position, int(slot)))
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
func (s *searcher) gather(t *hunt, f found) {
	n := f.tables * f.probes
	for i, seg := range s.segments {
		s.slots = seg.tables.slots(s.slots[:0], f.spans[i*n:][:n]...)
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
