package lsh

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// exactIndex lets an index have the methods of nn.Index without exporting a field.
type exactIndex = nn.Index

// build returns an index of x under the settings that choose gives.
func build(ctx context.Context, m similarity.Metric, x mat.Matrix, choose func(*matrix.Matrix) (settings, error)) (*nn.Index, error) {
	rows, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	layout, err := index.LayoutFor(m, &rows)
	if err != nil {
		return nil, err
	}
	s, err := choose(&rows)
	if err != nil {
		return nil, err
	}
	if layout.Hasher, err = s.hasher(&rows); err != nil {
		return nil, err
	}
	store, err := index.New(ctx, layout, rows)
	return (*nn.Index)(store), err
}

// load reads a hashing index of the given metric.
func load(ctx context.Context, kind metric.Kind, r io.Reader) (*nn.Index, error) {
	store, err := index.Load(ctx, r, nil, func(saved []byte, layout *index.Layout, rows *matrix.Matrix) (index.Hasher, error) {
		var s settings
		if len(saved) == 0 {
			return nil, errs.Inputf("this is an exact index: load it with package nn")
		}
		if n, err := binary.Decode(saved, binary.LittleEndian, &s); err != nil || n != len(saved) || !s.valid(layout) {
			return nil, fmt.Errorf("%w: its hashing settings are not valid", highdim.ErrDamaged)
		}
		if layout.Kind != kind {
			return nil, errs.Inputf("this index hashes for %v, not %v", layout.Kind, kind)
		}
		return s.hasher(rows)
	})
	return (*nn.Index)(store), err
}
