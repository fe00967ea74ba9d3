// Package collision turns a stated recall into the rules of a hashed search.
//
// A signature is a row of independent symbols: bits for hyperplanes, and bytes for MinHash. Two
// vectors differ in each symbol with a probability that falls as their score rises, so the number
// that differ, their distance, is binomial. A [Code] says how signatures are cut into the keys of
// tables. A [Guarantee] says how far to look, so that a row of a given score is seldom missed.
// The comment of package lsh has the whole argument.
package collision

import (
	"math"
	"sort"
)

const (
	// KeyBits is the length of every key. With a row's number it fills an entry of a table, once
	// the bits that the table's directory holds are left out.
	KeyBits = 29

	// BitsPerKey is how many one-bit symbols make one key. No two keys share a symbol, so the
	// tables miss a row independently.
	BitsPerKey = 24

	// BytesPerKey is how many one-byte symbols make one key.
	BytesPerKey = 5
)

// bytePrefix[n] is the length of the prefix of a key that comes from its first n bytes. Later
// bytes give fewer bits, as by then chance collisions are rare anyway. Dropping bits only adds
// collisions, so it loses no row.
var bytePrefix = [BytesPerKey + 1]int{0, 8, 16, 21, 25, KeyBits}

// Code says how signatures are made up.
type Code struct {
	Words    int // of 64 bits, in a signature
	Tables   int
	Bytewise bool // symbols are MinHash bytes, and not signs

	// Slack bounds what rounding adds to the probability that a symbol differs.
	Slack float64
}

// Symbols returns the length of a signature.
func (c *Code) Symbols() int {
	if c.Bytewise {
		return 8 * c.Words
	}
	return 64 * c.Words
}

// BitsAt returns n ≤ 64 bits of a signature, from its bit first on.
func BitsAt(signature []uint64, first, n int) uint64 {
	word := uint(first) / 64
	shift := uint(first) % 64
	v := signature[word] >> shift
	if int(shift)+n > 64 {
		v |= signature[word+1] << (64 - shift)
	}
	return v & (1<<n - 1)
}

// Key returns a signature's key in one table. Its highest bits are its prefix.
func (c *Code) Key(signature []uint64, table int) uint32 {
	if !c.Bytewise {
		return uint32(BitsAt(signature, table*BitsPerKey, BitsPerKey)) << (KeyBits - BitsPerKey)
	}
	// The five bytes give 8, 8, 5, 4 and 4 bits; see bytePrefix.
	v := BitsAt(signature, table*8*BytesPerKey, 8*BytesPerKey)
	return uint32(v&255<<21 | v>>8&255<<13 | v>>16&31<<8 | v>>24&15<<4 | v>>32&15)
}

// minScore returns the lowest score whose probability of a miss is at most risk, or +Inf if there
// is none. miss rises with the probability that a symbol differs, which is 1 − s for MinHash and
// arccos(s)/π for hyperplanes. The result errs upward, which is the safe side.
func (c *Code) minScore(risk float64, miss func(differ float64) float64) float64 {
	const grid = 1 << 20
	firstTooRisky := sort.Search(grid, func(i int) bool { return !(miss(float64(i)/grid) <= risk) })
	differ := float64(firstTooRisky-1)/grid - c.Slack
	switch {
	case differ < 0:
		return math.Inf(1)
	case c.Bytewise:
		return 1 - differ
	default:
		return math.Cos(math.Pi * differ)
	}
}
