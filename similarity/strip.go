package similarity

import (
	"context"
	"fmt"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// To round by no more than Pairwise allows, a sum of more than maxTerms terms is cut
// into chains of chainTerms.
const maxTerms, chainTerms = 2400, 128

// longestRow returns the most values for which Similarity's own rounding leaves room
// for that of the fast sums. Longer rows are scored one by one.
func (p *pairs) longestRow() int {
	if p.dense() && p.kind != metric.L2 {
		return 7500 * kernel.Lanes
	}
	return maxTerms * kernel.Lanes
}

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
	moves                         []kernel.Centred
	caller                        metric.Caller
}

type method int

const (
	oneByOne method = iota
	byProducts
	byColumns
)

var strips memory.Pool[strip]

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
	rows, dense := p.b.Slice(lo, hi), p.dense()
	s.lo, s.hi, s.longest = lo, hi, rows.Longest()
	memory.Sized(&s.factors, hi-lo)
	switch {
	case p.kind == metric.Custom || p.b.Rows < 4 && (p.a.Form != matrix.Sparse || p.b.Form != matrix.Sparse) || p.b.Cols == 0 || rows.Entries() > math.MaxInt32,
		dense && (p.b.Cols > p.longestRow() || p.kind == metric.Jaccard && p.b.Cols > maxTerms):
		s.method = oneByOne
	case dense && p.kind != metric.Jaccard:
		s.method = byProducts
		s.pack(&rows)
	default:
		s.method = byColumns
		for j := range s.factors {
			s.factors[j] = s.columnFactor(p.b.point(lo+j, &s.bBuf))
		}
		return s, s.transpose(&rows)
	}
	return s, nil
}

// factor returns what the kernel needs of a row with this size.
func (p *pairs) factor(size float64) float64 {
	switch {
	case size == metric.OutOfRange:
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
		for j, v := range part {
			if v-v != 0 {
				part[j] = s.withCare(i, s.lo+lo+j)
			}
		}
	}
}

// withCare returns the score of row i of a and row j of b as Similarity does.
func (s *strip) withCare(i, j int) float64 {
	if size := s.a.sizes[i]; s.same && i == j && size != metric.OutOfRange {
		return s.kind.FromSizes(size, size, size)
	}
	x, y := s.a.point(i, &s.aBuf), s.b.point(j, &s.bBuf)
	return s.kind.Score(&x, &y)
}
