package index

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Add stores the rows of x under new IDs and returns them.
func (s *Store) Add(ctx context.Context, x mat.Matrix) ([]int, error) {
	m, err := s.layout.view(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	return s.insert(ctx, nil, m, false)
}

// Upsert stores the rows of x under the given IDs, replacing rows that have them.
func (s *Store) Upsert(ctx context.Context, ids []int, x mat.Matrix) error {
	m, err := s.layout.view(ctx, "x", x)
	if err != nil {
		return err
	}
	if len(ids) != m.Rows {
		return errs.Inputf("%d IDs for %d rows", len(ids), m.Rows)
	}
	sorted := slices.Sorted(slices.Values(ids))
	for i, id := range sorted {
		if id < 0 {
			return errs.Inputf("ID %d is negative", id)
		}
		if i > 0 && id == sorted[i-1] {
			return errs.Inputf("ID %d is given twice", id)
		}
	}
	_, err = s.insert(ctx, ids, m, false)
	return err
}

// Remove deletes the rows with the given IDs, or none if one is unknown.
func (s *Store) Remove(ctx context.Context, ids []int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.writing.take(ctx); err != nil {
		return err
	}
	defer s.writing.release()
	gone := make([]ref, len(ids))
	for i, id := range ids {
		var ok bool
		if gone[i], ok = s.find(id); !ok {
			return unknownID(id)
		}
	}
	s.mu.Lock()
	for _, r := range gone {
		s.state.stamp(r)
	}
	s.state.version++
	s.mu.Unlock()
	s.tidy(ctx)
	return nil
}

// stamp removes a row as of the next version.
func (s *state) stamp(r ref) {
	if atomic.CompareAndSwapUint64(&r.seg.removedAt[r.slot], 0, s.version+1) {
		atomic.AddInt32(&r.seg.removed, 1)
		r.seg.waste += r.seg.bytes(r.slot, r.slot+1)
		s.live--
	}
}

// insert stores x under ids, or under new IDs if that is nil. A large or bulk
// insert builds its segment before it takes the lock.
func (s *Store) insert(ctx context.Context, ids []int, x matrix.Matrix, bulk bool) ([]int, error) {
	l := &s.layout
	_, cols := s.Dims()
	if err := l.checkWidth("x", x.Cols, x.Form == matrix.Sparse, cols); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil || x.Rows == 0 {
		return nil, err
	}
	if x.Rows == 1 && x.Form == l.Form && l.Hasher == nil && !bulk {
		return s.insertOne(ctx, ids, &x)
	}
	ctx, meter := parallel.Track(ctx, 3)
	in, err := l.admit(ctx, x)
	if err != nil {
		return nil, err
	}
	meter.Add(1)
	sealed := bulk || l.fillsTail(x.Rows, in.Rows.Entries())
	if sealed {
		if in, err = l.buildAdmitted(ctx, in, ids); err != nil {
			return nil, err
		}
		meter.Add(1)
	}
	if err := s.writing.take(ctx); err != nil {
		return nil, err
	}
	ids, err = s.commit(ctx, ids, in, sealed)
	s.writing.release()
	if err == nil {
		meter.Finish()
	}
	return ids, err
}

// insertOne is insert without the allocations that would outweigh one row.
func (s *Store) insertOne(ctx context.Context, ids []int, x *matrix.Matrix) ([]int, error) {
	if err := s.writing.take(ctx); err != nil {
		return nil, err
	}
	defer s.writing.release()
	size := memory.Sized(&s.oneSize, 1)
	if err := s.layout.Kind.Measure("x", x, 0, size); err != nil {
		return nil, err
	}
	s.one = Segment{Rows: *x, Sizes: size}
	defer func() { s.one = Segment{} }()
	return s.commit(ctx, ids, &s.one, false)
}

// buildAdmitted seals a copy of admitted rows. Without ids it keeps their order.
func (l *Layout) buildAdmitted(ctx context.Context, in *Segment, ids []int) (*Segment, error) {
	if in.IDs = ids; slices.IsSorted(ids) {
		return l.build(ctx, []run{{seg: in, hi: in.Rows.Rows}})
	}
	refs := make([]ref, len(ids))
	for i := range refs {
		refs[i] = ref{in, i}
	}
	sortByID(refs)
	return l.build(ctx, runsOf(refs))
}

// commit makes admitted rows part of the store in one step: as they are if they
// are a sealed segment, otherwise by copying them to the tail.
func (s *Store) commit(ctx context.Context, ids []int, in *Segment, sealed bool) ([]int, error) {
	st := &s.state
	var replaced []ref
	for _, id := range ids {
		if r, ok := s.find(id); ok {
			replaced = append(replaced, r)
		}
	}
	if ids == nil {
		if st.nextID+uint64(in.Rows.Rows-1) > math.MaxInt {
			return nil, fmt.Errorf("%w: no IDs are left after %d", highdim.ErrTooLarge, st.nextID-1)
		}
		ids = memory.Make[int](in.Rows.Rows)
		for i := range ids {
			ids[i] = int(st.nextID) + i
		}
		copy(in.IDs, ids)
	}
	reach, room := max(st.reach, in.reach()), st.tail.Rows
	if !sealed && len(st.tail.IDs) == 0 { // before searches are locked out
		s.layout.allocate(&room, 0, s.tailHint+s.tailHint/32)
	}
	s.mu.Lock()
	for _, r := range replaced {
		st.stamp(r)
	}
	if sealed {
		st.sealed = append(slices.Clip(st.sealed), in)
	} else {
		st.tail.Rows = room
		st.tail.extend(in, ids)
	}
	st.version++
	st.nextID = max(st.nextID, uint64(slices.Max(ids))+1)
	st.live, st.cols, st.reach = st.live+len(ids), max(st.cols, in.Rows.Cols), reach
	s.mu.Unlock()
	// A new tail may follow one that a search sealed, leaving the large merges undone.
	if sealed || len(replaced) > 0 || s.tailIsFull() || len(st.tail.IDs) == len(ids) {
		s.tidy(ctx)
	}
	return ids, nil
}

// extend appends rows to the tail. Snapshots keep their own, shorter view of
// its slices.
func (seg *Segment) extend(in *Segment, ids []int) {
	dst, src := &seg.Rows, &in.Rows
	dst.Form, dst.Cols, dst.Stride = src.Form, max(dst.Cols, src.Cols), src.Cols
	dst.Rows += src.Rows
	for i := range src.Rows {
		switch src.Form {
		case matrix.Sparse:
			if len(dst.Ptr) == 0 {
				dst.Ptr = doubling(dst.Ptr, 0)
			}
			row := src.Row(i, nil)
			dst.Val, dst.Ind = doubling(dst.Val, row.Val...), doubling(dst.Ind, row.Ind...)
			dst.Ptr = doubling(dst.Ptr, len(dst.Ind))
		case matrix.Dense32:
			dst.Val32 = doubling(dst.Val32, src.Val32[i*src.Stride:][:src.Cols]...)
		default:
			dst.Val = doubling(dst.Val, src.Val[i*src.Stride:][:src.Cols]...)
		}
		seg.removedAt = doubling(seg.removedAt, 0)
	}
	seg.IDs, seg.Sizes, seg.Sigs = doubling(seg.IDs, ids...), doubling(seg.Sizes, in.Sizes...), doubling(seg.Sigs, in.Sigs...)
}

// doubling is append with fewer copies than its growth by a quarter makes.
func doubling[T any](s []T, more ...T) []T {
	if need := len(s) + len(more); need > cap(s) {
		s = append(make([]T, 0, max(need, 2*cap(s))), s...)
	}
	return append(s, more...)
}
