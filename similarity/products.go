package similarity

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// findCentre sets the centre to the mean of a sample of b. For L2, dense rows are
// moved by it before they are multiplied, so that an offset common to the data
// does not send every pair to the careful path.
func (p *pairs) findCentre() {
	clear(memory.Sized(&p.centre, p.b.Cols))
	var buf []float64
	step := p.b.Rows/64 + 1
	for j := 0; j < p.b.Rows; j += step {
		if p.b.sizes[j] != metric.OutOfRange {
			kernel.Axpy(1/float64((p.b.Rows+step-1)/step), p.b.Row(j, &buf).Val, p.centre)
		}
	}
}

func (s *strip) pack(rows *matrix.Matrix) {
	s.packed.PackT(s.operand(rows, s.b.sizes[s.lo:s.hi], s.factors))
}

// operand returns dense rows as the product takes them, and sets their factors.
func (s *strip) operand(rows *matrix.Matrix, sizes, factors []float64) linalg.Dense {
	if s.kind != metric.L2 {
		for i := 0; s.kind == metric.Cosine && i < len(sizes); i++ {
			factors[i] = s.factor(sizes[i])
		}
		return linalg.Of(rows.Block(0, rows.Rows, &s.block))
	}
	moved, moves := linalg.Wrap(rows.Rows, rows.Cols, memory.Sized(&s.block, rows.Entries()+kernel.Lanes)), memory.Sized(&s.moves, rows.Rows)
	for i := range moves {
		moves[i].Factor = 1
	}
	kernel.CentreRows(moved.Data, rows.From(0), s.centre, moves)
	for i := range moves {
		if factors[i] = moves[i].Squares; rows.Cols > squaresRun/2 || !metric.Ordinary(factors[i]) {
			factors[i] = squares(moved.Row(i))
		}
	}
	return moved
}

// squaresRun values are summed at a time by squares.
const squaresRun = 512

// squares returns Σx² within squaresRoundings, or NaN if that is too large or small to
// work with.
func squares(x []float64) (sum float64) {
	for rest := x; len(rest) > 0; rest = rest[min(len(rest), squaresRun):] {
		sum += kernel.Dot(rest[:min(len(rest), squaresRun)], rest)
	}
	if metric.Ordinary(sum) || sum == 0 && kernel.MaxAbs(x) == 0 {
		return sum
	}
	return math.NaN()
}

func squaresRoundings(n int) int { return min(2*n, squaresRun)/kernel.Lanes + n/squaresRun }

func (s *strip) scoreByProducts(out linalg.Dense, first int) {
	rows, own := s.a.Slice(first, first+out.Rows), memory.Sized(&s.ownFactors, out.Rows)
	s.packed.Mul(out, s.operand(&rows, s.a.sizes[first:first+out.Rows], own))
	if s.kind == metric.Dot && s.tame {
		return
	}
	roundings := linalg.Roundings(rows.Cols) + squaresRoundings(rows.Cols)
	for i := range out.Rows {
		s.finish(out.Row(i), first+i, own[i], roundings)
	}
}
