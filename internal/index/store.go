// Package index is the row store and the search engine behind nn and lsh.
//
// Rows live in immutable segments, each sorted by ID and carrying the
// structures that shortlist its rows. New rows collect in a small tail, which
// is sealed into a segment when full; small segments merge into larger ones. A
// removal stamps the row with the store's next version. So a Snapshot, which is
// a list of segments and a version, never changes, and searches hold no lock.
//
// A search offers each shortlisted row to a Query with proved bounds on its
// score, and the Query scores exactly, with package metric, every row that the
// bounds do not rule out.
package index

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/similarity"
)

// Store is a changing set of rows with IDs. Its methods are safe for concurrent use.
type Store struct {
	layout  Layout
	writing lock         // held for the whole of a change
	mu      sync.RWMutex // held only to copy or replace state
	state   state

	// Workspace for the holder of writing.
	one        Segment
	oneSize    []float64
	tailSlots  map[int]int // the last slot with each ID, among the first tailMapped
	tailMapped int
	overdue    bool // the last rebuild was cancelled
	tailHint   int  // the entries of the last tail, which the next one makes room for
}

// lock is a mutex whose waiters can be cancelled.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) try() bool {
	select {
	case l <- struct{}{}:
		return true
	default:
		return false
	}
}

func (l lock) take(ctx context.Context) error {
	if l.try() {
		return nil
	}
	if l == nil {
		return errs.Inputf("the index was not made by its constructor")
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

// Layout is what never changes in a Store.
type Layout struct {
	Kind    metric.Kind
	Custom  metric.Metric // used if Kind is metric.Custom
	Form    matrix.Form
	MinCols int    // the width at creation; only a sparse store grows
	Hasher  Hasher // nil for an exact index
}

// state is the part of a Store that changes.
type state struct {
	sealed  []*Segment // replaced, never modified
	tail    Segment    // appended to in place, past what any snapshot sees
	version uint64
	nextID  uint64
	live    int
	cols    int
	reach   int // sparse rows have no column from this on
}

// Snapshot is one consistent state of a Store.
type Snapshot struct {
	*Layout
	state
	Segments []*Segment // the sealed segments, then the tail if it has rows
	firsts   []int      // the place of each segment's first row
}

// place numbers the rows of all the segments in turn.
func (s *Snapshot) place(seg, slot int) int { return s.firsts[seg] + slot }

// rowAt is the inverse of place.
func (s *Snapshot) rowAt(place int) ref {
	seg := 0
	for n := len(s.firsts); n > 1; n -= n / 2 {
		seg += n / 2 * kernel.OneIf(s.firsts[seg+n/2] <= place)
	}
	return ref{s.Segments[seg], place - s.firsts[seg]}
}

// Len returns the number of rows that have not been removed.
func (s *Snapshot) Len() int { return s.live }

// Cols returns the width.
func (s *Snapshot) Cols() int { return s.cols }

// LayoutFor returns the layout of an exact store of x under m.
func LayoutFor(m similarity.Metric, x *matrix.Matrix) (Layout, error) {
	if err := metric.Check(m); err != nil {
		return Layout{}, err
	}
	if x.Cols == 0 && x.Form != matrix.Sparse {
		return Layout{}, errs.Inputf("a dense index needs at least one column")
	}
	return Layout{Kind: kindOf(m), Custom: m, Form: x.Form, MinCols: x.Cols}, nil
}

var kindOf = metric.KindOf

// New returns a store that holds a copy of x, which may come from matrix.View,
// under the IDs 0, 1, ...
func New(ctx context.Context, layout Layout, x matrix.Matrix) (*Store, error) {
	s := &Store{writing: newLock(), layout: layout, state: state{cols: x.Cols}}
	if _, err := s.insert(ctx, nil, x, true); err != nil {
		return nil, err
	}
	return s, nil
}

// Layout returns the store's fixed properties.
func (s *Store) Layout() *Layout { return &s.layout }

// Snapshot returns the current state.
func (s *Store) Snapshot() *Snapshot {
	snap := new(Snapshot)
	s.capture(snap)
	return snap
}

// capture is Snapshot into reused memory.
func (s *Store) capture(snap *Snapshot) {
	s.mu.RLock()
	snap.Layout, snap.state = &s.layout, s.state
	s.mu.RUnlock()
	snap.Segments = append(snap.Segments[:0], snap.sealed...)
	if len(snap.tail.IDs) > 0 {
		snap.Segments = append(snap.Segments, &snap.tail)
	}
	first := 0
	snap.firsts = snap.firsts[:0]
	for _, seg := range snap.Segments {
		snap.firsts, first = append(snap.firsts, first), first+len(seg.IDs)
	}
}

// Dims returns the number of rows held and the width.
func (s *Store) Dims() (rows, cols int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.live, s.state.cols
}

// IDs returns the IDs held, ascending.
func (s *Store) IDs() []int {
	snap := s.Snapshot()
	ids := make([]int, snap.live)
	for i, r := range liveRows(snap.Segments, snap.version) {
		ids[i] = r.id()
	}
	return ids
}

// Row returns a copy of the row with the given ID, in the store's form.
func (s *Store) Row(id int) (mat.Vector, error) {
	snap := s.Snapshot()
	r, ok := snap.find(id)
	if !ok {
		return nil, unknownID(id)
	}
	m := r.seg.Rows.Slice(r.slot, r.slot+1)
	switch m.Form {
	case matrix.Sparse:
		row := m.Row(0, nil)
		return sparse.NewVector(snap.cols, slices.Clone(row.Ind), slices.Clone(row.Val)), nil
	case matrix.Dense32:
		return matrix.NewFloat32Vector(slices.Clone(m.Val32[:m.Cols])), nil
	default:
		return mat.NewVecDense(m.Cols, slices.Clone(m.Val[:m.Cols])), nil
	}
}

func unknownID(id int) error { return fmt.Errorf("%w: %d", highdim.ErrUnknownID, id) }

// find returns the live row with the given ID.
func (s *state) find(id int) (ref, bool) {
	for slot, have := range s.tail.IDs {
		if have == id && s.tail.alive(slot, s.version) {
			return ref{&s.tail, slot}, true
		}
	}
	return s.findSealed(id)
}

// find is state.find for the holder of s.writing, without a scan of the tail.
func (s *Store) find(id int) (ref, bool) {
	st := &s.state
	if uint64(id) >= st.nextID {
		return ref{}, false
	}
	if s.tailSlots == nil {
		s.tailSlots = map[int]int{}
	}
	for ; s.tailMapped < len(st.tail.IDs); s.tailMapped++ {
		s.tailSlots[st.tail.IDs[s.tailMapped]] = s.tailMapped
	}
	if slot, ok := s.tailSlots[id]; ok && st.tail.alive(slot, st.version) {
		return ref{&st.tail, slot}, true
	}
	return st.findSealed(id)
}

func (s *state) findSealed(id int) (ref, bool) {
	for _, seg := range s.sealed {
		if id < seg.IDs[0] || id > seg.IDs[len(seg.IDs)-1] {
			continue
		}
		slot := 0
		for n := len(seg.IDs); n > 1; n -= n / 2 {
			slot += n / 2 * kernel.OneIf(seg.IDs[slot+n/2] <= id)
		}
		if seg.IDs[slot] == id && seg.alive(slot, s.version) {
			return ref{seg, slot}, true
		}
	}
	return ref{}, false
}
