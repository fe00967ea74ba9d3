package store

// A file is not trusted, as its checksums may be right and its content wrong. Reading checks it in
// two steps. Open and Adopt check the shapes and the IDs, without which a search could go out of
// bounds. Verify checks the values, which reads every row, and so may be left out.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Header is what a file says of a store, apart from its rows.
type Header struct {
	Kind          metric.Kind
	Form          matrix.Form
	MinCols, Cols uint64 // the width at creation, and now
	NextID        uint64 // above every ID that the store has ever held
}

// Empty returns the store that a header describes, without rows.
func (h Header) Empty() (*Snapshot, error) {
	dense := h.Form != matrix.Sparse
	known := h.Kind <= metric.Dot && h.Form <= matrix.Sparse
	fits64Bits := h.NextID <= math.MaxInt64+1 && h.Cols <= math.MaxInt64
	widthsAgree := h.MinCols <= h.Cols
	if dense {
		widthsAgree = h.MinCols == h.Cols && h.Cols > 0
	}
	switch {
	case !known || !fits64Bits || !widthsAgree:
		return nil, errs.Damagedf("the saved index's header contradicts itself")
	case h.Cols > math.MaxInt || h.NextID > math.MaxInt+1: // a sound file, but an int has 32 bits
		return nil, errs.TooLargef("%d columns and IDs below %d are past this platform's limits",
			h.Cols, h.NextID)
	}
	layout := Layout{Kind: h.Kind, Form: h.Form, MinCols: int(h.MinCols)}
	return &Snapshot{Layout: layout, Cols: int(h.Cols), nextID: h.NextID}, nil
}

// Save writes the segments as they are, with the lists of their removed slots.
// docs/formats.md describes the sections.
func (s *Snapshot) Save(w *format.SectionWriter) {
	format.PutFixed(w, Header{s.Kind, s.Form, uint64(s.MinCols), uint64(s.Cols), s.nextID})
	format.PutFixed(w, uint32(len(s.Segments)))
	for i, seg := range s.Segments {
		format.Put(w, seg.IDs)
		format.Put(w, seg.Sizes)
		switch s.Form {
		case matrix.Sparse:
			format.Put(w, seg.Rows.Ptr)
			format.Put(w, seg.Rows.Ind)
			format.Put(w, seg.Rows.Val)
		case matrix.Dense32:
			format.Put(w, seg.Rows.Val32)
		default:
			format.Put(w, seg.Rows.Val)
		}
		var removed []int32
		for slot := 0; len(removed) < s.Removed(i); slot++ {
			if !s.Alive(i, slot) {
				removed = append(removed, int32(slot))
			}
		}
		format.Put(w, removed)
	}
}

// Open reads what Save wrote. It checks all that could lead a search out of bounds; the
// values are left to Verify.
func Open(r *format.SectionReader) (*Snapshot, error) {
	header := format.GetFixed[Header](r)
	segments := format.GetFixed[uint32](r)
	if r.Err() != nil {
		return nil, r.Err()
	}
	s, err := header.Empty()
	if err != nil {
		return nil, err
	}
	var gone []Place // the removed rows, which are marked once all the segments are in
	for i := range segments {
		seg := s.readSegment(r)
		removed := format.Get[int32](r, format.AnyLength)
		// This also stops at any error in reading seg, whose arrays would then be missing.
		if !r.Require(Ascending(removed, seg.Len()), "its removed rows") {
			return nil, r.Err()
		}
		if err := s.Adopt(seg); err != nil {
			return nil, err
		}
		for _, slot := range removed {
			gone = append(gone, PlaceOf(int(i), int(slot)))
		}
	}
	s = s.without(gone, 0).Rows
	if s.hasRepeatedID() { // a merge of the two rows would break its segment's order
		return nil, errs.Damagedf("the saved index holds an ID twice")
	}
	return s, nil
}

