package hashed

// A step of table lookups suffices for a query once the query's threshold is at least the step's
// MinScore. A search for the best K starts with no threshold, so it explores: it takes cheap steps,
// and checks the nearest rows that they find. Then it goes straight to the first step that
// suffices, if it can afford that.

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/sigindex"
)

// lookUp reports whether it took a step that suffices. Either way, the rows that it found within
// the radius are pending or checked.
func (s *searcher) lookUp(q *query) bool {
	defer s.met.empty()
	q.radius = s.guarantee.Radius(q.Threshold)
	taken := 0
	if q.Limited() { // otherwise the threshold stays at the floor
		taken = s.explore(q)
	}
	sufficient := slices.IndexFunc(s.steps, func(step collision.Step) bool {
		return step.MinScore <= q.Threshold
	})
	if sufficient < 0 {
		return false
	}
	if sufficient < taken { // steps are nested, so any that was taken stands for all before it
		return true
	}
	_, ok := s.takeWhole(q, &s.steps[sufficient], q.cost.finalBudget())
	return ok
}

// explore takes steps, within a budget, until one of them suffices. It returns how many it took
// in all the tables.
func (s *searcher) explore(q *query) int {
	budget := q.cost.exploringBudget()
	// The reserve is released only to a query that shows signs of having close neighbours.
	reserve := q.cost.allowance(halfFoundShare) - budget
	taken, spent := s.skipNarrowSteps(q, budget)
	if taken > 0 && s.suffices(q, &s.steps[taken-1]) {
		return taken
	}
	budget -= spent
	for ; taken < len(s.steps); taken++ {
		if reserve > 0 && q.halfFound() {
			budget += reserve
			reserve = 0
		}
		if !s.takeAffordable(q, &s.steps[taken], &budget) {
			break
		}
		if s.suffices(q, &s.steps[taken]) {
			return taken + 1
		}
	}

	// A better threshold is worth having if it may suit the widest step that could end the search.
	for i := len(s.steps) - 1; i >= 0; i-- {
		probes, rows := q.cost.ofStep(&s.steps[i], s.code.Tables, q.Rows.Live)
		if probes+rows <= q.cost.finalBudget() {
			radius := s.guarantee.Radius(s.steps[i].MinScore)
			s.warmStart(q, q.firstRows(), radius+int(s.guarantee.Deviation(radius)))
			break
		}
	}
	return taken
}

// skipNarrowSteps tries to start a short search at the widest step without flips, and returns how
// many steps that stands for. Each step waits for memory three times, which a short search feels,
// and unless keys are crowded that step costs little more than the first.
func (s *searcher) skipNarrowSteps(q *query, budget float64) (taken int, spent float64) {
	const rowsPerTable = 24 // more than this are a crowd
	// The steps without flips come first, so this is their number. Under MinHash, which has no
	// other steps, it is −1.
	unflipped := slices.IndexFunc(s.steps, func(step collision.Step) bool { return step.Flips > 0 })
	if unflipped < 2 || q.cost.exact >= shortSearch {
		return 0, 0
	}
	budget = min(budget, rowsPerTable*float64(s.code.Tables)*q.cost.row)
	spent, ok := s.takeWhole(q, &s.steps[unflipped-1], budget)
	if !ok {
		return 0, 0
	}
	return unflipped, spent
}

// suffices reports whether a step that was just taken suffices. It checks rows for a better
// threshold only if the K-th signature is near enough to give one that would do.
func (s *searcher) suffices(q *query, step *collision.Step) bool {
	if q.Threshold >= step.MinScore {
		return true
	}
	// Rows of the score that the step needs lie within this radius, but for the risk.
	radius := s.guarantee.Radius(step.MinScore)
	if kth, ok := q.kthDistance(); ok && kth <= radius && q.distanceFor(1) <= radius {
		s.check(q, min(q.distanceFor(q.firstRows()), radius))
	}
	return q.Threshold >= step.MinScore
}

// halfFound reports whether half of the K rows stand out from the other pending ones, so that the
// rest are likely to be close too.
func (q *query) halfFound() bool {
	lacking := q.lacking()
	if q.K == 1 || lacking <= 0 || len(q.pending) < lacking-q.K/2 {
		return false
	}
	// They stand out if they lie within two thirds of the K-th row's distance.
	return 3*q.distanceFor(lacking-q.K/2) < 2*q.distanceFor(lacking)
}

