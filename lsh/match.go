package lsh

// The second pass of a search for near-duplicates. A row that later ones may match is a leader. It
// takes a place in each of its buckets, and the later rows of a bucket are compared with all its
// leaders. A leader that finds a bucket full goes to the overflow, an exact index of its rarest
// items, which every row of a full bucket searches too. So a full bucket loses no pair,
// but as Matching.Chain says.

import (
	"slices"

	"github.com/highdim-go/highdim/internal/crowd"
	"github.com/highdim-go/highdim/internal/errs"
)

// Matching says which pairs [Candidates.Match] reports.
type Matching struct {
	// Threshold is the least Jaccard similarity of a pair, above 0 and at most 1.
	Threshold float64

	// Chain asks for the pairs that nn.ConnectPairs needs. So that a crowd does not give a quadratic
	// number, a row with 16 matches in a full bucket leaves out rows that it is connected with
	// already. Among hundreds of rows with too few rare items, a pair may also be missed if its
	// earlier row is in another. That can split a group, or leave a row out of it.
	//
	// Otherwise they are the pairs that nn.GroupPairs needs: each row with the first row that it
	// matches and that matched none itself. A crowd of copies then costs one comparison each.
	Chain bool

	// Reload, if not nil, returns the set of an earlier row that Match reported as needed. Once 64
	// MB of sets are held, further ones then take 100 bytes each until they seem to match a row.
	Reload func(row int) (Set, error)
}

// mostHeldItems is the 64 MB of Matching.Reload. The case neardup/million of internal/compare
// stays below it.
const mostHeldItems = 64 << 20 / 4

// matcher is the state of the second pass.
type matcher struct {
	Matching
	nextRow int   // the least that Match still takes
	err     error // a failure in the middle of a row, which ends the pass

	held     []*Set        // by row, of the leaders; one that is left to Reload has no items
	room     int           // for more items in held sets; it may fall below 0
	expiring map[int][]int // the leaders, by the last row that they are compared with

	overflow   *crowd.Index
	overflowed []overflowedRow // by the overflow's numbers, and so in order of row

	found []int // workspace
}

func newMatcher(matching Matching, rows int) matcher {
	return matcher{
		Matching: matching,
		held:     make([]*Set, rows),
		room:     mostHeldItems,
		expiring: map[int][]int{},
		overflow: crowd.New(matching.Threshold),
	}
}

// overflowedRow is a leader that found one of its buckets full.
type overflowedRow struct{ row, lastUse int32 }

// Match compares a row's set with those of earlier rows, and appends the rows that it is a pair
// with to dst, in ascending order. It also reports whether a later row may need this one, as its
// partner or through [Matching].Reload. Rows must be given in ascending order. Those that share no
// key may be left out.
func (c *Candidates) Match(dst []int, row int, set Set) (_ []int, needed bool, err error) {
	if row < 0 || row >= c.Len() {
		return dst, false, errs.Inputf("there is no row %d among %d", row, c.Len())
	}
	m := &c.matcher
	if row < m.nextRow {
		return dst, false, errs.Inputf("row %d cannot be matched after row %d", row, m.nextRow-1)
	}
	m.nextRow = row + 1
	if m.err != nil || !c.sharesKey[row] {
		return dst, false, m.err
	}

	leaders, someFull := c.appendLeaders(m.found[:0], row)
	matches := m.amongLeaders(leaders, &set)
	if someFull {
		matches = m.withOverflow(matches, row, &set)
	}
	m.found = matches
	m.forgetAfter(row)
	if m.err == nil && (m.Chain || len(matches) == 0) {
		lastUse, overflows := c.lead(row)
		needed = lastUse > row
		if needed {
			m.expiring[lastUse] = append(m.expiring[lastUse], row)
			m.hold(row, set)
		}
		if overflows {
			m.overflowed = append(m.overflowed, overflowedRow{int32(row), int32(lastUse)})
			m.err = m.overflow.Add(len(matches) > 0)
		}
	}
	if m.err != nil {
		return dst, false, m.err
	}
	return append(dst, matches...), needed, nil
}

// amongLeaders returns the leaders that match a set, or only the first. It overwrites leaders.
func (m *matcher) amongLeaders(leaders []int, set *Set) []int {
	matches := leaders[:0]
	for _, leader := range leaders {
		if !m.reaches(leader, set) {
			continue
		}
		matches = append(matches, leader)
		if !m.Chain {
			break
		}
	}
	return matches
}

// withOverflow completes a row's matches by those in the overflow.
func (m *matcher) withOverflow(matches []int, row int, set *Set) []int {
	reaches := func(number int) bool {
		// A leader past its last use shares no bucket with the row, and has been forgotten.
		leader := m.overflowed[number]
		return row <= int(leader.lastUse) && m.reaches(int(leader.row), set)
	}
	if m.Chain {
		known := len(matches)
		matches = m.overflow.AppendAll(matches, set.items, reaches)
		for k := known; k < len(matches); k++ {
			matches[k] = int(m.overflowed[matches[k]].row)
		}
		slices.Sort(matches)
		return slices.Compact(matches) // a row may lead one bucket and overflow another
	}

	// Only a row before the leader that matched can take its place.
	before := len(m.overflowed)
	if len(matches) > 0 {
		before, _ = slices.BinarySearchFunc(m.overflowed, matches[0],
			func(leader overflowedRow, row int) int { return int(leader.row) - row })
		if before == 0 {
			return matches
		}
	}
	if first := m.overflow.First(set.items, before, reaches); first < before {
		return append(matches[:0], int(m.overflowed[first].row))
	}
	return matches
}

// reaches reports whether a leader and a set are a pair. It leaves a failure in m.err.
func (m *matcher) reaches(leader int, set *Set) bool {
	held := m.held[leader]
	if m.err != nil || !held.outline.mayReach(&set.outline, m.Threshold) {
		return false
	}
	if held.items == nil { // it stays from now on, as it may have many copies
		*held, m.err = m.Reload(leader)
		m.room -= held.Len()
	}
	return held.Jaccard(*set) >= m.Threshold
}

// hold keeps a new leader's set, or only its outline if the items can be had again and there is no
// room for them.
func (m *matcher) hold(row int, set Set) {
	if m.Reload != nil && m.room <= 0 {
		set.items = nil
	}
	m.held[row] = &set
	m.room -= set.Len()
}

// forgetAfter drops the sets that no row after this one is compared with.
func (m *matcher) forgetAfter(row int) {
	for _, leader := range m.expiring[row] {
		m.room += m.held[leader].Len()
		m.held[leader] = nil
	}
	delete(m.expiring, row)
}