// readSegment reads one segment's arrays, and leaves it to Adopt to check that they agree.
func (s *Snapshot) readSegment(r *format.SectionReader) *Segment {
	seg := &Segment{IDs: format.Get[int](r, format.AnyLength), inFile: r.InPlace()}
	seg.Sizes = format.Get[float64](r, seg.Len())
	m := &seg.Rows
	*m = matrix.Matrix{Rows: seg.Len(), Cols: s.Cols, Form: s.Form, Stride: s.Cols}
	switch s.Form {
	case matrix.Sparse:
		m.Ptr = format.Get[int](r, m.Rows+1)
		m.Ind = format.Get[int](r, format.AnyLength)
		m.Val = format.Get[float64](r, len(m.Ind))
	case matrix.Dense32:
		m.Val32 = format.Get[float32](r, format.AnyLength)
	default:
		m.Val = format.Get[float64](r, format.AnyLength)
	}
	return seg
}

// maxSlots is the most rows in a segment from a file. Slots are kept as int32, with room to spare.
const maxSlots = math.MaxInt32 / 2

// Adopt checks the IDs and the shape of a segment from a file, and adds it to a snapshot that
// is not yet shared.
func (s *Snapshot) Adopt(seg *Segment) error {
	n := seg.Len()
	m := &seg.Rows
	if n == 0 || n > maxSlots || seg.IDs[0] < 0 || uint64(seg.IDs[n-1]) >= s.nextID {
		return errs.Damagedf("the saved index has IDs out of range")
	}
	for slot := 1; slot < n; slot++ {
		if seg.IDs[slot] <= seg.IDs[slot-1] {
			return errs.Damagedf("ID %d of the saved index is out of order", seg.IDs[slot])
		}
	}
	// As ints, a damaged width could make the product wrap around to the right length.
	valid := float64(n)*float64(m.Cols) == float64(len(m.Val)+len(m.Val32))
	if m.Form == matrix.Sparse {
		valid = m.Ptr[0] == 0 && m.Ptr[n] == len(m.Ind) && m.Sorted()
	}
	if !valid {
		return errs.Damagedf("the rows of the saved index do not have its shape")
	}
	seg.seal()
	s.appendSegment(seg)
	return nil
}

// Measure returns the sizes of rows from a file, whose values it checks.
func (s *Snapshot) Measure(ctx context.Context, rows *matrix.Matrix) ([]float64, error) {
	sizes, err := s.Kind.Sizes(ctx, "a saved row", *rows)
	if errors.Is(err, highdim.ErrInput) {
		return nil, errs.Damagedf("%v", err)
	}
	return sizes, err
}

// Verify checks what checksums cannot vouch for in an opened store: that its values are ones
// the metric takes, and that its sizes are theirs.
func (s *Snapshot) Verify(ctx context.Context) error {
	return parallel.For(ctx, len(s.Segments), func(_, i int) error {
		seg := s.Segments[i]
		sizes, err := s.Measure(ctx, &seg.Rows)
		if err != nil {
			return err
		}
		if !slices.Equal(sizes, seg.Sizes) {
			return errs.Damagedf("the saved index has sizes that are not those of its rows")
		}
		return nil
	})
}

// hasRepeatedID reports whether two live rows have one ID.
//
// IDs that are hashes make every segment overlap every other, and looking each ID up in all of them
// would take quadratic time. So an ID is looked up only if it may have been seen.
func (s *Snapshot) hasRepeatedID() bool {
	if !s.overlap(s.byFirstID(s.everySegment())) {
		return false
	}
	seen := newBloom(s.Live)
	for i, seg := range s.Segments {
		for slot, id := range seg.IDs {
			if !s.Alive(i, slot) {
				continue
			}
			// Find gives the first live row with the ID, which is this one unless it is a repeat.
			if seen.mayHave(id) && s.Find(id) != PlaceOf(i, slot) {
				return true
			}
			seen.add(id)
		}
	}
	return false
}
