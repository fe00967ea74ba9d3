package hashed

import (
	"slices"

	"github.com/highdim-go/highdim/internal/sigindex"
	"github.com/highdim-go/highdim/internal/store"
)

// group is the signatures of some segments, its members, with their lookup structures. It numbers
// their rows from 0, member after member. Nothing changes it.
//
// A lookup costs nearly the same however many rows a table has, while segments are of bounded size.
// So tables that served one segment each would make a search of a large index many times slower.
type group struct {
	starts     []int32  // the first row of each member, and then the number of rows
	signatures []uint64 // row after row, each of signer.Words words

	// directory[row >> directoryShift] is the member that has the first row of that block.
	directory []int32

	tables  *sigindex.Tables // for a stated recall
	tiles   *sigindex.Tiles  // if its signatures are scanned too
	digests []uint64         // for the textbook scheme
}

// directoryShift makes blocks of 1,024 rows. Most segments are longer, so locate seldom steps on.
const directoryShift = 10

// newGroup returns a group that has only its starts, which rise from 0.
func newGroup(starts []int32) *group {
	g := &group{starts: starts}
	g.directory = make([]int32, (g.rows()-1)>>directoryShift+1)
	member := int32(0)
	for block := range g.directory {
		for int(starts[member+1]) <= block<<directoryShift {
			member++
		}
		g.directory[block] = member
	}
	return g
}

// rows counts removed rows too, and those of members that are gone.
func (g *group) rows() int { return int(g.starts[len(g.starts)-1]) }

// placedGroup is a group as one snapshot sees it.
type placedGroup struct {
	*group

	// positions has each member's position among the snapshot's segments, or gone.
	positions []int32

	// The rest is set by selector.arrange.
	first     int  // the rows of the groups before this one
	someDead  bool // a row has been removed, or its member is gone
	ascending bool // the IDs of the members that are not gone rise with the rows
}

// gone is the position of a member that has been compacted, or has moved to another group. Its rows
// stay in the tables and count as removed, which spares building those again for one segment.
const gone = -1

// locate returns where a row lies in the snapshot. The segment may be gone.
func (g *placedGroup) locate(row int32) (segment, slot int) {
	member := g.directory[row>>directoryShift]
	for row >= g.starts[member+1] {
		member++
	}
	return int(g.positions[member]), int(row - g.starts[member])
}

// alive reports whether a row is in the snapshot.
func (g *placedGroup) alive(rows *store.Snapshot, row int32) bool {
	segment, slot := g.locate(row)
	return segment != gone && rows.Alive(segment, slot)
}

// heldRows returns the number of rows in members that are not gone.
func (g *placedGroup) heldRows() int {
	n := 0
	for member, position := range g.positions {
		if position != gone {
			n += int(g.starts[member+1] - g.starts[member])
		}
	}
	return n
}

// appendHeld appends the positions of the members that are not gone.
func (g *placedGroup) appendHeld(positions []int32) []int32 {
	for _, position := range g.positions {
		if position != gone {
			positions = append(positions, position)
		}
	}
	return positions
}

// firstFrom returns a row before which no live row has an ID of at least id. If the group is
// ascending, all the live rows from there on have.
func (g *placedGroup) firstFrom(rows *store.Snapshot, id int) int32 {
	if id <= 0 {
		return 0
	}
	for member, position := range g.positions {
		if position == gone {
			continue
		}
		ids := rows.Segments[position].IDs
		// IDs ascend within a segment, so its last is its highest.
		if ids[len(ids)-1] >= id {
			slot, _ := slices.BinarySearch(ids, id)
			return g.starts[member] + int32(slot)
		}
	}
	return int32(g.rows())
}
