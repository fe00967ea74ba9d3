// Package minhash makes weighted MinHash values, after Christiani, "DartMinHash" (2020).
//
// Each column has a quarter plane, whose axes are weight and rank. The seed scatters points over
// it, which that paper calls darts, as a Poisson process of density 1. Each point belongs to one
// of the hashes, at random. A vector covers the points whose weight is below its value in their
// column, and its hash is the one of lowest rank among those. The lowest point that either of two
// vectors covers is equally likely to be anywhere under them, so both cover it with probability
// Σ min / Σ max, their Jaccard similarity. The points of different hashes are independent.
//
// Only points of low rank are ever made. The quarter plane is cut into cells of area 1, each with
// a Poisson number of points:
//
//   - the unit square,
//   - strips of the weights [2^e, 2^(e+1)), cut along the ranks, and
//   - for weights below 1, strips of the ranks [2^r, 2^(r+1)), cut along the weights.
//
// So k hashes take O(k log k) points, and a cell for each factor of two between a value and 1.
package minhash

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// Hasher gives each row a number of hashes. They are odd, or all 0 for a zero row. Rows must have
// passed the checks of metric.Jaccard.
type Hasher struct {
	hashes int
	key    random.Key
}

// New returns the Hasher that a seed defines. Users store its values, so they must never change.
func New(hashes int, seed uint64) Hasher {
	return Hasher{hashes: hashes, key: random.New(seed, "minhash darts")}
}

// Row returns the hashes of one row.
func (h Hasher) Row(r matrix.Row) []uint64 {
	s := samplers.Get()
	defer samplers.Put(s)
	return slices.Clone(h.hash(s, r))
}

// A task of Each makes about taskHashes, from at most about taskEntries.
const taskHashes, taskEntries = 1 << 13, 1 << 14

// Each calls use concurrently with each row's hashes, which are valid during the call.
func (h Hasher) Each(
	ctx context.Context, rows *matrix.Matrix, use func(i int, hashes []uint64),
) error {
	size := min(1+taskHashes/h.hashes, rows.RowsFor(taskEntries))
	return parallel.Blocks(ctx, rows.Rows, size, func(_, lo, hi int) error {
		s := samplers.Get()
		for i := lo; i < hi; i++ {
			use(i, h.hash(s, rows.Row(i, &s.widened)))
		}
		samplers.Put(s)
		return nil
	})
}

// hash returns the row's hashes in the memory of s.
func (h Hasher) hash(s *sampler, r matrix.Row) []uint64 {
	clear(memory.Sized(&s.winners, h.hashes))
	largest := kernel.MaxAbs(r.Val)
	if largest == 0 {
		return s.winners
	}
	// Ranks are kept times unit, a power of two near the largest weight, so as not to overflow.
	_, exponent := math.Frexp(largest)
	unit := math.Ldexp(1, max(exponent-1, -1000))
	total := 0.0
	for _, weight := range r.Val {
		total += weight / unit
	}
	// As in collecting coupons, k(ln k + ln 10) points give every hash one in nine rows of ten.
	k := float64(h.hashes)
	for maxRank := k * (math.Log(k) + 2.3) / total; ; maxRank *= 1.5 {
		// A hash that still has this rank after the round got no point, and the next round goes higher.
		unset := math.Float64bits(maxRank)
		for i := range memory.Sized(&s.ranks, h.hashes) {
			s.ranks[i] = unset
		}
		for at, weight := range r.Val {
			if weight > 0 {
				s.addColumn(h.key.Uint64(uint64(r.Col(at))), weight, unit, maxRank)
			}
		}
		s.flush()
		if !slices.Contains(s.ranks, unset) {
			return s.winners
		}
	}
}

// Slack bounds what the rounding of points and scores adds to the probability that two hashes
// differ.
const Slack = 1e-5

// Words returns the length of a signature, which has one byte of each hash. That is all that an
// index needs: equal hashes give equal bytes. The number of hashes must be a multiple of 8.
func (h Hasher) Words() int { return h.hashes / 8 }

// Sign writes the signatures of the rows, one after another, on the pool.
func (h Hasher) Sign(ctx context.Context, rows *matrix.Matrix, signatures []uint64) error {
	return h.Each(ctx, rows, func(i int, hashes []uint64) {
		packBytes(signatures[i*h.Words():], hashes)
	})
}

// SignRows is Sign on the calling goroutine. It does not allocate.
func (h Hasher) SignRows(ctx context.Context, rows []matrix.Row, signatures []uint64) error {
	s := samplers.Get()
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		packBytes(signatures[i*h.Words():], h.hash(s, rows[i]))
	}
	samplers.Put(s)
	return ctx.Err()
}

// Cost estimates the nanoseconds to sign a row with so many values. The case lsh/minhash of
// internal/compare sets it.
func (h Hasher) Cost(entries float64) float64 { return 110*float64(h.hashes) + 40*entries }

// packBytes keeps the second byte of each hash, as the first has a bit that is always set.
func packBytes(dst, hashes []uint64) {
	clear(dst[:len(hashes)/8])
	for i, hash := range hashes {
		dst[i/8] |= hash >> 8 & 255 << (i % 8 * 8)
	}
}
