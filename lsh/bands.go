package lsh

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/random"
)

// Bands gives a set a few keys, such that similar sets probably share one. It finds
// near-duplicates in a corpus that is larger than memory or spread over machines, where a
// [MinHashIndex] would have to hold every row: group the sets by key, with [FindCandidates]
// or a pipeline's shuffle, and check the pairs that meet.
//
// A key is the hash of one band of r MinHash values, so with b bands two sets of Jaccard
// similarity J share a key with probability
//
//	1 − (1 − J^r)^b.
//
// One more key is the hash of all the items, so that copies of a text have a bucket to
// themselves even if boilerplate decides all their bands.
//
// Make one with [NewBands]. It is safe for concurrent use, and its keys depend on nothing but
// the settings and the items.
type Bands struct {
	bands, rows int
	key         random.Key // scrambles the items

	// MinHash value j of a set is the least of factors[j]·item mod 2³² over its scrambled
	// items. The factors are odd, and padded to whole blocks.
	factors []uint32
}

const (
	// hashBudget is the number of MinHash values that NewBands spends if it has the choice.
	// They cost about as much as cutting a text into shingles; see BenchmarkBandKeys.
	hashBudget = 128

	// leastRows keeps sets that share a single common item out of each other's buckets.
	leastRows = 2

	maxBands = 512
)

// NewBands returns bands under which two sets whose Jaccard similarity is threshold or more
// share a key with probability recall or more, over the seed.
//
// It takes the longest bands that reach the recall with 128 MinHash values, since longer ones
// bring fewer dissimilar sets together: 16 bands of 6 for a threshold of 0.8 and a recall of
// 0.99. Low thresholds need more values. Settings that need more than 512 bands, such as a
// threshold under 0.1, are refused.
func NewBands(threshold, recall float64, seed uint64) (*Bands, error) {
	if err := checkThreshold(threshold); err != nil {
		return nil, err
	}
	if !(recall > 0 && recall < 1) {
		return nil, errs.Inputf("the recall is %v, not between 0 and 1", recall)
	}
	// bandsFor solves 1 − (1 − threshold^rows)^b ≥ recall for b.
	bandsFor := func(rows int) float64 {
		collision := math.Pow(threshold, float64(rows))
		return max(1, math.Ceil(math.Log1p(-recall)/math.Log1p(-collision)))
	}
	rows := leastRows
	if bandsFor(rows) > maxBands {
		return nil, errs.Inputf("a recall of %v at the threshold %v needs more than %d bands",
			recall, threshold, maxBands)
	}
	// Longer bands need more bands too, so the values spent rise with rows.
	for float64(rows+1)*bandsFor(rows+1) <= hashBudget {
		rows++
	}

	b := &Bands{bands: int(bandsFor(rows)), rows: rows, key: random.New(seed, "band items")}
	b.factors = make([]uint32, kernel.RoundUp(b.bands*b.rows, kernel.MinHashBlock))
	factorKey := random.New(seed, "band factors")
	for j := range b.factors {
		b.factors[j] = uint32(factorKey.Uint64(uint64(j))) | 1
	}
	return b, nil
}

func checkThreshold(threshold float64) error {
	if !(threshold > 0 && threshold <= 1) {
		return errs.Inputf("the threshold is %v, not above 0 and at most 1", threshold)
	}
	return nil
}

// Dims returns the number of bands and the number of MinHash values in each.
func (b *Bands) Dims() (bands, rows int) {
	if b == nil {
		return 0, 0
	}
	return b.bands, b.rows
}

// AppendKeys appends to dst the key of each band of a set, and then that of all its items. The
// items may be any numbers: shingles from a [Shingler], or IDs. They may repeat, which only the
// last key notices. Keys of different bands differ, so they can share one table. The empty set
// is similar to nothing, and gets no keys.
func (b *Bands) AppendKeys(dst []uint64, items []uint32) ([]uint64, error) {
	if b == nil || b.bands == 0 {
		return dst, errs.Inputf("the bands were not made by NewBands")
	}
	if len(items) == 0 {
		return dst, nil
	}
	var room [hashBudget]uint32
	values, sum := b.minHash(room[:0], items)
	for band := range b.bands {
		// A polynomial hash of the band's values, which starts from the band's number.
		key := b.key.Uint64(uint64(band))
		for _, value := range values[band*b.rows:][:b.rows] {
			key = key*kernel.Gamma + uint64(value)
		}
		dst = append(dst, kernel.Mix(key))
	}
	return append(dst, kernel.Mix(sum)), nil
}

// minHash appends the MinHash values of a set to the empty slice values. It also returns the
// sum of the items' hashes.
func (b *Bands) minHash(values, items []uint32) (_ []uint32, sum uint64) {
	const block = kernel.MinHashBlock
	for range b.factors {
		values = append(values, math.MaxUint32)
	}
	var room [256]uint32
	for len(items) > 0 {
		// Multiplying orders items at random only if they are random themselves, which IDs
		// are not. Odd ones cannot give the product 0 under every factor.
		scrambled := room[:min(len(room), len(items))]
		for k, item := range items[:len(scrambled)] {
			hash := b.key.Uint64(uint64(item))
			scrambled[k] = uint32(hash) | 1
			sum += hash
		}
		for j := 0; j < len(values); j += block {
			least := (*[block]uint32)(values[j:])
			kernel.MinProducts(least, (*[block]uint32)(b.factors[j:]), scrambled)
		}
		items = items[len(scrambled):]
	}
	return values, sum
}
