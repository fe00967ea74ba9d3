// Package scantest checks a search structure directly, against the exact score of every pair, and
// times its scans.
package scantest

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/internal/topk"
)

// Subject is a kind of structure, and the shape of data to try it on.
type Subject struct {
	Build func(context.Context, metric.Kind, *store.Segment) (scan.Structure, error)
	Open  func(*format.SectionReader, *store.Segment) (scan.Structure, error)

	Rows, Cols int
	Fill       float64 // see testkit.Hostile
	Sparse     bool
}

// queryRows are asked of each structure; half of them are also among its rows.
const queryRows = 4

// CheckBounds checks, under every metric and on every kind of hostile data, that the structure's
// upper and lower bounds hold for each pair of a query and a row. It does so on each instruction
// set, and with a structure that has been saved and opened.
func (s Subject) CheckBounds(t *testing.T) {
	for seed, data := range testkit.HostileKinds() {
		for _, kind := range []metric.Kind{metric.Cosine, metric.Jaccard, metric.L2, metric.Dot} {
			t.Run(fmt.Sprintf("%s/%v", data, kind), func(t *testing.T) {
				rng := testkit.Rand(uint64(seed))
				signed := !kind.UsesMinima() && rng.IntN(2) == 0
				// The store has the first s.Rows of these, and the queries are the last queryRows.
				all := testkit.Hostile(rng, data, signed, s.Rows+queryRows/2, s.Cols, s.Fill)
				rows := s.storeOf(t, kind, all.Slice(0, s.Rows, 0, s.Cols))
				structure := s.reopened(t, rows)
				for range kernel.Paths() { // each turn runs on another instruction set
					for i := s.Rows - queryRows/2; i < s.Rows+queryRows/2; i++ {
						checkQuery(t, rows, structure, kind.Point(matrix.Row{Val: all.RawRowView(i)}))
					}
				}
			})
		}
	}
}

// storeOf is StoreOf with x in the form that the subject takes.
func (s Subject) storeOf(t *testing.T, kind metric.Kind, x mat.Matrix) *store.Snapshot {
	if s.Sparse {
		x = testkit.CSR(x)
	}
	return StoreOf(t, kind, x)
}

// StoreOf returns a store that has x as its one segment.
func StoreOf(t testing.TB, kind metric.Kind, x mat.Matrix) *store.Snapshot {
	m, err := matrix.View(t.Context(), "x", x)
	require.NoError(t, err)
	empty, err := store.New(store.Layout{Kind: kind, Form: m.Form, MinCols: m.Cols})
	require.NoError(t, err)
	ids, err := empty.NewIDs(m.Rows)
	require.NoError(t, err)
	change, err := empty.Upsert(t.Context(), store.Policy{SegmentBytes: math.MaxInt32}, ids, &m)
	require.NoError(t, err)
	return change.Rows
}

// reopened builds the structure, saves it and opens it.
func (s Subject) reopened(t *testing.T, rows *store.Snapshot) scan.Structure {
	built, err := s.Build(t.Context(), rows.Kind, rows.Segments[0])
	require.NoError(t, err)
	var file bytes.Buffer
	w := format.NewSectionWriter(t.Context(), &file, "")
	built.Save(w)
	require.NoError(t, w.Close())
	r := format.ReadSections(t.Context(), &file, "structure", 0)
	opened, err := s.Open(r, rows.Segments[0])
	require.NoError(t, err)
	require.NoError(t, r.Close())
	return opened
}

// checkedRows is how many rows' bounds are checked for each query, evenly spaced.
const checkedRows = 37

// checkQuery has each row asked for twice, by a query that wants no other. With the row's own score
// as the floor, the row is lost unless its upper bound holds. With no floor, the threshold becomes
// its lower bound, and the row is lost unless that holds.
func checkQuery(t *testing.T, rows *store.Snapshot, structure scan.Structure, query metric.Point) {
	block := topk.NewBlock(rows, 2*checkedRows, topk.Request{K: 1, Floor: math.Inf(-1)})
	defer block.Release()
	want := make([]topk.Hit, len(block.Queries))
	// A filter or a list would let a structure score the one row without bounding it.
	block.Skip = func(query int, row store.Place) bool { return rows.ID(row) != want[query].Key }
	for i, q := range block.Queries {
		// Queries 2j and 2j+1 want the same row. In this store a row's ID is also its slot.
		id := (rows.Live - 1) * (i / 2) / (checkedRows - 1)
		q.SetVector(query)
		want[i] = topk.Hit{Key: id, Score: q.Peek(0, id)}
		if i%2 == 0 {
			q.Floor = want[i].Score
			q.Threshold = q.Floor
		}
	}
	// Structures take a long block and a short one in different ways.
	const short = 4
	for _, queries := range [][]*topk.Collector{block.Queries[:short], block.Queries[short:]} {
		require.NoError(t, structure.Scan(t.Context(), queries, 0, 0, structure.Parts()))
	}
	for i, q := range block.Queries {
		// Comparing first spares require's cost on the many pairs that are right.
		if hits := q.Ranked(); len(hits) != 1 || hits[0] != want[i] {
			require.Equal(t, want[i:i+1], hits, "the floor is %v", q.Floor)
		}
	}
}
