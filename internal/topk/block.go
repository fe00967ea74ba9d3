package topk

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
)

// Block is some queries that one goroutine answers together, and the memory that they share.
type Block struct {
	Queries []*Collector
	Rows    *store.Snapshot // that the queries search
	Kind    metric.Kind
	Width   int // of the vectors that a user's metric sees

	// Skip, if set, names further rows that the query with a Number does not want.
	Skip   func(number int, row store.Place) bool
	Budget *Budget // nil for none

	highest         float64     // Kind.Highest
	collectors      []Collector // what Queries points into
	hitSorter       sorter[int]
	candidateSorter sorter[store.Place]
	widened         []float64 // a float32 row
}

var blocks memory.Pool[Block]

// NewBlock returns n collectors for a request. The caller sets their vectors, and calls Release
// when it has copied their hits.
func NewBlock(rows *store.Snapshot, n int, req Request) *Block {
	b := blocks.Get()
	b.Rows = rows
	b.Kind = rows.Kind
	b.Width = rows.Cols
	b.highest = rows.Kind.Highest()
	// Collectors of an earlier use keep their buffers, so their state is reset below.
	b.collectors = slices.Grow(b.collectors[:0], n)[:n]
	b.Queries = b.Queries[:0]
	for i := range b.collectors {
		c := &b.collectors[i]
		c.Block = b
		c.Request = req
		c.Threshold = req.Floor
		c.Self = store.Nowhere
		c.After = -1
		c.Number = i
		c.Examined = 0
		c.Restart()
		b.Queries = append(b.Queries, c)
	}
	return b
}

// maxPooledRows bounds the rows that a pooled collector keeps room for, except the first,
// which single searches use.
const maxPooledRows = 1 << 12

// Release offers the block's memory for reuse, without its references to rows and to users'
// code.
func (b *Block) Release() {
	for i := range b.collectors {
		c := &b.collectors[i]
		c.Point = metric.Point{}
		c.Signature = nil
		c.Request = Request{}
		if i > 0 && cap(c.best)+cap(c.pending)+c.listed.Len() > maxPooledRows {
			*c = Collector{}
		}
	}
	b.Rows = nil
	b.Skip = nil
	b.Budget = nil
	blocks.Put(b)
}

// vectorBuffers hold a query's vector when it cannot be used where it lies.
type vectorBuffers struct {
	widened []float64 // from float32, or from a vector that is not contiguous
	val     []float64 // after a change between dense and sparse
	ind     []int
}

// Buffer returns memory for the caller to read the query's vector into.
func (c *Collector) Buffer() *[]float64 { return &c.vector.widened }

// SetVector makes p, in any form, the query's vector. It is converted if the store's rows are
// sparse and it is dense, or the reverse; otherwise the collector refers to p's memory.
func (c *Collector) SetVector(p metric.Point) {
	c.Point = p
	buffers := &c.vector
	switch {
	case c.Kind == metric.Custom: // a user's metric sees the query as it was given
	case p.Sparse == (c.Rows.Form == matrix.Sparse): // the forms agree
	case p.Sparse:
		p.Scatter(memory.Sized(&buffers.val, c.Rows.Cols))
		c.Row = matrix.Row{Val: buffers.val}
	default:
		buffers.ind, buffers.val = store.AppendNonZero(buffers.ind[:0], buffers.val[:0], p.Val)
		c.Row = matrix.Row{Val: buffers.val, Ind: buffers.ind, Sparse: true}
	}
}

// SetStored makes a row of a snapshot the query's vector, and leaves the row with its ID out
// of the answer. The snapshot need not be the one that is searched.
func (c *Collector) SetStored(rows *store.Snapshot, p store.Place) {
	rows.Load(&c.Point, p, c.Buffer())
	c.Self = p
	if rows != c.Rows {
		c.Self = c.Rows.Find(rows.ID(p))
	}
}

// RestrictTo makes the rows with the given IDs the query's subset.
func (c *Collector) RestrictTo(ids []int) {
	c.listed.Select(c.Rows, ids)
	c.Subset = &c.listed
}

// Budget stops a batch once it has found more hits than Check allows. Blocks share it.
type Budget struct {
	Check func(hits int64) error  // is given the total so far, from any goroutine
	Stop  context.CancelCauseFunc // cancels the batch with Check's error
	hits  atomic.Int64            // reported so far
}

// A query reports its hits to the budget countedHits at a time, so that workers seldom contend for
// the counter. Finish reports the remainder.
const countedHits = 128

// spend counts more hits. A nil budget allows any number.
func (b *Budget) spend(hits int) {
	if b == nil || hits == 0 {
		return
	}
	if err := b.Check(b.hits.Add(int64(hits))); err != nil {
		b.Stop(err)
	}
}
