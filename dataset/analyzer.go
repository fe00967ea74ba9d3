package dataset

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// maxTextBytes keeps a text's positions and counts within 32 bits.
const maxTextBytes = 1 << 26

// tally is a column (or a term's id) in its high 32 bits and a count in the low.
type tally = uint64

// analyzer cuts texts into terms. It is one worker's scratch space.
type analyzer struct {
	normalizer
	textRules
	text    []byte  // normalised, with single spaces
	starts  []int32 // of each word or character in text, and of one more
	spans   []span  // of the terms in text
	ids     []int32 // room for one for each term
	columns []byte  // the terms of a hashed vocabulary
	tallies []tally
	spare   []tally
}

var analyzers memory.Pool[analyzer]

func newAnalyzer(r textRules) *analyzer {
	a := analyzers.Get()
	a.setRules(r)
	a.textRules = r
	return a
}

// load finds the terms of text number i.
func (a *analyzer) load(i int, text string) error {
	if len(text) > maxTextBytes {
		return tooLargef("text %d is longer than %d MiB", i, maxTextBytes>>20)
	}
	normal, ok := a.append(append(a.text[:0], ' '), text)
	if !ok {
		return errs.Inputf("text %d is not UTF-8: %s", i, quote(text))
	}
	a.text = slices.Grow(append(normal, ' '), keySize)
	if a.has(byChars) {
		a.findChars()
	} else {
		a.findWords()
	}
	if err := memory.Fits("the terms of one text", len(a.starts), a.longest-a.shortest+1, 40); err != nil {
		return err
	}
	a.findTerms()
	return nil
}

// findChars squeezes runs of spaces in a.text, which has one at each end.
func (a *analyzer) findChars() {
	text, starts := a.text, memory.Sized(&a.starts, len(a.text)+1)
	n, chars, last := 0, 0, byte(0)
	for _, c := range text {
		if c != ' ' || last != ' ' {
			text[n], starts[chars] = c, int32(n)
			if n++; utf8.RuneStart(c) {
				chars++
			}
		}
		last = c
	}
	starts[chars] = int32(n)
	switch {
	case n == 1:
		a.starts = starts[:1]
	case a.has(padded):
		a.starts = starts[:chars+1]
	default:
		a.starts = starts[1:chars]
	}
}

// findWords moves the words of a.text together, each followed by one space.
func (a *analyzer) findWords() {
	// Noting every change between space and word takes no branch to mispredict.
	text, edges := a.text, memory.Sized(&a.starts, len(a.text)+1)
	count, inWord := 0, 0
	for i, c := range text {
		edges[count] = int32(i)
		now := int(uint32(' '-int32(c)) >> 31)
		count, inWord = count+(now^inWord), now
	}
	words, n := 0, int32(1)
	for k := 0; k < count; k += 2 {
		start, end := edges[k], edges[k+1]
		if word := text[start:end]; a.has(singleLetters) || !isLoneLetter(word) {
			if n != start {
				copy(text[n:], text[start:end+1])
			}
			edges[words], words, n = n, words+1, n+end-start+1
		}
	}
	edges[words] = n
	a.starts = edges[:words+1]
}

// isLoneLetter reports whether word is one character that, unlike a Chinese
// character or a Korean syllable, is not a word in itself.
func isLoneLetter(word []byte) bool {
	if len(word) > utf8.UTFMax || word[0] < utf8.RuneSelf {
		return len(word) == 1
	}
	c, size := utf8.DecodeRune(word)
	return size == len(word) && !unicode.In(c, unicode.Han, unicode.Hangul)
}

// findTerms lists every run of words or characters that is a term.
func (a *analyzer) findTerms() {
	gap := 1 // the space after a word
	if a.has(byChars) {
		gap = 0
	}
	spans := a.spans[:0]
	for n := a.shortest; n <= min(a.longest, len(a.starts)-1); n++ {
		for k, end := range a.starts[n:] {
			spans = append(spans, span{int(a.starts[k]), int(end) - gap})
		}
	}
	a.spans = spans
	a.ids = slices.Grow(a.ids[:0], len(spans))[:len(spans)]
}

// hashTerms replaces each term by its hashed column, as four big-endian bytes.
func (a *analyzer) hashTerms() {
	a.columns = slices.Grow(a.columns[:0], 4*len(a.spans)+keySize)
	for k, s := range a.spans {
		a.columns = binary.BigEndian.AppendUint32(a.columns, uint32(hashColumn(a.text[s.start:s.end], a.hashed)))
		a.spans[k] = span{4 * k, 4*k + 4}
	}
	a.text, a.columns = a.columns, a.text
}
