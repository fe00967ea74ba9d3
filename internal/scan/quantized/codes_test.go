package quantized_test

import (
	"context"
	"testing"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/scan/scantest"
	"github.com/highdim-go/highdim/internal/store"
)

func TestBoundsHold(t *testing.T) {
	subject := scantest.Subject{
		Build: func(ctx context.Context, kind metric.Kind, seg *store.Segment) (scan.Structure, error) {
			return quantized.Build(ctx, kind, seg, nil)
		},
		Open: func(r *format.SectionReader, seg *store.Segment) (scan.Structure, error) {
			return quantized.Open(r, seg, nil)
		},
		Rows: 74, Fill: 60,
	}
	for _, subject.Cols = range []int{3, 67} {
		subject.CheckBounds(t)
	}
}