// takeAffordable takes a step in each table whose rows fit the budget, which it lowers. It reports
// whether all did.
func (s *searcher) takeAffordable(q *query, step *collision.Step, budget *float64) (whole bool) {
	probes, rows := q.cost.ofStep(step, s.code.Tables, q.Rows.Live)
	if probes+rows/4 > *budget { // not even a quarter of the tables would fit
		return false
	}
	*budget -= probes
	spans := s.find(q, step, s.code.Tables)
	spent := 0.0
	whole = true
	for table := range s.code.Tables {
		cost := s.count(spans, table, (*budget-spent)/q.cost.row) * q.cost.row
		if spent+cost <= *budget {
			spent += cost
			continue
		}
		// A crowded table is left out in every group, since how rows are grouped must not show.
		for group := range s.groups {
			clear(spans.in(group, table))
		}
		whole = false
	}
	s.gather(q, spans)
	*budget -= spent / 2 // the next step meets these rows again, and pays for them then
	return whole
}

// takeWhole takes a step in all the tables or, if that is past the budget, in none.
func (s *searcher) takeWhole(q *query, step *collision.Step, budget float64) (float64, bool) {
	cost, evenRows := q.cost.ofStep(step, s.code.Tables, q.Rows.Live)
	if cost+evenRows > budget {
		return 0, false
	}
	if step.Flips > 0 {
		// One table shows at a fraction of the cost whether the buckets are crowded.
		rowsPerTable := (budget - cost) / q.cost.row / float64(s.code.Tables)
		if s.count(s.find(q, step, 1), 0, rowsPerTable) > rowsPerTable {
			return 0, false
		}
	}
	spans := s.find(q, step, s.code.Tables)
	for table := range s.code.Tables {
		cost += s.count(spans, table, (budget-cost)/q.cost.row) * q.cost.row
		if cost > budget {
			return 0, false
		}
	}
	s.gather(q, spans)
	return cost, true
}

// stepSpans is what a step finds in the first tables: by group, then table, then probe.
type stepSpans struct {
	all            []sigindex.Span
	tables, probes int
}

// in returns the spans of one table of one group.
func (f stepSpans) in(group, table int) []sigindex.Span {
	return f.all[(group*f.tables+table)*f.probes:][:f.probes]
}

// find looks a step up in the first tables. The result is valid until the next call.
func (s *searcher) find(q *query, step *collision.Step, tables int) stepSpans {
	s.masks = step.AppendMasks(s.masks[:0])
	keys := memory.Sized(&s.keys, tables)
	for table := range keys {
		keys[table] = s.code.Key(q.signature, table)
	}
	s.spans = s.spans[:0]
	for i := range s.groups {
		s.spans = s.groups[i].tables.Find(s.spans, keys, s.masks, step.Prefix, &s.scratch)
	}
	return stepSpans{all: s.spans, tables: tables, probes: step.Probes}
}

// count returns the number of live rows that were found in one table, or +Inf if that is past
// the limit.
func (s *searcher) count(spans stepSpans, table int, limit float64) float64 {
	// Only live rows count: removed ones linger until a compaction, whose time must not show.
	most := int(min(limit, math.MaxInt32/2))
	rows := 0
	for i := range s.groups {
		g := &s.groups[i]
		for _, found := range spans.in(i, table) {
			if g.someDead {
				rows += s.countAlive(g, found, most-rows)
			} else {
				rows += found.Hi - found.Lo
			}
		}
	}
	if rows > most {
		return math.Inf(1)
	}
	return float64(rows)
}

// countAlive counts the live rows of a span, but stops once they are more than most.
func (s *searcher) countAlive(g *placedGroup, found sigindex.Span, most int) int {
	rows := 0
	for i := found.Lo; i < found.Hi && rows <= most; i++ {
		if g.alive(s.view.Rows, g.tables.Row(i)) {
			rows++
		}
	}
	return rows
}

// gather admits the rows that a step found, unless the query has met them before.
func (s *searcher) gather(q *query, spans stepSpans) {
	perGroup := spans.tables * spans.probes
	for i := range s.groups {
		g := &s.groups[i]
		s.listed = g.tables.AppendRows(s.listed[:0], spans.all[i*perGroup:][:perGroup]...)
		s.admit(q, i, s.met.addNew(g, s.listed))
	}
}
