package similarity

import (
	"cmp"
	"context"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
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
	p := pairSets.Get()
	defer p.release()
	if err := p.set(ctx, m, "a", a, "b", b, true); err != nil {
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
	tame   bool      // no row is OutOfRange
	centre []float64 // see findCentre

	allSizes []float64
	shared   []*strip // if not empty, every strip, prepared for all workers to read
}

var pairSets memory.Pool[pairs]

// release pools p, with its buffers only.
func (p *pairs) release() {
	*p = pairs{centre: p.centre, allSizes: p.allSizes}
	pairSets.Put(p)
}

// set checks the arguments and, if whole, the memory for all the scores.
func (p *pairs) set(ctx context.Context, m Metric, aName string, a mat.Matrix, bName string, b mat.Matrix, whole bool) (err error) {
	if err := metric.Check(m); err != nil {
		return err
	}
	p.kind, p.metric = metric.KindOf[Cosine, Jaccard, L2, Dot](m), m
	if p.a.Matrix, err = matrix.View(ctx, aName, a); err != nil {
		return err
	}
	if p.same = identical(a, b); p.same {
		p.b = p.a
	} else if p.b.Matrix, err = matrix.View(ctx, bName, b); err != nil {
		return err
	}
	if p.a.Cols != p.b.Cols {
		return errs.Inputf("%s has %d columns and %s has %d", aName, p.a.Cols, bName, p.b.Cols)
	}
	if whole {
		err = memory.Fits("the result", p.a.Rows, p.b.Rows, 8)
	}
	if err == nil {
		err = p.measure(ctx, aName, bName)
	}
	if err == nil && p.kind == metric.L2 && p.dense() {
		p.findCentre()
	}
	return err
}

// identical reports whether a and b are one pointer, or transposes of one.
func identical(a, b mat.Matrix) bool {
	if s, ok := a.(mat.Transpose); ok {
		t, ok := b.(mat.Transpose)
		return ok && identical(s.Matrix, t.Matrix)
	}
	return reflect.TypeOf(a).Kind() == reflect.Pointer && a == b
}

func (p *pairs) measure(ctx context.Context, aName, bName string) error {
	own := p.b.Rows * kernel.OneIf(!p.same)
	if err := memory.FitsBytes("the row sizes", 8*(float64(p.a.Rows)+float64(own))); err != nil {
		return err
	}
	all := memory.Sized(&p.allSizes, p.a.Rows+own)
	p.a.sizes, p.b.sizes = all[:p.a.Rows], all[len(all)-p.b.Rows:]
	err := p.kind.MeasureAll(ctx, aName, &p.a.Matrix, p.a.sizes)
	if err == nil && !p.same {
		err = p.kind.MeasureAll(ctx, bName, &p.b.Matrix, p.b.sizes)
	}
	_, largest := kernel.Range(all)
	p.tame = largest < metric.OutOfRange
	return err
}

func (p *pairs) dense() bool { return p.a.Form != matrix.Sparse && p.b.Form != matrix.Sparse }

// blockRows rows of a are scored against a strip in one step. It divides a
// strip's length, so that no block straddles two.
const blockRows = 64

// stripRows returns the length of a strip, from b's shape alone.
func (p *pairs) stripRows() int {
	entries := 1 << 18
	if p.b.Form == matrix.Sparse {
		entries *= 2
	}
	return kernel.RoundUp(min(1024, p.b.RowsFor(entries)), kernel.ColumnTile)
}

func (p *pairs) all(ctx context.Context) (*mat.Dense, error) {
	width, height := p.stripRows(), blockRows
	if p.a.Cols*min(width, p.b.Rows) < 1<<12 && p.kind != metric.Custom {
		height *= 16
	}
	blocks, count := (p.a.Rows+height-1)/height, (p.b.Rows+width-1)/width
	// Entry (j, i) has the bits of entry (i, j), unless the two come from sparse strips
	// that chose different panels, or from sums in chains. Where it has, it is copied.
	p.mirror = p.same && p.kind != metric.Custom && p.a.Cols >= 32 && (p.dense() || count == 1 && p.b.Longest() <= maxTerms)
	ctx, meter := parallel.Track(ctx, blocks*count)
	result := matrix.AsDense(p.a.Rows, p.b.Rows, memory.Make[float64](p.a.Rows*p.b.Rows))
	g := grid{p, linalg.Raw(result), height, width, blocks, meter}
	var err error
	if float64(p.a.Rows)*float64(p.b.Entries()+p.b.Rows) < 1<<18 {
		var held [1]*strip
		err = cmp.Or(ctx.Err(), g.fill(ctx, &held[0], 0, blocks*count))
		releaseStrips(held[:])
	} else {
		err = g.fillOnPool(ctx, count)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// grid cuts the result into tasks: for each strip in turn, its blocks of rows.
type grid struct {
	*pairs
	out                   linalg.Dense
	height, width, blocks int
	meter                 *parallel.Meter
}

// fill does the tasks [from, to).
func (g *grid) fill(ctx context.Context, held **strip, from, to int) error {
	for task := from; task < to; task++ {
		i, j := (g.blocks-1-task%g.blocks)*g.height, task/g.blocks*g.width // the longest blocks first
		if err := g.fillBlock(ctx, held, g.out, [2]int{i, min(g.a.Rows, i+g.height)}, [2]int{j, min(g.b.Rows, j+g.width)}); err != nil {
			return err
		}
		g.meter.Add(1)
	}
	return nil
}

// fillOnPool gives a worker whole strips or, if they are few, shares them.
func (g grid) fillOnPool(ctx context.Context, count int) error {
	held, run := make([]*strip, parallel.Workers(ctx)), g.blocks
	defer releaseStrips(held)
	if count < 2*len(held) {
		shared := make([]*strip, count)
		defer releaseStrips(shared)
		err := parallel.For(ctx, count, func(_, i int) error {
			_, err := g.strip(&shared[i], i*g.width, min(g.b.Rows, (i+1)*g.width))
			return err
		})
		if g.shared, run = shared, 1; err != nil {
			return err
		}
	}
	return parallel.Blocks(ctx, g.blocks*count, run, func(worker, from, to int) error { return g.fill(ctx, &held[worker], from, to) })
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
