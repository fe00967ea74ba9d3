package similarity

import (
	"context"
	"fmt"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// A sum of more terms than this could round by more than Pairwise allows, so
// such pairs are scored one by one.
const maxTerms = 2400

// layout is the rows [lo, hi) of b, laid out for fast sums.
type layout struct {
	lo, hi  int
	method  method
	factors []float64 // what the kernel needs of each row; NaN to score it with care
	longest int       // the most values in a row
	packed  linalg.Packed
	columns
}

// strip is a layout with one worker's memory for using it.
type strip struct {
	*pairs
	*layout
	own layout // unless it reads another strip's

	columnScratch
	aBuf, bBuf, block, ownFactors []float64
	caller                        metric.Caller
}

type method int

const (
	oneByOne method = iota
	byProducts
	byColumns
)

var strips parallel.Pool[strip]

func releaseStrips(held []*strip) {
	for _, s := range held {
		if s != nil {
			s.pairs, s.layout, s.caller = nil, nil, metric.Caller{}
			strips.Put(s)
		}
	}
}

// strip makes *held the given strip, unless it is already.
func (p *pairs) strip(held **strip, lo, hi int) (*strip, error) {
	if *held == nil {
		*held = strips.Get()
	}
	s := *held
	if s.pairs == p && s.lo == lo {
		return s, nil
	}
	if len(p.shared) > 0 {
		s.pairs, s.layout = p, p.shared[lo/p.stripRows()].layout
		return s, nil
	}
	s.pairs, s.layout = p, &s.own
	s.lo, s.hi, s.longest = lo, hi, 0
	for j := range parallel.Sized(&s.factors, hi-lo) {
		n := p.b.Cols
		if p.b.Form == matrix.Sparse {
			n = p.b.Ptr[lo+j+1] - p.b.Ptr[lo+j]
		}
		s.factors[j], s.longest = s.factor(p.b.sizes[lo+j], n), max(s.longest, n)
	}
	rows := p.b.Slice(lo, hi)
	dense := p.dense()
	switch {
	case p.kind == metric.Custom || p.b.Rows < 4 && (p.a.Form != matrix.Sparse || p.b.Form != matrix.Sparse) || p.b.Cols == 0 || rows.Entries() > math.MaxInt32,
		dense && (p.b.Cols > maxTerms*kernel.Lanes || p.kind == metric.Jaccard && p.b.Cols > maxTerms):
		s.method = oneByOne
	case dense && p.kind != metric.Jaccard:
		s.method = byProducts
		s.pack(&rows)
	default:
		s.method = byColumns
		return s, s.transpose(&rows)
	}
	return s, nil
}

// factor returns what the kernel needs of a row with this size and n values.
func (p *pairs) factor(size float64, n int) float64 {
	switch {
	case size == metric.Wild || n > maxTerms*kernel.Lanes:
		return math.NaN()
	case p.kind == metric.Cosine && size > 0:
		return 1 / math.Sqrt(size)
	}
	return size
}

// score fills out with the scores of the rows of a from first on, against as many
// of the strip's rows as out has columns.
func (s *strip) score(ctx context.Context, out linalg.Dense, first int) error {
	switch s.method {
	case byProducts:
		s.scoreByProducts(out, first)
	case byColumns:
		s.scoreByColumns(out, first)
	default:
		return s.scoreOneByOne(ctx, out, first)
	}
	return ctx.Err()
}

func (s *strip) scoreOneByOne(ctx context.Context, out linalg.Dense, first int) (err error) {
	for i := range out.Rows {
		x, row := s.a.point(first+i, &s.aBuf), out.Row(i)
		for j := range row {
			if err := ctx.Err(); err != nil {
				return err
			}
			if y := s.b.point(s.lo+j, &s.bBuf); s.kind != metric.Custom {
				row[j] = s.kind.Score(&x, &y)
			} else if row[j], err = s.caller.Score(s.metric, &x.Row, &y.Row, s.a.Cols); err != nil {
				return fmt.Errorf("rows %d and %d: %w", first+i, s.lo+j, err)
			}
		}
	}
	return nil
}

// finish turns the overlaps of row i of a into scores, given its factor and how
// many roundings went into each. It scores again, with care, those near ±1 and
// the distances that cancellation could have spoiled.
func (s *strip) finish(row []float64, i int, own float64, roundings int) {
	const nearOne = 1 - 1e-11
	switch s.kind {
	case metric.Cosine:
		kernel.Cosines(row, own, s.factors, nearOne)
	case metric.Jaccard:
		kernel.Jaccards(row, own, s.factors, nearOne)
	case metric.L2: // the distance is off by roundings·2⁻⁵³·(sum of sizes)/(2·distance²) of itself
		kernel.Distances(row, own, s.factors, float64(roundings+16)*0x1p-53/(2*4e-13))
	}
	for lo := 0; lo < len(row); lo += kernel.ColumnTile {
		part := row[lo:min(len(row), lo+kernel.ColumnTile)]
		if kernel.Dot(part, part) <= math.MaxFloat64 {
			continue
		}
		x := s.a.point(i, &s.aBuf)
		for j, v := range part {
			if v-v != 0 {
				y := &x // a row's overlap with itself needs no merge
				if !s.same || s.lo+lo+j != i {
					other := s.b.point(s.lo+lo+j, &s.bBuf)
					y = &other
				}
				part[j] = s.kind.Score(&x, y)
			}
		}
	}
}
