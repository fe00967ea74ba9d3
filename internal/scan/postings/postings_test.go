package postings_test

import (
	"context"
	"testing"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/postings"
	"github.com/highdim-go/highdim/internal/scan/scantest"
	"github.com/highdim-go/highdim/internal/store"
)

func TestBoundsHold(t *testing.T) {
	subject := scantest.Subject{
		Build: func(ctx context.Context, kind metric.Kind, seg *store.Segment) (scan.Structure, error) {
			return postings.Build(ctx, kind, seg)
		},
		Open: func(r *format.SectionReader, seg *store.Segment) (scan.Structure, error) {
			return postings.Open(r, seg)
		},
		Sparse: true,
	}
	for name, shape := range map[string]struct {
		rows, cols int
		fill       float64
	}{
		"lists":           {74, 150, 0.7},
		"panel and lists": {600, 150, 3},
		"wide slack":      {74, 400, 150},
	} {
		subject.Rows, subject.Cols, subject.Fill = shape.rows, shape.cols, shape.fill
		t.Run(name, subject.CheckBounds)
	}
}
