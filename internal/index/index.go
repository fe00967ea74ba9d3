// Package index is the living index behind packages nn and lsh: it publishes one snapshot after
// another as rows change, saves and opens them, and closes once nothing reads them.
//
// A reader loads the current snapshot and needs no lock after that, as no snapshot ever changes.
// The garbage collector frees those that nobody reads. It cannot do so for a mapped file, so every
// call is counted, and Close waits for the count to reach zero before it releases the file.
package index

import (
	"context"
	"io/fs"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/diskfile"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/kdtree"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/store"
)

// Index is a changing set of rows. Its methods are safe for concurrent use, and give an error on
// a nil Index.
type Index struct {
	scheme scan.SchemeID     // of every snapshot's selector
	file   *diskfile.Mapping // that snapshots may lie in; nil for none

	// current is nil once Close has waited, so only work under call may use it.
	current atomic.Pointer[search.Snapshot]

	mu     sync.RWMutex // guards closed
	closed bool
	calls  sync.WaitGroup // those that Close waits for

	writing chan struct{} // a mutex whose waiters can be cancelled, held for a whole change
	overdue bool          // the last compaction was cancelled; guarded by writing
}

// errUnmade is what every method of a nil Index returns.
var errUnmade = errs.Inputf("the index was not made by its constructor")

// New returns an index of a copy of x under the IDs 0, 1, ... It makes an empty index and adds x as
// a change would. scheme may be nil.
func New(ctx context.Context, m metric.Metric, x mat.Matrix, scheme *scan.Scheme) (*Index, error) {
	rows, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	if err := metric.Check(m); err != nil {
		return nil, err
	}
	empty, err := store.New(store.Layout{Kind: metric.KindOf(m), Form: rows.Form, MinCols: rows.Cols})
	if err != nil {
		return nil, err
	}
	snap := newSnapshot(empty, m, scheme)
	if scheme != nil {
		if snap.Selector, err = scheme.New(empty.Layout, &rows); err != nil {
			return nil, err
		}
	}
	ctx, meter := parallel.Track(ctx, 1)
	ids, err := empty.NewIDs(rows.Rows)
	if err != nil {
		return nil, err
	}
	change, err := empty.Upsert(ctx, snap.Policy, ids, &rows)
	if err != nil {
		return nil, err
	}
	if snap, err = snap.Apply(ctx, change); err != nil {
		return nil, err
	}
	meter.Finish()
	return newIndex(snap, scheme), ctx.Err()
}

// newIndex returns an index whose first state is snap. scheme may be nil.
func newIndex(snap *search.Snapshot, scheme *scan.Scheme) *Index {
	ix := &Index{writing: make(chan struct{}, 1)}
	ix.current.Store(snap)
	if scheme != nil {
		ix.scheme = scheme.ID
	}
	return ix
}

// SegmentBytes bounds a segment, and so the delay of a change and the memory that it needs for a
// moment. nn's BenchmarkChanges shows both. Only tests change it.
var SegmentBytes = 64 << 20

// newSnapshot returns a snapshot of rows, which has no structures or selector yet.
func newSnapshot(rows *store.Snapshot, m metric.Metric, scheme *scan.Scheme) *search.Snapshot {
	// Removed rows may hold as much memory as the promise of nn.Index leaves room for.
	policy := store.Policy{SegmentBytes: SegmentBytes, FanIn: 4, WasteShare: 10}
	switch {
	case rows.Form == matrix.Sparse:
		policy.WasteShare = 25
	case rows.Cols <= kdtree.MaxCols: // a search pays nearly as much for a small tree as for a large
		policy.FanIn = 2
	}
	if scheme != nil && scheme.FanIn != 0 {
		policy.FanIn = scheme.FanIn
	}
	return &search.Snapshot{View: scan.View{Rows: rows}, Custom: m, Policy: policy}
}

// Read calls use with the current snapshot, which stays valid until use returns. Nothing that
// outlives the call may point into it.
func (ix *Index) Read(use func(*search.Snapshot) error) error {
	return ix.ReadAt(0, use)
}

// ReadAt is Read for searches at a stated recall, or 0 for none. Those that go through partitions
// read little of a file, and from all over it.
func (ix *Index) ReadAt(recall float64, use func(*search.Snapshot) error) error {
	return ix.call(func() error {
		s := ix.current.Load()
		if ix.file != nil {
			access := diskfile.InOrder
			if ix.scheme == scan.Partitioning && s.Selector.Serves(recall) {
				access = diskfile.Scattered
			}
			ix.file.Expect(access)
		}
		return use(s)
	})
}

// call runs work as one of the calls that Close waits for. If the index lies in a file, work may
// read that, and a fault in doing so becomes an error.
func (ix *Index) call(work func() error) error {
	if ix == nil {
		return errUnmade
	}
	ix.mu.RLock()
	if ix.closed {
		ix.mu.RUnlock()
		return errs.Inputf("the index: %w", fs.ErrClosed)
	}
	ix.calls.Add(1) // under the lock, so that it cannot come after Close has begun to wait
	ix.mu.RUnlock()
	defer ix.calls.Done()
	if ix.file != nil {
		return ix.file.Guard(work)
	}
	return work()
}

// Close refuses further calls, waits for those under way, and releases the rows and the file.
func (ix *Index) Close() error {
	if ix == nil {
		return errUnmade
	}
	ix.mu.Lock()
	ix.closed = true
	ix.mu.Unlock()
	ix.calls.Wait() // a change that is under way may still publish, so the snapshot goes after this
	ix.current.Store(nil)
	if ix.file == nil {
		return nil
	}
	return ix.file.Close()
}
