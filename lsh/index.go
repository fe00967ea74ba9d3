package lsh

import (
	"context"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/hashed"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// index is what both kinds of index hold. Each passes the methods of nn.Index on by itself: go doc
// would not list those of an embedded one, and a promoted method panics on a nil receiver.
type index struct {
	rows   *nn.Index // whose searches go to the hasher first
	hasher *hashed.Hasher
}

// makeIndex sets up a hasher for m, through a function that calls a constructor of package nn.
func makeIndex(
	m similarity.Metric, c Config, construct func(similarity.Metric) (*nn.Index, error),
) (index, error) {
	hasher := &hashed.Hasher{Kind: metric.KindOf(m), Config: hashed.Config(c)}
	// Package nn has no public way to take a selector, so the scheme travels inside the metric.
	rows, err := construct(scan.MetricWithScheme{Metric: m, Scheme: hasher.Scheme()})
	return index{rows: rows, hasher: hasher}, err
}

func newIndex(ctx context.Context, m similarity.Metric, x mat.Matrix, c Config) (index, error) {
	return makeIndex(m, c, func(m similarity.Metric) (*nn.Index, error) {
		return nn.NewIndex(ctx, m, x)
	})
}

func loadIndex(ctx context.Context, m similarity.Metric, r io.Reader) (index, error) {
	return makeIndex(m, Config{}, func(m similarity.Metric) (*nn.Index, error) {
		return nn.LoadIndex(ctx, m, r)
	})
}

func openIndex(
	ctx context.Context, m similarity.Metric, path string, opts []nn.OpenOption,
) (index, error) {
	return makeIndex(m, Config{}, func(m similarity.Metric) (*nn.Index, error) {
		return nn.OpenIndex(ctx, m, path, opts...)
	})
}
