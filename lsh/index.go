package lsh

import (
	"context"
	"encoding/binary"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// exactIndex lets an index have the methods of nn.Index without exporting a field.
type exactIndex = nn.Index

// A hashed search looks into the tables of every segment, so it needs them to be few.
const fanIn = 2

// build returns an index of x under the settings that choose gives.
func build(ctx context.Context, m similarity.Metric, x mat.Matrix, choose func(*matrix.Matrix) (settings, error)) (*nn.Index, hasher, error) {
	var h hasher
	scheme := &scan.Scheme{ID: scan.Hashing, FanIn: fanIn}
	scheme.New = func(_ store.Layout, rows *matrix.Matrix) (scan.Selector, error) {
		s, err := choose(rows)
		if err == nil {
			h, err = s.hasher(rows)
		}
		return &selector{hasher: h}, err
	}
	ix, err := nn.NewIndex(ctx, scan.MetricWithScheme{Metric: m, Scheme: scheme}, x)
	return ix, h, err
}

// load reads a hashing index of the given metric.
func load(ctx context.Context, kind metric.Kind, r io.Reader) (*nn.Index, hasher, error) {
	var h hasher
	revive := func(layout store.Layout, saved []byte, rows int) (scan.Selector, error) {
		var s settings
		n, err := binary.Decode(saved, binary.LittleEndian, &s)
		if err != nil || n != len(saved) || !s.valid(&layout) {
			return nil, errs.Damagedf("its hashing settings are not valid")
		}
		if layout.Kind != kind {
			return nil, errs.Inputf("this index hashes for %v, not %v", layout.Kind, kind)
		}
		h, err = s.hasher(&matrix.Matrix{Rows: rows, Cols: layout.MinCols, Form: layout.Form})
		return &selector{hasher: h}, err
	}
	scheme := &scan.Scheme{ID: scan.Hashing, FanIn: fanIn, FromVersion1: revive}
	scheme.Open = func(ctx context.Context, r *format.SectionReader, view *scan.View) (scan.Selector, error) {
		saved := format.Get[byte](r, format.AnyLength)
		if r.Err() != nil {
			return nil, r.Err()
		}
		empty, err := revive(view.Rows.Layout, saved, view.Rows.Live)
		if err != nil {
			return nil, err
		}
		var change store.Change
		for _, seg := range view.Rows.Segments {
			change.Built = append(change.Built, store.Built{Segment: seg})
		}
		return empty.Follow(ctx, view, change)
	}
	ix, err := nn.LoadIndex(ctx, scan.MetricWithScheme{Scheme: scheme}, r)
	return ix, h, err
}
