package kdtree_test

import (
	"context"
	"testing"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/kdtree"
	"github.com/highdim-go/highdim/internal/scan/scantest"
	"github.com/highdim-go/highdim/internal/store"
)

func TestBoundsHold(t *testing.T) {
	subject := scantest.Subject{
		Build: func(ctx context.Context, kind metric.Kind, seg *store.Segment) (scan.Structure, error) {
			return kdtree.Build(ctx, kind, seg)
		},
		Open: func(r *format.SectionReader, seg *store.Segment) (scan.Structure, error) {
			return kdtree.Open(r, seg)
		},
		Rows: 200, Fill: 9,
	}
	for _, subject.Cols = range []int{1, 3, kdtree.MaxCols} {
		subject.CheckBounds(t)
	}
}
