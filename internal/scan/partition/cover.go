package partition

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// cover is the rows of a view in cells. Nothing changes it, and the next one shares every cell
// that stays the same.
type cover struct {
	space   *codebook.Space
	centres *codebook.Centres
	cells   []cell
	members []member // a member keeps its number for as long as its segment lives
	others  []int    // the positions of the segments that are no members
}

// member is a segment whose rows go in cells, but for its outliers. The zero value is a vacancy.
type member struct {
	segment  *store.Segment
	codes    *quantized.Codes
	position int // in the view
	covered  int // the slots below this are in cells already
}

const (
	// A segment of fewer than memberRows is scanned exactly instead. Each row that enters a cell
	// copies it, so the young segments, which merge again and again, are kept out.
	memberRows = 256

	// A merged segment keeps its rows' codes if at most catchUpRows of them have none yet.
	catchUpRows = 4096
)

// follow returns the cover of the next view, in which new segments are members with nothing
// covered and merged ones are covered as far as their sources were.
func (c *cover) follow(ctx context.Context, next *scan.View, built []store.Built) (*cover, error) {
	after, gone := c.withMembersOf(next)
	if len(gone) == 0 {
		return after, nil
	}
	moves := make([][]store.Place, len(c.members))
	for _, number := range gone {
		moves[number] = slices.Repeat([]store.Place{store.Nowhere}, c.members[number].segment.Len())
	}
	var uncovered []store.Place
	for _, b := range built {
		uncovered = append(uncovered, after.inherit(b, c, moves)...)
	}
	after.cells = slices.Clone(c.cells)
	for i := range after.cells {
		after.cells[i].move(moves)
	}
	return after, after.add(ctx, next.Rows, uncovered)
}

// withMembersOf returns a copy whose members are the segments of a view, and the numbers of the
// members that the view has lost.
func (c *cover) withMembersOf(view *scan.View) (after *cover, gone []int) {
	after = &cover{space: c.space, centres: c.centres, cells: c.cells}
	after.members = make([]member, len(c.members))
	vacancy := 0
	for position, seg := range view.Rows.Segments {
		codes, ok := view.Structures[position].(*quantized.Codes)
		if !ok || seg.Len() < memberRows {
			after.others = append(after.others, position)
			continue
		}
		if number := c.numberOf(seg); number >= 0 {
			after.members[number] = member{seg, codes, position, c.members[number].covered}
			continue
		}
		for vacancy < len(c.members) && c.members[vacancy].segment != nil {
			vacancy++
		}
		if vacancy == len(after.members) {
			after.members = append(after.members, member{})
		}
		after.members[vacancy] = member{segment: seg, codes: codes, position: position}
		vacancy++
	}
	for number, m := range c.members {
		if m.segment != nil && after.members[number].segment == nil {
			gone = append(gone, number)
		}
	}
	return after, gone
}

// numberOf returns the number of a segment's member, or −1.
func (c *cover) numberOf(seg *store.Segment) int {
	return slices.IndexFunc(c.members, func(m member) bool { return m.segment == seg })
}

// inherit notes in moves where the covered rows of a merged segment's sources now lie, and returns
// its other rows. If those are too many it does neither, and the segment is covered afresh.
func (c *cover) inherit(b store.Built, before *cover, moves [][]store.Place) []store.Place {
	number := c.numberOf(b.Segment)
	if number < 0 || b.Sources == nil {
		return nil
	}
	m := &c.members[number]
	var uncovered []store.Place
	type move struct{ source, slot, to int }
	var moved []move
	for _, run := range b.Sources {
		source := before.numberOf(run.From)
		for slot := run.Lo; slot < run.Hi; slot++ {
			to := run.At + slot - run.Lo
			switch {
			case !m.codes.Holds(to):
			case source >= 0 && before.members[source].covers(slot):
				moved = append(moved, move{source, slot, to})
			default:
				uncovered = append(uncovered, store.PlaceOf(number, to))
			}
		}
	}
	if len(uncovered) > catchUpRows {
		return nil
	}
	for _, row := range moved {
		moves[row.source][row.slot] = store.PlaceOf(number, row.to)
	}
	m.covered = b.Segment.Len()
	return uncovered
}

// covers reports whether a row is in a cell.
func (m *member) covers(slot int) bool { return slot < m.covered && m.codes.Holds(slot) }

// move gives the rows of those members that have moves their new places.
func (c *cell) move(moves [][]store.Place) {
	shared := true
	for row, place := range c.places {
		if place == store.Nowhere || moves[place.Segment()] == nil {
			continue
		}
		if shared {
			c.places = slices.Clone(c.places)
			shared = false
		}
		c.places[row] = moves[place.Segment()][place.Slot()]
		if c.places[row] == store.Nowhere {
			c.dropped++
		}
	}
}

// uncovered returns how many slots wait to be covered.
func (c *cover) uncovered() int {
	n := 0
	for _, m := range c.members {
		if m.segment != nil {
			n += m.segment.Len() - m.covered
		}
	}
	return n
}

