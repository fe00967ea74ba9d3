package text

import (
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// A shingle is an n-gram that is known by its hash alone. That needs no vocabulary, and is
// several times faster than making a row. Users store what they compute from these hashes,
// so they must not change.

// shingleScheme returns the rules of shingles: those of version 2, ignoring accents.
func shingleScheme(flags Flags) *Scheme {
	rules := Rules{Version: 2, Flags: flags | StripAccents}
	return &Scheme{rules: rules, form: rules.form()}
}

var (
	wordShingles = shingleScheme(SingleLetters)
	charShingles = shingleScheme(ByChars | Padded)
)

// AppendCharShingles appends the hash of each n-gram of characters in text.
func AppendCharShingles(dst []uint32, text string, n int) ([]uint32, error) {
	a := charShingles.Analyzer()
	defer a.Release()
	return a.appendTermHashes(dst, text, n)
}

// appendTermHashes lists the n-grams of text as terms, and appends 32 bits of the hash of each.
func (a *Analyzer) appendTermHashes(dst []uint32, text string, n int) ([]uint32, error) {
	if err := a.load(text, n, n); err != nil {
		return dst, err
	}
	for k := range a.spans {
		dst = append(dst, uint32(kernel.Mix(hashTerm(a.Term(k)))>>32))
	}
	return dst, nil
}

// AppendWordShingles appends the hash of each n-gram of words in text.
//
// It hashes each word once, where it lies. An n-gram's hash is the upper half of
// Σ word[k]·base^(n−1−k) mod 2⁶⁴, which moves on by one word in constant time.
func AppendWordShingles(dst []uint32, text string, n int) ([]uint32, error) {
	a := wordShingles.Analyzer()
	defer a.Release()
	edges, err := a.findEdges(text)
	if err != nil {
		return dst, err
	}
	if len(edges)/2 < n {
		return a.appendTermHashes(dst, text, n) // the whole text is one term
	}
	words := memory.Sized(&a.wordHashes, len(edges)/2)
	hashWords(words, a.text, edges)

	// The base is odd, so multiplying by it loses no bits. The window starts one word short, and
	// each step adds the entering word and takes out the leaving one.
	const base = kernel.Gamma
	window := uint64(0)
	leading := uint64(1) // the weight of a window's first word
	for _, word := range words[:n-1] {
		window = window*base + word
		leading *= base
	}
	first := len(dst)
	count := len(words) - n + 1
	dst = slices.Grow(dst, count)[:first+count]
	shingles, entering := dst[first:], words[n-1:][:count]
	for k, leaving := range words[:count] {
		window = window*base + entering[k]
		shingles[k] = uint32(window >> 32)
		window -= leaving * leading
	}
	return dst, nil
}

// hashWords sets hashes to hashTerm of each word between two edges. A word of one piece, as
// nearly all are, takes no call.
func hashWords(hashes []uint64, text []byte, edges []int32) {
	for k := range hashes {
		start, end := int(edges[2*k]), int(edges[2*k+1])
		if end-start <= keyBytes {
			hashes[k] = hashPiece(0, prefix(text[start:start+keyBytes], end-start))
		} else {
			hashes[k] = hashTerm(text[start:end])
		}
	}
}

// hashTerm hashes a term that has keyBytes of spare capacity, a piece of keyBytes at a time.
func hashTerm(term []byte) (hash uint64) {
	for start := 0; start < len(term); start += keyBytes {
		hash = hashPiece(hash, prefix(term[start:], len(term)-start))
	}
	return hash
}

// hashPiece adds a piece to a hash by folding the 128-bit product of the piece's halves.
func hashPiece(hash uint64, piece key) uint64 {
	// The byte 0xff is not in UTF-8, so no text makes the first piece's factors zero.
	const loSalt, hiSalt = 0xff51afd7ed558ccd, 0xffceb9fe1a85ec53
	hi, lo := bits.Mul64(piece.lo^loSalt^hash, piece.hi^hiSalt)
	return hi ^ lo
}
