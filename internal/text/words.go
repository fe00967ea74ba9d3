package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// findWords makes the words of text the units. It moves them together, each followed by one
// space, so that an n-gram of words is one piece of a.text.
func (a *Analyzer) findWords(text string) error {
	rules := &a.scheme.rules
	a.gap = 1
	if rules.Tokenizer != nil {
		return a.tokenize(text)
	}
	edges, err := a.findEdges(text)
	if err != nil {
		return err
	}
	// Character n-grams need every letter, initials too.
	keepLoneLetters := rules.has(SingleLetters | ByChars)
	normal := a.text
	packed := slices.Grow(a.spareText[:0], len(normal)+keyBytes)
	starts := edges[:0] // overwrites only edges that have been read
	for k := 0; k < len(edges); k += 2 {
		word := normal[edges[k]:edges[k+1]]
		if !keepLoneLetters && isLoneLetter(word) {
			continue
		}
		starts = append(starts, int32(len(packed)))
		packed = appendShort(packed, word[:len(word)+1]) // with the space that follows it
	}
	a.starts = append(starts, int32(len(packed)))
	a.text, a.spareText = packed, a.text
	return nil
}

// appendShort is append for slices that both have keyBytes of spare capacity. A copy of fixed
// size takes two instructions, where one of a word's size mispredicts a branch.
func appendShort(dst, word []byte) []byte {
	if len(word) > keyBytes {
		return append(dst, word...)
	}
	*(*[keyBytes]byte)(dst[len(dst):][:keyBytes]) = [keyBytes]byte(word[:keyBytes])
	return dst[:len(dst)+len(word)]
}

// findEdges sets a.text to the normal form of text, and returns the start and the end of each
// word there, in turn, in the memory of a.starts. In that form all that is not part of a word is
// a space.
func (a *Analyzer) findEdges(text string) ([]int32, error) {
	if err := a.normalize(text); err != nil {
		return nil, err
	}
	rules := &a.scheme.rules
	if a.normalizer.metUnspaced && rules.Version >= 2 && !rules.has(ByChars) {
		if err := a.pairUnspaced(text); err != nil {
			return nil, err
		}
	}
	// Testing each byte would mispredict a branch at every word. So a chunk becomes a bit
	// mask of its word bytes, in which an edge is a bit that differs from the one before.
	const chunk = 64
	size := len(a.text)
	a.text = append(a.text, spaces...)
	edges := memory.Sized(&a.starts, size+chunk)
	count := 0
	lastBit := uint64(0) // of the chunk before
	for first := 0; first < size; first += chunk {
		inWord := wordMask((*[chunk]byte)(a.text[first:]))
		changes := inWord ^ (inWord<<1 | lastBit)
		lastBit = inWord >> (chunk - 1)
		count += listBits((*[chunk]int32)(edges[count:]), int32(first), changes)
	}
	a.text = a.text[:size]
	return edges[:count], nil
}

// listBits lists the positions of the ones in mask, counted from first, and returns how many
// there are. It writes them eight at a time, and so some junk after them: a loop that stopped
// exactly would mispredict its end for every mask.
func listBits(positions *[64]int32, first int32, mask uint64) int {
	count := bits.OnesCount64(mask)
	for k := 0; k < count; k += 8 {
		group := (*[8]int32)(positions[k:])
		for j := range group {
			group[j] = first + int32(bits.TrailingZeros64(mask))
			mask &= mask - 1
		}
	}
	return count
}

// spaces fill up the last chunk of a text.
var spaces = strings.Repeat(" ", 64)

// wordMask returns a mask whose bit k says that byte k is not a space. It tests eight bytes at a
// time, within one integer.
func wordMask(chunk *[64]byte) (mask uint64) {
	const (
		eachByte = 0x0101010101010101
		low7     = 0x7f * eachByte
		gather   = 0x0102040810204080 // moves bit 0 of byte k to bit 56+k
	)
	for k := 0; k < len(chunk); k += 8 {
		x := binary.LittleEndian.Uint64(chunk[k:]) ^ ' '*eachByte // zero at spaces
		// Adding 0x7f carries into a byte's top bit if any of its lower bits is set, and never past
		// it.
		nonZero := (x&low7 + low7 | x) >> 7 & eachByte
		mask = mask>>8 | nonZero*gather&(0xff<<56)
	}
	return mask
}

// isLoneLetter reports whether word is one character that, unlike a Chinese character or a
// Korean syllable, is not a word in itself.
func isLoneLetter(word []byte) bool {
	if word[0] < utf8.RuneSelf {
		return len(word) == 1
	}
	return isLoneWideLetter(word) // apart, so that the common case is inlined
}

func isLoneWideLetter(word []byte) bool {
	c, size := utf8.DecodeRune(word)
	return size == len(word) && !unicode.In(c, unicode.Han, unicode.Hangul)
}

// tokenize is findWords by the caller's tokenizer, which sees the text as it was given.
func (a *Analyzer) tokenize(text string) error {
	if err := checkLength(text); err != nil {
		return err
	}
	if !utf8.ValidString(text) {
		return notUTF8(text)
	}
	a.text = a.text[:0]
	a.starts = append(a.starts[:0], 0)
	size := 0
	for _, token := range a.scheme.rules.Tokenizer(text) {
		// A tokenizer may return more than it was given, so its tokens meet the limit too.
		size += len(token)
		if size > maxTextBytes {
			return errs.TooLargef("its tokens are longer than %d MiB", maxTextBytes>>20)
		}
		var ok bool
		a.spareText, ok = a.normalizer.append(a.spareText[:0], token)
		if !ok {
			return errs.Inputf("the tokenizer returned %.60q, which is not UTF-8", token)
		}
		// A token of nothing but spaces or invisible characters is no word.
		if word := bytes.Trim(a.spareText, " "); len(word) > 0 {
			a.text = append(append(a.text, word...), ' ')
			a.starts = append(a.starts, int32(len(a.text)))
		}
	}
	a.text = slices.Grow(a.text, keyBytes)
	return nil
}

// dropStopWords removes the stop words and closes the gaps, so n-grams reach across them.
func (a *Analyzer) dropStopWords() {
	a.listGrams(1, 1)
	// Kept words move down to next. The spans still say where each stood.
	next := int(a.starts[0])
	a.starts = a.starts[:1]
	for k, id := range a.Find(&a.scheme.stopWords) {
		if id < 0 {
			word := a.spans[k]
			next += copy(a.text[next:], a.text[word.start:word.end+1])
			a.starts = append(a.starts, int32(next))
		}
	}
}
