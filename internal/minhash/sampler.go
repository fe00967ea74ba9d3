package minhash

import (
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// cell is a part of a strip, of area 1. Its points have coordinates (u, v) in the unit square.
type cell struct {
	state       uint64  // of the generator that makes its points
	start, step float64 // a point's rank is (start + u)·step
	covered     float64 // the vector covers the points with v below this
}

// sampler makes the points of one row at a time, and keeps the lowest of each hash.
type sampler struct {
	cells  [batchCells]cell // that wait for flush
	filled int              // how many do

	// points has a cell's position and, in the low four bits, a point's number in that cell.
	points [batchCells * len(poisson)]uint16

	ranks   []uint64  // the lowest of each hash so far, as the bits of a float64
	winners []uint64  // the names of the points with those ranks
	widened []float64 // a row of float32 values
}

var samplers memory.Pool[sampler]

// batchCells get their points together, so that no loop's length depends on one cell.
const batchCells = 512

// poisson holds the distribution function of a Poisson number of mean 1, in units of 2⁻⁶⁴.
// Past it lies a probability of 10⁻¹³.
var poisson = func() (upTo [15]uint64) {
	term := uint64(0x5e2d58d8b3bcdf1a) // 1/e
	upTo[0] = term
	for n := 1; n < len(upTo); n++ {
		term /= uint64(n)
		upTo[n] = upTo[n-1] + term
	}
	return upTo
}()

// addColumn adds the cells of a column that start below both the weight and maxRank. A cell's
// address has its strip in the bits from 40 up, and its position in the strip below them.
func (s *sampler) addColumn(column uint64, weight, unit, maxRank float64) {
	const nextStrip = 1 << 40
	// The unit square, whose address is 0.
	s.add(column, 0, 0, unit, weight)

	// The strip of the weights [low, 2·low) has cells that are 1/low ranks long.
	strip := uint64(0)
	for low := 1.0; low < weight; low *= 2 {
		strip += nextStrip
		step := unit / low
		covered := (weight - low) / low
		for c := 0; c == 0 || float64(c)*step < maxRank; c++ {
			s.add(column, strip+uint64(c), float64(c), step, covered)
		}
	}

	// The strip of the ranks [rank, 2·rank) has cells that are 1/rank weights wide.
	strip = 0
	cells := min(weight, 1) // how many of them the vector covers
	for rank := unit; rank < maxRank; rank *= 2 {
		strip -= nextStrip
		for c := 0; float64(c) < cells; c++ {
			s.add(column, strip+uint64(c), 1, rank, cells-float64(c))
		}
		cells *= 2
	}
}

// add queues a cell. Its points depend only on the column's key and the address, so every vector
// that has the column meets the same ones.
func (s *sampler) add(column, address uint64, start, step, covered float64) {
	if s.filled == batchCells {
		s.flush()
	}
	// Each cell has 64 draws of the column's stream to itself.
	s.cells[s.filled%batchCells] = cell{column + 64*address*kernel.Gamma, start, step, covered}
	s.filled++
}

// flush makes the points of the cells that were added, and keeps the lowest covered one of each
// hash. Which point wins is a coin toss, so the loop has masks in place of branches.
func (s *sampler) flush() {
	ranks := s.ranks
	winners := s.winners[:len(ranks)]
	for _, point := range s.listPoints() {
		c := &s.cells[point>>4%batchCells]
		// Draw 0 of a cell is its number of points. Each point takes two more: one for its position, a
		// half for each coordinate, and one for its name, which also picks its hash.
		state := c.state + uint64(2*(point&15)+1)*kernel.Gamma
		position := kernel.Mix(state)
		name := kernel.Mix(state + kernel.Gamma)
		u := float64(int64(position>>32|1)) * 0x1p-32
		v := float64(int64(uint32(position)|1)) * 0x1p-32

		// Positive numbers are in the order of their bits, and a point not covered comes last.
		rank := math.Float64bits((c.start+u)*c.step) | -uint64(kernel.OneIf(v >= c.covered))
		hash, _ := bits.Mul64(name, uint64(len(ranks)))
		lowest := ranks[hash]
		winner := winners[hash]
		wins := -uint64(kernel.OneIf(rank < lowest))
		ranks[hash] = lowest ^ (lowest^rank)&wins
		winners[hash] = winner ^ (winner^(name|1))&wins
	}
	s.filled = 0
}

// listPoints draws the number of points in each cell, and lists them all.
func (s *sampler) listPoints() []uint16 {
	n := 0
	for i := range s.cells[:s.filled] {
		draw := kernel.Mix(s.cells[i].state)
		out := (*[len(poisson)]uint16)(s.points[n:])
		first := uint16(i) << 4

		// Hardly a cell has more than four, so four are written whatever the number is.
		out[0], out[1], out[2], out[3] = first, first+1, first+2, first+3
		n += kernel.OneIf(draw >= poisson[0]) + kernel.OneIf(draw >= poisson[1]) +
			kernel.OneIf(draw >= poisson[2]) + kernel.OneIf(draw >= poisson[3])
		for more := 4; more < len(poisson) && draw >= poisson[more]; more++ {
			out[more] = first + uint16(more)
			n++
		}
	}
	return s.points[:n]
}
