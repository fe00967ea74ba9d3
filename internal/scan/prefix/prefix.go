// Package prefix finds the sparse rows whose cosine or Jaccard similarity with a query reaches a
// threshold, by prefix filtering (Bayardo, Ma and Srikant, 2007). Its index serves one threshold
// and one call, such as a join. It loses no row.
//
// Put all columns in one order, the rarest first, and let f be the first that x and y share. The
// columns before f are lost to the pair, and a row can lose only so much of its Size: the
// allowance, 1 − t² for a cosine of t and 1 − t for Jaccard. Its prefix is the columns that it
// reaches within the allowance, and f lies in both prefixes. So a row is listed only under its
// prefix, and a query reads only the lists of its own. Those are few and short.
//
// Two more tests leave few of the listed rows to be scored. Whatever y has lost before f raises
// the share that x must keep (metric.Kind.NeededShare); call the rise y's handicap in that list.
// And y's signature, which has a hashed bit for each of its columns, shows some later columns of
// x to be lost too. So a pair needs
//
//	x's loss before f  +  y's handicap  +  x's columns after f that y's signature lacks
//
// to be within the allowance. All three are counted in bytes, rounded down, and kernel.WeighAbsent
// tests 512 rows at a time. A list is sorted by handicap, so that its end is seldom read. The rows
// that pass meet a last test of both sides' losses (summary.go).
package prefix

import (
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/store"
)

// Index lists some rows of a snapshot under their prefixes. It implements scan.Shortlister.
type Index struct {
	rule
	rows   *store.Snapshot
	places []store.Place // of the rows, in order of ID; a row's number is its position here

	summaries []summary // of the rows
	unbounded []int32   // rows that are out of range, and so candidates of every query

	meanColumns float64 // of a row, and at least 1
	scanTime    float64 // of the structures, for a query of that length; see budget

	// The entries of the list of bucket b are [starts[b]:starts[b+1]]. All lists lie end to end in
	// tiles of kernel.SignatureTile entries, and each entry has
	starts     []int32
	numbers    []int32 // its row,
	handicaps  []uint8 // its handicap
	signatures []byte  // and its row's signature.

	firstHandicaps []uint8 // that of each tile's first entry again, where it stays in the cache
}

// tileBytes returns the size of one tile's signatures.
func (ix *Index) tileBytes() int { return ix.planes() * kernel.PlaneBytes }

// rule is what rows and queries must agree on: the order of the columns, and the allowance.
type rule struct {
	kind      metric.Kind
	threshold float64 // a little less than the caller's, for rounding
	keptShare float64 // the least share of its Size that a row of a pair keeps
	perShare  float64 // makes allowance of 1 − keptShare

	// Each column has a bucket, and each bucket a list. A column is its own bucket unless the matrix
	// is much wider than it has entries. Columns that share one only make more candidates.
	hashed    bool
	frequency []uint8 // of each bucket, on a logarithmic scale; the length is a power of two

	planeBits int // the logarithm of the bits in a signature
}

// allowance is the loss that a row can afford, in the unit of handicaps and weights. A sum
// that stops at the largest byte must exceed it.
const allowance = 254

// newRule leaves the buckets and the signatures to the build, which knows the rows. Lowering the
// threshold by metric.Slop keeps a pair whose score rounds to it exactly.
func newRule(kind metric.Kind, threshold float64) rule {
	r := rule{kind: kind, threshold: min(threshold, 1) * (1 - metric.Slop)}
	r.keptShare = kind.NeededShare(r.threshold, 1)
	r.perShare = allowance / (1 - r.keptShare)
	return r
}

func (r *rule) planes() int { return 1 << r.planeBits }

// bucket returns a column's bucket.
func (r *rule) bucket(column int) int {
	if r.hashed {
		column = int(kernel.Mix(uint64(column)))
	}
	return column & (len(r.frequency) - 1)
}

// plane returns a column's bit in a signature, by Fibonacci hashing.
func (r *rule) plane(column int) int {
	return int(uint64(column) * 0x9e3779b97f4a7c15 >> (uint(64-r.planeBits) % 64))
}

// frequencyOf returns a count as a floating-point number of one byte: itself below 16, and 8 more
// for each doubling after that. Any order of the columns is right, so a rough one will do.
func frequencyOf(count int32) uint8 {
	const fractionBits = 3
	exponent := bits.Len32(uint32(count) >> (fractionBits + 1))
	return uint8(exponent<<fractionBits + int(count>>exponent))
}

// handicap returns that of a row which has lost a share of its Size, within the allowance.
func (r *rule) handicap(lost float64) uint8 {
	return r.weight(r.kind.NeededShare(r.threshold, 1-lost) - r.keptShare)
}

// weight returns a share of a row's Size in the unit of the allowance, rounded down.
func (r *rule) weight(share float64) uint8 {
	scaled := share * r.perShare
	if scaled > math.MaxUint8 {
		return math.MaxUint8
	}
	return uint8(int(scaled))
}

// ordering is a vector's columns, the rarest first, and the memory to find them. In a vector of at
// most maxTerms columns, those after the prefix come in no order, as a test takes them all.
type ordering struct {
	keys  []uint64 // a frequency above a position in the vector
	spare []uint64

	// lost has, for each column of the prefix, the share of the Size that comes before it.
	lost []float64
}

// at returns the position in the vector of its column with a rank.
func (o *ordering) at(rank int) int { return int(uint32(o.keys[rank])) }

// set orders a vector of an ordinary size. Equally frequent columns stay in ascending order, as in
// every other vector.
func (o *ordering) set(r *rule, x *metric.Point) {
	keys := o.keys[:0]
	for k, column := range x.Ind {
		keys = append(keys, uint64(r.frequency[r.bucket(column)])<<32|uint64(k))
	}
	o.keys = keys
	sorted := len(keys) > maxTerms
	if sorted {
		radix.SortKeys(keys, &o.spare)
	}

	// Only the prefix needs an order, and it is mostly a few columns. So a short vector has them
	// selected one at a time, until the loss passes the allowance.
	o.lost = o.lost[:0]
	perSize := 1 / x.Size
	for rank, lost := 0, 0.0; rank < len(keys) && lost <= 1-r.keptShare; rank++ {
		if !sorted {
			bringLeastFirst(keys[rank:])
		}
		o.lost = append(o.lost, lost)
		lost += r.kind.Mass(x.Val[o.at(rank)]) * perSize
	}
}

// bringLeastFirst is a pass of a selection sort that has no branch to mispredict.
func bringLeastFirst(keys []uint64) {
	least := keys[0]
	for i, key := range keys[1:] {
		keys[1+i] = max(least, key)
		least = min(least, key)
	}
	keys[0] = least
}
