package index

import (
	"context"
	"encoding"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
)

// Hasher makes a Store a hashing index. It is immutable, and MarshalBinary
// gives the settings from which a loaded index makes it again.
type Hasher interface {
	encoding.BinaryMarshaler

	// Words returns the length of a row's signature.
	Words() int

	// Sign fills sigs with the signatures of checked rows, one after another.
	Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error

	// Tables builds the lookup structure of a segment that is being sealed,
	// from its Sigs. The result may be nil. The tail has signatures only,
	// and few rows unless a change kept the search from sealing it.
	Tables(ctx context.Context, seg *Segment) (Tables, error)

	// Search answers the queries that it can, on the calling goroutine, through
	// Worker.Check or Query.Score, and sets their Strategy. A query whose
	// Strategy it leaves at Exact is started afresh by the exact search, from
	// the Bar that it has reached.
	Search(ctx context.Context, w *Worker, queries []Query) error
}

// Tables is a Hasher's lookup structure for one segment.
type Tables interface {
	// Bytes returns the memory held.
	Bytes() int
}

// Strategy says how a query was answered. nn.Strategy has the same values.
type Strategy int

// The strategies.
const (
	Exact Strategy = iota
	SignatureScan
	HashTables
)

// Allows reports whether a row is live, passes the filter and is not the query
// itself. Unlike Wants, it does not depend on how far a join has come.
func (q *Query) Allows(seg, slot int) bool {
	s := q.w.Segments[seg]
	return q.self != ref{s, slot} && s.alive(slot, q.w.version) && (q.Filter == nil || q.Filter(s.IDs[slot]))
}

// IsRow reports whether the query is that stored row.
func (q *Query) IsRow(seg, slot int) bool { return q.self == ref{q.w.Segments[seg], slot} }

// After returns the ID that wanted rows exceed: the query's own in a self-join,
// otherwise -1.
func (q *Query) After() int { return q.after }

// Checked passes x through the checks that queries get.
func (s *Store) Checked(ctx context.Context, name string, x mat.Matrix) (matrix.Matrix, error) {
	_, cols := s.Dims()
	m, _, err := s.layout.checkQueries(ctx, name, x, cols)
	return m, err
}
