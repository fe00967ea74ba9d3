package store

import (
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
)

// bloom is a Bloom filter of IDs. An ID sets three bits of one word, so a test is one load. When
// the filter is full, it takes about one absent ID in a hundred for present.
type bloom []uint64

// newBloom returns an empty filter with 16 bits for each of n IDs.
func newBloom(n int) bloom { return make(bloom, n/4+1) }

// locate returns an ID's word and its bits there.
func (f bloom) locate(id int) (word *uint64, mask uint64) {
	hash := kernel.Mix(uint64(id))
	// The high half of the product scales the hash to the filter's length. It hardly depends on the
	// hash's low 18 bits, so those can choose the three bits.
	at, _ := bits.Mul64(hash, uint64(len(f)))
	return &f[at], 1<<(hash%64) | 1<<(hash>>6%64) | 1<<(hash>>12%64)
}

func (f bloom) add(id int) {
	word, mask := f.locate(id)
	*word |= mask
}

// mayHave returns false only for an ID that was never added.
func (f bloom) mayHave(id int) bool {
	word, mask := f.locate(id)
	return *word&mask == mask
}