// extend returns a cover that has gone through up to so many more slots.
func (c *cover) extend(ctx context.Context, rows *store.Snapshot, slots int) (*cover, error) {
	slots = min(slots, c.uncovered())
	if slots == 0 {
		return c, nil
	}
	after := *c
	after.members = slices.Clone(c.members)
	after.cells = slices.Clone(c.cells)
	places := make([]store.Place, 0, slots)
	for number := range after.members {
		m := &after.members[number]
		for ; m.segment != nil && m.covered < m.segment.Len() && slots > 0; m.covered++ {
			if m.codes.Holds(m.covered) && rows.Alive(m.position, m.covered) {
				places = append(places, store.PlaceOf(number, m.covered))
			}
			slots--
		}
	}
	return &after, after.add(ctx, rows, places)
}

// costModel returns that of the cover when it has so many rows.
func (c *cover) costModel(rows int) planner.CostModel {
	return planner.CostModel{
		Rows: rows, Cols: len(c.space.Mean), Width: c.space.Width, CentreBytes: len(c.centres.Tiles),
	}
}

// inView turns a place in a cell into one in the view.
func (c *cover) inView(place store.Place) store.Place {
	return store.PlaceOf(c.members[place.Segment()].position, place.Slot())
}

// add puts rows in the cells of a cover that is not yet shared, and rewrites the wasteful cells.
func (c *cover) add(ctx context.Context, rows *store.Snapshot, places []store.Place) error {
	e := new(codebook.Encoded)
	if len(places) > 0 {
		inView := make([]store.Place, len(places))
		for i, place := range places {
			inView[i] = c.inView(place)
		}
		var err error
		if e, err = codebook.EncodeRows(ctx, c.space, c.centres, rows, inView); err != nil {
			return err
		}
	}
	added := codebook.GroupBy(len(c.cells), len(places), func(i int) int { return int(e.Cells[i]) })
	fresh := c.allocate(added)
	return parallel.Blocks(ctx, len(c.cells), kernel.NibbleRows, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if fresh[i].places != nil {
				fresh[i].fill(c.space.Width, &c.cells[i], e, places, added.Of(i))
				c.cells[i] = fresh[i]
			}
		}
		return nil
	})
}

// allocate returns arrays for the cells that must be rewritten, and none for the others.
//
// If most must, all are, in one piece of memory with huge pages. No older piece then stays in use.
func (c *cover) allocate(added codebook.Groups) []cell {
	blockBytes := kernel.BitBlockBytes(c.space.Width)
	rows, blocks := 0, 0
	for i := range c.cells {
		n := c.cells[i].lengthWith(len(added.Of(i)))
		rows += n
		blocks += blocksFor(n)
	}
	fresh := make([]cell, len(c.cells))
	if len(added.Items) >= 2*len(c.cells) {
		allBlocks, allPlaces := memory.Make[byte](blocks*blockBytes), memory.Make[store.Place](rows)
		for i := range fresh {
			fresh[i].take(&allBlocks, &allPlaces, c.cells[i].lengthWith(len(added.Of(i))), blockBytes)
		}
		return fresh
	}
	for i := range fresh {
		if more := len(added.Of(i)); more > 0 || c.cells[i].wasteful() {
			n := c.cells[i].lengthWith(more)
			fresh[i].blocks = make([]byte, blocksFor(n)*blockBytes)
			fresh[i].places = make([]store.Place, n)
		}
	}
	return fresh
}

// take cuts the arrays of a cell of n rows off the front of longer ones.
func (c *cell) take(blocks *[]byte, places *[]store.Place, n, blockBytes int) {
	size := blocksFor(n) * blockBytes
	c.blocks, *blocks = (*blocks)[:size:size], (*blocks)[size:]
	c.places, *places = (*places)[:n:n], (*places)[n:]
}

// scanRest searches the rows that are in no cell, exactly. The cover is complete.
func (c *cover) scanRest(ctx context.Context, view *scan.View, queries []*topk.Collector) error {
	if len(queries) == 0 {
		return nil
	}
	for _, m := range c.members {
		if m.segment == nil {
			continue
		}
		for _, q := range queries {
			m.codes.ScanOutliers(q, m.position)
		}
	}
	for _, position := range c.others {
		structure := view.Structures[position]
		if err := structure.Scan(ctx, queries, position, 0, structure.Parts()); err != nil {
			return err
		}
	}
	return nil
}

// cellTable has the cell of each row of a view, by segment and slot.
type cellTable [][]int32

// at returns the cell of a row, or −1 if it is in none.
func (t cellTable) at(place store.Place) int32 {
	if cells := t[place.Segment()]; place.Slot() < len(cells) {
		return cells[place.Slot()]
	}
	return -1
}

// locateRows turns the cells' lists of rows round, in time proportional to the rows.
func (c *cover) locateRows(view *scan.View) cellTable {
	table := make(cellTable, len(view.Rows.Segments))
	for _, m := range c.members {
		if m.segment != nil {
			table[m.position] = slices.Repeat([]int32{-1}, m.covered)
		}
	}
	for number := range c.cells {
		for _, place := range c.cells[number].places {
			if place != store.Nowhere {
				table[c.members[place.Segment()].position][place.Slot()] = int32(number)
			}
		}
	}
	return table
}
