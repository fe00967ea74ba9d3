// Package hashed is the scan.Selector of package lsh, whose comment states and proves the
// guarantee. It picks a query's candidates by locality-sensitive hashing.
//
// Every row has a signature, from package hyperplane or package minhash. The signatures of one or
// more segments make a group (group.go), which has the structures of package sigindex. A search
// that keeps a recall (search.go) weighs its ways by a cost model (cost.go): it looks into tables
// (lookup.go), then scans all signatures (scan.go), and otherwise leaves the query to the exact
// search. Package collision says how far each way must go. The textbook scheme (textbook.go) only
// reads buckets.
package hashed

import (
	"context"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/hyperplane"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/minhash"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// signer makes the signatures of one family of hashes.
type signer interface {
	// Words returns the length of a signature.
	Words() int

	// Sign writes the signatures of checked rows, one after another, on the pool.
	Sign(ctx context.Context, rows *matrix.Matrix, signatures []uint64) error

	// SignRows is Sign on the calling goroutine, with the same bits.
	SignRows(ctx context.Context, rows []matrix.Row, signatures []uint64) error

	// Cost estimates the nanoseconds for a row with so many values.
	Cost(entries float64) float64
}

// method is a way to find candidates by their signatures.
type method interface {
	// index builds the lookup structures of a group that has its signatures.
	index(ctx context.Context, g *group) error

	// save writes those structures, and open reads them and checks their bounds.
	save(w *format.SectionWriter, g *group)
	open(r *format.SectionReader, g *group)

	// search is that of scan.Selector.
	search(ctx context.Context, w *worker, queries []*topk.Collector) error
}

// Hasher is how one index hashes. Its [Hasher.Scheme] sets it up while the index is made or opened,
// and it does not change afterwards.
type Hasher struct {
	Kind   metric.Kind // metric.Cosine or metric.Jaccard
	Config Config      // for a new index; a saved one brings its settings

	// Eagerness, unless 0, multiplies the estimated cost of the exact search. Tests set it, to make
	// small indexes hash.
	Eagerness float64

	layout   store.Layout // the metric, form and least width of the index's rows
	settings settings     // chosen from Config, or read from a file
	signer   signer       // nil, like method, if every search is exact
	method   method
}

// Scheme returns the scheme for making or opening one index.
func (h *Hasher) Scheme() *scan.Scheme {
	return &scan.Scheme{
		ID:           scan.Hashing,
		FanIn:        2, // a search looks into the tables of each small segment, so they must be few
		New:          h.create,
		Open:         h.open,
		FromVersion1: h.restore,
	}
}

// create implements scan.Scheme.New.
func (h *Hasher) create(layout store.Layout, x *matrix.Matrix) (scan.Selector, error) {
	s, err := h.Config.settings(h.Kind, x)
	if err != nil {
		return nil, err
	}
	return h.start(layout, s, x.Rows)
}

// start sets the hasher up for an index that is about to get so many rows, and returns the
// selector of no rows.
func (h *Hasher) start(layout store.Layout, s settings, rows int) (scan.Selector, error) {
	if layout.Kind != h.Kind {
		return nil, errs.Inputf("this index hashes for %v, not %v", layout.Kind, h.Kind)
	}
	h.layout = layout
	h.settings = s
	var err error
	switch {
	case s.Family == textbookFamily:
		err = h.startTextbook(rows)
	case s.Symbols > 0:
		err = h.startRecall()
	}
	if err != nil {
		return nil, err
	}
	return &selector{hasher: h}, nil
}

// startRecall chooses the signer for a stated recall.
func (h *Hasher) startRecall() error {
	s := &h.settings
	code := collision.Code{Tables: int(s.Tables)}
	switch {
	case s.Family == minHashFamily:
		h.signer = minhash.New(int(s.Symbols), s.Seed)
		code.Bytewise = true
		code.Slack = minhash.Slack
	// Rounded planes are stored whole, which the width of sparse rows may not allow.
	case h.layout.Form == matrix.Sparse:
		planes := hyperplane.NewGaussian(int(s.Symbols), s.Seed, matrix.Sparse, h.layout.MinCols)
		h.signer = planes
		code.Slack = planes.Slack()
	default:
		planes, err := hyperplane.NewRounded(int(s.Symbols/64), h.layout.MinCols, s.Seed)
		if err != nil {
			return err
		}
		h.signer = planes
		code.Slack = planes.Slack()
	}
	code.Words = h.signer.Words()
	h.method = newRecallMethod(h, code)
	return nil
}
