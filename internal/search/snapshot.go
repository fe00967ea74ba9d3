// Package search answers queries on one state of an index: single searches, batches, graphs,
// joins and groups. It also chooses the structure that serves each segment.
//
// A search never writes to its snapshot, and holds no lock.
package search

import (
	"context"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/kdtree"
	"github.com/highdim-go/highdim/internal/scan/postings"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
)

// Snapshot is one state of an index, ready to be searched. Nothing changes it.
type Snapshot struct {
	scan.View
	Custom metric.Metric // used if the kind is metric.Custom
	Policy store.Policy  // by which its rows are cut into segments and compacted
}

// Apply returns the snapshot after a change of its rows. New segments get a structure built, and
// the others keep theirs. The selector comes last, as it may search them. s stays as it is.
func (s *Snapshot) Apply(ctx context.Context, change store.Change) (*Snapshot, error) {
	next := &Snapshot{Custom: s.Custom, Policy: s.Policy}
	next.Rows = change.Rows
	structures := make([]scan.Structure, len(next.Rows.Segments))
	next.Structures = structures
	// Both lists are in the order of the next segments, so each is walked once.
	built := change.Built // the new segments still to come
	old := 0              // a position in s
	for i, seg := range next.Rows.Segments {
		if len(built) > 0 && built[0].Segment == seg {
			structure, err := next.build(ctx, seg, s)
			if err != nil {
				return nil, err
			}
			structures[i] = structure
			built = built[1:]
			continue
		}
		for s.Rows.Segments[old] != seg { // segments that stay keep their order
			old++
		}
		structures[i] = s.Structures[old]
	}
	if s.Selector == nil {
		return next, nil
	}
	selector, err := s.Selector.Follow(ctx, &next.View, change)
	if err != nil {
		return nil, err
	}
	next.Selector = selector
	return next, nil
}

// structureKind tells the structures apart. Saved indexes hold these numbers.
type structureKind uint8

const (
	plainKind structureKind = iota
	quantizedKind
	treeKind
	postingsKind
)

// minStructureRows is the fewest rows for which any structure beats the plain scan.
const minStructureRows = 16

// build chooses and builds the structure of a new segment. earlier is the snapshot before s, whose
// own later structures are still nil.
func (s *Snapshot) build(
	ctx context.Context, seg *store.Segment, earlier *Snapshot,
) (scan.Structure, error) {
	kind := s.Rows.Kind
	switch {
	case kind == metric.Custom || seg.Len() < minStructureRows: // nothing beats the plain scan
	case s.Rows.Form == matrix.Sparse:
		return postings.Build(ctx, kind, seg)
	case kdtree.Suits(kind, seg.Len(), s.Rows.Cols):
		return kdtree.Build(ctx, kind, seg)
	case s.Rows.Cols <= quantized.MaxCols:
		return quantized.Build(ctx, kind, seg, firstCodes(s.Structures, earlier.Structures))
	}
	return scan.Plain{Segment: seg, Custom: s.Custom}, nil
}

// firstCodes returns the first quantized structure in the lists, or nil. Every new segment is
// offered that one's centre, so that a query is rounded for as few centres as can be.
func firstCodes(lists ...[]scan.Structure) *quantized.Codes {
	for _, list := range lists {
		for _, structure := range list {
			if codes, ok := structure.(*quantized.Codes); ok {
				return codes
			}
		}
	}
	return nil
}

// SaveStructures writes each segment's structure after its kind.
func (s *Snapshot) SaveStructures(w *format.SectionWriter) {
	for _, structure := range s.Structures {
		kind := plainKind
		switch structure.(type) {
		case *quantized.Codes:
			kind = quantizedKind
		case *kdtree.Tree:
			kind = treeKind
		case *postings.Index:
			kind = postingsKind
		}
		format.PutFixed(w, kind)
		structure.Save(w)
	}
}

// OpenStructures reads what SaveStructures wrote, into a snapshot that is not yet shared.
func (s *Snapshot) OpenStructures(r *format.SectionReader) error {
	for _, seg := range s.Rows.Segments {
		structure, err := s.open(r, seg)
		if err != nil {
			return err
		}
		s.Structures = append(s.Structures, structure)
	}
	return nil
}

// open reads one segment's structure. It takes any kind that can serve the rows, and not just the
// one that build would choose, so files outlive a change of that choice.
func (s *Snapshot) open(r *format.SectionReader, seg *store.Segment) (scan.Structure, error) {
	kind := format.GetFixed[structureKind](r)
	sparse := s.Rows.Form == matrix.Sparse
	cols := s.Rows.Cols
	switch {
	case kind == plainKind:
		return scan.Plain{Segment: seg, Custom: s.Custom}, r.Err()
	case s.Rows.Kind == metric.Custom: // only the plain scan serves a user's metric
	case kind == postingsKind && sparse:
		return postings.Open(r, seg)
	case kind == treeKind && !sparse && cols <= kdtree.MaxCols:
		return kdtree.Open(r, seg)
	case kind == quantizedKind && !sparse && cols <= quantized.MaxCols:
		return quantized.Open(r, seg, firstCodes(s.Structures))
	}
	r.Require(false, "the kind of a search structure")
	return nil, r.Err()
}

// cost estimates the time of an exact search of all rows; see scan.Structure.Cost.
func (s *Snapshot) cost() float64 {
	total := 0.0
	for _, structure := range s.Structures {
		total += structure.Cost()
	}
	return total
}

// extract returns a snapshot of copies of some rows, which are in order of ID. It keeps the
// selector only if that serves a request with this recall.
func (s *Snapshot) extract(
	ctx context.Context, places []store.Place, recall float64,
) (*Snapshot, error) {
	change, err := s.Rows.Extract(ctx, s.Policy, places)
	if err != nil {
		return nil, err
	}
	// To Apply, the extract is a change that replaces every segment.
	from := *s
	if !s.selects(recall) {
		from.Selector = nil
	}
	return from.Apply(ctx, change)
}

// selects reports whether a request with this recall goes to the selector first.
func (s *Snapshot) selects(recall float64) bool {
	return s.Selector != nil && s.Selector.Serves(recall)
}
