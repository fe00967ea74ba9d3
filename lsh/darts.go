package lsh

// Weighted MinHash by throwing darts (after Christiani, "DartMinHash", 2020).
//
// The seed scatters darts, as a Poisson process of density 1, over a quarter plane
// for each column: one axis is weight and the other is rank. Each dart belongs to
// one of the hashes, at random. A vector is hit by the darts that lie below its
// value in their column, and its hash is the one of lowest rank among them. The
// lowest dart under either of two vectors is equally likely to be anywhere under
// them, so it is under both with probability Σ min / Σ max; and the darts of
// different hashes are independent.
//
// Only darts of low rank are ever made. The quarter plane is cut into cells of area
// 1, each with a Poisson number of darts: the unit square; strips of weights
// [2^e, 2^(e+1)), cut along the ranks; and, for weights below 1, strips of ranks
// [2^r, 2^(r+1)), cut along the weights. So k hashes take O(k log k) darts, and a
// cell for each factor of two between a value and 1.

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// darts makes a number of weighted MinHash values.
type darts struct {
	hashes int
	key    random.Key
}

func newDarts(hashes int, seed uint64) darts { return darts{hashes, random.New(seed, "minhash darts")} }

// cell is a part of a strip. Its darts have coordinates (u, v) in the unit square.
type cell struct {
	state       uint64  // of the generator
	start, step float64 // a dart's rank is (start + u)·step
	cover       float64 // the darts with v below this hit the vector
}

// board is the memory for hashing one row at a time.
type board struct {
	cells   [boardCells]cell
	filled  int
	thrown  [boardCells * len(poisson)]uint16 // a cell's place, and in the low four bits a dart's number there
	ranks   []uint64                          // the lowest of each hash so far, as the bits of a float64
	winners []uint64
	wide    []float64
}

var boards memory.Pool[board]

// boardCells are thrown at together, so that no loop's length depends on one cell.
const boardCells = 512

// poisson holds the distribution function of a Poisson number of mean 1, in units
// of 2⁻⁶⁴. Past it lies a chance of 10⁻¹³.
var poisson = func() (upTo [15]uint64) {
	term := uint64(0x5e2d58d8b3bcdf1a) // 1/e
	upTo[0] = term
	for n := 1; n < len(upTo); n++ {
		term /= uint64(n)
		upTo[n] = upTo[n-1] + term
	}
	return upTo
}()

// hash returns the row's hashes in b's memory. They are odd, or all 0 for a zero row.
func (d darts) hash(b *board, r matrix.Row) []uint64 {
	clear(memory.Sized(&b.winners, d.hashes))
	largest := kernel.MaxAbs(r.Val)
	if largest == 0 {
		return b.winners
	}
	// Ranks are kept times unit, where they cannot overflow.
	_, scale := math.Frexp(largest)
	unit, total := math.Ldexp(1, max(scale-1, -1000)), 0.0
	for _, w := range r.Val {
		total += w / unit
	}
	// Up to this rank, nine rows in ten have a dart for every hash.
	k := float64(d.hashes)
	for limit := k * (math.Log(k) + 2.3) / total; ; limit *= 1.5 {
		for i := range memory.Sized(&b.ranks, d.hashes) {
			b.ranks[i] = math.Float64bits(limit)
		}
		for at, w := range r.Val {
			if w > 0 {
				b.addColumn(d.key.Uint64(uint64(r.Col(at))), w, unit, limit)
			}
		}
		if b.throw(); !slices.Contains(b.ranks, math.Float64bits(limit)) {
			return b.winners
		}
	}
}

