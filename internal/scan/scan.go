// Package scan defines what a search structure does, and holds the plain scan that all of them
// fall back on. Each structure is a package below this one.
//
// A [Structure] serves one segment and loses no row, so the search stays exact. A [Selector]
// serves a whole snapshot and picks candidates, so a search that uses one may miss a row.
// Both are immutable, and hand rows to the collectors of package topk.
package scan

import (
	"context"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Structure rules rows of one segment out by proved bounds on their scores.
type Structure interface {
	// Parts returns the number of parts, which different goroutines can scan.
	Parts() int

	// Cost estimates the time of a scan for one query, in bytes read from memory.
	Cost() float64

	// Scan offers or scores, once, every row in the parts [from, to) that can reach a query's
	// threshold. segment is the position of the structure's segment in the queries' snapshot.
	// The queries are of one block, and Scan runs on the calling goroutine.
	Scan(ctx context.Context, queries []*topk.Collector, segment, from, to int) error

	// Save writes sections from which the structure's package opens it again.
	Save(w *format.SectionWriter)
}

// Locator is a Structure whose scans read only the rows near a query. A long batch goes
// faster in order of location, as each query finds the rows of the one before in the cache.
type Locator interface {
	// Locate returns a number below Locations. Queries with close numbers read the same rows.
	Locate(q *topk.Collector) int
	Locations() int
}

// Shortlister is made for one batch, whose queries it answers exactly and sooner than the
// structures would.
type Shortlister interface {
	// Shortlist offers or scores every row that can be in a query's answer, or else leaves the query
	// to the structures and gives it no row. It runs on the calling goroutine.
	Shortlist(ctx context.Context, queries []*topk.Collector) (left []*topk.Collector, err error)
}

// View is one state of an index: its rows and all that searches them. Nothing changes it.
type View struct {
	Rows       *store.Snapshot
	Structures []Structure // beside Rows.Segments
	Selector   Selector    // nil in an index that is always exact
}

// ScanAll takes some queries of one block through every structure: the exact search.
func (v *View) ScanAll(ctx context.Context, queries []*topk.Collector) error {
	if len(queries) == 0 {
		return nil
	}
	for segment, structure := range v.Structures {
		if err := structure.Scan(ctx, queries, segment, 0, structure.Parts()); err != nil {
			return err
		}
	}
	return nil
}

// Selector picks candidates among all the rows of a view.
type Selector interface {
	// Serves reports whether the selector is to be tried for a request with this recall,
	// which is 0 if the caller stated none.
	Serves(recall float64) bool

	// Follow returns the selector for the next view, whose Selector is not set yet. The
	// receiver stays valid for searches that are under way. Segments that are not in
	// next.Rows are gone, and change.Built lists the new ones. Calls for an index's changes
	// never overlap, and their time should follow change.Bytes.
	Follow(ctx context.Context, next *View, change store.Change) (Selector, error)

	// Search answers those queries that it can, on the calling goroutine, and sets their
	// Strategy. One that it leaves at topk.Exact is started afresh by the structures, from the
	// threshold that it has reached.
	Search(ctx context.Context, view *View, queries []*topk.Collector) error

	// Save writes sections from which Scheme.Open makes the selector again.
	Save(w *format.SectionWriter)
}

// Grouper is a Selector that answers stored rows faster if those of one group come together.
type Grouper interface {
	// Group returns for each row a number below groups.
	Group(view *View, places []store.Place) (groupOf []int, groups int)
}

// Signer is a Selector that keeps a signature of each row. A stored query brings its own along, so
// that it is not signed again even by the selector of an extract that lacks its row.
type Signer interface {
	// Signature returns that of a row, or nil if the selector keeps none.
	Signature(p store.Place) []uint64
}

// SchemeID tells the kinds of selector apart. Saved indexes hold these numbers.
type SchemeID uint8

// The kinds of selector.
const (
	NoScheme SchemeID = iota
	Hashing
	Partitioning
)

// Scheme makes the selectors of one kind.
type Scheme struct {
	ID SchemeID

	// FanIn, unless 0, replaces that of the index's store.Policy.
	FanIn int

	// New returns the selector of an empty index that is about to get the rows of x, whose
	// values are not checked yet.
	New func(layout store.Layout, x *matrix.Matrix) (Selector, error)

	// Open reads what Selector.Save wrote for a view. It must refuse anything that could lead
	// a search out of bounds, and must not write to what it reads.
	Open func(ctx context.Context, r *format.SectionReader, view *View) (Selector, error)

	// FromVersion1 is New for the settings in a file of format version 1, which has so many rows.
	FromVersion1 func(layout store.Layout, settings []byte, rows int) (Selector, error)
}

// MetricWithScheme is a metric together with a scheme that serves it. Package lsh passes one to
// the constructors of package nn, which so need no exported option that names internal types.
type MetricWithScheme struct {
	metric.Metric
	Scheme *Scheme
}
