package index

// Changes run one at a time. Each derives a snapshot from the current one, builds the structures of
// its new segments, and only then publishes it. Searches go on meanwhile on the one that they took.

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/diskfile"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/store"
)

// Add stores the rows of x under new IDs and returns them.
func (ix *Index) Add(ctx context.Context, x mat.Matrix) ([]int, error) {
	rows, err := ix.view(ctx, x)
	if err != nil {
		return nil, err
	}
	var ids []int
	err = ix.change(ctx, func(ctx context.Context, s *search.Snapshot) (store.Change, error) {
		// The IDs are chosen under the lock, so that two calls cannot get the same.
		if ids, err = s.Rows.NewIDs(rows.Rows); err != nil {
			return store.Change{}, err
		}
		return s.Rows.Upsert(ctx, s.Policy, ids, &rows)
	})
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return ids, nil
}

// Upsert stores the rows of x under the given IDs, replacing rows that have them.
func (ix *Index) Upsert(ctx context.Context, ids []int, x mat.Matrix) error {
	rows, err := ix.view(ctx, x)
	if err != nil {
		return err
	}
	return ix.change(ctx, func(ctx context.Context, s *search.Snapshot) (store.Change, error) {
		return s.Rows.Upsert(ctx, s.Policy, ids, &rows)
	})
}

// Remove deletes the rows with the given IDs, or none if one is unknown.
func (ix *Index) Remove(ctx context.Context, ids []int) error {
	return ix.change(ctx, func(_ context.Context, s *search.Snapshot) (store.Change, error) {
		return s.Rows.Remove(ids)
	})
}

// view checks the form of new rows. That may call a user's matrix, so it comes before the wait for
// other changes.
func (ix *Index) view(ctx context.Context, x mat.Matrix) (rows matrix.Matrix, err error) {
	err = ix.Read(func(s *search.Snapshot) error {
		rows, err = s.Rows.View(ctx, "x", x)
		return err
	})
	return rows, err
}

// edit derives the next rows from a snapshot, which it leaves as it is.
type edit func(context.Context, *search.Snapshot) (store.Change, error)

// change makes an edit, all or nothing, and then the compactions that it has paid for.
func (ix *Index) change(ctx context.Context, e edit) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, meter := parallel.Track(ctx, 1)
	err := ix.call(func() error {
		if err := ix.lock(ctx); err != nil {
			return err
		}
		defer ix.unlock()
		bytes, err := ix.apply(ctx, e)
		if err == nil {
			ix.compact(ctx, bytes)
		}
		return err
	})
	// The last report runs a user's code, so it comes after the lock is released.
	if err == nil {
		meter.Finish()
	}
	return err
}

// lock waits for other changes to end, or for ctx.
func (ix *Index) lock(ctx context.Context) error {
	select {
	case ix.writing <- struct{}{}: // mostly it is free, and then a select of one case is quicker
		return nil
	default:
	}
	select {
	case ix.writing <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (ix *Index) unlock() { <-ix.writing }

// apply publishes the result of an edit, and returns the bytes that it touched. It keeps no
// reference to the old snapshot, whose segments the next compaction must be able to free.
func (ix *Index) apply(ctx context.Context, e edit) (bytes int64, err error) {
	old := ix.current.Load()
	change, err := e(ctx, old)
	if err != nil {
		return 0, err
	}
	next, err := old.Apply(ctx, change)
	if err != nil {
		return 0, err
	}
	ix.current.Store(next)
	return change.Bytes, nil
}

// compact merges and rewrites segments that are due, one at a time, after a change of so many
// bytes. It may copy twice the most that such a change can make due on average, so compaction
// keeps up, and a small change waits for little more than one segment.
//
// No answer of an exact search depends on it, so if it is cancelled it leaves the rest to a later
// change. That one finishes a compaction whatever its context says, or changes with short
// deadlines would start it over for ever.
func (ix *Index) compact(ctx context.Context, changed int64) {
	policy := ix.current.Load().Policy
	// Removing a byte makes up to WasteShare bytes due for a rewrite. The second term lets even a
	// change of one row go through several small merges.
	allowed := 2*int64(policy.WasteShare)*changed + int64(policy.SegmentBytes/8)
	for allowed > 0 {
		group := ix.current.Load().Rows.Due(policy)
		if group == nil {
			return
		}
		mergeCtx := ctx
		if ix.overdue {
			mergeCtx = context.WithoutCancel(ctx)
		}
		merge := func(ctx context.Context, s *search.Snapshot) (store.Change, error) {
			return s.Rows.Compact(ctx, group)
		}
		if ix.file != nil { // a merge reads whole segments
			ix.file.Expect(diskfile.InOrder)
		}
		copied, err := ix.apply(mergeCtx, merge)
		ix.overdue = err != nil && mergeCtx.Err() != nil
		if err != nil { // the change itself stands, and the segments are as they were
			return
		}
		allowed -= copied
	}
}
