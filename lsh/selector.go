package lsh

import (
	"context"
	"encoding"
	"slices"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// hasher is one way to hash. MarshalBinary gives the settings from which it is made again.
type hasher interface {
	encoding.BinaryMarshaler

	// Words returns the length of a row's signature.
	Words() int

	// Sign fills sigs with the signatures of checked rows, one after another.
	Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error

	// Tables builds the lookup structure of a segment from its Sigs.
	Tables(ctx context.Context, seg *signedSegment) (segmentTables, error)

	// Search is that of scan.Selector.
	Search(ctx context.Context, w *worker, queries []*topk.Collector) error
}

// segmentTables is a hasher's lookup structure for one segment.
type segmentTables any

// signedSegment is a segment with its signatures and tables.
type signedSegment struct {
	*store.Segment
	Sigs   []uint64
	Tables segmentTables
}

// selector implements scan.Selector.
type selector struct {
	hasher   hasher
	segments []*signedSegment // beside those of the snapshot
}

// Serves implements scan.Selector. A recall that a search states is for partitions.
func (s *selector) Serves(recall float64) bool { return recall == 0 && s.hasher.Words() > 0 }

// Follow implements scan.Selector.
func (s *selector) Follow(ctx context.Context, next *scan.View, change store.Change) (scan.Selector, error) {
	if s.hasher.Words() == 0 {
		return s, nil
	}
	followed := &selector{hasher: s.hasher}
	built := change.Built
	for _, seg := range next.Rows.Segments {
		if len(built) == 0 || built[0].Segment != seg {
			followed.segments = append(followed.segments, s.signed(seg))
			continue
		}
		signed, err := s.sign(ctx, built[0])
		if err != nil {
			return nil, err
		}
		followed.segments = append(followed.segments, signed)
		built = built[1:]
	}
	return followed, nil
}

func (s *selector) signed(seg *store.Segment) *signedSegment {
	at := slices.IndexFunc(s.segments, func(have *signedSegment) bool { return have.Segment == seg })
	return s.segments[at]
}

// sign makes the signatures of a new segment, or copies them from where its rows were.
func (s *selector) sign(ctx context.Context, built store.Built) (signed *signedSegment, err error) {
	words := s.hasher.Words()
	signed = &signedSegment{Segment: built.Segment}
	signed.Sigs = memory.Make[uint64](signed.Len() * words)
	for _, run := range built.Sources {
		copy(signed.Sigs[run.At*words:], s.signed(run.From).Sigs[run.Lo*words:run.Hi*words])
	}
	if built.Sources == nil {
		if err := s.hasher.Sign(ctx, &signed.Rows, signed.Sigs); err != nil {
			return nil, err
		}
	}
	signed.Tables, err = s.hasher.Tables(ctx, signed)
	return signed, err
}

// Save implements scan.Selector.
func (s *selector) Save(w *format.SectionWriter) {
	settings, _ := s.hasher.MarshalBinary() // they have a fixed size
	format.Put(w, settings)
}

// worker is one goroutine's access to a view.
type worker struct {
	*scan.View
	Segments []*signedSegment
	checker  quantized.Checker
}

var workers memory.Pool[worker]

// Search implements scan.Selector.
func (s *selector) Search(ctx context.Context, view *scan.View, queries []*topk.Collector) error {
	w := workers.Get()
	w.View, w.Segments = view, s.segments
	err := s.hasher.Search(ctx, w, queries)
	w.View, w.Segments = nil, nil
	w.checker.Forget()
	workers.Put(w)
	return err
}

// Check offers the listed rows of a segment to q.
func (w *worker) Check(q *topk.Collector, segment int, slots []int32) {
	w.checker.Check(w.View, q, segment, slots)
}

// storedSignature returns the signature of a query that is a row of the view, or nil.
func (w *worker) storedSignature(q *topk.Collector) []uint64 {
	if q.Self == store.Nowhere {
		return nil
	}
	seg := w.Segments[q.Self.Segment()]
	words := len(seg.Sigs) / seg.Len()
	return seg.Sigs[q.Self.Slot()*words:][:words]
}
