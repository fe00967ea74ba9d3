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
	return p.all(ctx)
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
	mirror bool      // only scores on and below the diagonal are needed
	same   bool      // a is b
	centre []float64 // see findCentre

	shared []*strip // if not empty, every strip, prepared for all workers to read
}

// newPairs checks the arguments and, if whole, the memory for all the scores.
func newPairs(ctx context.Context, m Metric, aName string, a mat.Matrix, bName string, b mat.Matrix, whole bool) (p *pairs, err error) {
	if err := metric.Check(m); err != nil {
		return nil, err
	}
	p = &pairs{kind: metric.KindOf[Cosine, Jaccard, L2, Dot](m), metric: m}
	if p.a.Matrix, err = matrix.View(ctx, aName, a); err != nil {
		return nil, err
	}
	p.same = reflect.TypeOf(a).Kind() == reflect.Pointer && a == b
	if p.b = p.a; !p.same {
		if p.b.Matrix, err = matrix.View(ctx, bName, b); err != nil {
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
	if p.b.sizes = p.a.sizes; err == nil && !p.same {
		p.b.sizes, err = p.kind.Sizes(ctx, bName, p.b.Matrix)
	}
	if err == nil && p.kind == metric.L2 && p.dense() {
		p.findCentre()
	}
	return p, err
}

func (p *pairs) dense() bool { return p.a.Form != matrix.Sparse && p.b.Form != matrix.Sparse }

// blockRows rows of a are scored against a strip in one step. It divides a
// strip's length, so that no block straddles two.
const blockRows = 64

// stripRows returns the length of a strip, from b's shape alone.
func (p *pairs) stripRows() int {
	if p.b.Form == matrix.Sparse {
		return 1024
	}
	return kernel.RoundUp(min(1024, p.b.RowsFor(1<<18)), kernel.ColumnTile)
}

func (p *pairs) all(ctx context.Context) (*mat.Dense, error) {
	width, height := p.stripRows(), blockRows
	if p.a.Cols*min(width, p.b.Rows) < 1<<12 && p.kind != metric.Custom {
		height *= 16
	}
	blocks, count := (p.a.Rows+height-1)/height, (p.b.Rows+width-1)/width
	// Entry (j, i) has the bits of entry (i, j), unless the two come from sparse
	// strips that chose different panels. Where it has, it is copied.
	p.mirror = p.same && p.kind != metric.Custom && (p.dense() || count == 1) && p.a.Cols >= 32
	ctx, meter := parallel.Track(ctx, blocks*count)
	var result *mat.Dense
	allocate := func() { result = matrix.AsDense(p.a.Rows, p.b.Rows, matrix.Make[float64](p.a.Rows*p.b.Rows)) }
	workers, run := parallel.Workers(ctx), 1
	switch {
	case float64(p.a.Rows)*float64(p.b.Entries()+p.b.Rows) < 1<<18:
		run = max(1, blocks*count)
		allocate()
	case count >= 2*workers: // a task takes a whole strip
		run = max(1, blocks)
		allocate()
	default: // workers share strips, which are prepared while the result is cleared
		shared := make([]*strip, count)
		defer releaseStrips(shared)
		err := parallel.For(ctx, count+1, func(_, i int) (err error) {
			if i == count {
				allocate()
			} else {
				_, err = p.strip(&shared[i], i*width, min(p.b.Rows, (i+1)*width))
			}
			return err
		})
		if p.shared = shared; err != nil {
			return nil, err
		}
	}
	out, held := linalg.Raw(result), make([]*strip, workers)
	defer releaseStrips(held)
	err := parallel.Blocks(ctx, blocks*count, run, func(worker, from, to int) error {
		for task := from; task < to; task++ {
			i, j := (blocks-1-task%blocks)*height, task/blocks*width // the longest blocks first
			iEnd, jEnd := min(p.a.Rows, i+height), min(p.b.Rows, j+width)
			if err := p.fillBlock(ctx, &held[worker], out, [2]int{i, iEnd}, [2]int{j, jEnd}); err != nil {
				return err
			}
			meter.Add(1)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// fillBlock scores a range of a's rows against a strip. With p.mirror it stops at
// the diagonal, and copies what lies below it.
func (p *pairs) fillBlock(ctx context.Context, held **strip, out linalg.Dense, rows, cols [2]int) error {
	i, iEnd, j, jEnd := rows[0], rows[1], cols[0], cols[1]
	if p.mirror && iEnd <= j {
		return nil
	}
	s, err := p.strip(held, j, jEnd)
	if err != nil {
		return err
	}
	if p.mirror {
		jEnd = min(jEnd, iEnd)
	}
	if err := s.score(ctx, out.Slice(i, iEnd, j, jEnd), i); err != nil {
		return err
	}
	if p.mirror {
		linalg.Transpose(out.Slice(j, min(jEnd, i), i, iEnd), out.Slice(i, iEnd, j, min(jEnd, i)))
		for row := i; row < jEnd; row++ { // the block's own square
			for col, v := range out.Row(row)[i:row] {
				out.Row(i + col)[row] = v
			}
		}
	}
	return nil
}