// addColumn adds the cells of a column that reach below both w and the limit. A
// cell's state counts its strip in the bits from 40 up, and its place below.
func (b *board) addColumn(column uint64, w, unit, limit float64) {
	const nextStrip = 1 << 40
	b.add(column, 0, 0, unit, w)
	strip := uint64(0)
	for low := 1.0; low < w; low *= 2 {
		strip += nextStrip
		step, cover := unit/low, (w-low)/low
		for c := 0; c == 0 || float64(c)*step < limit; c++ {
			b.add(column, strip+uint64(c), float64(c), step, cover)
		}
	}
	strip = 0
	for rank, length := unit, min(w, 1); rank < limit; rank, length = 2*rank, 2*length {
		strip -= nextStrip
		for c := 0; float64(c) < length; c++ {
			b.add(column, strip+uint64(c), 1, rank, length-float64(c))
		}
	}
}

func (b *board) add(column, place uint64, start, step, cover float64) {
	if b.filled == boardCells {
		b.throw()
	}
	b.cells[b.filled%boardCells] = cell{column + 64*place*kernel.Gamma, start, step, cover}
	b.filled++
}

// throw makes the darts of the cells added, and keeps the lowest hit of each hash.
func (b *board) throw() {
	n := 0
	for i := range b.cells[:b.filled] {
		u, out := kernel.Mix(b.cells[i].state), (*[len(poisson)]uint16)(b.thrown[n:])
		first := uint16(i) << 4
		out[0], out[1], out[2], out[3] = first, first+1, first+2, first+3
		n += kernel.OneIf(u >= poisson[0]) + kernel.OneIf(u >= poisson[1]) + kernel.OneIf(u >= poisson[2]) + kernel.OneIf(u >= poisson[3])
		for more := 4; more < len(poisson) && u >= poisson[more]; more++ {
			out[more] = first + uint16(more)
			n++
		}
	}
	ranks, winners := b.ranks, b.winners[:len(b.ranks)]
	for _, dart := range b.thrown[:n] {
		c := &b.cells[dart>>4%boardCells]
		state := c.state + uint64(2*(dart&15)+1)*kernel.Gamma
		point, name := kernel.Mix(state), kernel.Mix(state+kernel.Gamma)
		u, v := float64(int64(point>>32|1))*0x1p-32, float64(int64(uint32(point)|1))*0x1p-32
		rank := math.Float64bits((c.start+u)*c.step) | -uint64(kernel.OneIf(v >= c.cover))
		hash, _ := bits.Mul64(name, uint64(len(ranks)))
		lowest, winner := ranks[hash], winners[hash]
		wins := -uint64(kernel.OneIf(rank < lowest))
		ranks[hash], winners[hash] = lowest^(lowest^rank)&wins, winner^(winner^(name|1))&wins
	}
	b.filled = 0
}

// each calls use concurrently with each row's hashes, which are valid during the call.
func (d darts) each(ctx context.Context, rows *matrix.Matrix, use func(i int, hashes []uint64)) error {
	return parallel.Blocks(ctx, rows.Rows, min(1+8192/d.hashes, rows.RowsFor(1<<14)), func(_, lo, hi int) error {
		b := boards.Get()
		for i := lo; i < hi; i++ {
			use(i, d.hash(b, rows.Row(i, &b.wide)))
		}
		boards.Put(b)
		return nil
	})
}

// Sign implements hasher.
func (d darts) Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error {
	return d.each(ctx, rows, func(i int, hashes []uint64) { packBytes(sigs[i*(d.hashes/8):], hashes) })
}

func (d darts) signRows(ctx context.Context, rows []matrix.Row, sigs []uint64) error {
	b := boards.Get()
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		packBytes(sigs[i*(d.hashes/8):], d.hash(b, rows[i]))
	}
	boards.Put(b)
	return ctx.Err()
}

func (d darts) cost(entries float64) float64 { return 110*float64(d.hashes) + 40*entries }

// packBytes keeps one byte of each hash.
func packBytes(dst, hashes []uint64) {
	clear(dst[:len(hashes)/8])
	for i, h := range hashes {
		dst[i/8] |= h >> 8 & 255 << (i % 8 * 8)
	}
}
