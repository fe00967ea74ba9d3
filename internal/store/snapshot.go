package store

import (
	"cmp"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
)

// Layout is what never changes in a store.
type Layout struct {
	Kind    metric.Kind
	Form    matrix.Form
	MinCols int // the width at creation; only a sparse store grows
}

// Snapshot is one state of a store. Nothing changes it.
type Snapshot struct {
	Layout
	Segments []*Segment
	Live     int // the rows that have not been removed
	Cols     int // the greatest width so far; a sparse segment may have less

	removed []*removals // beside Segments
	nextID  uint64      // above every ID that the store has ever held
}

// New returns an empty store.
func New(layout Layout) (*Snapshot, error) {
	if layout.MinCols == 0 && layout.Form != matrix.Sparse {
		return nil, errs.Inputf("a dense index needs at least one column")
	}
	return &Snapshot{Layout: layout, Cols: layout.MinCols}, nil
}

// Place is where a row lies in a snapshot: a position in Segments in the high 32 bits, and a slot
// in the low. So neighbouring slots have consecutive places. It means nothing in another snapshot.
type Place int64

// Nowhere is the place of no row.
const Nowhere Place = -1

// PlaceOf returns the place of a slot of a segment.
func PlaceOf(segment, slot int) Place { return Place(segment)<<32 | Place(slot) }

// Segment returns the position in Snapshot.Segments.
func (p Place) Segment() int { return int(p >> 32) }

// Slot returns the position in the segment.
func (p Place) Slot() int { return int(uint32(p)) }

// ID returns the ID of the row at a place.
func (s *Snapshot) ID(p Place) int { return s.Segments[p.Segment()].IDs[p.Slot()] }

// Load makes point the row at a place. See matrix.Matrix.Row for buf.
func (s *Snapshot) Load(point *metric.Point, p Place, buf *[]float64) {
	s.Segments[p.Segment()].Load(point, p.Slot(), buf)
}

// Alive reports whether the row in a slot has not been removed.
func (s *Snapshot) Alive(segment, slot int) bool { return !s.removed[segment].has(slot) }

// Removed returns how many of a segment's rows have been removed.
func (s *Snapshot) Removed(segment int) int { return s.removed[segment].rows }

// Find returns the place of the live row with an ID, or Nowhere. Several segments may have the ID,
// as a replaced row stays until its segment is compacted, but at most one has it alive.
func (s *Snapshot) Find(id int) Place {
	for i, seg := range s.Segments {
		if slot, ok := seg.slotOf(id); ok && s.Alive(i, slot) {
			return PlaceOf(i, slot)
		}
	}
	return Nowhere
}

// Places lists the live rows in order of ID.
func (s *Snapshot) Places() []Place { return s.placesIn(s.everySegment()) }

// everySegment returns the positions of all the segments.
func (s *Snapshot) everySegment() []int {
	segments := make([]int, len(s.Segments))
	for i := range segments {
		segments[i] = i
	}
	return segments
}

// placesIn lists the live rows of some segments in order of ID.
func (s *Snapshot) placesIn(segments []int) []Place {
	segments = s.byFirstID(segments)
	n, _ := s.total(segments)
	places := make([]Place, 0, n)
	for _, i := range segments {
		for slot := range s.Segments[i].IDs {
			if s.Alive(i, slot) {
				places = append(places, PlaceOf(i, slot))
			}
		}
	}
	if s.overlap(segments) { // otherwise they are in order already
		s.SortByID(places)
	}
	return places
}

// byFirstID returns some segments in order of their lowest IDs.
func (s *Snapshot) byFirstID(segments []int) []int {
	sorted := slices.Clone(segments)
	slices.SortFunc(sorted, func(a, b int) int {
		return cmp.Compare(s.Segments[a].first, s.Segments[b].first)
	})
	return sorted
}

// overlap reports whether the ranges of IDs meet among segments that byFirstID has ordered.
func (s *Snapshot) overlap(segments []int) bool {
	for k := 1; k < len(segments); k++ {
		if s.Segments[segments[k]].first <= s.Segments[segments[k-1]].last {
			return true
		}
	}
	return false
}

// SortByID puts places in order of their rows' IDs.
func (s *Snapshot) SortByID(places []Place) {
	slices.SortFunc(places, func(a, b Place) int { return cmp.Compare(s.ID(a), s.ID(b)) })
}

// liveRows returns how many of a segment's rows have not been removed.
func (s *Snapshot) liveRows(segment int) int {
	return s.Segments[segment].Len() - s.removed[segment].rows
}

// liveBytes returns about the memory of those rows.
func (s *Snapshot) liveBytes(segment int) int {
	return s.Segments[segment].bytes - s.removed[segment].bytes
}

// Vector returns a copy of the row at a place, in the store's form.
func (s *Snapshot) Vector(p Place) mat.Vector {
	m := s.Segments[p.Segment()].Rows.Slice(p.Slot(), p.Slot()+1)
	switch m.Form {
	case matrix.Sparse:
		row := m.Row(0, nil)
		return sparse.NewVector(s.Cols, slices.Clone(row.Ind), slices.Clone(row.Val))
	case matrix.Dense32:
		return matrix.NewFloat32Vector(slices.Clone(m.Val32[:m.Cols]))
	default:
		return mat.NewVecDense(m.Cols, slices.Clone(m.Val[:m.Cols]))
	}
}

// CheckWidth applies the rule for the width of new rows and queries. Sparse input to a sparse
// store may have any width that the store's vocabulary has had or may come to have.
func (s *Snapshot) CheckWidth(name string, width int, isSparse bool) error {
	if width == s.Cols || isSparse && s.Form == matrix.Sparse && width >= s.MinCols {
		return nil
	}
	return errs.Inputf("%s has %d columns and the index has %d", name, width, s.Cols)
}
