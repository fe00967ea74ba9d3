package similarity

import (
	"context"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Pairwise returns the matrix whose entry (i, j) is the similarity of row i of
// a and row j of b.
//
// Under a built-in metric each entry is within 1e-12 of Similarity's, relative
// to the distance for L2 and to the two lengths for Dot, and identical rows
// score exactly as they do there. A row of the result does not depend on the
// other rows of a.
func Pairwise(ctx context.Context, m Metric, a, b mat.Matrix) (*mat.Dense, error) {
	p, err := newPairs(ctx, m, "a", a, "b", b, true)
	if err != nil {
		return nil, err
	}
	out := matrix.AsDense(p.a.Rows, p.b.Rows, matrix.Make[float64](p.a.Rows*p.b.Rows))
	if err := p.fill(ctx, linalg.Raw(out)); err != nil {
		return nil, err
	}
	return out, nil
}

// side is a checked matrix with the metric.Kind.Size of each row.
type side struct {
	matrix.Matrix
	sizes []float64
}

func (s *side) point(i int, buf *[]float64) metric.Point {
	return metric.Point{Row: s.Row(i, buf), Size: s.sizes[i]}
}

// pairs scores rows of a against strips of consecutive rows of b.
type pairs struct {
	kind   metric.Kind
	metric Metric
	a, b   side
}

// newPairs checks the arguments and, if whole, the memory for all the scores.
func newPairs(ctx context.Context, m Metric, aName string, a mat.Matrix, bName string, b mat.Matrix, whole bool) (p *pairs, err error) {
	if err := metric.Check(m); err != nil {
		return nil, err
	}
	p = &pairs{kind: metric.KindOf[Cosine, Jaccard, L2, Dot](m), metric: m}
	if p.a.Matrix, err = matrix.View(aName, a); err != nil {
		return nil, err
	}
	same := reflect.TypeOf(a).Kind() == reflect.Pointer && a == b
	if p.b = p.a; !same {
		if p.b.Matrix, err = matrix.View(bName, b); err != nil {
			return nil, err
		}
	}
	if p.a.Cols != p.b.Cols {
		return nil, matrix.Errorf("%s has %d columns and %s has %d", aName, p.a.Cols, bName, p.b.Cols)
	}
	if whole {
		if err := matrix.Fits("the result", p.a.Rows, p.b.Rows, 8); err != nil {
			return nil, err
		}
	}
	p.a.sizes, err = p.kind.Sizes(ctx, aName, p.a.Matrix)
	if p.b.sizes = p.a.sizes; err == nil && !same {
		p.b.sizes, err = p.kind.Sizes(ctx, bName, p.b.Matrix)
	}
	return p, err
}

// blockRows rows of a are scored against a strip in one step.
const blockRows = 48

// stripRows returns the length of a strip, from b's shape alone.
func (p *pairs) stripRows() int {
	if p.b.Form == matrix.Sparse {
		return 1024
	}
	return kernel.RoundUp(min(1024, p.b.RowsFor(1<<18)), kernel.ColumnTile)
}

func (p *pairs) fill(ctx context.Context, out linalg.Dense) error {
	width, height := p.stripRows(), blockRows
	if p.a.Cols*min(width, p.b.Rows) < 1<<12 && p.kind != metric.Custom {
		height *= 16
	}
	blocks, count := (p.a.Rows+height-1)/height, (p.b.Rows+width-1)/width
	ctx, meter := parallel.Track(ctx, blocks*count)
	// With strips to spare a task takes a whole one; otherwise workers share
	// its blocks, each preparing the strip for itself.
	workers, run := parallel.Workers(ctx), 1
	if count >= 4*workers {
		run = max(1, blocks)
	} else if float64(p.a.Rows)*float64(p.b.Entries()+p.b.Rows) < 1<<18 {
		run = max(1, blocks*count)
	}
	held := make([]*strip, workers)
	defer releaseStrips(held)
	return parallel.Blocks(ctx, blocks*count, run, func(worker, from, to int) error {
		for task := from; task < to; task++ {
			i, j := task%blocks*height, task/blocks*width
			s, err := p.strip(&held[worker], j, min(p.b.Rows, j+width))
			if err != nil {
				return err
			}
			if err := s.score(ctx, out.Slice(i, min(p.a.Rows, i+height), s.lo, s.hi), i); err != nil {
				return err
			}
			meter.Add(1)
		}
		return nil
	})
}
